"""`tf-lint check`, the default command."""

from __future__ import annotations

import gc
from pathlib import Path
from typing import Any

import click

from tf_lint.cli.check_run import CheckRequest, CheckRun
from tf_lint.cli.flags import SETTING_FLAGS, take_configuration


@click.command(params=list(SETTING_FLAGS), short_help="Check files and folders (the default).")
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False, allow_dash=True))
@click.option("--diff", is_flag=True, help="Print the fixes as a diff, and change nothing.")
@click.option("--add-noqa", is_flag=True, help="Add a `# noqa` comment for every finding.")
@click.option(
    "--write-baseline",
    metavar="FILE",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="Accept today's findings by recording them here, for --baseline.",
)
@click.option("--ignore-noqa", is_flag=True, help="Report what `# noqa` comments suppress.")
@click.option("--statistics", is_flag=True, help="Print a count for each rule in place of the findings.")
@click.option("--show-traced", is_flag=True, help="List each function taken for graph code, and why.")
@click.option("--show-skipped", is_flag=True, help="List the code that was not followed, and why.")
@click.option(
    "-o", "--output-file", type=click.Path(dir_okay=False, path_type=Path), help="Write the report here."
)
@click.option("--stdin-filename", type=click.Path(readable=False), help="Read standard input as this file.")
@click.option("-e", "--exit-zero", is_flag=True, help="Exit with 0 even if there are findings.")
@click.option("-q", "--quiet", is_flag=True, help="Print findings and nothing else.")
@click.option(
    "-j", "--jobs", type=click.IntRange(1), metavar="N", help="Processes. Default: one for each core."
)
@click.option(
    "-n", "--no-cache", is_flag=True, envvar="TF_LINT_NO_CACHE", help="Neither read nor write the cache."
)
@click.pass_context
def check(context: click.Context, /, **arguments: Any) -> None:
    """Check Python files, notebooks and folders. The default PATH is `.`, and `-` is standard input.

    \b
    Examples:
      tf-lint check src --ignore TF101,TF7
      tf-lint check --fix --unsafe-fixes train.py
      tf-lint check --output-format sarif -o tf-lint.sarif
    """
    gc.disable()  # the checker collects between files, when there is least to look at
    modes = ("diff", "add_noqa", "write_baseline", "statistics", "show_traced", "show_skipped")
    exclusive = [name for name in modes if arguments[name]]
    if arguments["add_noqa"]:
        exclusive += [name for name in ("fix", "ignore_noqa") if arguments[name]]
    if arguments["write_baseline"]:
        exclusive += [name for name in ("fix", "output_file") if arguments[name]]
    if (arguments["show_traced"] or arguments["show_skipped"]) and arguments["fix"]:
        exclusive.append("fix")
    if len(exclusive) > 1:
        first, second = (name.replace("_", "-") for name in exclusive[:2])
        raise click.UsageError(f"--{first} and --{second} cannot be used together")
    configuration = take_configuration(arguments)
    has_findings = CheckRun(CheckRequest(**arguments), configuration).run()
    gc.freeze()  # or Python searches every tree for cycles as it exits
    context.exit(int(has_findings and not arguments["exit_zero"]))
