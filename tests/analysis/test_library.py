"""What `--library` presumes of a user, and where it presumes nothing."""

from textwrap import dedent

import pytest

import tf_lint
from tests.expectations import USUAL_IMPORTS, findings_under, marks_under, write_project

PROGRAMS = {
    "a method that drives a tf.function from Python": """
        class Agent:
            def train(self, states):
                loss = self._step(states)
                self.updates += 1
                return loss
            @tf.function
            def _step(self, states):
                return tf.reduce_sum(states)
        """,
    "a spec, a sparse matrix, and an array as the result": """
        import scipy.sparse
        def flat(values, spec):
            return tf.reshape(values, [-1] + spec.shape.as_list())
        def converted(matrix):
            return tf.ones(matrix.shape) * scipy.sparse.find(matrix)[2]
        def plain(values: tf.Tensor) -> np.ndarray:
            return values.numpy() if unknown() else values
        """,
    "the fields of an annotated record": """
        import dataclasses, typing
        @dataclasses.dataclass
        class Channel:
            value: tf.Tensor
            slope: tf.Tensor | None = None
        @dataclasses.dataclass
        class Frame:
            colour: Channel
            grid: np.ndarray
        class Step(typing.NamedTuple):
            reward: tf.Tensor
        def rescaled(frame: "Frame", gain: tf.Tensor) -> Frame:
            flat = tf.reshape(frame.colour.value, [-1]) * gain * tf.ones(frame.grid.shape)
            flat += tf.zeros(frame.colour.slope.shape)
            return Frame(Channel(tf.reshape(flat, frame.colour.value.shape)), frame.grid)  # expect: TF502
        def mean_reward(step: Step):
            return tf.reduce_sum(step.reward) / step.reward.shape[0]  # expect: TF502
        """,
    "a record that is read on the host, or that holds itself": """
        import dataclasses
        @dataclasses.dataclass
        class Node:
            value: tf.Tensor
            parent: "Node"
        class Plain:
            value: tf.Tensor
        def as_row(node: Node):
            return {"value": node.value.numpy(), "rows": int(node.value.shape[0])}
        def ranked(node: Node):
            return tf.gather(node.value, np.argsort(node.value))
        def doubled(node: Node):
            return tf.add(node.value, node.parent.value)
        def padded(plain: Plain):
            return tf.concat([plain.value, tf.zeros(plain.value.shape)], 0)
        """,
    "a record of a model's own tensors has no batch axis": """
        import typing
        class MixerParams(typing.NamedTuple):
            matrix: tf.Tensor
        class Mixer(typing.NamedTuple):
            kernel: tf.Tensor
        def mixed(params: MixerParams, x: tf.Tensor):
            return tf.matmul(x, tf.abs(params.matrix) + tf.eye(params.matrix.shape[0]))
        def start(mixer: Mixer):
            return tf.abs(mixer.kernel) + tf.zeros(mixer.kernel.shape)
        """,
    "a module or layer that is printed": """
        class Parameter(tf.Module):
            def __init__(self, value):
                self.raw = value if isinstance(value, tf.Variable) else tf.Variable(value)
            def __repr__(self):
                return f"Parameter({self.raw.numpy()})"  # expect: TF501
        class Careful(tf.Module):
            def __init__(self):
                self.raw = tf.Variable(1.0)
            def __str__(self):
                return str(self.raw.numpy()) if tf.executing_eagerly() else "Careful"
        class Net(keras.Model):
            def __repr__(self):
                return f"Net of {tf.size(self.weights[0]).numpy()} weights"
        class Total(keras.metrics.Metric):
            def __str__(self):
                return str(tf.identity(self.total).numpy())
        class Sized(tf.Module):
            def __str__(self):
                print("Summary")
                return f"{tf.size(self.table)} entries"
        class Report:
            def __init__(self):
                self.total = tf.Variable(0.0)
            def __repr__(self):
                return f"Report({self.total.numpy()})"
        """,
    "a check on tensors, but not a function that logs or keeps them": """
        import logging
        def warn_of_gaps(values, log):
            if tf.reduce_any(tf.math.is_nan(values)):
                log.warning(tf.math.count_nonzero(tf.math.is_nan(values)).numpy())  # expect: TF501
        def log_loss(loss):
            if tf.reduce_any(tf.math.is_nan(loss)):
                logging.warning("no loss")
            logging.info(tf.reduce_mean(loss).numpy())
        class Best:
            def note(self, loss):
                self.last = tf.reduce_mean(loss)
                if self.last < self.best:
                    self.best = self.last.numpy()
            def count(self, loss):
                if tf.reduce_mean(loss) > 1.0:
                    logging.warning("too high")
                    self.misses += 1
        def assert_close(left, right):
            assert tf.reduce_max(tf.abs(left - right)) < 1e-3
        def show_if_bright(image, canvas):
            if tf.reduce_mean(image) > 0.5:
                canvas.imshow(image.numpy())
        """,
    "a flattened batch": """
        def padded(matrices, side):
            rows = tf.reshape(matrices, (-1, side * side))
            return tf.concat([rows, tf.zeros((rows.shape[0], 1))], 1)  # expect: TF502
        """,
    "a method that is a tf.function already": """
        class Path:
            @tf.function
            def __call__(self, points):
                return tf.reduce_sum(points) * tf.tile([1.0], [points.shape[0]])  # expect: TF502
        """,
    "tensors that come in a list": """
        def collage(images):
            side = tf.random.uniform([], 1, 9, tf.int32)
            part = tf.image.resize(images[0], (side, side))
            return part / part.shape[1]  # expect: TF502
        """,
    "an op shows that a parameter is a tensor": """
        def total(values):
            return tf.reduce_sum(values) / values.numpy().max()  # expect: TF501
        """,
    "a public method, and the private one behind it": """
        class Blur:
            def __call__(self, image):
                return self._noisy(image)
            def _noisy(self, image):
                return image + tf.random.normal(image.shape)  # expect: TF502
        """,
    "a loss": """
        class Mean(keras.Loss):
            def call(self, wanted, got):
                return tf.reduce_sum(wanted - got) / got.shape[0]  # expect: TF502
        """,
    "a layer's helper": """
        def in_pairs(features):
            rows = features.shape[0]  # expect: TF502
            return tf.reshape(features, [rows, 2, 2])
        class PairUp(keras.layers.Layer):
            def call(self, inputs):
                return in_pairs(inputs * 2.0)
        """,
    "an attribute that each call sets": """
        class Scorer:
            def score(self, sample, reference):
                self.reference = tf.cast(reference, tf.float32)
                return self._distance(sample)
            @tf.function
            def _distance(self, sample):
                return tf.norm(sample - self.reference)  # expect: TF107
        """,
    "a setter": """
        class Gain:
            def __init__(self):
                self.level = 1.0
            def set_level(self, level):
                self.level = level
            @tf.function
            def amplify(self, signal):
                return signal * self.level  # expect: TF107
        """,
    "a setter of a variable": """
        class Gain:
            def __init__(self):
                self.level = tf.Variable(1.0)
            def set_level(self, level):
                self.level.assign(level)
            @tf.function
            def amplify(self, signal):
                return signal * self.level
        """,
    "a result that is a tensor on one path, and a default that is an op": """
        def noise(like, several, draw=tf.random.normal):
            drawn = draw(like.shape)  # expect: TF502
            if several:
                return [drawn]
            return drawn
        """,
    "the later inputs of a layer": """
        class Decoder(keras.Layer):
            def call(self, tokens, lengths, states, cell):
                first, second = states
                return cell.step(tokens, max(lengths))  # expect: TF309
        """,
    "the reset of a metric": """
        class Hits(keras.Metric):
            def reset_state(self):
                self.hits.assign(tf.zeros([2]).numpy())  # expect: TF501
        """,
    "private code": """
        def _noisy(image):
            return image + tf.random.normal(image.shape)
        class _Noise:
            def add(self, image):
                return image + tf.random.normal(image.shape)
        """,
    "a function that gives no tensor": """
        def accuracy(hits):
            return tf.reduce_mean(hits).numpy()
        """,
    "a function of arrays": """
        def padded(image):
            return tf.cast(np.pad(image, image.shape[0] // 2), tf.float32)
        def scaled(image: np.ndarray):
            return tf.cast(image, tf.float32) / image.shape[0]
        """,
    "a function of sizes": """
        def positions(length):
            return tf.cast(length, tf.float32) * np.arange(length)
        """,
    "a builder of layers": """
        def block(x):
            return tf.nn.relu(keras.layers.Dense(2)(tf.abs(x)))
        """,
    "a test of tf.rank needs the caller's AutoGraph, where other tests may rely on it": """
        def as_column(values):
            if tf.rank(values) == 1:  # expect: TF308
                values = tf.reshape(values, [-1, 1])
            if tf.reduce_max(values) > 1.0:
                values = values / 2.0
            if values.shape.rank == 3 or tf.rank(values) > tf.size(values):
                values = -values
            return values
        @tf.function
        def decorated(values):
            return -values if tf.rank(values) == 1 else values
        def mapped(values):
            rows = tf.data.Dataset.from_tensor_slices(tf.abs(values))
            return tf.abs(rows.map(lambda row: -row if tf.rank(row) == 1 else row).get_single_element())
        def decoded(data):
            image = tf.io.decode_image(data)
            return image[0] if tf.rank(image) == 4 else image
        def squeezed(values):
            rows = tf.cast(tf.squeeze(tf.image.resize(values, [4, 4])), tf.float32)
            return rows[None] if tf.rank(rows) < 3 else rows
        def checked(values):
            if tf.rank(values) != 2:
                raise ValueError("two axes, please")  # expect: TF307
            return tf.abs(values)
        """,
    "a function that takes one callback or several, and gives one tensor or several": """
        from collections.abc import Iterable
        def _apply(functions, points):
            if isinstance(functions, Iterable):
                return [tf.abs(function(points)) for function in functions]
            return tf.abs(functions(points))
        def integrate(functions, points):
            def widened(function):
                def run(x):
                    y = function(x)
                    return y[..., None] if tf.rank(y) < tf.rank(x) else y  # expect: TF308
                return run
            if isinstance(functions, Iterable):
                functions = [widened(function) for function in functions]
            else:
                functions = widened(functions)
            result = _apply(functions, tf.square(points))
            if isinstance(result, list):
                result = [tf.squeeze(part) for part in result]
            else:
                result = tf.squeeze(result)
            return result
        """,
    "state that is set once": """
        class Scale:
            def __init__(self):
                self.gain = None
            def apply(self, x):
                if self.gain is None:
                    self.gain = 2.0
                return self._scaled(x)
            @tf.function
            def _scaled(self, x):
                return x * self.gain
        """,
}


def write(folder, program, library):
    settings = f"[tool.tf-lint]\nlibrary = {str(library).lower()}\n"
    write_project(folder, {"ops.py": USUAL_IMPORTS + dedent(program), "pyproject.toml": settings})


@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_findings(tmp_path, program):
    write(tmp_path, program, library=True)
    assert findings_under(tmp_path) == marks_under(tmp_path)
    write(tmp_path, program, library=False)
    assert findings_under(tmp_path) == []


def test_a_finding_says_what_was_presumed_unless_it_holds_anyway(tmp_path):
    program = """
        def blurred(image):
            return image + tf.random.normal(image.shape)
        @tf.function
        def shown(image):
            return tf.abs(image).numpy() * tf.ones([1])
        """
    write(tmp_path, program, library=True)
    presumed, sure = (finding.message for finding in tf_lint.lint_paths([tmp_path]))
    assert presumed.endswith("(if a user traces `blurred` with an open batch axis)")
    assert "if a user" not in sure
