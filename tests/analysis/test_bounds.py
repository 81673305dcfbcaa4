"""Bounds count repeats and not news, each skip is recorded, and giving up is never evidence."""

from dataclasses import fields, replace
from itertools import product
from textwrap import dedent

import pytest

from tests.analysis.test_programs import cases, files_of
from tests.expectations import CASES, USUAL_IMPORTS, case_name, check, check_project, write_project
from tf_lint.analysis.limits import Limits, SkipReason
from tf_lint.engine.linter import Linter

MANY = Limits().repeats_of_small + 10
LONG_BODY = "    y = x + 1\n" * 4


def lint(path, limits, linter=None):
    linter = linter or Linter(lists_skips=True)
    targets = [
        replace(target, options=replace(target.options, limits=limits))
        for target in linter.find_targets([path])
    ]
    reports = linter.check(targets)
    found = {(finding.filename, finding.location.row, finding.code) for finding in linter.findings(reports)}
    return found, [skipped for report in reports.values() for skipped in report.skipped]


def draws(count):
    return "".join(
        f"def draw{n}(x):\n    return x * np.random.rand()  # expect: TF104\n" for n in range(count)
    )


@pytest.mark.parametrize(
    ("helper", "use"),
    [
        (
            f"def apply(f, x):\n{LONG_BODY}    return tf.cond(y > 0, lambda: f(x), lambda: x)\n",
            "apply({}, x)",
        ),
        ("def apply(fs, x):\n    return fs['f'](x)\n", "apply(dict(f={}), x)"),
        (
            "class Apply:\n    def __init__(self, f):\n        self.f = f\n"
            "    def __call__(self, x):\n        return self.run(x)\n"
            "    def run(self, x):\n        return self.f(x)\n",
            "Apply({})(x)",
        ),
    ],
    ids=["argument", "in a dict", "in an instance"],
)
def test_each_new_callback_is_followed(helper, use):
    uses = "".join(f"    x = {use.format(f'draw{n}')}\n" for n in range(MANY))
    check(f"{draws(MANY)}{helper}@tf.function\ndef augment(x):\n{uses}    return x\n")


def test_each_callback_of_a_long_list_is_followed():
    names = ", ".join(f"draw{n}" for n in range(MANY))
    check(
        f"{draws(MANY)}@tf.function\ndef augment(x):\n"
        f"    for f in [{names}]:\n        x = f(x)\n    return x\n"
    )


def test_a_helper_that_is_entered_again_with_another_callback_is_no_recursion():
    check(
        draws(1) + "def apply(f, x):\n    return f(x)\n"
        "tf.function(lambda x: apply(lambda y: apply(draw0, y), x))(tf.ones([1]))\n"
    )


@pytest.mark.parametrize("last", ["peek(x, 1)", "peek(1, x)"], ids=["constant", "tensor"])
def test_a_new_argument_is_followed_through_a_call_that_was_met_before(last):
    inner = "if mode == 1:\n        x.numpy()" if last == "peek(x, 1)" else "np.sum(mode)"
    check(
        f"def inner(x, mode):\n{LONG_BODY}    {inner}  # expect: TF501\n"
        "def peek(x, mode):\n    inner(x, mode)\n"
        "@tf.function(input_signature=[tf.TensorSpec([])])\ndef step(x):\n"
        + "    peek(x, 0)\n" * MANY
        + f"    {last}\n"
    )


def test_another_module_is_followed_for_each_new_feature_and_not_for_each_combination(tmp_path):
    helper = f"def peek(x, a, b, c, mode):\n{LONG_BODY}    if mode == 'raw':\n        x.numpy()\n"
    calls = [f"peek(x, {a}, {b}, {c}, 'plain')" for a, b, c in product(range(4), repeat=3)]
    helper += "def run(x):\n" + "".join(f"    {call}\n" for call in calls)
    helper += "    peek(x, 0, 0, 0, 'raw')\n"
    main = f"{USUAL_IMPORTS}import helper\ntf.function(lambda x: helper.run(x))(tf.ones([1]))\n"
    write_project(tmp_path, {"helper.py": helper, "main.py": main})
    found, skipped = lint(tmp_path / "main.py", Limits())
    assert [code for *_, code in found] == ["TF501"]
    assert len([place for place in skipped if place.kind == "repeat"]) > len(calls) / 2


def test_a_recursion_is_followed_while_its_arguments_are_new():
    check(
        """
        def peek(nest):
            return [peek(item) for item in nest] if isinstance(nest, list) else nest.numpy()  # expect: TF501
        tf.function(lambda x: peek([[[x]]]))(tf.ones([1]))
        """
    )


def test_a_late_trace_is_its_own():
    calls = "".join(f"echo(tf.ones([{n + 1}]))\n" for n in range(MANY))
    check(
        f"echo = tf.function(lambda x: x)\n{calls}"
        "reveal_type(echo(tf.ones([1], tf.int32)))  # reveals: Tensor[int32, (1)]\n"
    )


@pytest.mark.parametrize(
    "padding",
    ["", f"# {'x' * 50_000}\n", "".join(f"def unused{n}(x):\n{LONG_BODY}" for n in range(500))],
    ids=len,
)
def test_the_length_of_a_module_decides_nothing(tmp_path, padding):
    helper = (
        f"import tensorflow as tf\n{padding}def source():\n    return tf.data.Dataset.range(9)\n"
        f"DATA = source()\ndef make(x):\n{LONG_BODY}    return DATA\n"
    )
    main = f"import helper\n{padding}def prepare():\n    data = helper.make(1)\n"
    main += "    data.batch(2)  # expect: TF302\n"
    check_project(tmp_path, {"helper.py": helper, "main.py": main})


# With fewer steps no constructor would finish, and its helpers would be walked as if nobody called them.
LOWEST = Limits(
    **dict.fromkeys((bound.name for bound in fields(Limits)), 1)
    | {"call_depth": 2, "steps": 6, "uncalled_steps": 6}
)
LOWERED = [LOWEST, Limits(call_depth=2), Limits(call_depth=3), Limits(steps=6, uncalled_steps=6)]
LOWERED += [
    replace(LOWEST, steps=999, uncalled_steps=999, call_depth=9),
    Limits(foreign_steps=0, import_steps=0),
]


def assert_lower_bounds_add_nothing(path):
    linter = Linter(lists_skips=True)  # one for all the limits, so that the code is parsed once
    full, _ = lint(path, Limits(), linter)
    # A mistake that is seen less deeply may get a more general rule, on a line that has a finding anyway.
    lines = {place[:2] for place in full}
    for limits in LOWERED:
        found, skipped = lint(path, limits, linter)
        assert {place for place in found if place[:2] not in lines} == set(), limits
        assert skipped or found == full, "a finding was lost without a record"


@pytest.mark.slow
@pytest.mark.parametrize("path", CASES, ids=case_name)
def test_lower_bounds_add_no_finding_to_a_fixture(path):
    assert_lower_bounds_add_nothing(path)


@pytest.mark.slow
@pytest.mark.parametrize("case", list(cases()))
def test_lower_bounds_add_no_finding_to_a_program(tmp_path, case):
    write_project(tmp_path, files_of(case) or {"main.py": USUAL_IMPORTS + case})
    assert_lower_bounds_add_nothing(tmp_path)


HELPER = f"def work(x):\n{LONG_BODY}"
SKIPS = {
    SkipReason.REPEAT: f"{HELPER}def twice():\n    work(1)  # here\n" + "twice()\n" * MANY,
    SkipReason.RECURSION: "def again():\n    again()  # here\nagain()\n",
    SkipReason.RECURSION_DEPTH: "def again(n):\n    again(n + 1)  # here\nagain(0)\n",
    SkipReason.CALL_DEPTH: "".join(
        f"def f{n}():\n    f{n + 1}(){'  # here' * (n == 23)}\n" for n in range(25)
    )
    + "f0()\n",
    SkipReason.STEPS: f"{HELPER}def main():\n"
    + "    x = 1\n" * Limits().steps
    + "    work(1)  # here\nmain()\n",
    SkipReason.FOREIGN_STEPS: "import helper\ndef main():\n    helper.long()\n    helper.work(1)  # here\n",
    SkipReason.FROM_TEST: "import helper\ndef test_work(x):\n    tf.function(helper.work(x))  # here\n",
    SkipReason.FROM_IMPORT: "import loader\nloader.value\n",
    SkipReason.UNKNOWN_CALLEE: "def again():\n    again()()  # here\nagain()\n",
    SkipReason.UNKNOWN_TEST: "def again():\n    return again()\n"
    "@tf.function\ndef step(x):\n    if again():  # here\n        x.numpy()\n",
    SkipReason.SYNTAX_ERROR: "def broken():  # here\n    x.\nbroken()  # here\n",
    SkipReason.UNREADABLE_MODULE: "import broken\nbroken.work()  # here\n",
    SkipReason.PLAIN_TEST: "step = tf.function(abs)\ndef test_sum():  # here\n    assert 1\n",
    SkipReason.DEFINITION_DEPTH: "".join(
        f"{'    ' * n}def f{n}():{'  # here' * (n == 4)}\n" for n in range(5)
    )
    + f"{'    ' * 5}pass\n",
    SkipReason.UNKNOWN_DECORATOR: "def use(tf):\n    @tf.function  # here\n    def step(x):\n        pass\n",
    SkipReason.SECOND_PASS: "".join(
        f"{'    ' * n}for _ in range(9):{'  # here' * (n == 4)}\n" for n in range(5)
    )
    + f"{'    ' * 5}tf.function(abs)\n",
}


@pytest.mark.parametrize("reason", SkipReason, ids=lambda reason: reason.kind)
def test_each_skip_is_recorded_with_its_place(tmp_path, reason):
    main = "test_main.py" if reason in (SkipReason.FROM_TEST, SkipReason.PLAIN_TEST) else "main.py"
    files = {
        main: USUAL_IMPORTS + SKIPS[reason],
        "helper.py": f"{HELPER}def long():\n" + "    x = 1\n" * Limits().uncalled_foreign_steps,
        "loader.py": "import helper\nvalue = helper.work(abs)  # here\n",
        "broken.py": "def work(:\nif\n",
    }
    write_project(tmp_path, files)
    _, skipped = lint(tmp_path / main, Limits())
    spans = [place.span for place in skipped if place.kind == reason.kind]
    lines = {(tmp_path / span.filename).read_text().split("\n")[span.location.row - 1] for span in spans}
    assert lines
    assert all(line.endswith("# here") for line in lines)


def too_deep(body):
    """A call `deep(...)` whose effects lie beyond the deepest call that is followed."""
    depth = Limits().call_depth
    chain = "".join(f"def deep{n or ''}(thing):\n    return deep{n + 1}(thing)\n" for n in range(depth))
    return f"{chain}def deep{depth}(thing):\n    {body}\n"


@pytest.mark.parametrize(
    ("body", "program"),
    [
        (
            "global flag; flag = True",
            "flag = False\ndeep(1)\nreveal_type(flag)  # reveals: Unknown {skipped}",
        ),
        (
            "thing.inner.on = True",
            """
            class Box: pass
            box = Box(); box.inner = Box(); box.inner.on = False; box.size = 1
            deep(box)
            reveal_type((box.inner.on, box.size))  # reveals: tuple[Unknown {skipped}, 1]
            """,
        ),
        ("rows.append(1)", "rows = []\ndeep(1)\nreveal_type(len(rows))  # reveals: int {skipped}"),
        ("return len(rows)", "rows = []\ndeep(1)\nreveal_type(len(rows))  # reveals: 0"),
        (
            "global act; act = abs",
            "act = lambda x: x.numpy()\ndeep(1)\ntf.function(lambda x: act(x))(tf.ones([1]))",
        ),
        (
            "import os; os.environ['TF_USE_LEGACY_KERAS'] = '1'",
            "deep(1)\ntf.keras.models.load_model('folder')",
        ),
        (
            "thing.compile(run_eagerly=True)",
            "net = keras.Sequential([keras.layers.Lambda(lambda x: x.numpy())])\n"
            "deep(net)\nnet.predict(np.ones(2))",
        ),
        (
            "with thing: pass",
            """
            class Switch:
                on = False
                def __enter__(self):
                    self.on = True
            switch = Switch()
            deep(switch)
            reveal_type(switch.on)  # reveals: Unknown {skipped}
            """,
        ),
        (
            "return lambda f: tf.function(f)",
            "@deep(1)\ndef f(x):\n    return x.numpy()\ntf.function(f)(tf.ones([1]))",
        ),
        ("return False", "if deep(1):\n    keras.models.load_model('folder')"),
        (
            "thing.set_shape([2])",
            """
            @tf.function(input_signature=[tf.TensorSpec([None])])
            def half(x):
                deep(x)
                return x.shape[0] // 2
            """,
        ),
        (
            "thing.score(tf.ones([1]))",
            """
            class Served(tf.Module):
                @tf.function
                def score(self, x):
                    return x
            served = Served()
            deep(served)
            tf.saved_model.save(served, "export")
            """,
        ),
        (
            "thing.depth -= 1",
            """
            class Stack:
                def __init__(self):
                    self.depth = 0
                @tf.function
                def step(self):
                    self.depth += 1
                    deep(self)
            """,
        ),
    ],
)
def test_what_skipped_code_may_change_is_unknown(body, program):
    check(too_deep(body) + dedent(program) + "\n")


def test_a_skipped_method_sets_attributes_only_on_instances_of_its_class(tmp_path):
    program = """
        class Switch:
            def flip(self):
                self.on = True
        class Lamp(Switch):
            on = False
        class Other:
            on = False
        lamp, other, on = Lamp(), Other(), False
        deep((lamp, other))
        reveal_type((lamp.on, other.on, Lamp.on))  # reveals: tuple[Unknown {skipped}, False, False]
        """
    check(too_deep("thing[0].flip()") + dedent(program))


@pytest.mark.parametrize(
    ("skipped", "members"),
    [
        ("Lamp.flip(thing)", "@classmethod\n    def flip(self, _): self.on = True"),
        ("Tools.flip(thing)", "pass\nclass Tools:\n    @staticmethod\n    def flip(self): self.on = True"),
        ("Tools().flip(thing)", "pass\nclass Tools:\n    def flip(self, it): self = it; self.on = True"),
        (
            "Tools().flip(thing)",
            "pass\nclass Tools:\n    def flip(_, it):\n        def go(self): self.on = True\n        go(it)",
        ),
        (
            "thing(1)",
            "pass\nimport lib\nclass Lamp(Lamp, lib.Layer):\n    def build(self, _): self.on = True",
        ),
    ],
)
def test_skipped_code_may_set_attributes_through_another_self_or_an_unknown_base(skipped, members):
    program = f"class Lamp:\n    on = False\n    {members}\nlamp = Lamp()\ndeep(lamp)\n"
    check(too_deep(skipped) + program + "reveal_type(lamp.on)  # reveals: Unknown {skipped}\n")


def test_a_function_that_is_no_method_may_get_any_instance_as_self():
    program = """
        def flip(self):
            self.on = True
        class Lamp:
            on = False
        lamp = Lamp()
        deep(lamp)
        reveal_type(lamp.on)  # reveals: Unknown {skipped}
        """
    check(too_deep("flip(thing)") + dedent(program))


@pytest.mark.parametrize(
    ("first_use", "skipped", "revealed"),
    [
        ("", "thing(1)", "Unknown {skipped}"),
        ("layer(tf.ones([1]))", "thing(1)", "2"),
        ("layer(tf.ones([1]))", "thing.build(None)", "Unknown {skipped}"),
    ],
)
def test_skipped_code_builds_no_layer_again_unasked(first_use, skipped, revealed):
    program = f"""
        class Wide(keras.layers.Layer):
            width = 0
            def build(self, shape):
                self.width = 2
            def call(self, x):
                return x
        layer = Wide()
        {first_use}
        deep(layer)
        reveal_type(layer.width)  # reveals: {revealed}
        """
    check(too_deep(skipped) + dedent(program))


def test_what_a_distant_ancestor_may_change_is_unknown():
    root = "class Base0:\n    count = 0\n    def reset(self):\n        global flag; flag = True\n"
    root += (
        "class Base1(Base0):\n    def bump(self):\n        self.reset()\n        self.on = Base0.count = 1\n"
    )
    chain = "".join(f"class Base{n + 1}(Base{n}):\n    def other(self): pass\n" for n in range(1, 40))
    check(
        f"{too_deep('thing.bump()')}{root}{chain}flag = False\nlast = Base40()\nlast.on = 0\ndeep(last)\n"
        + "".join(
            f"reveal_type({name})  # reveals: Unknown {{skipped}}\n"
            for name in ("flag", "last.on", "Base0.count")
        )
    )


def test_what_a_skipped_constructor_sets_is_not_just_what_one_path_sets_later(tmp_path):
    base = "class Base:\n    def __init__(self):\n" + "        self.rows = {}\n" * 5
    main = """import os
import tensorflow as tf
from base import Base
def main():
    Base()
    memory = Base()
    if os.path.exists("flat"):
        memory.rows = tf.zeros([2])
    if not os.path.exists("flat"):
        memory.rows[0] = 1
main()
"""
    write_project(tmp_path, {"base.py": base, "main.py": main})
    findings, skipped = lint(tmp_path / "main.py", Limits(foreign_steps=1))
    assert "foreign-steps" in [place.kind for place in skipped]
    assert not findings


def test_a_skipped_constructor_may_hide_a_method_of_keras(tmp_path):
    net = """import keras
import tensorflow as tf
class Net(keras.Model):
    def __init__(self):
        super().__init__()
        self.a = self.b = 1
        self.c = 2
        self.predict = keras.layers.Dense(2)
"""
    main = """import tensorflow as tf
from net import Net
def main():
    Net()
    net = Net()
    tf.function(lambda x: net.predict(x))(tf.ones([1, 2]))
main()
"""
    write_project(tmp_path, {"net.py": net, "main.py": main})
    findings, skipped = lint(tmp_path / "main.py", Limits(foreign_steps=1, further_walks=0))
    assert "foreign-steps" in [place.kind for place in skipped]
    assert not findings
