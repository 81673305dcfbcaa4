import os

import pytest

from tests.frontends.project import PRINTING, notebook

BROKEN = "def (\n"  # gets a finding without the cost of loading LibCST


def write_all(project, *names):
    for name in names:
        project.write(name, BROKEN)


def test_finds_scripts_and_notebooks_only(project):
    write_all(project, "a.py", "b.pyw", "notes.txt", "._a.py", ".#a.py", "tool")
    project.write("c.ipynb", notebook(PRINTING))
    assert project.files() == ["a.py", "b.pyw", "c.ipynb"]
    assert project.files("tool") == ["tool"]


def test_skips_environments_whatever_their_name(project):
    write_all(project, "a.py", ".venv/x.py", "py311/x.py", "ml/x.py", ".ipynb_checkpoints/x.py")
    project.write("py311/pyvenv.cfg", "")
    project.write("ml/conda-meta/history", "")
    assert project.files() == ["a.py"]
    assert project.files("py311") == ["py311/x.py"]


def test_skips_what_git_ignores(project):
    project.git("init")
    write_all(project, "a.py", "gen_a.py", "out/b.py", "sub/gen_b.py", "sub/gen_kept.py", "sub/top.py")
    write_all(project, "top.py", "private.py", "scratch.py", "sub/out.py")
    project.write(".gitignore", b"\xef\xbb\xbfgen_*.py\r\nout/\r\n/top.py\r\n!\r\nodd\\\r\n[z-a]\r\n")
    project.write("sub/.gitignore", "!gen_kept.py\n")
    project.write(".git/info/exclude", "private.py\n")
    project.write("../config/git/ignore", "scratch.py\n")
    seen_by_git = project.git("ls-files", "--others", "--exclude-standard", "*.py").stdout.split()
    assert project.files() == seen_by_git == ["a.py", "sub/gen_kept.py", "sub/out.py", "sub/top.py"]
    assert project.files(cwd="sub") == seen_by_git[1:]
    assert project.files("out", "gen_a.py") == ["gen_a.py", "out/b.py"], "naming a path overrules git"
    assert len(project.files("--no-respect-gitignore")) == 10


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        ("*\n!*/\n!*.py\nz.py", ""),
        ("out/**\n!out/keep.py", ""),
        ("out/**/", ""),
        ("**/deep/**\n!**/keep.py", ""),
        ("out/**\n!out/**/\n!out/**/z.py", ""),
        ("*/\n!src/", ""),
        ("/*\n!/src\nsrc/*/k*", ""),
        ("z.py", "!deep/"),
        ("deep/", "!deep"),
        ("# a.py\n\\#b.py\nz.py  \nkeep.py\\ \n\\[c].py", ""),
        ("[!a-j]???.py\n[]z].py\n[a.py\nout?keep.py", ""),
    ],
)
def test_ignore_patterns_mean_what_they_mean_to_git(project, outer, inner):
    project.git("init")
    write_all(project, "a.py", "#b.py", "[c].py", "out/keep.py", "out/z.py", "out/deep/z.py")
    write_all(project, "src/z.py", "src/deep/keep.py", "src/deep/z.py")
    project.write(".gitignore", outer.encode())
    project.write("src/.gitignore", inner)
    assert project.files() == project.git("ls-files", "--others", "--exclude-standard", "*.py").stdout.split()


def test_exclude_replaces_the_defaults_and_extend_exclude_adds(project):
    write_all(project, "a.py", "old/b.py", "dist/c.py", "d_pb2.py")
    assert project.files("--exclude", "old,*_pb2.py") == ["a.py", "dist/c.py"]
    assert project.files("--extend-exclude", "old/") == ["a.py", "d_pb2.py"]


def test_a_named_file_is_checked_unless_exclusion_is_forced(project):
    write_all(project, "old/deep/b.py")
    project.configure('exclude = ["old"]')
    assert project.files("old/deep/b.py") == ["old/deep/b.py"]
    assert project.run("--force-exclude", "old/deep/b.py").returncode == 0
    assert project.files("--force-exclude", "--stdin-filename", "old/new.py", stdin=BROKEN) == []


def test_loops_pipes_and_missing_paths_end_at_once(project):
    project.write("good.py", PRINTING)
    (project.root / "again").symlink_to(".")
    (project.root / "loop.py").symlink_to("loop.py")
    os.mkfifo(project.root / "pipe.py")
    messages = {project.brief(f): f["message"] for f in project.json(".", "missing.py", timeout=60)}
    assert list(messages) == [
        "good.py:6:5 TF101",
        "loop.py:1:1 TF001",
        "missing.py:1:1 TF001",
        "pipe.py:1:1 TF001",
    ]
    assert "symbolic links" in messages["loop.py:1:1 TF001"]
    assert "No such file" in messages["missing.py:1:1 TF001"]
    assert "not a regular file" in messages["pipe.py:1:1 TF001"]


def test_a_pipe_in_place_of_an_import_or_a_setting_is_not_waited_on(project):
    project.write("train.py", "import helper\n" + PRINTING + "helper.run(step)\n")
    for name in ("helper.py", ".gitignore", "pyproject.toml", "requirements.txt"):
        os.mkfifo(project.root / name)
    assert project.findings(timeout=60) == ["helper.py:1:1 TF001", "train.py:7:5 TF101"]


def test_unreadable_files_and_folders_are_reported(project):
    project.write("good.py", PRINTING)
    project.write("secret.py", PRINTING).chmod(0)
    project.write("locked/a.py", PRINTING).parent.chmod(0)
    result = project.run_bound_by_permissions("--output-format", "concise")
    (project.root / "locked").chmod(0o700)
    assert "good.py:6:5: TF101" in result.stdout
    assert "locked:1:1: TF001 file not checked: cannot be read: Permission denied" in result.stdout
    assert "secret.py:1:1: TF001 file not checked: cannot be read: Permission denied" in result.stdout


def test_a_nested_repository_has_its_own_ignore_rules(project):
    project.git("init")
    project.git("init", "inner")
    write_all(project, "gen_a.py", "inner/gen_b.py", "inner/private.py")
    project.write(".gitignore", "gen_*.py\n")
    project.write("inner/.git/info/exclude", "private.py\n")
    assert project.git("-C", "inner", "ls-files", "--others", "--exclude-standard").stdout == "gen_b.py\n"
    assert project.files() == project.files(cwd="inner") == ["inner/gen_b.py"]


def test_a_worktree_shares_the_exclusions_of_its_repository(project):
    project.git("init", "main")
    project.git("-C", "main", "commit", "--allow-empty", "-m", "Start")
    project.git("-C", "main", "worktree", "add", "../tree")
    project.write("main/.git/info/exclude", "private.py\n")
    write_all(project, "tree/a.py", "tree/private.py")
    assert project.git("-C", "tree", "ls-files", "--others", "--exclude-standard").stdout == "a.py\n"
    assert project.files() == project.files(cwd="tree") == ["tree/a.py"]
