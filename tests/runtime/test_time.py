"""Where did the time go? The account, and the causes that belong to no traced function."""

import json
import sys
import time
from dataclasses import replace

import pytest
from click import unstyle

from runtime_checker.probe.events import (
    EAGER_GRADIENTS,
    Compiled,
    Frame,
    Growing,
    Place,
    StackSeen,
    samples_key,
)
from runtime_checker.records.record import Record
from runtime_checker.records.sources import Sources
from runtime_checker.reports.verify import as_json, as_text
from runtime_checker.retracing.account import account_of
from runtime_checker.retracing.between_steps import between_steps
from runtime_checker.retracing.diagnosis import Period
from runtime_checker.retracing.resources import input_waits, memory_growth
from runtime_checker.retracing.samples import Samples
from runtime_checker.retracing.untraced import untraced_steps

STEP = """
    import time
    w = tf.Variable(tf.ones([4, 1]))
    def step(x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.nn.relu(x @ w) ** 2)
        w.assign_sub(1e-3 * tape.gradient(loss, w))
        return loss
"""


@pytest.fixture
def report(observe):
    def run(*parts):
        began = time.time()
        seen = observe(*parts).succeeded()
        verification = replace(seen.verification, period=Period(began, time.time() - began + 1000))
        found = json.loads(as_json(verification))
        assert found["program"]["seconds"] <= time.time() - began  # What follows its end is not the run.
        parts = found["program"]["time_ms"]
        assert list(parts) == ["import", "tracing", "compiling", "graphs", "eager", "input", "other"]
        assert sum(parts.values()) == pytest.approx(found["program"]["seconds"] * 1000, abs=1)
        return {cause["kind"]: cause for cause in found["causes"]}, parts, unstyle(as_text(verification))

    return run


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows a process's memory")
def test_a_slow_loader_and_a_growing_list_are_both_named(report):
    causes, parts, text = report(
        STEP,
        """
        def load(_):
            time.sleep(0.1)
            return np.ones((2, 4), "float32")
        def main():
            history, traced = [], tf.function(lambda x: (step(x), tf.tile(x, [100_000, 1])))
            for x in tf.data.Dataset.range(30).map(lambda i: tf.numpy_function(load, [i], tf.float32)):
                history.append(traced(x))
        main()
        """,
    )
    assert {kind: cause["line"] for kind, cause in causes.items()} == {"input-wait": 14, "memory-growth": 15}
    assert "`load`" in causes["input-wait"]["summary"] and causes["input-wait"]["ms"] <= parts["input"] + 1
    assert "`history` keeps 3.05 MB more" in causes["memory-growth"]["summary"]
    assert text.startswith("Waiting for input took")


def test_a_step_that_nobody_traced_is_named(report):
    causes, parts, text = report(STEP, "x = tf.ones([2, 4])\nfor _ in range(1000): step(x)")
    assert {kind: cause["line"] for kind, cause in causes.items()} == {"untraced": 4}
    assert "bench --function step" in causes["untraced"]["help"] and parts["graphs"] == 0
    assert text.startswith("Running steps eagerly took") and "No findings, but see the causes above" in text


def places_of(observed):
    causes = json.loads(as_json(observed.succeeded().verification))["causes"]
    return {(cause["kind"], cause["line"]) for cause in causes}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows whether a graph's threads have work")
def test_slow_python_is_named_wherever_the_steps_wait_for_it(observe):
    seen = observe(
        STEP,
        """
        def slow(x):
            time.sleep(0.1)
            return x
        def batches():
            for _ in range(20): yield slow(x)
        x, traced = np.ones((2, 4), "float32"), tf.function(step)
        data = iter(tf.data.Dataset.from_generator(batches, output_signature=tf.TensorSpec([2, 4])))
        fetching = tf.function(lambda: step(next(data)))
        for _ in range(20): fetching()
        for batch in batches():
            traced(batch)
        for _ in range(20):
            slow(traced(x))
        calling = tf.function(lambda: tf.numpy_function(slow, [x], tf.float32))
        for _ in range(20): calling()
        """,
    )
    assert places_of(seen) == {
        ("input-wait", 17),
        ("input-wait", 18),
        ("between-steps", 21),
        ("py-function", 9),
    }


def test_a_slow_keras_loader_and_a_slow_callback_are_named(report):
    causes, _, _ = report("""
        import time
        class Batches(keras.utils.Sequence):
            def __len__(self): return 20
            def __getitem__(self, index):
                time.sleep(0.1)
                return np.ones((2, 4)), np.ones((2, 1))
        class Upload(keras.callbacks.Callback):
            def on_train_batch_end(self, batch, logs=None):
                time.sleep(0.1)
        model = keras.Sequential([keras.Input([4]), keras.layers.Dense(1)])
        model.compile("sgd", "mse")
        model.fit(Batches(), verbose=0)
        model.fit(np.ones((20, 4)), np.ones((20, 1)), batch_size=1, verbose=0, callbacks=[Upload()])
    """)
    assert {kind: cause["line"] for kind, cause in causes.items()} == {"input-wait": 13, "between-steps": 9}
    assert "__getitem__`" in causes["input-wait"]["summary"]


@pytest.mark.slow
def test_a_callback_that_makes_a_model_in_each_epoch_is_told_to_make_it_once(report):
    causes, _, text = report("""
        import time
        def fit(**options):
            model = keras.Sequential([keras.Input([4]), keras.layers.Dense(1)])
            model.compile("sgd", "mse")
            model.fit(np.ones((8, 4)), np.ones((8, 1)), batch_size=1, verbose=0, **options)
        class Probe(keras.callbacks.Callback):
            def on_epoch_end(self, epoch, logs=None):
                fit(), time.sleep(0.1)
        fit(epochs=8, callbacks=[Probe()])
    """)
    assert "on_epoch_end` runs a model that is built" in causes["new-model"]["summary"]
    assert "prefetch" not in text


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows a process's memory")
def test_a_joined_array_and_another_modules_list_are_named(observe, tmp_path):
    (tmp_path / "logs.py").write_text("kept = []")
    seen = observe(
        STEP,
        """
        seen, traced, logs = np.ones(1), tf.function(step), __import__("logs")
        for _ in range(30):
            traced(tf.ones([2, 4]))
            seen = np.concatenate([seen, np.ones(250_000)])
            logs.kept.append(np.ones(250_000))
        """,
    )
    assert {("memory-growth", 12), ("memory-growth", 13)} <= places_of(seen)


def test_a_function_that_is_made_anew_in_each_epoch_is_named_unless_the_last_is_still_used(observe):
    seen = observe("""
        x, alive = tf.ones([2]), []
        def replaced(x): return x + 1
        def reused(x): return x + 2
        def compiled(x): return x + 3
        def member(weight): return tf.function(lambda x: x * weight)
        model = keras.Sequential([keras.Input([2]), keras.layers.Dense(1)])
        for epoch in range(3):
            alive.append(tf.function(replaced))
            alive.append(tf.function(reused))
            alive.append(tf.function(compiled, jit_compile=epoch == 1))
            alive.append(member(tf.Variable(1.0)))
            for function in alive[-4:] * 10 + alive[1::4]:
                function(x)
            model.compile("sgd", "mse")
            model.train_on_batch(np.ones((1, 2)), np.ones((1, 1)))
    """).succeeded()
    retraces = {function.definition.name: len(function.retraces) for function in seen.verification.functions}
    assert retraces == {"replaced": 2, "reused": 0, "compiled": 0, "<lambda>": 0, "Sequential.train_step": 2}


def test_other_is_broken_down_by_line(observe):
    began = time.time()
    seen = observe("import time\ntime.sleep(2)\n").succeeded()
    verification = replace(seen.verification, period=Period(time.time() - 2, 2))
    first = json.loads(as_json(verification))["program"]["other"][0]
    assert first["line"] == 3 and 1000 < first["ms"] < (time.time() - began) * 1000
    slow_to_lint = replace(verification, period=replace(verification.period, linting=60))
    assert "tf-lint itself took 60.00 s to lint before the run" in unstyle(as_text(slow_to_lint))


def test_a_healthy_run_says_so_and_is_left_as_it_was(report):
    causes, parts, text = report(
        STEP,
        """
        import threading, weakref
        def main():
            batches, losses, kept = [np.ones(400_000) for _ in range(30)], [], tf.Module()
            traced, seen, reference = tf.function(step), [], weakref.ref(kept)
            for index, x in enumerate(tf.data.Dataset.from_tensors(tf.ones([2, 4])).repeat(30)):
                losses.append(traced(x)), seen.append(batches[index])
                scratch.extend(bytes(range(256)) * 1000)  # so that the variables are looked at
            del kept
            assert reference() is None
        scratch = bytearray()
        main()
        assert threading.active_count() == 1
        """,
    )
    assert not causes and parts["tracing"] > 0
    assert text.startswith("No cause of lost time was found") and "Causes" not in text


def test_a_loop_of_predict_has_one_headline_and_none_of_the_internals_of_keras(observe):
    seen = observe("""
        model = keras.Sequential([keras.Input([2]), keras.layers.Dense(1)])
        for step in range(10):
            model.predict(np.ones((1 + step // 9, 2)), verbose=0)
    """).succeeded()
    assert {span.function.name for span in seen.verification.diagnosis.timeline} == {
        "Sequential.predict_step"
    }
    assert [cause["kind"] for cause in json.loads(as_json(seen.verification))["causes"]] == ["call-per-step"]
    assert as_text(seen.verification).count(" took ") == 1


def sampled(rows, gradients=0, events=(), returns=0):
    """Each row is a part, frames, an entry, and the seconds spent, working and dispatching."""
    stacks, counts = [], {EAGER_GRADIENTS: gradients}
    for number, (part, frames, entry, *seconds) in enumerate(rows):
        stacks.append(StackSeen(f"main/{number}", part, frames, entry, None))
        counts[samples_key(stacks[-1].id, "returns")] = returns
        for what, amount in zip(("spent", "working", "dispatching"), seconds, strict=False):
            counts[samples_key(stacks[-1].id, what)] = round(amount * 1e6)
    return Record([*stacks, *events], counts)


def test_compiling_is_taken_out_of_the_graphs_and_the_parts_never_exceed_the_run():
    record = sampled([("graphs", (), "", 5)], events=[Compiled("f", 0, 2, True, (), (), "main")])
    spent = {part: seconds for part, seconds in account_of(Samples(record), 10, 1).items() if seconds}
    assert spent == {"import": 1, "compiling": 2, "graphs": 3, "other": 4}
    assert sum(account_of(Samples(record), 3, 1).values()) == pytest.approx(3)


@pytest.mark.parametrize(
    ("working", "steps", "is_cause"),
    [(6, 100, True), (0.6, 100, False), (6, 1, False), (6, 100_000, False)],
    ids=["slow", "the machine is busy", "no steps", "quick for each step"],
)
def test_a_wait_is_a_cause_only_if_the_pipeline_was_at_work(working, steps, is_cause):
    loop = (Frame("<module>", Place("a.py", 1), 3),)
    record = sampled([("input", loop, "", 6, working), ("graphs", loop, "", 3, 2)], steps)
    assert bool(list(input_waits(Samples(record), Sources()))) == is_cause


LOOPS = """\
def step(x):
    return model(x)
def epoch():
    for x in data:
        step(x)
        model(x)
for _ in range(9):
    epoch()
step(x)
"""


@pytest.mark.parametrize(
    ("lines", "entry", "dispatching", "gradients", "expected"),
    [
        ((8, 5, 2), "__call__", 1, 0, [("function", "step", 1)]),
        ((8, 5, 2), "gradient", 0, 99, [("function", "step", 1)]),
        ((8, 6), "gradient", 0, 99, [("loop", "epoch", 4)]),
        ((8, 6), "keras", 1, 99, [("keras", "epoch", 6)]),
        ((8, 5, 2), "gradient", 0, 3, []),
        ((8, 5, 2), "matmul", 0.1, 0, []),
        ((8, 5, 2), "numpy", 1, 0, []),
        ((9,), "__call__", 1, 0, []),
    ],
)
def test_which_eager_code_is_a_step(tmp_path, lines, entry, dispatching, gradients, expected):
    (path := tmp_path / "a.py").write_text(LOOPS)
    functions = zip((("<module>", 1), ("epoch", 3), ("step", 1)), lines, strict=False)
    frames = tuple(Frame(name, Place(str(path), first), line) for (name, first), line in functions)
    record = sampled([("eager", frames, entry, 2, 2, dispatching)], gradients)
    steps = untraced_steps(Samples(record), Sources())
    assert [(step.kind, step.name, step.place.line) for step in steps] == expected


@pytest.mark.parametrize(
    ("body", "is_cause"),
    [
        ("kept.append(x)", True),
        ("kept['loss'] += [x]", True),
        ("kept[step] = x", True),
        ("kept = tf.concat([kept, x], 0)", True),
        ("kept = np.append(kept, x) if step else x", True),
        ("kept = tf.concat([kept[-9:], x], 0)", False),
        ("kept.append(x); kept.pop(0)", False),
        ("kept.append(x); del kept[:-9]", False),
        ("kept.append(x); kept = kept[-9:]", False),
        ("len(kept) < 9999 and kept.append(x)", False),
        ("kept.append(x)\n    kept[step % 9] = x", False),
    ],
)
def test_a_container_that_the_code_bounds_is_no_leak(tmp_path, body, is_cause):
    (path := tmp_path / "a.py").write_text(f"kept = []\nfor step in steps:\n    {body}\n")
    record = Record([Growing("kept", Place(str(path), 0), 2**30, 2**20)], {})
    assert [cause.callers[0].line for cause in memory_growth(record, Sources())] == [3] * is_cause


NESTED = """\
def loss(y):
    return tf.abs(y)
def test_step(x):
    for t in range(9):
        y = model(x)
        loss(y)
for x in data:
    test_step(x)
    save()
def save():
    write()
"""


@pytest.fixture
def frames_at(tmp_path):
    (path := tmp_path / "a.py").write_text(NESTED)
    starts = {2: ("loss", 1), 5: ("test_step", 3), 6: ("test_step", 3), 11: ("save", 10)}

    def frame(line):
        name, first = starts.get(line, ("<module>", 1))
        return Frame(name, Place(str(path), first), line)

    return lambda *lines: tuple(map(frame, lines))


@pytest.mark.parametrize(("in_model", "in_loss", "expected"), [(1, 1, "test_step"), (0.1, 2, "loss")])
def test_a_step_with_a_loop_of_its_own_is_one_step(frames_at, in_model, in_loss, expected):
    record = sampled(
        [
            ("eager", frames_at(8, 5), "__call__", *[in_model] * 3),
            ("eager", frames_at(8, 6, 2), "abs", *[in_loss] * 3),
            ("graphs", (), "", 15, 15),
        ]
    )
    assert [(step.kind, step.name) for step in untraced_steps(Samples(record), Sources())] == [
        ("function", expected)
    ]


@pytest.mark.parametrize(
    ("lines", "seconds", "returns", "is_cause"),
    [((9, 11), 3, 50, True), ((9, 11), 3, 0, False), ((9, 11), 0.6, 50, False), ((7,), 3, 50, False)],
    ids=["slow", "only once", "small beside the steps", "a pipeline starts"],
)
def test_which_python_between_the_steps_is_a_cause(frames_at, lines, seconds, returns, is_cause):
    rows = [("other", frames_at(*lines), "", seconds), ("graphs", frames_at(8), "", 5)]
    causes = between_steps(Samples(sampled(rows, returns=returns)), (), Sources())
    assert [(cause.callers[0].line, "`save`" in cause.summary) for cause in causes] == [(9, True)] * is_cause


def test_a_pipeline_that_is_built_anew_gets_no_second_cause_for_its_start(frames_at):
    rows = [("other", frames_at(9), "__iter__", 3), ("graphs", frames_at(8), "", 5)]
    samples = Samples(sampled(rows, returns=50))
    (alone,) = between_steps(samples, (), Sources())
    assert "call `iter` once" in alone.remedy.text
    assert not list(between_steps(samples, [frames_at(8)[0].place], Sources()))


def test_a_second_trace_does_not_count_as_an_eager_run_of_a_line(project):
    source = """
        import random, tensorflow as tf
        @tf.function
        def step(x):
            return x * random.random()
        step(tf.ones([])), step(tf.ones([])), step(tf.ones([]))
    """
    project.write("train.py", source)
    report = json.loads(project.run("verify", "--output-format", "json", "train.py").stdout)
    assert [finding["evidence"] for finding in report["findings"]] == ["this line ran once in 3 calls"]
    assert report["program"]["replays_ms"] > 0


@pytest.mark.parametrize(("eager", "expected"), [(2, [("line", 9)]), (0.7, [])])
def test_eager_ops_beside_a_traced_step_are_named_by_their_line(frames_at, eager, expected):
    record = sampled([("eager", frames_at(9), "__call__", *[eager] * 3), ("graphs", frames_at(8), "", 4, 4)])
    assert [(step.kind, step.place.line) for step in untraced_steps(Samples(record), Sources())] == expected
