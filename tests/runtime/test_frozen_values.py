"""What a graph froze, found with no finding to guide the run."""

from pathlib import Path

import pytest

from runtime_checker.probe.replay.confinement import landlock_version
from tests.expectations import CASES, case_name, marks_under
from tests.runtime.fork_server import shared_server
from tests.runtime.harness import observed, write_program

PROGRAMS = Path(__file__).with_name("frozen_programs")
CODES = ("TF102", "TF103", "TF104", "TF106", "TF107")


def found(seen):
    findings = (verdict.finding for verdict in seen.verification.verdicts)
    return sorted((Path(found.filename).name, found.location.row, found.code) for found in findings)


def messages(seen):
    return "\n".join(verdict.finding.message for verdict in seen.verification.verdicts)


@pytest.mark.parametrize("name", ["agent_by_name", "three_frozen_values.py"])
def test_a_run_finds_what_the_linter_cannot_follow(name):
    seen = observed(PROGRAMS / name).succeeded()
    assert found(seen) == sorted(marks_under(PROGRAMS / name))
    assert "`self.discount` changed from 0.5 to 0.75" in messages(seen)
    assert {verdict.finding.source for verdict in seen.verification.verdicts} == {"run"}
    assert not seen.verification.passed


def test_each_kind_of_mistake_is_found_at_its_line():
    seen = observed(PROGRAMS / "mistakes.py").succeeded()
    assert found(seen) == sorted(marks_under(PROGRAMS / "mistakes.py"))
    assert "`secret` changed from 'first' to <hidden-1>" in messages(seen)
    assert "password" not in repr(seen.verification.verdicts)


def test_look_alikes_get_no_finding_and_only_the_latest_owner_is_kept():
    seen = observed(PROGRAMS / "correct.py").succeeded()
    assert not found(seen)
    assert seen.result.stdout.endswith("closed\n" * 3 + "alive: 0 0 1\n")


def test_the_second_trace_leaves_no_mark(tmp_path):
    path = write_program(
        tmp_path,
        f"""
        import atexit
        seen = []
        atexit.register(lambda: print(len(seen), np.random.rand()))
        np.random.seed(0)
        @tf.function
        def step():
            seen.append(np.random.rand())
            print("tracing")
            with open({str(tmp_path / "log")!r}, "a") as log:
                log.write("traced")
        step(), step(), step()
        """,
    )
    assert observed(path).result.stdout == shared_server().run(path).stdout
    assert (tmp_path / "log").read_text() == "traced" * 2


@pytest.mark.skipif(not landlock_version(), reason="only Linux's Landlock can hold back C code")
def test_the_second_trace_cannot_write_through_a_c_library(tmp_path):
    path = write_program(
        tmp_path,
        f"""
        import ctypes, os
        libc = ctypes.CDLL(None)
        @tf.function
        def step():
            file = libc.open({bytes(tmp_path / "log")!r}, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            libc.write(file, b"traced", 6), libc.close(file)
            return tf.constant(np.random.rand())
        step(), step()
        """,
    )
    assert found(observed(path).succeeded()) == [("program.py", 8, "TF104")]
    assert (tmp_path / "log").read_text() == "traced"


def test_a_change_late_in_a_long_run_is_seen(tmp_path):
    path = write_program(
        tmp_path,
        """
        import time
        rate = 1.0
        step = tf.function(lambda: tf.constant(rate))
        for number in range(300):
            step()
        rate = 2.0
        time.sleep(1)
        step()
        """,
    )
    assert found(observed(path)) == [("program.py", 4, "TF107")]


def test_the_line_that_changed_a_value_is_named_if_only_one_can_have(tmp_path):
    path = write_program(
        tmp_path,
        """
        class Agent:
            def __init__(self): self.discount, self.options, self.gain = 0.5, {"scale": 1.0}, 1.0
            def anneal(self): self.discount = 0.75
            def reset(self): self.gain = 1.0
        class Other:
            def anneal(self): self.discount = 0.1
        agent, rate = Agent(), 1.0
        @tf.function
        def step():
            return agent.discount, agent.options["scale"], agent.gain, rate
        for _ in range(2):
            step()
            agent.anneal()
            agent.options = {"scale": 2.0}
            agent.gain = 2.0
            rate = 2.0
        """,
    )
    findings = (verdict.finding for verdict in observed(path).verification.verdicts)
    assert {
        finding.subject: [note.location.row for note in finding.notes if "is assigned here" in note.message]
        for finding in findings
    } == {"agent.discount": [4], "agent.options['scale']": [15], "agent.gain": [], "rate": [17]}


def test_a_graph_keeps_the_training_mode_that_it_is_not_given(tmp_path):
    path = write_program(
        tmp_path,
        """
        class Stale(tf.keras.layers.Layer):
            def __init__(self, inner):
                super().__init__()
                self.inner = inner
            @tf.function
            def call(self, x):
                return self.inner(x)
        class Plain(Stale):
            @tf.function
            def call(self, x):
                return self.inner(x)
        class Given(Stale):
            @tf.function
            def call(self, x, training=None):
                return self.inner(x)
        thin = tf.keras.layers.Dropout(0.5)
        layers = [Stale(thin), Plain(tf.keras.layers.ReLU()), Given(thin)]
        step = tf.function(lambda mode: [layer(tf.ones([2]), training=mode) for layer in layers])
        step(True), step(False)
        """,
    )
    assert found(observed(path)) == [("program.py", 6, "TF107")]


def test_another_global_seed_is_ignored_by_a_graph_that_draws(tmp_path):
    path = write_program(
        tmp_path,
        """
        stale = tf.function(lambda: tf.random.normal([3]))
        same_seed = tf.function(lambda: tf.random.normal([3]))
        no_draw = tf.function(lambda: tf.ones([3]))
        for seed in (1, 2):
            tf.random.set_seed(seed)
            stale(), no_draw()
            fresh = tf.function(lambda: tf.random.normal([3]))
            fresh(), fresh()
        for _ in range(2):
            tf.random.set_seed(3)
            same_seed()
        """,
    )
    assert found(observed(path)) == [("program.py", 2, "TF107")]


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("tf.reduce_sum(box.second)", [("program.py", 7, "TF505")]),
        ("bool(box.first)", [("program.py", 6, "TF505")]),
        ("split({'a': tf.ones(1), 'b': tf.ones(1)})", [("program.py", 10, "TF103")]),
        ("try: tf.reduce_sum(box.second)\nexcept TypeError: raise KeyError from None", []),
    ],
)
def test_a_crash_is_traced_to_the_write_that_caused_it(tmp_path, ending, expected):
    program = """
    class Box: pass
    box = Box()
    @tf.function
    def keep(x):
        box.first = x + 1
        box.second = x + 2
    @tf.function
    def split(batch):
        return batch.pop("a"), batch
    keep(tf.ones(1))
    """
    assert found(observed(write_program(tmp_path, program, ending))) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    "path",
    [path for path in CASES if path.parent.name in CODES and path.stem.endswith("_bad")],
    ids=case_name,
)
def test_a_bad_fixture_is_found_without_the_linter(path):
    seen = observed(path)
    # Its graph is the same however often it is traced.
    is_out_of_reach = path.stem == "critic_frozen_before_first_trace_bad"
    assert [code for *_, code in found(seen)] == ([] if is_out_of_reach else [path.parent.name])
