"""No bound hides what graph code uses, and graph code that is left out is listed."""

import ast
from dataclasses import replace
from pathlib import Path
from textwrap import dedent, indent

import pytest

from tests.analysis.test_bounds import LONG_BODY, MANY, lint
from tests.analysis.test_programs import cases, files_of
from tests.expectations import CASES, USUAL_IMPORTS, case_name, marks_under, write_project
from tf_lint.analysis.limits import Limits
from tf_lint.engine.linter import Linter

LOW = Limits(steps=60, uncalled_steps=60, foreign_steps=10, uncalled_foreign_steps=10)
ONE_WALK = replace(LOW, further_walks=0)
CHORES = "def tidy():\n" + "    x = 1\n" * LOW.foreign_steps
PARTS = f"""{USUAL_IMPORTS}
STYLE = {{"name": "bright"}}
class Gust:
    def __init__(self, x=1):
{indent(LONG_BODY, "    ")}        self.level = 0.0
    def __call__(self, x):
        return self.sample(x)
    def sample(self, x):
        return x.numpy()  # expect: TF501
def make_gust(x=1):
{LONG_BODY}    return Gust()
def compiled(function, x=1):
{LONG_BODY}    return tf.function(function)
def run_compiled(function, x):
{LONG_BODY}    return tf.data.Dataset.from_tensors(x).map(function)
def peek(x):
    return Gust().sample(x)
def wants_peek(x=1):
{LONG_BODY}    return True
def batch(x=1):
{LONG_BODY}    return tf.ones([2])
class Runner:
    def __init__(self, x=1):
{indent(LONG_BODY, "    ")}    def run(self, function):
        return tf.data.Dataset.range(2).map(function)
def make_runner(x=1):
{LONG_BODY}    return Runner()
"""
USES = {
    "an object is called": "gust = parts.make_gust()\ntf.function(lambda x: gust(x))(ones)",
    "its method is called": "gust = parts.make_gust()\ntf.function(lambda x: gust.sample(x))(ones)",
    "a setting is tested": "on = parts.wants_peek()\ntf.function(lambda x: parts.peek(x) if on else x)(ones)",
    "an item of a setting is tested": 'name = parts.STYLE["name"]\n'
    'tf.function(lambda x: parts.peek(x) if name == "bright" else x)(ones)',
    "a wrapper is handed a function": "parts.compiled(parts.peek)(ones)",
    "a wrapper runs a function": "parts.run_compiled(parts.peek, ones)",
    "a method is handed a function": "parts.make_runner().run(lambda x: parts.peek(x))",
}


def check_with_few_steps(folder, files):
    write_project(folder, files)
    found, _ = lint(folder, LOW)
    assert sorted((Path(name).name, *rest) for name, *rest in found) == marks_under(folder)


@pytest.mark.parametrize("caller", ["", 'if __name__ == "__main__":\n    main()\n'], ids=["uncalled", "main"])
@pytest.mark.parametrize("chore", ["chores.tidy()", "x = 1\n" * LOW.steps], ids=["foreign", "own"])
@pytest.mark.parametrize("use", USES)
def test_what_graph_code_uses_is_made_after_the_steps_have_run_out(tmp_path, use, chore, caller):
    body = indent(f"{chore}\nones = tf.ones([2])\n{USES[use]}\n", "    ")
    main = f"{USUAL_IMPORTS}import chores, parts\ndef main():\n{body}{caller}"
    check_with_few_steps(tmp_path, {"chores.py": CHORES, "parts.py": PARTS, "main.py": main})


def test_an_argument_of_graph_code_is_made(tmp_path):
    main = """
        import chores, parts
        @tf.function
        def step(x):
            return np.sum(x)  # expect: TF501
        def main():
            chores.tidy()
            step(parts.batch())
        main()
        """
    files = {"chores.py": CHORES, "parts.py": PARTS.replace("# expect: TF501", "")}
    write_project(tmp_path, files | {"main.py": USUAL_IMPORTS + dedent(main)})
    _, skipped = lint(tmp_path / "main.py", LOW)
    assert not skipped
    _, skipped = lint(tmp_path / "main.py", ONE_WALK)
    assert {place.kind for place in skipped} == {"foreign-steps"}


@pytest.mark.parametrize(("late_needs", "codes"), [(0, []), (1, ["TF501"])])
def test_a_need_that_only_a_further_walk_meets_is_followed_if_such_needs_are_few(tmp_path, late_needs, codes):
    parts = f"{PARTS}def make_caller(x=1):\n{LONG_BODY}    return lambda f, x: f.sample(x)\n"
    main = f"{USUAL_IMPORTS}import chores, parts\ndef main():\n    chores.tidy()\n"
    main += "    gust, caller = parts.make_gust(), parts.make_caller()\n"
    main += "    tf.function(lambda x: caller(gust, x))(tf.ones([2]))\nmain()\n"
    write_project(tmp_path, {"chores.py": CHORES, "parts.py": parts, "main.py": main})
    found, skipped = lint(tmp_path / "main.py", replace(LOW, late_needs=late_needs))
    assert [code for *_, code in found] == codes
    assert any(place.is_unwalked_graph_code for place in skipped) != bool(codes)


def test_a_need_is_met_after_others_have_used_up_the_steps_for_needs(tmp_path):
    parts = f"{PARTS}def slow():\n" + "    x = 1\n" * LOW.steps + "    return abs\n"
    main = f"{USUAL_IMPORTS}import chores, parts\ndef main():\n    chores.tidy()\n"
    main += "    act, gust = parts.slow(), parts.make_gust()\n"
    main += "    tf.function(lambda x: gust(act(x)))(tf.ones([2]))\nmain()\n"
    write_project(tmp_path, {"chores.py": CHORES, "parts.py": parts, "main.py": main})
    found, _ = lint(tmp_path / "main.py", replace(LOW, steps=200, needed_steps=LOW.steps))
    assert [code for *_, code in found] == ["TF501"]


def test_a_further_walk_follows_every_constructor(tmp_path):
    """After one walk, only `make_caller` is known to be needed."""
    parts = f"{PARTS}def make_caller(x=1):\n{LONG_BODY}    return lambda box, x: box.gust.sample(x)\n"
    parts += f"class Box:\n    def __init__(self, x=1):\n{indent(LONG_BODY, '    ')}"
    parts += "        self.gust = Gust()\n"
    main = f"{USUAL_IMPORTS}import chores, parts\ndef main():\n    chores.tidy()\n"
    main += "    box, caller = parts.Box(), parts.make_caller()\n"
    main += "    tf.function(lambda x: caller(box, x))(tf.ones([2]))\nmain()\n"
    write_project(tmp_path, {"chores.py": CHORES, "parts.py": parts, "main.py": main})
    found, _ = lint(tmp_path / "main.py", replace(LOW, further_walks=1))
    assert [code for *_, code in found] == ["TF501"]


def test_a_trace_builds_a_layer_although_many_like_it_were_built_before(tmp_path):
    parts = f"""{USUAL_IMPORTS}
class Block(keras.layers.Layer):
    def __init__(self, act):
        super().__init__()
        self.given = act
    def build(self, shape, x=1):
{indent(LONG_BODY, "    ")}        self.act = self.given
    def call(self, x, training=False):
        return self.act(x) if training else x
def run(block, x, **options):
    return block(x, **options)
"""
    main = f"{USUAL_IMPORTS}import parts\npeek = lambda x: x.numpy()\n"
    main += f"blocks = {', '.join(['parts.Block(peek)'] * 12)}\n"
    main += "@tf.function\ndef step(x):\n"
    main += "".join(f"    parts.run(blocks[{n}], x, training={n == 11})\n" for n in range(12))
    write_project(tmp_path, {"parts.py": parts, "main.py": f"{main}step(tf.ones([2]))\n"})
    found, _ = lint(tmp_path / "main.py", Limits(further_walks=0))
    assert [code for *_, code in found] == ["TF501"]


def test_a_recursion_in_another_module_leaves_the_program_its_steps(tmp_path):
    branches = "".join(f"    describe(thing, [path, {n}])\n" for n in range(4))
    chores = f"def describe(thing, path):\n{branches}"
    main = f"{USUAL_IMPORTS}import chores\ndef peek(x):\n    return x\ndef main():\n"
    main += "    chores.describe(peek, [])\n    peek(1)\nmain()\n"
    write_project(tmp_path, {"chores.py": chores, "main.py": main})
    _, skipped = lint(tmp_path / "main.py", LOW)
    assert {place.kind for place in skipped} == {"foreign-steps"}


def test_a_maker_of_wrappers_takes_no_further_walk(tmp_path):
    parts = f"{PARTS}def compiler(x=1):\n{LONG_BODY}    return lambda f: tf.function(f)\n"
    main = f"{USUAL_IMPORTS}import chores, parts\nparts.STYLE\ndef main():\n    chores.tidy()\n"
    main += "    parts.compiler()(parts.peek)(tf.ones([2]))\nmain()\n"
    write_project(tmp_path, {"chores.py": CHORES, "parts.py": parts, "main.py": main})
    found, _ = lint(tmp_path / "main.py", ONE_WALK)
    assert [code for *_, code in found] == ["TF501"]


def test_a_wrapper_is_followed_while_its_module_is_imported(tmp_path):
    steps = "from parts import compiled, peek\nstep = compiled(peek)\n"
    main = f"{USUAL_IMPORTS}import steps\nsteps.step(tf.ones([2]))\n"
    write_project(tmp_path, {"parts.py": PARTS, "steps.py": steps, "main.py": main})
    found, _ = lint(tmp_path / "main.py", LOW)
    assert [code for *_, code in found] == ["TF501"]


def test_an_object_is_made_although_many_like_it_were_made_before(tmp_path):
    parts = f"{PARTS}def make():\n    return make_gust()\n"
    main = f"{USUAL_IMPORTS}import parts\n" + "gust = parts.make()\n" * MANY
    check_with_few_steps(
        tmp_path, {"parts.py": parts, "main.py": f"{main}tf.function(lambda x: gust(x))(tf.ones([2]))\n"}
    )


def test_the_repeats_inside_a_needed_call_need_no_walk_of_their_own(tmp_path):
    parts = f"{PARTS}def make():\n{LONG_BODY}    return make_gust()\n"
    main = f"{USUAL_IMPORTS}import parts\ndef outer(x=1):\n{LONG_BODY}    return parts.make()\n"
    main += "def both():\n    parts.make()\n    return outer()\n" + "gust = both()\n" * MANY
    write_project(
        tmp_path, {"parts.py": parts, "main.py": f"{main}tf.function(lambda x: gust(x))(tf.ones([2]))\n"}
    )
    found, _ = lint(tmp_path / "main.py", Limits(further_walks=1))
    assert [code for *_, code in found] == ["TF501"]


@pytest.mark.parametrize("use", list(USES)[:4])
def test_graph_code_that_stays_unwalked_is_listed(tmp_path, use):
    body = indent(f"chores.tidy()\nones = tf.ones([2])\n{USES[use]}\n", "    ")
    main = f"{USUAL_IMPORTS}import chores, parts\ndef main():\n{body}main()\n"
    write_project(tmp_path, {"chores.py": CHORES, "parts.py": PARTS, "main.py": main})
    found, skipped = lint(tmp_path / "main.py", ONE_WALK)
    assert not found
    rows = {place.span.location.row for place in skipped if place.is_unwalked_graph_code}
    assert rows == {main.count("\n") - 1}


def test_a_function_that_the_program_calls_only_in_doubt_is_traced_as_if_nobody_called_it(tmp_path):
    main = """
        import chores, parts
        @tf.function
        def step(x):
            return x.numpy()  # expect: TF501
        def main():
            chores.tidy()
            if parts.wants_peek():
                step(tf.ones([2]))
        main()
        """
    parts = PARTS.replace("# expect: TF501", "")
    check_with_few_steps(
        tmp_path, {"chores.py": CHORES, "parts.py": parts, "main.py": USUAL_IMPORTS + dedent(main)}
    )


def test_a_place_that_was_walked_at_another_time_is_not_unwalked(tmp_path):
    parts = f"""{USUAL_IMPORTS}
class Block:
    def __init__(self, x=1):
{indent(LONG_BODY, "    ")}        self.act = lambda x: x
    def run(self, x):
        return self.act(x)
def make():
    return Block()
"""
    main = f"{USUAL_IMPORTS}import parts\nfirst = parts.make()\n" + "last = parts.make()\n" * MANY
    main += "tf.function(lambda x: last.run(first.run(x)))(tf.ones([2]))\n"
    write_project(tmp_path, {"parts.py": parts, "main.py": main})
    _, skipped = lint(tmp_path / "main.py", ONE_WALK)
    assert [place.kind for place in skipped if place.name == "self.act"] == ["repeat"]


@pytest.mark.slow
@pytest.mark.parametrize("case", [case for case in cases() if len(files_of(case.values[0])) > 1])
def test_the_files_checked_one_by_one_give_the_findings_of_the_whole_project(tmp_path, case):
    def mistakes(path):
        linter = Linter()
        findings = linter.findings(linter.check(linter.find_targets([path])))
        # Alone, a script reports a helper's mistake at its own call.
        places = ((finding.origin or finding, finding.code) for finding in findings)
        return {(place.filename, place.location.row, code) for place, code in places}

    write_project(tmp_path, files_of(case))
    assert set().union(*map(mistakes, tmp_path.rglob("*.py"))) == mistakes(tmp_path)


BAD_SCRIPTS = [path for path in CASES if path.suffix == ".py" and path.stem.endswith("_bad")]


@pytest.mark.slow
@pytest.mark.parametrize("path", BAD_SCRIPTS, ids=case_name)
def test_a_main_block_that_hangs_on_skipped_code_hides_no_finding(tmp_path, path):
    """The fixture's definitions are checked alone, and with a block that may call each function."""
    kept = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.Assign)
    body = [node for node in ast.parse(path.read_text(encoding="utf-8")).body if isinstance(node, kept)]
    library = ast.unparse(ast.Module(body, [])) + "\ndef endless():\n    return endless()\n"
    calls = "".join(f"    {node.name}(*endless())\n" for node in body if type(node) is ast.FunctionDef)
    script = tmp_path / "script.py"
    script.write_text(library, encoding="utf-8")
    alone, _ = lint(script, Limits())
    script.write_text(
        f'{library}if __name__ == "__main__" and endless():\n{calls}    pass\n', encoding="utf-8"
    )
    with_main, _ = lint(script, Limits())
    assert {place[:2] for place in with_main} == {place[:2] for place in alone}
