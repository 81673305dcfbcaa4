"""The command group, in which `check` is the default and every command is loaded on demand."""

from __future__ import annotations

import os
from importlib import import_module
from typing import TYPE_CHECKING

import click

import tf_lint
from tf_lint.cli.terminal import complain
from tf_lint.config.errors import ConfigError, did_you_mean

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_COMMANDS = ("check", "rule", "verify", "bench")
_OWN_FLAGS = ("-h", "--help", "-V", "--version")


def _load(name: str) -> click.Command:
    command: click.Command = getattr(import_module(f"tf_lint.cli.{name}"), name)
    return command


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in _COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args:
            return super().parse_args(ctx, args if ctx.resilient_parsing else ["check"])
        if args[0] in _COMMANDS + _OWN_FLAGS:
            return super().parse_args(ctx, args)
        looks_like_command = args[0].isalpha() and not os.path.lexists(args[0]) and not ctx.resilient_parsing
        if looks_like_command and (hint := did_you_mean(args[0], _COMMANDS)):
            ctx.fail(f"`{args[0]}` is neither a command nor a path{hint}")
        return super().parse_args(ctx, ["check", *args])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        from click.shell_completion import CompletionItem

        check = _load("check")
        items = super().shell_complete(ctx, incomplete)
        if incomplete.startswith("-"):
            return items + check.shell_complete(click.Context(check, help_option_names=[]), incomplete)
        return items or [CompletionItem(incomplete, type="file")]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.format_commands(ctx, formatter)
        options = [p for p in (*_load("check").params, *self.get_params(ctx)) if isinstance(p, click.Option)]
        with formatter.section("Options"):
            formatter.write_dl([row for option in options if (row := option.get_help_record(ctx))])


@click.group(
    cls=_Group,
    subcommand_metavar="[PATH]... | COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(tf_lint.__version__, "-V", "--version", message="tf-lint %(version)s")
def group() -> None:
    """Finds the mistakes that tf.function hides, and proves them on real TensorFlow.

    \b
    Examples:
      tf-lint                             check the current folder
      tf-lint train.py notebooks/         check these files and folders
      tf-lint --diff --unsafe-fixes       show every fix; --fix applies them
      tf-lint --write-baseline old.json   accept today's findings
      tf-lint --baseline old.json         report only the new ones
      tf-lint --show-traced train.py      list the graph code that it sees
      tf-lint rule TF401                  explain a rule
      tf-lint verify train.py --epochs 1  run it, and confirm the findings

    \b
    Exit codes: 0 no findings, 1 findings, 2 tf-lint could not run.
    """


def run() -> int:
    """Returns the exit code."""
    try:
        code = group.main(prog_name="tf-lint", standalone_mode=False)
    except click.Abort:
        return 130
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except ConfigError as error:
        complain("error", str(error))
        return 2
    return code if isinstance(code, int) else 0
