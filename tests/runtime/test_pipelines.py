"""`verify` judges a pipeline by the passes that the program makes, and makes none of its own."""

import pytest

from tests.runtime.fork_server import shared_server
from tests.runtime.test_fixtures import verified

PROGRAM = """
import os
import tensorflow as tf

rows = tf.data.Dataset.range(9).shuffle(9, seed=2)
first, rest = rows.take(4), rows.skip(4)
for epoch in range(2):
    print([int(row) for row in first], [int(row) for row in rest])

unread = tf.data.Dataset.range(9).shuffle(9)
parts = unread.take(4), unread.skip(4)
list(parts[0])

noisy = tf.data.Dataset.from_tensor_slices([1.0, 2.0]).map(lambda x: x + tf.random.normal([], seed=1)).cache()
for epoch in range(int(os.getenv("SOME_EPOCHS", "1"))):
    print([float(row) for row in noisy])
"""


@pytest.mark.slow
def test_only_what_was_read_is_confirmed_and_the_rows_keep_their_order(tmp_path):
    path = tmp_path / "program.py"
    path.write_text(PROGRAM, encoding="utf-8")
    seen = verified(path)
    assert [(verdict.finding.code, verdict.outcome) for verdict in seen.verdicts] == [
        ("TF111", "confirmed"),
        ("TF111", "not-reproduced"),
        ("TF110", "not-reproduced"),
    ], seen.story
    assert seen.result.stdout.count("\n") == 3
    assert seen.result.stdout == shared_server().run(path).stdout
