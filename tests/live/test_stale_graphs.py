import os

import pytest

from tests.live.cells import EDITED_HELPER, HELPER, STEP, headings


def run_all(shell, *cells):
    assert [shell.run(cell) for cell in cells] == [""] * len(cells)


def test_an_edited_helper_is_warned_of_once_and_the_advice_works(shell):
    run_all(shell, HELPER, STEP, "step(x)", EDITED_HELPER)
    assert shell.run("assert step(x)[0] == 2").splitlines() == [
        "In[6], line 1: `step` still runs the earlier `helper`",
        "   = note: In[5], line 1: `helper` was edited after the trace",
        "   = help: run the cell that makes `step` again (In[3])",
        "",
    ]
    run_all(shell, "step(x)", STEP, "assert step(x)[0] == 3")


def test_the_same_edit_to_a_newer_graph_is_news(shell):
    for old, new in [(HELPER, EDITED_HELPER)] * 2:
        run_all(shell, old, STEP, "step(x)", new)
        assert "still runs the earlier `helper`" in shell.run("step(x)")


@pytest.mark.parametrize(
    "again", [HELPER, 'def helper(x):\n    """Adds."""\n    # One.\n    return (\n        x + 1\n    )']
)
def test_a_helper_that_does_the_same_is_not_edited(shell, again):
    run_all(shell, HELPER, STEP, "step(x)", again, "step(x)")


@pytest.mark.parametrize(
    "body", ["tf.py_function(helper, [x], tf.float32)", "helper(x) if x.shape.rank == 9 else x"]
)
def test_a_helper_that_is_not_in_the_graph_may_change(shell, body):
    run_all(shell, HELPER, STEP.replace("helper(x)", body), "step(x)", EDITED_HELPER, "step(x)")


def test_a_helper_that_autograph_never_saw_counts(shell):
    run_all(shell, HELPER, STEP.replace("function", "function(autograph=False)"), "step(x)", EDITED_HELPER)
    assert "still runs the earlier `helper`" in shell.run("step(x)")


def test_a_helper_is_found_behind_a_decorator_without_wraps(shell):
    logged = "def logged(function):\n    return lambda x: function(x)"
    run_all(shell, logged, f"@logged\n{HELPER}", STEP, "step(x)", f"@logged\n{EDITED_HELPER}")
    assert "still runs the earlier `helper`" in shell.run("step(x)")


def test_a_global_that_the_function_itself_assigns_may_change(shell):
    counting = (
        "traces = 0\n@tf.function\ndef step(x):\n    global traces\n    traces += 1  # noqa\n    return x"
    )
    run_all(shell, counting, "step(x)", "exec('traces = 0')", "step(x)")


def test_an_edited_default_counts(shell):
    run_all(
        shell, "def helper(x, by=1): return x + by", STEP, "step(x)", "def helper(x, by=2): return x + by"
    )
    assert "still runs the earlier `helper`" in shell.run("step(x)")


@pytest.mark.parametrize(
    ("top", "maker", "call", "advice"),
    [
        (
            "",
            "fast = tf.function(helper)",
            "fast(x)",
            "run the cell that makes the `tf.function` of `helper` again (In[3])",
        ),
        ("@tf.function\n", STEP, "step(x)", "run the cell that makes `step` again (In[3])"),
        ("@tf.function\n", "old = helper", "old(x)", "call the new `helper`, not a reference to the old one"),
        (
            "",
            "class Net:\n    @tf.function\n    def __call__(self, x): return helper(x)\nnets = Net(), Net()",
            "[net(x) for net in nets]",
            "make a new `Net` object",
        ),
        (
            "",
            "data = tf.data.Dataset.from_tensors(x)\na, b = data.map(helper).batch(1), data.map(helper)",
            "list(a), list(b)",
            "build the Dataset again",
        ),
    ],
    ids=["wrapped", "nested", "alias", "method", "dataset"],
)
def test_each_holder_of_a_graph_gets_one_warning_with_its_own_advice(shell, top, maker, call, advice):
    run_all(shell, top + HELPER, maker, call, top + EDITED_HELPER)
    said = shell.run(call)
    assert len(headings(said)) == 1
    assert said.endswith(f"= help: {advice}\n\n")


def test_keras_is_silent_until_a_layer_is_edited_and_then_warned_of_once(shell):
    layer = "class Shift(keras.layers.Layer):\n    def call(self, x):\n        return x + 1"
    model = "model = keras.Sequential([keras.layers.Dense(1), Shift()])\nmodel.compile('sgd', 'mse')"
    fit = "a = np.ones((5, 1))\nmodel.fit(a, a, batch_size=2, validation_data=(a, a), verbose=0)"
    run_all(shell, layer, model, fit, layer, fit, layer.replace("+ 1", "+ 2"))
    said = shell.run(fit)
    assert headings(said) == ["In[8], line 2: the model's compiled step still runs the earlier `Shift.call`"]
    assert "build the model again with the new `Shift`, then `compile` the model again" in said


def test_a_constant_that_was_edited_above_is_warned_of(shell):
    shell.run("RATE = 0.1", "rate")
    run_all(shell, STEP.replace("helper(x)", "x * RATE"), "step(x)")
    assert shell.run("RATE = 0.2", "rate") == ""
    assert "`RATE` was 0.1 while tracing, and is now 0.2" in shell.run("step(x)")


def test_a_constant_that_the_linter_has_reported_is_not_repeated(shell):
    run_all(shell, "RATE = 0.1\n" + STEP.replace("helper(x)", "x * RATE"), "step(x)")
    assert headings(shell.run("RATE = 0.2\nstep(x)", "change")) == ["In[2], line 4: TF107"]


def test_a_constant_may_change_if_the_function_is_then_made_anew(shell):
    step = "RATE = globals().get('RATE', 0.1)\n" + STEP.replace("helper(x)", "x * RATE")
    for id, cell in [("step", step), ("a", "step(x)"), ("b", "RATE = 0.2"), ("step", step), ("c", "step(x)")]:
        assert shell.run(cell, id) == ""


def test_a_loop_may_make_a_graph_for_each_value_of_a_global(shell):
    loop = "steps = []\nfor by in (1, 2):\n    steps.append(eval('tf.function(helper)'))\n    steps[-1](x)"
    run_all(shell, "def helper(x): return x * by", loop, "assert steps[0](x)[0] == 1")


def test_variables_that_were_made_anew_are_warned_of(shell):
    make = "weight, mean = tf.Variable(1.0), keras.metrics.Mean()"
    run_all(shell, make, STEP.replace("helper(x)", "mean(x * weight)"), "step(x)", make)
    assert headings(shell.run("step(x)")) == [
        "In[6], line 1: `step` still uses the earlier `mean` and `weight`"
    ]


def test_a_graph_from_before_the_loading_is_watched(bare_shell):
    run_all(
        bare_shell,
        "import tensorflow as tf",
        HELPER,
        STEP,
        "x = step(tf.ones(1))",
        "%load_ext tf_lint",
        EDITED_HELPER,
    )
    assert "run the cell that makes `step` again (In[3])" in bare_shell.run("step(x)")


def test_a_module_that_autoreload_has_changed_is_warned_of(shell, project):
    project.write("reloaded.py", HELPER)
    run_all(shell, "%load_ext autoreload\n%autoreload 2\nfrom reloaded import helper", STEP, "step(x)")
    path = project.write("reloaded.py", HELPER + "00")
    later = path.stat().st_mtime + 5
    os.utime(path, (later, later))
    assert "reloaded.py:1: `helper` was edited after the trace" in shell.run("step(x)")


def test_noqa_silences_it(shell):
    run_all(shell, HELPER, STEP, "step(x)", EDITED_HELPER, "step(x)  # noqa: TF107")


def test_a_global_that_only_a_py_function_reads_may_change(shell):
    shell.run("RATE = 0.1", "rate")
    body = "tf.py_function(lambda x: x * RATE, [x], tf.float32)"
    run_all(shell, STEP.replace("helper(x)", body), "step(x)")
    assert (shell.run("RATE = 0.2", "rate"), shell.run("step(x)")) == ("", "")


def test_a_function_from_a_timed_cell_is_watched(shell):
    shell.run("RATE = 0.1", "rate")
    run_all(shell, "%%time\n" + STEP.replace("helper(x)", "x * RATE"), "step(x)")
    shell.run("RATE = 0.2", "rate")
    assert "`RATE` was 0.1 while tracing, and is now 0.2" in shell.run("step(x)")
