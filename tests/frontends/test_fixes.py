"""Applying fixes. `test_fixed_programs.py` runs the results."""

import os

from tests.frontends.project import CALLER, HELPER, PRINTING, TWO_MISTAKES

FIXED = PRINTING.replace("print(", "tf.print(")
DEPRECATED = PRINTING.replace("@tf.function", "@tf.function(experimental_relax_shapes=True)")
UNSAFE = ("--fix", "--unsafe-fixes")


def test_only_safe_fixes_are_applied_unless_asked(project):
    project.write("train.py", DEPRECATED)
    offer = project.run().stdout
    assert "1 can be fixed with `--fix`.\n1 more can be fixed with `--fix --unsafe-fixes`" in offer
    result = project.run("--fix")
    assert (result.returncode, "Fixed 1 finding." in result.stdout) == (1, True)
    assert project.read("train.py") == DEPRECATED.replace("experimental_relax_shapes", "reduce_retracing")
    result = project.run(*UNSAFE)
    assert (result.returncode, result.stdout) == (0, "Fixed 1 finding.\nNo findings left in 1 file.\n")


def test_fixing_can_be_configured_and_switched_off(project):
    project.configure("fix = true\nunsafe-fixes = true")
    project.write("train.py", PRINTING)
    assert "1 can be fixed with `--fix --unsafe-fixes`." in project.run("--no-fix").stdout
    assert project.read("train.py") == PRINTING
    project.run()
    assert project.read("train.py") == FIXED


def test_a_suppressed_or_ignored_finding_is_not_fixed(project):
    text = TWO_MISTAKES.replace("print(x)", "print(x)  # noqa: TF101")
    project.write("train.py", text)
    assert project.run(*UNSAFE, "--ignore", "TF104").returncode == 0
    assert project.read("train.py") == text


def test_a_fix_uses_the_files_own_name_for_tensorflow(project):
    project.write("train.py", PRINTING.replace("as tf", "as flow").replace("@tf", "@flow"))
    project.run(*UNSAFE)
    assert "    flow.print(x)\n" in project.read("train.py")


def test_a_fix_replaces_the_file_and_keeps_its_mode_and_links(project):
    path = project.write("real/train.py", PRINTING)
    path.chmod(0o751)
    (project.root / "link.py").symlink_to(path)
    with path.open() as opened_before:
        project.run(*UNSAFE, "link.py")
        assert opened_before.read() == PRINTING, "a reader never sees half a file"
    assert (path.read_text(), path.stat().st_mode & 0o777) == (FIXED, 0o751)
    assert (project.root / "link.py").is_symlink()
    assert os.listdir(path.parent) == ["train.py"]


def test_a_read_only_file_is_left_alone(project):
    project.write("train.py", PRINTING).chmod(0o444)
    result = project.run_bound_by_permissions(*UNSAFE)
    assert (result.returncode, project.read("train.py")) == (1, PRINTING)
    assert result.stderr == "warning: train.py was not changed: the file is read-only\n"


def test_a_helper_is_fixed_only_if_it_is_being_checked(project):
    project.write("train.py", CALLER)
    project.write("helper.py", HELPER)
    assert project.run(*UNSAFE, "train.py").returncode == 1
    assert (project.read("train.py"), project.read("helper.py")) == (CALLER, HELPER)
    assert project.run(*UNSAFE).returncode == 0
    assert project.read("helper.py") == HELPER.replace("print(", "tf.print(")


def test_diff_changes_nothing_and_applies_as_a_patch(project):
    files = {"a b.py": PRINTING.replace("\n", "\r\n").rstrip(), 'odd"\n.py': PRINTING, "helper.py": HELPER}
    for name, text in files.items():
        project.write(name, text.encode())
    project.write("train.py", CALLER)
    result = project.run("--diff", "--unsafe-fixes")
    assert (result.returncode, result.stderr) == (1, "Would fix 3 findings.\n")
    assert {name: project.read(name) for name in files} == files
    project.execute("git", "apply", "-p0", stdin=result.stdout, check=True)
    assert all(project.read(name) == text.replace("print(", "tf.print(") for name, text in files.items())
    result = project.run("--diff", "--unsafe-fixes")
    assert (result.returncode, result.stdout) == (0, "")


def test_diff_mentions_the_fixes_that_it_leaves_out(project):
    project.write("train.py", PRINTING)
    result = project.run("--diff", "-o", "fixes.patch")
    assert (result.returncode, project.read("fixes.patch")) == (0, "")
    assert "`--unsafe-fixes` would fix 1 more" in result.stderr


def test_fixing_standard_input_prints_the_code(project):
    project.write("train.py", "on_disk = True\n")
    result = project.run(*UNSAFE, "--stdin-filename", "train.py", "-", stdin=PRINTING)
    assert (result.returncode, result.stdout, project.read("train.py")) == (0, FIXED, "on_disk = True\n")
    assert "Fixed 1 finding." in result.stderr


def test_standard_input_comes_back_even_if_it_is_not_checked(project):
    assert project.run("--fix", "-", stdin="def (").stdout == "def ("
    excluded = ("--force-exclude", "--stdin-filename", ".venv/a.py")
    assert project.run(*UNSAFE, *excluded, stdin=PRINTING).stdout == PRINTING
