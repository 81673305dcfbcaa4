"""Each kind of evidence confirms its own mistake, and not a near miss.

A program's lines carry claims, true or false: `# confirmed`, `# not-reproduced` or `# not-reached`.
"""

import re

import pytest

from runtime_checker.verify.verdicts.judging import JUDGES
from tests.runtime.harness import TWO_CPUS, observed, write_program
from tf_lint.finding import Finding, Position, Span
from tf_lint.rules import evidence as e

MARK = re.compile(r"# (confirmed|not-reproduced|not-reached)(?: about (\S+))?(?:: (.*))?$")
NUMPY = e.Raises("AttributeError", e.SYMBOLIC)
# Keras 2 tracks a `tf.Variable`, and its `predict_on_batch` starts a pipeline too.
ABOUT_KERAS_3 = ("pipelines", "a variable that Keras does not track")

CASES = {
    "runs once": (
        e.RunsOnce(),
        """
        @tf.function
        def step(x, verbose=False):
            print(  # confirmed: this line ran twice in 51 calls
                x,
            )
            with open("log", "a") as log:  # confirmed: this line ran twice in 51 calls
                log.write("step")
            if verbose:
                print("rare")  # not-reproduced: no graph ran twice
            if verbose is None:
                print("never")  # not-reached: never ran

        @tf.function
        def retraced(n):
            print(n)  # not-reproduced

        def eager():
            print("eager")  # not-reached: never traced

        for _ in range(50):
            step(tf.constant(1))
        step(tf.constant(1), True)
        retraced(1), retraced(2), eager(), eager()
        """,
    ),
    "runs once, but as often as the graph": (
        e.RunsOnce(),
        """
        @tf.function
        def step():
            for n in range(2):
                print(n)  # confirmed: ran twice while tracing, and one graph then served 2 calls

        step(), step()
        """,
    ),
    "runs once, behind a create-once guard or in a nested function": (
        e.RunsOnce(),
        """
        state = []

        @tf.function
        def inner():
            print("inner")  # confirmed: ran once in 3 calls

        @tf.function
        def outer():
            if not state:
                state.append(tf.Variable(1))  # not-reproduced
            inner()

        outer(), outer(), outer()
        """,
    ),
    "runs once, in a decorator's wrapper": (
        e.RunsOnce(),
        """
        import functools

        def logged(function):
            @functools.wraps(function)
            def wrapper():
                print("calling")  # confirmed: ran once in 2 calls
                return function()

            return wrapper

        @tf.function
        @logged
        def step():
            if False:
                print("never")  # not-reached

        step(), step()
        """,
    ),
    "runs once, on the threads of replicas": (
        e.RunsOnce(),
        TWO_CPUS
        + """
strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])

def replica_step():
    print("replica")  # confirmed: ran twice in 3 calls

step = tf.function(lambda: strategy.run(replica_step))
step(), step(), step()
""",
    ),
    "runs once, late in a long run": (
        e.RunsOnce(),
        """
        @tf.function
        def step(late):
            print(late)  # confirmed: ran twice in 302 calls
            if late:
                print("late")  # confirmed: ran once in 2 calls

        for late in [False] * 300 + [True] * 2:
            step(late)
        """,
    ),
    "an eager line, late in a long run": (
        e.DroppedResult(),
        """
        step, data = tf.function(lambda: None), tf.data.Dataset.range(2)
        for _ in range(300):
            step()  # not-reproduced
        data.batch(2)  # confirmed
        """,
    ),
    "runs once, in a graph loop": (
        e.RunsOnce(in_control_flow=True),
        """
        @tf.function
        def count():
            items = []
            for _ in tf.range(3):
                items.append(1)  # confirmed: while its loop was traced
            for _ in range(3):
                items.append(1)  # not-reproduced

        count(), count()
        """,
    ),
    "an unrelated error": (
        NUMPY,
        """
        @tf.function
        def typo(x):
            return x.shape.nope, x.numpy()  # not-reproduced: something else failed

        def helper(x):
            return x.numpy()  # confirmed: raised AttributeError here

        @tf.function
        def caller(x):
            return helper(x)  # not-reproduced

        @tf.function
        def earlier(x):
            if x.shape.rank == 0:  # not-reproduced
                x.numpy()
            return x.numpy()  # not-reached

        for function in (typo, caller, earlier):
            try:
                function(tf.constant(1))
            except AttributeError:
                pass
        """,
    ),
    "an error where the result is used": (
        e.Raises("TypeError", "None", "use"),
        """
        def size_of(x):
            return x.shape[0]  # confirmed

        @tf.function(input_signature=[tf.TensorSpec([None, 2])])
        def flatten(x):
            width = x.shape[1]  # not-reproduced
            rows = size_of(x)
            shape = [rows, 2]
            flat = tf.reshape(x, shape)
            return flat, width

        flatten(tf.ones([1, 2]))
        """,
    ),
    "an error that blames a tensor": (
        e.OUT_OF_SCOPE,
        """
        kept = {}

        @tf.function
        def step(x):
            used, unused = x + 1, x * 2
            kept["used"] = used  # confirmed: because of this line
            kept["unused"] = unused  # not-reproduced

        step(tf.constant(1))
        kept["used"] + 1
        """,
    ),
    "an error that an op raises as the graph runs": (
        e.Raises("OpError", "Graph execution error", "origin"),
        """
        @tf.function
        def parse(text):
            try:  # confirmed
                return tf.strings.to_number(text)
            except tf.errors.InvalidArgumentError:
                return 0.0

        try:  # not-reproduced
            parse(tf.constant("n/a"))
        except tf.errors.InvalidArgumentError:
            pass
        """,
    ),
    "an error that names its subject": (
        e.Raises("ValueError", "'(?P<subject>[^']+)' must also be initialized", "function"),
        """
        @tf.function
        def step(x):
            other = x
            if x > 0:
                scale = x  # confirmed about scale
                other = x  # not-reproduced about other
            return scale + other

        step(tf.constant(1))
        """,
    ),
    "a raise while tracing": (
        e.RaisesWhileTracing(),
        """
        @tf.function
        def check(x, strict):
            if strict:
                raise KeyError("meant")  # not-reproduced
            if x < 0:
                raise ValueError("negative")  # confirmed

        for strict in (True, False):
            try:
                check(tf.constant(1), strict)
            except (KeyError, ValueError):
                pass
        """,
    ),
    "stale captures": (
        e.ChangedAfterTracing(),
        """
        rate, late, table, options = 1.0, 1.0, np.ones(3, "float32"), {"gain": 1.0, "other": 1.0}
        variable = tf.Variable(1.0)

        def make():
            bias = 0.0

            @tf.function
            def step(x):
                x = x * rate  # confirmed: `rate` changed from 1.0 to 2.0
                x = x + bias  # confirmed: `bias` changed from 0.0 to 5.0
                x = x * table  # confirmed
                x = x * options["gain"]  # not-reproduced
                x = x * variable  # not-reproduced
                parts = []
                parts.append(x)  # not-reproduced
                return x * late  # not-reproduced

            step(tf.ones([]))
            bias = 5.0
            return step

        step = make()
        rate, table[0], options["other"] = 2.0, 7, 3.0
        variable.assign(2.0)
        step(tf.ones([]))
        late = 2.0
        """,
    ),
    "a changed value that a retrace picks up": (
        e.ChangedAfterTracing(),
        """
        @tf.function
        def step(n):
            return tf.constant(rate)  # not-reproduced

        for rate in (1.0, 2.0):
            step(rate)
        """,
    ),
    "retraces": (
        e.Retraced("value"),
        """
        @tf.function
        def step(x, rate):
            return x

        for n in (1, 2):
            step(tf.ones([1]), n)  # confirmed: (rate: 1 -> 2)
        for n in (2, 3):
            step(tf.ones([n]), 2)  # not-reproduced
        """,
    ),
    "re-created functions": (
        e.Recreated(),
        """
        def body(x):
            return x

        once = tf.function(lambda x: x)  # not-reproduced
        for _ in range(3):
            tf.function(body)(1)  # confirmed: 3 traces in 3 calls
            once(1)  # not-reproduced
            reused = tf.function(lambda: 1)  # not-reproduced
            [reused() for _ in range(20)]
        """,
    ),
    "rebinding": (
        e.VariableRebound(),
        """
        weight, kept, plain = tf.Variable(1.0), tf.Variable(1.0), tf.constant(1.0)
        optimizer = keras.optimizers.SGD()
        weight = weight + 1  # confirmed
        kept = kept.assign_add(1.0)  # not-reproduced
        plain = plain + 1  # not-reproduced
        optimizer.learning_rate = 0.5  # not-reproduced
        """,
    ),
    "dropped results": (
        e.DroppedResult(),
        """
        import io
        data, stream, array = tf.data.Dataset.range(3), io.StringIO(), tf.TensorArray(tf.int32, 1)
        data.shuffle(3).batch(2)  # confirmed
        data = data.batch(2)  # not-reproduced
        stream.write("text")  # not-reproduced
        array.write(0, 1)  # not-reproduced
        """,
    ),
    "identity": (
        e.TensorIdentity(),
        """
        @tf.function
        def step(x, flag):
            a = tf.reduce_any(x > 0) is True  # confirmed
            b = flag is True  # not-reproduced
            c = x is None  # not-reproduced

        step(tf.ones([2]), True)
        """,
    ),
    "formatting": (
        e.FormatsTensor(),
        """
        @tf.function
        def step(x, name):
            a = f"{x}"  # confirmed
            b = "%s" % (x,)  # confirmed
            c = "{}".format(x)  # confirmed
            d = str(name), x  # not-reproduced

        step(tf.ones([2]), "name")
        """,
    ),
    "unrolling": (
        e.Unrolled(ops=256),
        """
        @tf.function
        def step(x):
            for _ in range(300):  # confirmed
                x = tf.sin(x)
            for _ in tf.range(300):  # not-reproduced
                x = tf.sin(x)

        step(tf.ones([]))
        """,
    ),
    "shared seeds": (
        e.SharedSeed(),
        """
        @tf.function
        def draw():
            a = tf.random.uniform([], seed=1)  # confirmed
            b = tf.random.normal([], seed=1)  # confirmed
            c = tf.random.uniform([], seed=2)  # not-reproduced
            d = tf.random.uniform([]) + tf.random.uniform([])  # not-reproduced

        draw()
        """,
    ),
    "constant seeds": (
        e.ConstantSeed(),
        """
        generator = tf.random.Generator.from_seed(1)

        @tf.function
        def draw(seed):
            a = tf.random.stateless_normal([2], tf.constant([1, 2]) + 1)  # confirmed
            b = generator.normal([2])  # not-reproduced
            c = tf.random.stateless_normal([2], seed)  # not-reproduced

        draw(tf.constant([1, 2]))
        """,
    ),
    "passes": (
        e.RepeatsEachPass(),
        """
        tf.random.set_seed(1)

        def twice(x):
            return tf.random.uniform([])  # confirmed

        def once(x):
            return tf.random.uniform([])  # not-reproduced

        repeated = tf.data.Dataset.range(2).map(twice).batch(2)
        assert list(next(iter(repeated))) == list(next(iter(repeated)))
        list(tf.data.Dataset.range(2).repeat(2).map(once))
        """,
    ),
    "what XLA ignores": (
        e.IgnoredByXla(),
        """
        def helper(x):
            tf.debugging.assert_positive(x)  # confirmed
            return x + tf.random.uniform([])  # not-reproduced

        @tf.function
        def uncompiled(x):
            tf.debugging.assert_positive(x)  # not-reproduced
            return tf.function(tf.function(helper), jit_compile=True)(x)

        uncompiled(tf.ones([]))
        """,
    ),
    "gradients": (
        e.LostGradient(),
        """
        weight = tf.Variable(1.0)

        @tf.function
        def slopes(data):
            total = 0.0
            with tf.GradientTape() as lost:
                for x in data:  # confirmed
                    total += weight * x
            other = 0.0
            with tf.GradientTape() as kept:
                for x in tf.range(2.0):  # not-reproduced
                    other += weight * x
            slope = kept.gradient(other, weight)
            return slope, lost.gradient(total, weight)

        slopes(tf.data.Dataset.from_tensors(1.0))
        """,
    ),
    "shapes of concrete functions": (
        e.WrongShapeAccepted(),
        """
        concrete = tf.function(lambda x: x).get_concrete_function(tf.TensorSpec([2]))
        concrete(tf.ones([2]))  # not-reproduced
        concrete(x=tf.ones([3]))  # confirmed
        """,
    ),
    "deprecation": (
        e.Deprecated(),
        """
        tf.function(abs, jit_compile=True)  # not-reproduced
        tf.function(abs, experimental_compile=True)  # confirmed
        tf.function(max, experimental_compile=True)  # confirmed
        """,
    ),
    "debugging modes": (
        e.DebugModeLeftOn(),
        """
        tf.debugging.enable_check_numerics()  # not-reproduced
        tf.debugging.disable_check_numerics()
        tf.config.run_functions_eagerly(True)  # confirmed: 1 call ran without a graph
        tf.function(lambda: 1)()
        """,
    ),
    "pipelines": (
        e.PipelinePerStep(),
        """
        net = keras.Sequential([keras.Input([2]), keras.layers.Dense(1)])
        for _ in range(10):
            net.predict(np.ones((1, 2)), verbose=0)  # confirmed: set up its input pipeline 10 times
            net.predict(np.ones((8, 2)), batch_size=1, verbose=0)  # not-reproduced
            net.predict_on_batch(np.ones((1, 2)))  # not-reproduced
        net.predict(np.ones((1, 2)), verbose=0)  # not-reproduced
        """,
    ),
    "eager steps": (
        e.RunsEagerly(),
        """
        net, optimizer = keras.layers.Dense(1), keras.optimizers.Adam()
        def slopes(x):
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean(net(x) ** 2)
            return tape.gradient(loss, net.trainable_weights)
        def step(x):  # confirmed: is a repeated step that runs eagerly
            optimizer.apply_gradients(zip(slopes(x), net.trainable_weights))
        def score(x):  # not-reproduced
            return net(x)
        for _ in range(400):
            step(tf.ones([4, 2]))
        score(tf.ones([4, 2]))
        """,
    ),
    "a variable that Keras does not track": (
        e.UntrackedVariable(),
        """
        class Gain(keras.layers.Layer):
            def __init__(self):
                super().__init__()
                self.lost = tf.Variable(1.0)  # confirmed: `weights` lack
                self.fixed = tf.Variable(1.0, trainable=False)  # not-reproduced
                self.kept = keras.Variable(1.0)  # not-reproduced

        Gain()
        """,
    ),
    "variables made again": (
        e.VariablesRemade(),
        """
        def forward(x):
            dense = keras.layers.Dense(1)  # confirmed: made new variables
            y = dense(x)
            return keras.layers.ReLU()(y)

        def stateless(x):
            return keras.layers.ReLU()(x)  # not-reproduced

        kept = keras.layers.Dense(1)  # not-reproduced
        for _ in range(2):
            forward(tf.ones([1, 1]))
            stateless(tf.ones([1, 1]))
            kept(tf.ones([1, 1]))
        """,
    ),
    "host ops in Keras's step": (
        e.HostOpInStep(),
        """
        class Logged(keras.layers.Layer):
            def call(self, x):
                tf.print(x)  # confirmed: XLA was off
                return tf.abs(x)  # not-reached: Keras left XLA off

        @tf.function
        def report():
            tf.print(1)  # not-reached

        report(), keras.Sequential([Logged()]).predict_on_batch(np.ones((1, 2)))
        """,
    ),
    "callbacks to Python": (
        e.CallsBackToPython(),
        """
        @tf.function
        def step(x):
            tf.print(x)  # not-reproduced
            return tf.py_function(abs, [x], tf.float32)  # confirmed

        tf.py_function(abs, [step(tf.ones([]))], tf.float32)  # not-reproduced
        """,
    ),
    "weights that TFLite keeps": (
        e.WeightsLost(),
        """
        net = keras.Sequential([keras.Input([2]), keras.layers.Dense(1)])
        tf.lite.TFLiteConverter.from_keras_model(net).convert()  # not-reproduced
        """,
    ),
    "cached draws": (
        e.CachedDraws(),
        """
        rows = tf.data.Dataset.range(4, output_type=tf.float32)
        noisy = rows.map(lambda x: x + tf.random.normal([]))
        twice = noisy.cache()  # confirmed: RandomStandardNormal
        repeated = noisy.cache().repeat(2)  # confirmed
        once = noisy.cache()  # not-reproduced: no second pass
        cut_short = noisy.cache().take(2)  # not-reproduced
        plain = rows.map(tf.square).cache()  # not-reproduced
        for each in (twice, twice, repeated, once, cut_short, cut_short, plain, plain):
            list(each)
        """,
    ),
    "reshuffled parts": (
        e.ReshuffledParts(),
        """
        rows, pair = tf.data.Dataset.range(9), tf.data.Dataset.zip
        open("only.txt", "w").close()
        anew = rows.shuffle(9, seed=1)  # confirmed: a `take` and a `skip`
        fixed = rows.shuffle(9, reshuffle_each_iteration=False)  # not-reproduced: no two parts
        one_file = tf.data.Dataset.list_files("on*.txt")  # not-reproduced
        for each in (anew, fixed, one_file):
            list(each.take(4)), list(each.skip(4))
        list(pair((rows.shuffle(9), rows)))  # confirmed: a `zip`
        list(pair((rows.shuffle(9), rows.shuffle(9))))  # confirmed
        list(pair((rows.shuffle(9, seed=1), rows.shuffle(9, seed=1))))  # not-reproduced
        shared = rows.shuffle(9, seed=1)  # confirmed
        list(pair((shared, shared.map(tf.abs))))
        """,
    ),
    "strategies": (
        e.OutsideStrategy(e.Raises("RuntimeError|ValueError", "[Ss]trategy", "later")),
        TWO_CPUS
        + """
strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
net = keras.Sequential([keras.Input([2]), keras.layers.Dense(1)])  # confirmed
with strategy.scope():
    net.compile("adam", "mse")  # not-reproduced
net.fit(np.ones((4, 2)), np.ones((4, 1)), verbose=0)
""",
    ),
}


def claim(path, row, subject="", traced=None, code="TF000"):
    start, end = Position(row, 1), Position(row, 2)
    span = traced and Span(str(path), Position(traced, 1), Position(traced, 2))
    return Finding(code, "claim", "a claim", "error", str(path), start, end, traced=span, subject=subject)


@pytest.mark.parametrize("name", CASES)
def test_verdicts(tmp_path, name):
    kind, source = CASES[name]
    path = write_program(tmp_path, source)
    marks = {
        row: mark for row, line in enumerate(path.read_text().split("\n"), 1) if (mark := MARK.search(line))
    }
    code = "TF107" if kind == e.ChangedAfterTracing() else "TF000"  # The run finds those by itself.
    claims = [(claim(path, row, mark[2] or "", code=code), [kind]) for row, mark in marks.items()]
    seen = observed(path, claims)
    if name in ABOUT_KERAS_3 and seen.is_tensorflow_2_15:
        pytest.skip("this is about Keras 3")
    verdicts = dict(zip(marks, seen.verification.verdicts, strict=True))
    assert {row: verdicts[row].outcome for row in marks} == {row: mark[1] for row, mark in marks.items()}, (
        [verdict.evidence for verdict in verdicts.values()],
        seen.result.stderr,
    )
    for row, mark in marks.items():
        assert (mark[3] or "") in verdicts[row].evidence


def test_every_kind_has_a_judge_and_a_case():
    kinds = set(e.Evidence.__subclasses__())
    assert kinds == set(JUDGES) - {e.Telltale} == {type(kind) for kind, _ in CASES.values()}


def test_a_finding_at_the_change_is_confirmed_where_the_graph_reads_the_value(tmp_path):
    path = write_program(
        tmp_path,
        """
        rate = 1.0
        @tf.function
        def step():
            return tf.constant(rate)
        step()
        rate = 2.0
        step()
        """,
    )
    (verdict,) = observed(
        path, [(claim(path, 7, "rate", traced=3, code="TF107"), [e.ChangedAfterTracing()])]
    ).verification.verdicts
    assert verdict.evidence.startswith("`rate` changed from 1.0 to 2.0, a graph traced before that ran again")


def test_a_retrace_for_another_parameter_confirms_nothing(tmp_path):
    path = write_program(tmp_path, "@tf.function\ndef step(a, b): pass\nfor n in (1, 2):\n    step(0, n)\n")
    claimed = [(claim(path, 5, name, traced=3), [e.Retraced("value")]) for name in "ab"]
    assert [verdict.outcome for verdict in observed(path, claimed).verification.verdicts] == [
        "not-reproduced",
        "confirmed",
    ]


def test_watching_runs_none_of_the_programs_properties(tmp_path):
    path = write_program(
        tmp_path,
        """
        class Config:
            @property
            def rate(self):
                print("read")
                return 1.0
        config = Config()
        step = tf.function(lambda: tf.constant(config.rate))
        step(), step()
        """,
    )
    assert observed(path, [(claim(path, 8), [e.ChangedAfterTracing()])]).result.stdout == "read\n"
