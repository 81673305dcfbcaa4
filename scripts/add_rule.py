"""Writes the first draft of a rule: its file, and a wrong and a right program to test it on.

Usage: python scripts/add_rule.py FAMILY NAME [--code TF209]

The rule's tests fail until its author has filled in each TODO. docs/adding-a-rule.md has the further steps.
"""

from __future__ import annotations

import argparse
import re
from pathlib import Path
from string import Template

from tf_lint.rules import all_rules

ROOT = Path(__file__).parent.parent
RULE = Template('''\
from __future__ import annotations

from tf_lint.analysis.events import LibraryCall
from tf_lint.analysis.tables import Names
from tf_lint.rules.base import Page, Rule


class $title(Rule):
    code = "$code"
    name = "$name"
    calls = Names("tf: TODO")
    # TODO: check these four against the table of switches in docs/adding-a-rule.md.
    watches_eager_code = True
    needs_graph = False
    raises = ()
    evidence = ()  # such as (Raises("RuntimeError", "words of its message"),), from rules/evidence.py
    page = Page(
        summary="Reports TODO.",
        why="""
            TODO: say what TensorFlow does with the mistake.
        """,
        bad="""
            import tensorflow as tf

            # TODO: the shortest program with the mistake.
        """,
        good="""
            import tensorflow as tf

            # TODO: the same program, mended as the help says.
        """,
        limits="TODO: say what the rule cannot see.",
    )

    # TODO: choose the hooks. `python scripts/show_events.py $bad` prints the events.
    def on_call(self, event: LibraryCall) -> None:
        self.report(event.site, event.context, "TODO: what goes wrong", "TODO: what to write instead")
''')
BAD = Template('''\
"""TODO: what TensorFlow raises, or gets wrong."""

import tensorflow as tf

tf.constant("TODO: the mistake")  # expect: $code
''')
OK = '''\
"""TODO: why this is right, though it looks like the mistake."""

import tensorflow as tf

assert tf.constant("TODO: the program, and a check of its result") == ""
'''


def families() -> dict[str, list[str]]:
    """Returns the codes of the rules in each folder of `tf_lint/rules/`."""
    codes: dict[str, list[str]] = {}
    for code, rule in all_rules().items():
        codes.setdefault(rule.__module__.split(".")[2], []).append(code)
    return codes


def next_code(family: str) -> str:
    return f"TF{int(max(families()[family])[2:]) + 1:03}"


def drafts(family: str, name: str, code: str) -> dict[Path, str]:
    """Returns each new file's text, by its path in the repository. Raises `ValueError` with the cause."""
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name):
        raise ValueError(f"`{name}` is no name for a rule; join lower-case words with hyphens")
    if not re.fullmatch(rf"{families()[family][0][:3]}\d\d", code):
        raise ValueError(f"`{code}` is no code of `{family}`; the next free one is {next_code(family)}")
    for rule in all_rules().values():
        if code == rule.code or name == rule.name:
            raise ValueError(f"{rule.code} ({rule.name}) exists already")
    stem, fixtures = name.replace("-", "_"), Path("tests/fixtures", code)
    bad = fixtures / f"{stem}_bad.py"
    words = {"title": name.title().replace("-", ""), "code": code, "name": name, "bad": bad.as_posix()}
    return {
        Path("tf_lint/rules", family, f"{stem}.py"): RULE.substitute(words),
        bad: BAD.substitute(words),
        fixtures / f"{stem}_ok.py": OK,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("family", choices=sorted(families()))
    parser.add_argument("name", help="what the mistake is, such as `late-watch`")
    parser.add_argument("--code", help="by default, the one after the family's last")
    arguments = parser.parse_args()
    code = arguments.code or next_code(arguments.family)
    try:
        files = drafts(arguments.family, arguments.name, code)
    except ValueError as error:
        parser.error(str(error))
    if taken := [path for path in files if (ROOT / path).exists()]:
        parser.error(f"{taken[0]} exists already")
    for path, text in files.items():
        (ROOT / path).parent.mkdir(exist_ok=True)
        (ROOT / path).write_text(text, encoding="utf-8")
        print(path)
    tests = f"pytest tests/rules tests/runtime/test_fixtures.py -k {code}"
    print(f"Fill in each TODO, then run `python scripts/generate_pages.py` and `{tests}`.")


if __name__ == "__main__":
    main()
