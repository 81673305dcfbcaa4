import pytest

from tests.frontends.project import notebook
from tests.live.cells import PRINTING, headings

REPORT = "def report(x):\n    print(x)\n    return x"
CALLER = "@tf.function\ndef step(x):\n    return report(x)"
with_and_without_ids = pytest.mark.parametrize("id", ["a", None])


def standing(shell):
    shell.run("%tf_lint")
    return headings(shell.printed)


def test_a_finding_shows_its_cell_and_line(shell):
    assert shell.run(PRINTING).splitlines() == [
        "In[2], line 3: TF101 `print` runs once, while tracing, not for each call",
        "   |",
        " 3 |     print(x)",
        "   |     ^^^^^^^^",
        "   = note: In[2], line 1: `tf.function` traces `step`",
        "   = help: use `tf.print`, which runs with the graph",
        "",
    ]


def test_a_cell_from_windows_with_tabs_and_accents_is_read_alike(shell):
    cell = "\r\n# é\x0c\r\n" + PRINTING.replace("\n", "\r\n").replace("    ", "\t")
    assert headings(shell.run(cell)) == ["In[2], line 5: TF101"]


def test_a_baseline_is_honoured(shell, project):
    project.write("Untitled.ipynb", notebook("import tensorflow as tf", PRINTING))
    project.run("--write-baseline", "baseline.json")
    project.configure('baseline = "baseline.json"')
    assert shell.run(PRINTING) == ""
    assert headings(shell.run(PRINTING.replace("step", "other"))) == ["In[3], line 3: TF101"]


def test_a_later_cell_brings_out_a_mistake_in_an_earlier_one(shell):
    assert shell.run(REPORT) == ""
    assert headings(shell.run(CALLER)) == ["In[2], line 2: TF101"]
    assert shell.run("step(x)") == ""


def test_cells_from_before_the_loading_count(bare_shell):
    bare_shell.run("import tensorflow as tf")
    bare_shell.run(REPORT)
    assert headings(bare_shell.run(f"%load_ext tf_lint\n{CALLER}")) == ["In[2], line 2: TF101"]


@with_and_without_ids
def test_a_finding_is_said_once_through_reruns_and_edits_around_it(shell, id):
    assert shell.run(PRINTING, id)
    assert shell.run(PRINTING, id) == ""
    assert shell.run("# Doubles.\n" + PRINTING.replace("* 2", "+ x"), id) == ""
    assert standing(shell) == ["In[4], line 4: TF101"]


@with_and_without_ids
def test_a_mended_mistake_is_gone_and_is_news_when_it_returns(shell, id):
    shell.run(PRINTING, id)
    assert shell.run(PRINTING.replace("print", "tf.print"), id) == ""
    assert standing(shell) == ["tf-lint: no findings"]
    assert headings(shell.run(PRINTING, id)) == ["In[5], line 3: TF101"]


def test_a_function_that_another_cell_defines_anew_is_dropped(shell):
    shell.run(PRINTING, "a")
    shell.run(PRINTING.replace("print", "tf.print"), "b")
    assert standing(shell) == ["tf-lint: no findings"]


def test_a_cell_that_ran_too_early_moves_below_what_it_needs(shell):
    loop = "for rate in range(3):\n    scale(x, rate)"
    assert shell.run(loop, "loop", raises="NameError") == ""
    assert shell.run("@tf.function\ndef scale(x, by):\n    return x * by", "scale") == ""
    assert "In[4], line 2: TF401" in headings(shell.run(loop, "loop"))


def test_a_cell_that_does_not_compile_is_left_to_python_and_replaces_nothing(shell):
    shell.run(PRINTING, "a")
    assert shell.run("def step(:", "a", raises="SyntaxError") == ""
    assert standing(shell) == ["In[2], line 3: TF101"]


def test_a_cell_that_will_raise_is_warned_of_and_still_runs(shell):
    cell = "ran = True\n@tf.function\ndef step(x):\n    return x.numpy()\nstep(x)"
    assert headings(shell.run(cell, raises="AttributeError")) == ["In[2], line 4: TF501"]
    assert shell.run("assert ran") == ""


def test_eager_mode_for_debugging_is_no_mistake_in_a_notebook(shell):
    said = shell.run("tf.config.run_functions_eagerly(True)")
    assert said + shell.run("tf.config.run_functions_eagerly(False)") == ""


def test_reset_forgets_the_cells(shell):
    shell.run(REPORT)
    shell.run("%reset -f\nimport tensorflow as tf")
    assert shell.run(CALLER) == ""
    assert headings(shell.run(PRINTING.replace("step", "other"))) == ["In[5], line 3: TF101"]


def test_a_module_is_read_again_when_it_changes(shell, project):
    project.write("lib/reports.py", "def report(x):\n    return x\n")
    shell.run("import sys\nsys.path.append('lib')")
    assert shell.run(f"from reports import report\n{CALLER}") == ""
    project.write("lib/reports.py", REPORT)
    said = shell.run("pass")
    assert headings(said) == ["In[3], line 4: TF101"]
    assert "lib/reports.py:2: it happens here" in said


def test_noqa_and_the_projects_settings_are_honoured(shell, project):
    assert shell.run(PRINTING.replace("print(x)", "print(x)  # noqa: TF101"), "a") == ""
    project.configure('ignore = ["TF101"]')
    assert shell.run(PRINTING, "a") == ""
    project.configure('per-file-ignores = {"explore.ipynb" = ["TF101"]}')
    assert standing(shell) == ["In[3], line 3: TF101"]
    shell.run("__session__ = 'notebooks/explore.ipynb'")
    assert standing(shell) == ["tf-lint: no findings"]


def test_the_kernels_release_outranks_the_projects_pin(shell, project):
    project.write("requirements.txt", "tensorflow==2.12\n")
    said = shell.run("keras.Sequential().save_weights('weights')", raises="ValueError")
    assert headings(said) == ["In[2], line 1: TF704"]
    assert "Keras 3 (in this kernel)" in said


def test_bad_settings_are_named_once_and_stop_no_cell(shell, project):
    project.configure('select = ["TF999"]')
    assert "unknown rule `TF999`" in shell.run(PRINTING)
    assert shell.run("step(x)") == ""
    assert "unknown rule `TF999`" in shell.run("%tf_lint", raises="UsageError")
    project.configure("")
    assert headings(shell.run("pass")) == ["In[2], line 3: TF101"]


def test_a_long_notebook_is_checked_with_the_cells_that_matter(shell):
    shell.run(REPORT)
    assert shell.run("\n".join(["# notes"] * 1990)) == ""
    said = shell.run("\n".join(["# more"] * 20) + "\n" + CALLER)
    finding, notice = headings(said)
    assert finding == "In[2], line 2: TF101"
    assert notice.startswith("tf-lint: to stay quick")
    assert shell.run("pass") == ""
