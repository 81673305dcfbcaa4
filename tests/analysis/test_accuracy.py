"""The planted mistakes in `benchmarks/accuracy`, and the script that scores them."""

import json

import pytest

from benchmarks.accuracy import measure
from tests.expectations import write_project

PROGRAM = "import tensorflow as tf\n@tf.function\ndef step(x):\n    return x\ndef show(x):\n    print(x)\n"
IN_THE_EDIT = {"code": "TF501", "edits": [{"file": "main.py", "old": "return x", "new": "return x.numpy()"}]}
ELSEWHERE = {"code": "TF101", "edits": [{"file": "main.py", "old": "return x", "new": "return show(x)"}]}
HARMLESS = {"code": "TF501", "edits": [{"file": "main.py", "old": "return x", "new": "return x + 1"}]}


@pytest.mark.slow
@pytest.mark.parametrize("batch", measure.batches(), ids=lambda batch: batch.name)
def test_each_plant_is_found_in_its_place_or_is_a_known_miss(batch):
    failures = measure.measure(batch).failures
    assert not failures, "\n".join(failures)


def write_batch(folder, plant, program=PROGRAM):
    write_project(folder, {"app/main.py": program, "app/plants.json": json.dumps([plant | {"why": ""}])})
    return folder


@pytest.mark.parametrize(
    ("plant", "found", "failures"),
    [
        (IN_THE_EDIT, 1, []),
        (IN_THE_EDIT | {"missed": True}, 1, ["now found"]),
        (IN_THE_EDIT | {"at": ["print(x)"]}, 0, ["wrong place", "miss"]),
        (ELSEWHERE, 0, ["wrong place", "miss"]),
        (ELSEWHERE | {"at": ["print(x)"]}, 1, []),
        (HARMLESS, 0, ["miss"]),
        (HARMLESS | {"missed": True}, 0, []),
    ],
)
def test_a_plant_passes_only_as_it_is_pinned(tmp_path, plant, found, failures):
    score = measure.measure(write_batch(tmp_path, plant))
    assert (score.found, [failure.split("  ")[0] for failure in score.failures]) == (found, failures)
    assert measure.main([str(tmp_path)]) == (1 if failures else 0)


def test_a_finding_on_the_correct_program_fails_and_earns_no_credit(tmp_path):
    program = PROGRAM + "tf.function(show)(tf.ones([]))\n"
    score = measure.measure(write_batch(tmp_path, HARMLESS | {"code": "TF101", "at": ["print(x)"]}, program))
    assert [failure.split("  ")[0] for failure in score.failures] == ["false alarm", "miss"]


@pytest.mark.parametrize("text", ["(x)", "nowhere"])
def test_a_recorded_place_must_occur_once(tmp_path, text):
    with pytest.raises(ValueError, match="exactly once"):
        measure.measure(write_batch(tmp_path, IN_THE_EDIT | {"at": [text]}))
