from pathlib import Path

import pytest

from tests.frontends.project import REPOSITORY
from tf_lint.config.configuration import Configuration
from tf_lint.config.errors import ConfigError
from tf_lint.config.options import Options
from tf_lint.config.selection import is_selected
from tf_lint.config.settings import DEFAULT_EXCLUDE
from tf_lint.config.values import CHECKS
from tf_lint.rules import all_rules

ALL = set(all_rules())


@pytest.mark.parametrize(
    ("layers", "expected"),
    [
        ([{}], ALL - {"TF002", "TF409"}),
        ([{"select": ("ALL",)}], ALL),
        ([{"extend_select": ("TF002",)}], ALL - {"TF409"}),
        ([{"select": ("TF101",)}], {"TF001", "TF101"}),
        ([{"select": ("TF101",), "ignore": ("TF001",)}], {"TF101"}),
        ([{"select": ("TF101",), "ignore": ("TF1",)}], {"TF001", "TF101"}),
        ([{"select": ("TF101",), "ignore": ("TF101",)}], {"TF001"}),
        ([{"ignore": ("TF101",)}, {"select": ("TF101",)}], {"TF001", "TF101"}),
        ([{"select": ("TF101", "TF201")}, {"ignore": ("TF1",)}], {"TF001", "TF201"}),
    ],
)
def test_selection(layers, expected):
    options = [Options(Path(), **layer) for layer in layers]
    assert {code for code in ALL if is_selected(code, options)} == expected


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[tool.tf-lint]\nextend_select = []", "did you mean `extend-select`?"),
        ("[tool.tf-lint]\nzzz = 1", "the keys are select, "),
        ('[tool.tf-lint]\nselect = ["TF7055"]', "`select`: unknown rule `TF7055`; did you mean `TF705`?"),
        ('[tool.tf-lint]\nselect = ["python-prnt"]', "did you mean `TF101`?"),
        ('[tool.tf-lint]\nselect = [""]', "`tf-lint rule` lists the codes"),
        ('[tool.tf-lint]\nselect = "TF101, TF104"', 'a list such as ["TF101", "TF104"]'),
        ("[tool.tf-lint]\nexclude = [1]", "a list of strings"),
        ('[tool.tf-lint]\nfix = "true"', "true or false"),
        ('[tool.tf-lint]\noutput-format = "consise"', "did you mean `concise`?"),
        ("[tool.tf-lint]\noutput-format = []", "choose from full, "),
        ("[tool.tf-lint]\ncache-dir = 1", "expected a path"),
        ("[tool.tf-lint]\nkeras-version = 2.15", "2 or 3, not 2.15"),
        ('[tool.tf-lint]\ngraph-decorators = ["@lib.fn"]', "a dotted name"),
        ('[tool.tf-lint]\nper-file-ignores = ["a.py:TF101"]', "a table such as"),
        ("[tool.tf-lint.lint]\nselect = []", "put its keys in `[tool.tf-lint]`"),
        ("[tool.tf_lint]", "did you mean `[tool.tf-lint]`?"),
        ("[tool]\ntf-lint = 1", "must be a table"),
        ("[tool.tf-lint]\nselect = [", "not valid TOML"),
        ("[tool.tf-lint]\n".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_mistake_names_the_file_and_the_remedy(project, text, complaint):
    path = project.write("pyproject.toml", text)
    with pytest.raises(ConfigError) as raised:
        Configuration().settings(project.root)
    assert str(raised.value).startswith(f"{path}: ")
    assert complaint in str(raised.value)


def test_the_manual_lists_every_key_and_default_exclusion():
    manual = (REPOSITORY / "docs/configuration.md").read_text("utf-8")
    assert [name for name in (*CHECKS, *DEFAULT_EXCLUDE) if f"`{name}`" not in manual] == []


def test_roots_run_from_the_nearest_project_to_the_repository(project):
    for name in (
        "../setup.cfg",
        ".git/HEAD",
        "libs/a/setup.py",
        "libs/a/pkg/setup.py",
        "libs/a/pkg/__init__.py",
    ):
        project.write(name, "")
    assert Configuration().roots(project.root / "libs/a/pkg") == (project.root / "libs/a", project.root)
