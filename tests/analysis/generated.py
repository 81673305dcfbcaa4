"""A Hypothesis strategy for programs that mix Python's constructs with TensorFlow's at random."""

from textwrap import indent

from hypothesis import strategies as st

NAMES = st.sampled_from(["a", "b", "x", "f", "g", "self", "C"])
ATOMS = NAMES | st.sampled_from(
    ["0", "1", "-1", "2.5", "300", "None", "True", "'s'", "[]", "{}", "()", "...", "tf.int32", "tf.ones([2])"]
)
CALLEES = st.sampled_from(
    [
        "print",
        "len",
        "range",
        "enumerate",
        "zip",
        "list",
        "tuple",
        "dict",
        "set",
        "iter",
        "next",
        "sum",
        "max",
        "min",
        "int",
        "float",
        "str",
        "bool",
        "sorted",
        "map",
        "filter",
        "isinstance",
        "hasattr",
        "getattr",
        "setattr",
        "super",
        "type",
        "open",
        "property",
        "abs",
        "any",
        "format",
        "f",
        "g",
        "C",
        "functools.partial",
        "functools.reduce",
        "functools.cache",
        "collections.namedtuple",
        "collections.deque",
        "collections.defaultdict",
        "itertools.product",
        "itertools.count",
        "copy.deepcopy",
        "dataclasses.dataclass",
        "random.choice",
        "random.shuffle",
        "os.path.join",
        "pathlib.Path",
        "math.sqrt",
        "np.array",
        "np.zeros",
        "np.arange",
        "np.linspace",
        "np.concatenate",
        "np.random.rand",
        "np.random.uniform",
        "np.random.default_rng",
        "tf.function",
        "tf.Variable",
        "tf.constant",
        "tf.zeros",
        "tf.fill",
        "tf.range",
        "tf.shape",
        "tf.concat",
        "tf.stack",
        "tf.reshape",
        "tf.cast",
        "tf.reduce_sum",
        "tf.where",
        "tf.unique",
        "tf.unstack",
        "tf.cond",
        "tf.switch_case",
        "tf.while_loop",
        "tf.map_fn",
        "tf.scan",
        "tf.vectorized_map",
        "tf.py_function",
        "tf.TensorArray",
        "tf.TensorSpec",
        "tf.TensorShape",
        "tf.GradientTape",
        "tf.init_scope",
        "tf.random.uniform",
        "tf.nest.map_structure",
        "tf.nest.flatten",
        "tf.ensure_shape",
        "tf.io.decode_image",
        "tf.custom_gradient",
        "tf.data.Dataset.from_tensor_slices",
        "tf.data.Dataset.zip",
        "tf.data.Dataset.from_generator",
        "tf.saved_model.save",
        "tf.saved_model.load",
        "tf.distribute.MirroredStrategy",
        "tf.config.experimental.set_memory_growth",
        "keras.Input",
        "keras.Sequential",
        "keras.Model",
        "keras.layers.Dense",
        "keras.layers.Lambda",
        "keras.optimizers.Adam",
    ]
)
MEMBERS = st.sampled_from(
    [
        "append",
        "extend",
        "pop",
        "get",
        "setdefault",
        "update",
        "items",
        "keys",
        "values",
        "clear",
        "copy",
        "format",
        "numpy",
        "tolist",
        "assign",
        "write",
        "stack",
        "shape",
        "dtype",
        "as_list",
        "set_shape",
        "map",
        "batch",
        "scan",
        "reduce",
        "apply",
        "enumerate",
        "compile",
        "fit",
        "predict",
        "add",
        "build",
        "save",
        "layers",
        "apply_gradients",
        "gradient",
        "watch",
        "run",
        "scope",
        "get_concrete_function",
        "trainable_variables",
        "signatures",
        "v",
    ]
)
KEYWORDS = st.sampled_from(
    ["input_signature", "jit_compile", "seed", "axis", "shape", "dtype", "callbacks", "x"]
)
OPERATORS = st.sampled_from(["+", "-", "*", "/", "%", "**", "@", "<", "==", "is", "in", "and", "or"])


def filled(template, *parts):
    return st.tuples(*parts).map(lambda values: template.format(*values))


def _compound(inner):
    arguments = st.lists(inner, max_size=3).map(", ".join) | filled("{}, {}={}", inner, KEYWORDS, inner)
    arguments |= filled("*{}, **{}", inner, inner)
    return st.one_of(
        filled("{}({})", CALLEES, arguments),
        filled("({}).{}({})", inner, MEMBERS, arguments),
        filled("({})({})", inner, arguments),
        filled("({}).{}", inner, MEMBERS),
        filled("({} {} {})", inner, OPERATORS, inner),
        filled("({} {})", st.sampled_from(["not", "-"]), inner),
        filled("({})[{}]", inner, inner | filled("{}:{}", inner, inner) | filled(":, {}", inner)),
        filled("[{}, *{}]", inner, inner),
        filled("({}, {})", inner, inner),
        filled("{{{}: {}}}", inner, inner),
        filled("[{} for {} in {} if {}]", inner, NAMES, inner, inner),
        filled("({} if {} else {})", inner, inner, inner),
        filled("(lambda {}: {})", NAMES, inner),
    )


EXPRESSIONS = st.recursive(ATOMS, _compound, max_leaves=6)
TARGETS = NAMES | filled("{}.{}", NAMES, MEMBERS) | filled("{}[{}]", NAMES, ATOMS)
SIMPLE = st.one_of(
    EXPRESSIONS,
    filled("{} = {}", TARGETS | filled("{}, *{}", NAMES, NAMES), EXPRESSIONS),
    filled("{} = {}", NAMES, EXPRESSIONS),
    filled("{} += {}", TARGETS, EXPRESSIONS),
    filled("{} {}", st.sampled_from(["return", "assert", "raise", "yield"]), EXPRESSIONS),
    filled("del {}", TARGETS),
    st.sampled_from(["break", "continue", "global a", "nonlocal b"]),
)


def _nested(inner):
    block = st.lists(inner, min_size=1, max_size=4).map(lambda lines: indent("\n".join(lines), "    "))
    bases = st.sampled_from(["", "C", "keras.Model", "tf.Module", "keras.metrics.Metric"])
    return st.one_of(
        filled("if {}:\n{}\nelse:\n{}", EXPRESSIONS, block, block),
        filled("for {} in {}:\n{}", NAMES, EXPRESSIONS, block),
        filled("while {}:\n{}", EXPRESSIONS, block),
        filled("with {} as {}:\n{}", EXPRESSIONS, NAMES, block),
        filled("try:\n{}\nexcept {}:\n{}", block, EXPRESSIONS, block),
        filled("def g(a, b=1, *x):\n{}", block),
        filled("@tf.function\ndef f(x, a=None):\n{}", block),
        filled(
            "class C({}):\n    def call(self, x):\n{}", bases, block.map(lambda text: indent(text, "    "))
        ),
    )


HEADER = """\
import collections, copy, dataclasses, functools, itertools, math, os, pathlib, random
import keras, numpy as np, tensorflow as tf
a, b, x = [1], {"k": tf.Variable(1)}, tf.data.Dataset.range(2)
"""
PROGRAMS = st.lists(st.recursive(SIMPLE, _nested, max_leaves=12), min_size=1, max_size=5).map(
    lambda statements: HEADER + "\n".join(statements) + "\n"
)
