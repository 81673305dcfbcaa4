"""Runs `verify --export` on a program, and sums up each verdict for comparing."""

import json
import linecache
import os
import subprocess
from pathlib import Path

from tests.frontends.project import SCRIPTS
from tests.runtime.fork_server import PYTHON_OPTION

PROGRAMS = Path(__file__).with_name("export_programs")


def verify_exports(program, *targets, options=(), **environment):
    """The exit status, and the report's exports by target and function."""
    command = [SCRIPTS / "tf-lint", "verify", "--output-format", "json", *options]
    command += [*PYTHON_OPTION, *(f"--export={each}" for each in targets), program]
    environment = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3", **environment}
    result = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert result.returncode in (0, 1), result.stderr
    exports = {target: {} for target in targets}
    for each in json.loads(result.stdout)["exports"]:
        exports[each["target"]][each["function"]] = each
    return result.returncode, exports


def summaries(exports):
    """As in `refused Erf`. The line that is blamed must be the one whose comment names the op."""
    found = {}
    for name, export in exports.items():
        found[name] = f"{export['verdict']} {export['op'] or ''}".strip()
        if export["op"]:
            line = linecache.getline(export["place"]["filename"], export["place"]["line"])
            assert export["op"] in line.partition("#")[2].split(), (name, export["op"], line)
    return found
