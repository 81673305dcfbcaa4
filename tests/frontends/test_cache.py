"""The cache through the command. `tests/engine/test_cache_entries.py` has what an entry depends on."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.frontends.project import CALLER, HELPER


@pytest.fixture(autouse=True)
def two_files(project):
    project.write("train.py", CALLER)
    project.write("helper.py", HELPER)


def test_a_cached_run_gives_the_same_output_and_git_does_not_see_the_cache(project):
    project.git("init")
    first = project.json()
    assert len(list((project.root / ".tf_lint_cache/reports").iterdir())) == 2
    assert project.json() == first
    assert project.git("status", "--short").stdout == "?? helper.py\n?? train.py\n"


def test_no_cache_writes_nothing(project):
    assert project.codes("--no-cache") == ["TF101"]
    assert sorted(path.name for path in project.root.iterdir()) == ["helper.py", "train.py"]


def test_the_folder_comes_from_the_flag_the_environment_or_the_file(project):
    project.configure('cache-dir = "from_file"')
    project.write("sub/a.py", "")
    project.run(cwd="sub")
    project.run("sub", env={"TF_LINT_CACHE_DIR": "from_environment"})
    project.run("sub", "--cache-dir", "from_flag", env={"TF_LINT_CACHE_DIR": "unused"})
    folders = sorted(path.parent.name for path in project.root.rglob("CACHEDIR.TAG"))
    assert folders == ["from_environment", "from_file", "from_flag"]


def test_a_tilde_is_a_home_folder_only_if_there_is_one(project):
    project.run("--cache-dir", "~/cache", env={"HOME": str(project.root / "home")})
    project.run("--cache-dir", "~no-such-user")
    folders = sorted(path.parent for path in project.root.rglob("CACHEDIR.TAG"))
    assert folders == [project.root / "home/cache", project.root / "~no-such-user"]


def test_a_folder_with_the_users_own_files_is_not_hidden_from_git(project):
    project.git("init")
    project.write(".gitignore", "*.log\n")
    project.run("--cache-dir", ".")
    assert project.read(".gitignore") == "*.log\n"
    assert project.git("status", "--short").stdout == "?? .gitignore\n?? helper.py\n?? train.py\n"


def test_a_cache_that_cannot_be_written_only_costs_time(project):
    project.write(".tf_lint_cache", "a file stands in the way")
    result = project.run()
    assert (result.returncode, result.stderr) == (1, "")
    (project.root / "locked").mkdir(mode=0o555)
    locked = project.run_bound_by_permissions("--cache-dir", "locked")
    assert (locked.stdout, locked.stderr) == (result.stdout, "")


def test_runs_at_the_same_time_agree(project):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: project.findings(), range(6))) == [["helper.py:5:5 TF101"]] * 6
