"""`tf-lint rule`: the catalogue, or one page of it."""

from __future__ import annotations

import sys

import click

from tf_lint.cli import terminal
from tf_lint.cli.flags import complete_codes
from tf_lint.config.selection import suggest_rule
from tf_lint.rules import OFF_BY_DEFAULT, all_rules


@click.command(short_help="Explain a rule, or list them all.")
@click.argument("code", required=False, shell_complete=complete_codes)
def rule(code: str | None) -> None:
    """Print the page of the rule with this code or name. With no CODE, list all rules.

    \b
    Examples:
      tf-lint rule
      tf-lint rule TF401
    """
    if code is None:
        terminal.show(_catalogue())
        return
    for entry in all_rules().values():
        if code.upper() == entry.code or code == entry.name:
            _show_page(entry.markdown())
            return
    raise click.BadParameter(f"unknown rule `{code}`{suggest_rule(code)}", param_hint="CODE")


def _catalogue() -> str:
    width = max(len(entry.name) for entry in all_rules().values())
    lines = []
    for entry in all_rules().values():
        remarks = [f"{entry.fix} fix"] if entry.fix else []
        remarks += ["off by default"] if entry.code in OFF_BY_DEFAULT else []
        code = click.style(entry.code, bold=True)
        line = f"{code}  {entry.name:{width}}  {entry.severity:7}  {', '.join(remarks)}"
        lines.append(line.rstrip() + "\n")
    return "".join(lines)


def _show_page(markdown: str) -> None:
    if not (sys.stdout.isatty() and terminal.wants_colour(sys.stdout)):
        terminal.show(markdown.rstrip("\n") + "\n")
        return
    from rich.console import Console
    from rich.markdown import Markdown

    Console().print(Markdown(markdown, code_theme="ansi_dark"), width=110)
