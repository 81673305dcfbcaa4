"""Fixtures for tf-lint as users get it: a repository, a wheel, and an installation of that wheel."""

import shutil
import sys
import sysconfig

import pytest

from tests.frontends.project import REPOSITORY, Project

SHIPPED = (
    "pyproject.toml",
    "README.md",
    ".pre-commit-hooks.yaml",
    ".gitignore",
    "tf_lint",
    "runtime_checker",
)


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    """A repository with the working tree's code, committed or not."""
    clone = Project(tmp_path_factory.mktemp("clone"))
    for name in SHIPPED:
        copy = shutil.copytree if (REPOSITORY / name).is_dir() else shutil.copy
        copy(REPOSITORY / name, clone.root / name)
    clone.git("init")
    clone.git("add", ".")
    clone.git("commit", "-m", "Release")
    return clone


@pytest.fixture(scope="session")
def wheel(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    clone.execute(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", folder, ".", check=True)
    [built] = folder.glob("*.whl")
    return built


@pytest.fixture(scope="session")
def from_wheel(wheel, tmp_path_factory):
    """The programs of an environment that has the wheel, and borrows every other package from this one."""
    top = Project(tmp_path_factory.mktemp("from_wheel"))
    top.execute(sys.executable, "-m", "venv", "--without-pip", ".", check=True)
    pip = [sys.executable, "-m", "pip", "--python", top.root / "bin/python"]
    top.execute(*pip, "install", "--no-deps", "--no-compile", wheel, check=True)
    [packages] = top.root.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return top.root / "bin"
