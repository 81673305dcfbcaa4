"""`tf-lint verify`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from tf_lint.cli.flags import SETTING_FLAGS, take_configuration
from tf_lint.cli.run_options import RUN_OPTIONS, Destination, RunCommand, exiting_if_unrunnable, take_program
from tf_lint.report.escaping import printable

_LINT_FLAGS = (
    "select",
    "extend_select",
    "ignore",
    "graph_decorators",
    "library",
    "baseline",
    "ignore_baseline",
    "tensorflow_version",
    "keras_version",
    "config",
    "isolated",
)


@click.command(
    cls=RunCommand, params=[*RUN_OPTIONS, *(flag for flag in SETTING_FLAGS if flag.name in _LINT_FLAGS)]
)
@click.option(
    "--fix",
    "wants_fix",
    is_flag=True,
    help="Mend retraces and eager steps. Writes the edits that a replay proves, and shows the others.",
)
@click.option(
    "--max-traces", metavar="N", type=click.IntRange(min=0), help="Fail if a function is traced more often."
)
@click.option(
    "--show",
    type=click.Choice(["signatures", "graph", "code"]),
    multiple=True,
    help="Print the concrete functions, the graph's ops or AutoGraph's code. Repeatable.",
)
@click.option(
    "--check-numerics",
    is_flag=True,
    help="Name the first line that makes a NaN or an infinity. Turns XLA off.",
)
@click.option("--show-libraries", is_flag=True, help="List every function of Keras and other libraries too.")
@click.option(
    "--show-not-reached",
    is_flag=True,
    help="Show the findings that the run did not reach, each with a command that would.",
)
@click.option(
    "--compare",
    metavar="OLD.json",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Show what has changed since this JSON report.",
)
@click.option(
    "--export",
    type=click.Choice(["savedmodel", "tflite", "tfjs"]),
    multiple=True,
    help="Try exporting the functions and Keras models that the run served with. Repeatable.",
)
@click.pass_context
def verify(ctx: click.Context, /, **arguments: Any) -> None:
    """Run a program on TensorFlow, say why it is slow or crashed, and confirm its findings.

    \b
    Examples:
      tf-lint verify train.py --epochs 1
      tf-lint verify --fix train.py
      tf-lint verify --stop-after 200 -m package.train
      tf-lint verify --max-traces 2 -- pytest tests
      tf-lint verify --export tflite serve.py
      tf-lint verify --call 'step(tf.ones([8, 4]), 0.1)' model.py

    \b
    Exit codes: 0 nothing confirmed, 1 a confirmed finding, a broken budget, a failed export or
    a failed program, 2 tf-lint could not run it.
    """
    from runtime_checker.probe.plan import Plan
    from runtime_checker.reports.sharing import RENDERERS
    from runtime_checker.reports.verify import as_json, as_text
    from runtime_checker.reports.verify_json import document
    from runtime_checker.reports.verify_page import page_of
    from runtime_checker.verify.comparison import ReportError, compare, read_summary, summarise
    from runtime_checker.verify.fixing.deciding import run_and_fix
    from runtime_checker.verify.reaching import with_commands
    from runtime_checker.verify.verification import OnWaiting, Verification, run_and_judge
    from tf_lint.engine.linter import Linter

    try:  # First, since the new report may go to the same file.
        earlier = arguments["compare"] and read_summary(arguments["compare"])
    except ReportError as error:
        raise click.BadParameter(printable(str(error)), param_hint="--compare") from error
    program, destination = take_program(ctx, arguments), Destination.take(arguments)
    if arguments["wants_fix"] and program.is_notebook:
        ctx.fail(
            "--fix cannot edit a notebook. Leave it out and paste the report's `input_signature`, "
            "or make a script with `jupyter nbconvert --to script`"
        )
    linter = Linter(
        take_configuration(arguments), jobs=None, honour_baseline=not arguments["ignore_baseline"]
    )
    plan = Plan(
        show=list(dict.fromkeys(arguments["show"])),
        exports=list(dict.fromkeys(arguments["export"])),
        repeat_side_effects=arguments["repeat_side_effects"],
        library=linter.configuration.settings(Path.cwd()).library,
        **{name: arguments[name] for name in ("check_numerics", "stop_after", "device", "memory_limit")},
    )

    def run_once(plan: Plan, on_waiting: OnWaiting | None = None) -> Verification:
        judged = run_and_judge(
            program, linter, plan, arguments["timeout"], destination.needs_stdout, on_waiting
        )
        shown = {name: arguments[name] for name in ("max_traces", "show_libraries", "show_not_reached")}
        return with_commands(replace(judged, **shown), program, list(_carried_over(ctx.params)))

    with exiting_if_unrunnable(ctx):
        verification, fixed = (
            run_and_fix(run_once, plan, linter) if arguments["wants_fix"] else (run_once(plan), None)
        )
    comparison = compare(earlier, summarise(document(verification))) if earlier else None
    if render := RENDERERS.get(destination.format):
        destination.write(render(page_of(program.target, verification, comparison, fixed)))
    else:
        write_up = as_json if destination.format == "json" else as_text
        destination.write(write_up(verification, comparison, fixed))
    passed = verification.passed if fixed is None else fixed.passed
    ctx.exit(0 if passed else 1)


def _carried_over(given: Mapping[str, Any]) -> Iterator[str]:
    """Yields the options without which another run would not start, or not have the same findings."""
    for name in ("python", "config", "isolated", "library", "select", "extend_select", "graph_decorators"):
        if value := given[name]:
            yield f"--{name.replace('_', '-')}"
            if value is not True:
                yield str(value) if isinstance(value, str | Path) else ",".join(sorted(value))
