"""Copies of the projects' source and pin files. Nothing in them is built, installed or run."""

from __future__ import annotations

import email
import io
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from .tables import BenchmarkError, Project

sys.path.append(str(Path(__file__).resolve().parents[2] / "scripts"))
from wheels import unpack_wheel

# Code, and whatever may pin a version of TensorFlow.
_WANTED = re.compile(r"(?i)\.(py|ipynb|txt|in|toml|cfg|lock|ya?ml)$|(pip|docker|container)file[^/]*$")
# Larger files are data or pictures. Mirrors often lack them, and every copy must give the same findings.
_MOST_BYTES = 4 * 2**20 - 1

Files = Iterator[tuple[str, bytes]]


def default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tf-lint-real-code")


def copy_of(project: Project, cache: Path, clones: Path | None) -> Path:
    """The project's folder in `cache`. It appears whole or not at all."""
    folder = cache / f"{_flat_name(project)}@{project.revision[:12]}"
    if folder.exists():
        return folder
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        download, copy = Path(scratch, "download"), Path(scratch, "copy")
        if not project.is_repository:
            files = _package_files(project, download)
        elif clones:
            files = _committed_files(project, _local_clone(project, clones))
        else:
            files = _committed_files(project, _fetch(project, download))
        (copy / ".git").mkdir(parents=True)  # the search for pins and imports stops here
        for name, content in files:
            if len(content) <= _MOST_BYTES:
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                (copy / name).write_bytes(content)
        return copy.rename(folder)


def _flat_name(project: Project) -> str:
    return project.name.replace("/", "+")


def _package_files(project: Project, download: Path) -> Files:
    unpack_wheel(f"{project.name}=={project.revision}", download)
    for path in download.rglob("*"):
        if path.is_file() and _WANTED.search(path.name):
            yield path.relative_to(download).as_posix(), path.read_bytes()
    # A wheel has no setup.py, so its pins are put where a checkout would have them.
    metadata = email.message_from_bytes(next(download.glob("*.dist-info/METADATA")).read_bytes())
    needs = [need for need in metadata.get_all("Requires-Dist", []) if not re.search(r";.*\bextra\b", need)]
    yield "requirements.txt", "".join(f"{need}\n" for need in needs).encode()


def _local_clone(project: Project, clones: Path) -> Path:
    folder = clones / _flat_name(project)
    for candidate in (folder / ".git", folder, folder / "repo", folder / "repo/.git"):
        if (candidate / "HEAD").is_file():
            return candidate
    raise BenchmarkError(f"{project.name}: no git directory at {folder}, nor as its .git or repo")


def _fetch(project: Project, directory: Path) -> Path:
    url = f"https://github.com/{project.name}.git"
    _git(project, directory, "init", "--quiet", "--bare")
    _git(project, directory, "fetch", "--quiet", "--depth=1", url, project.revision)
    return directory


def _committed_files(project: Project, directory: Path) -> Files:
    """Read as blobs, since a checkout would run filters and `git archive` obeys `export-ignore`."""
    blobs = {}
    for entry in _git(project, directory, "ls-tree", "-rz", project.revision).split(b"\0")[:-1]:
        facts, name = os.fsdecode(entry).split("\t", 1)
        mode, _, blob = facts.split()
        path = PurePosixPath(name)
        is_inside = not path.is_absolute() and not {"..", ".git"} & set(path.parts)
        if mode.startswith("100") and is_inside and _WANTED.search(name):  # no links or submodules
            blobs[name] = blob
    request = "".join(f"{blob}\n" for blob in blobs.values()).encode()
    answer = io.BytesIO(_git(project, directory, "cat-file", "--batch", request=request))
    for name in blobs:
        size = answer.readline().split()[-1]
        if size == b"missing":
            print(f"{project.name}: the clone lacks {name}, which is left out", file=sys.stderr)
        else:
            yield name, answer.read(int(size) + 1)[:-1]


def _git(project: Project, directory: Path, *arguments: str, request: bytes = b"") -> bytes:
    command = ["git", f"--git-dir={directory}", *arguments]
    environment = os.environ | {"GIT_TERMINAL_PROMPT": "0"}  # GitHub asks for a login if a repository is gone
    try:
        done = subprocess.run(command, input=request, capture_output=True, env=environment, check=False)
    except FileNotFoundError as error:
        raise BenchmarkError("git is not installed") from error
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()
        raise BenchmarkError(f"{project.name} at {project.revision}: git {arguments[0]} failed: {cause}")
    return done.stdout
