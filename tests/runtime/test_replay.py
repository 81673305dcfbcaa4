"""The replay mechanism, driven by small programs that ask for their own turn at the end."""

import gzip
import json
import socket
import sqlite3

import numpy as np
import pytest

from runtime_checker.probe.replay.closeness import OTHER_KERNELS, Outcome, compare
from tests.runtime.harness import observed, write_program

PRELUDE = """
import atexit, csv, dataclasses, gzip, json, logging, os, shutil, socket, sqlite3, subprocess, threading, time
from runtime_checker.probe.replay import agreement, calls, closeness, guard, rounding, schedule, state
os.chdir(os.path.dirname(__file__))
def replay(**steps):
    def work():
        for name, step in steps.items():
            try:
                with guard.guarded():
                    found[name] = step()
            except guard.DeclinedError as declined:
                refusal = declined.refusal
                found[name] = [refusal.kind, refusal.place and refusal.place.line]
    found = {}
    schedule.after_program(work)
    run = atexit._run_exitfuncs  # The fork server calls it, so this prints after the replays.
    atexit._run_exitfuncs = lambda: (run(), print(json.dumps(found)))
def difference(old, new, *args, strictness=closeness.OTHER_KERNELS):
    with state.same_draws():
        concrete = tf.function(old).get_concrete_function(*args)
        snapshot = state.Snapshot(concrete.variables)
        types = rounding.rounding_of(concrete, snapshot.variables)
        found = agreement.compare_runs(old, new, calls.Call(args, {}), snapshot, strictness, types)
        return found.difference and found.difference.describe()
"""


def replayed(folder, source, **plan):
    """What each step returned, or the kind of its refusal and the text of its line."""
    program = write_program(folder, PRELUDE, source)
    found = json.loads(observed(program, **plan).succeeded().result.stdout.splitlines()[-1])
    lines = program.read_text().splitlines()
    return {
        name: (value[0], value[1] and lines[value[1] - 1].strip()) if isinstance(value, list) else value
        for name, value in found.items()
    }


EFFECTS = {
    "open('kept', 'w')": "file",
    "open('new', 'a')": "file",
    "os.remove('kept')": "file",
    "os.rename('kept', 'new')": "file",
    "os.makedirs('new/deep')": "file",
    "shutil.rmtree('folder')": "file",
    "np.save('new', [1])": "file",
    "tf.io.gfile.GFile('kept', 'w').write('x')": "file",
    "tf.io.gfile.remove('kept')": "file",
    "tf.io.gfile.copy('kept', 'new')": "file",
    "tf.io.TFRecordWriter('new')": "file",
    "__import__('h5py').File('new', 'w')": "file",
    "subprocess.run(['touch', 'new'])": "process",
    "os.system('touch new')": "process",
    "tf.io.write_file('kept', 'x')": "op",
    "tf.raw_ops.SaveV2(prefix='new', tensor_names=['a'], shape_and_slices=[''], tensors=[1.0])": "op",
}


@pytest.mark.parametrize(
    "wrapper", ["{}", "tf.function({})", "tf.function(lambda: [tf.py_function({}, [], [])] and None)"]
)
def test_an_outside_effect_is_refused_at_its_line_even_if_the_error_is_caught(tmp_path, wrapper):
    (tmp_path / "kept").write_text("as it was")
    (tmp_path / "folder").mkdir()
    steps = "".join(
        f"def step{number}(_=0):\n    try:\n        {effect}\n    except BaseException:\n        pass\n"
        for number, effect in enumerate(EFFECTS)
    )
    named = ", ".join(f"s{number}={wrapper.format(f'step{number}')}" for number in range(len(EFFECTS)))
    found = replayed(tmp_path, f"{steps}replay({named})")
    assert list(found.values()) == [(kind, effect) for effect, kind in EFFECTS.items()]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["folder", "kept", "program.py"]
    assert (tmp_path / "kept").read_text() == "as it was"


def test_a_daemon_thread_ends_at_its_first_write_and_declines_nothing(tmp_path):
    source = """
    go = threading.Event()
    thread = threading.Thread(target=lambda: (go.wait(), open("new", "w")), daemon=True)
    thread.start()
    replay(step=lambda: go.set() or thread.join())
    """
    assert replayed(tmp_path, source) == {"step": None}
    assert not (tmp_path / "new").exists()


def test_a_function_that_the_program_never_called_is_traced_under_the_guard(tmp_path):
    source = f"@tf.function\ndef unused():\n    open({str(tmp_path / 'new')!r}, 'w')\n"
    assert observed(write_program(tmp_path, source)).function("unused").traces
    assert not (tmp_path / "new").exists()


def test_what_the_programs_garbage_writes_arrives_and_a_profile_frees_no_folder(tmp_path):
    source = """
    class Log:
        def __del__(self):
            open("last words", "w").close()
    import gc
    gc.disable()
    log = Log()
    log.itself, log = log, None
    replay(collect=lambda: gc.collect() * 0, write=lambda: open("new", "w"))
    """
    found = replayed(tmp_path, source, profile=str(tmp_path))
    assert (found["collect"], found["write"][0]) == (0, "file")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["last words", "program.py"]


def test_the_flag_lifts_the_guard(tmp_path):
    replayed(tmp_path, "replay(step=lambda: tf.io.write_file('new', 'x'))", repeat_side_effects=True)
    assert (tmp_path / "new").read_text() == "x"


def test_a_step_that_logs_is_replayed_and_its_logs_hold_only_the_run(tmp_path):
    source = """
    logging.basicConfig(filename="logger.log", force=True)
    text, packed, table = open("text.log", "w"), gzip.open("packed.gz", "wt"), open("table.csv", "w")
    rows, raw = csv.writer(table), os.open("raw.log", os.O_WRONLY | os.O_CREAT)
    gfile = tf.io.gfile.GFile("g.log", "w")
    writer, w = tf.summary.create_file_writer("events"), tf.Variable(0.0)
    def log():
        logging.error("line")
        for file in (text, packed, gfile):
            print("line", file=file)
        rows.writerow(["line"])
        os.write(raw, b"line\\n")
    def step():
        tf.py_function(log, [], [])
        tf.print("line", output_stream="file://graph.log")
        tf.print("printed")
        with writer.as_default():
            if w >= 0:
                tf.summary.write("w", w, step=0)
        return w.assign_add(1.0)
    traced = tf.function(step)
    traced()
    writer.close()
    outer = tf.function(lambda _: traced())
    replay(old=lambda: float(traced()), eager=lambda: float(step()), new=lambda: float(outer(0)))
    size = lambda: sum(entry.stat().st_size for entry in os.scandir("events"))
    before = size()
    def finish(run=atexit._run_exitfuncs):
        run()
        assert size() == before
        for file in (text, packed, table, gfile):
            file.close()
    atexit._run_exitfuncs = finish
    """
    assert replayed(tmp_path, source) == {"old": 2, "eager": 3, "new": 4}
    for name in ("logger.log", "text.log", "table.csv", "raw.log", "g.log", "graph.log"):
        assert (tmp_path / name).read_text().count("line") == 1, name
    assert gzip.decompress((tmp_path / "packed.gz").read_bytes()) == b"line\n"


def test_open_connections_get_nothing_more(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        source = f"""
        address = {server.getsockname()}
        link, database = socket.create_connection(address), sqlite3.connect("rows.db", isolation_level=None)
        database.execute("create table rows (x)")
        send = lambda: link.sendall(b"x")
        insert = lambda: database.execute("insert into rows values (1)")
        send(), insert()
        replay(send=send, insert=insert, connect=lambda: socket.create_connection(address))
        """
        found = replayed(tmp_path, source)
        with server.accept()[0] as link:
            assert link.recv(9) == b"x"
    assert [kind for kind, _ in found.values()] == ["network", "file", "network"]
    database = sqlite3.connect(tmp_path / "rows.db")
    assert database.execute("select count(*) from rows").fetchone() == (1,)
    database.close()


def test_replays_follow_exit_handlers_and_may_save_into_our_folder(tmp_path):
    source = """
    import tempfile
    order, module = [], tf.Module()
    module.w = tf.Variable(1.0)
    atexit.register(order.append, "handler")
    cached = tf.data.Dataset.range(3).cache("cache")
    replay(
        order=lambda: order[0],
        save=lambda: tf.saved_model.save(module, tempfile.mkdtemp()),
        elsewhere=lambda: tf.saved_model.save(module, "new"),
        cache=lambda: next(iter(cached)),
    )
    """
    found = replayed(tmp_path, source)
    assert (found["order"], found["save"], found["elsewhere"][0], found["cache"][0]) == (
        "handler",
        None,
        "file",
        "op",
    )
    assert [path.name for path in tmp_path.iterdir()] == ["program.py"]


def test_every_mode_draws_the_same_numbers(tmp_path):
    source = """
    generator, drop = tf.random.Generator.from_seed(3), keras.layers.Dropout(0.5)
    rng = np.random.default_rng()
    inner = tf.function(lambda x: tf.nn.dropout(x, 0.5))
    def step(x):
        for _ in tf.range(2):
            x += tf.random.normal(tf.shape(x)) + tf.random.truncated_normal([8])
        picks = tf.random.categorical(x, 2), tf.random.uniform([4], 0, 9, tf.int32), tf.random.shuffle(x)
        seed = tf.random.split(generator.make_seeds()[:, 0])[1]
        picks += tf.random.stateless_categorical(x, 1, seed), tf.random.stateless_normal([2], seed)
        return inner(x), drop(x, training=True), generator.normal([3]), picks
    def in_python(x):
        return x * tf.numpy_function(lambda: np.float32(rng.normal() + np.random.rand()), [], tf.float32)
    x = tf.ones([4, 8])
    step(x)
    replay(
        graph=lambda: difference(step, tf.function(step), x),
        xla=lambda: difference(step, tf.function(step, jit_compile=True), x),
        python=lambda: difference(in_python, tf.function(in_python), x),
        wrong=lambda: difference(inner, tf.function(lambda x: tf.nn.dropout(x, 0.4)), x),
    )
    """
    found = replayed(tmp_path, source)
    assert found.pop("wrong").startswith("result 1 is ")
    assert found == {"graph": None, "xla": None, "python": None}


def test_rounding_passes_and_small_errors_do_not(tmp_path):
    source = """
    x = tf.constant(np.random.default_rng(0).normal(size=[64, 512]), tf.float32)
    w, mask = tf.Variable(x), tf.constant([0.0] * 2 + [-1e9] * 510)
    centred = lambda x: tf.reduce_sum(x - tf.reduce_mean(x, 1, keepdims=True), 1)
    update = lambda rate: lambda x: w.assign_add(x * rate)[0, :0]
    strict = closeness.SAME_KERNELS
    replay(
        cancelling=lambda: difference(centred, lambda x: centred(x[:, ::-1]), x, strictness=strict),
        masked=lambda: difference(lambda x: x + mask, lambda x: x * 1.01 + mask, x),
        update=lambda: difference(update(1e-5), update(-1e-5), x),
        picks=lambda: difference(lambda x: tf.argmax(x, 1), lambda x: tf.argmax(x[:, :-99], 1), x),
        text=lambda: difference(lambda: tf.constant("secret"), lambda: tf.constant("other")),
    )
    """
    found = replayed(tmp_path, source)
    assert found["cancelling"] is None
    assert found["masked"].endswith("of 32,768 elements differ)")
    assert found["update"].startswith("the update of variable 1 (`Variable`) is ")
    assert found["picks"]
    assert found["text"] == "result 1 holds other text"


@pytest.mark.parametrize(("others", "agrees"), [(0.002, True), (-1e9, False)])
def test_an_element_shares_the_wobble_of_its_array_but_not_that_of_a_mask(others, agrees):
    expected, found = (Outcome({"bias": np.float32([first, others, others])}) for first in (0.002, 0.003))
    wobble = {"bias": np.array([0, 0.5, 0.5]) * abs(others)}
    assert (compare(expected, found, OTHER_KERNELS, wobble=wobble).difference is None) == agrees


def test_results_that_are_all_nan_are_not_compared():
    blind, partly = Outcome({"loss": np.float32("nan")}), Outcome({"loss": np.float32([np.nan, 1])})
    assert compare(blind, blind, OTHER_KERNELS).opaque and not compare(partly, partly, OTHER_KERNELS).opaque


def test_kept_calls_are_copies_of_the_first_the_last_and_a_bounded_sample(tmp_path):
    source = """
    kept, large, buffer = calls.KeptCalls(), calls.KeptCalls(), np.zeros(1)
    for step in range(100):
        buffer[0] = step
        kept.add(calls.Call((buffer, step), {}))
    for extra in range(4):
        large.add(calls.Call((np.zeros(100 * 2**20 + extra, np.uint8),), {}))
    steps = [call.args[1] for call, _ in kept.sample() if call.args[0][0] == call.args[1]]
    print(json.dumps({"kept": f"{steps[0]} {steps[-1]} {len(steps)} {len(large.sample())}"}))
    """
    assert replayed(tmp_path, source) == {"kept": "0 99 6 2"}


def test_a_16_bit_op_loosens_only_what_is_computed_from_it(tmp_path):
    found = replayed(
        tmp_path,
        """
        x, exact, coarse = tf.constant([0.3, 0.7]), tf.Variable([0.1, 0.1]), tf.Variable([0.1, 0.1])
        def version(off=None):
            by = lambda name: 1.03 if name == off else 1.0
            @tf.function
            def inner(x):
                low = tf.cast(tf.cast(x, tf.bfloat16) * 3, tf.float32)
                exact.assign_add(x * by("exact"))
                coarse.assign_add(low * by("coarse"))
                return x * by("plain"), low * by("low"), coarse * by("read")
            return lambda x: inner(x)
        names = ("plain", "exact", "low", "coarse", "read")
        replay(**{name: lambda name=name: difference(version(), version(name), x) for name in names})
        """,
    )
    assert {name for name, difference in found.items() if difference} == {"plain", "exact"}
