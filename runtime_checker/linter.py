"""Everything that the runtime checker takes from the linter. No other module here imports `tf_lint`."""

from tf_lint.analysis.finder import Finder
from tf_lint.analysis.naming import is_test_module, records_traces
from tf_lint.analysis.releases import LEGACY_KERAS, SWITCHED_ON, Range, Release, Versions
from tf_lint.config.configuration import Configuration
from tf_lint.config.errors import ConfigError
from tf_lint.config.options import Options
from tf_lint.config.pins.files import Source
from tf_lint.config.pins.installed import installed, installed_in
from tf_lint.config.pins.requirements import Pin, from_poetry, package_of
from tf_lint.config.selection import DEBUG_MODE, UNREADABLE_FILE, UNUSED_NOQA
from tf_lint.config.versions import pinned_tensorflow
from tf_lint.crashes import describe_crash
from tf_lint.engine.linter import Linter
from tf_lint.engine.records import FileReport, Target, engine_finding
from tf_lint.finding import Edit, Finding, Note, Position, Span
from tf_lint.plurals import counted
from tf_lint.report import places
from tf_lint.report.escaping import printable
from tf_lint.report.json_formats import dump, finding_to_json
from tf_lint.report.places import display_path, line_of
from tf_lint.report.text import Excerpts, render_finding
from tf_lint.rules import all_rules, evidence
from tf_lint.rules.evidence import ChangedAfterTracing, Evidence, Raises, Retraced, RunsOnce, Where
from tf_lint.source.decoding import LINE_ENDING, as_bytes, decode_python, with_line_feeds
from tf_lint.source.disk import read_bytes, write_atomically
from tf_lint.source.editing import EditError, apply_edits
from tf_lint.source.errors import UnreadableError
from tf_lint.source.file import is_notebook, read_source
from tf_lint.source.imports import imports_in
from tf_lint.source.notebook import Origin, parse_notebook
from tf_lint.source.stack import on_big_stack
from tf_lint.source.workspace import Workspace


def storing_methods() -> set[str]:
    """Returns the methods that put their argument into a container, as the linter's models declare them."""
    from tf_lint.analysis.models.containers import storing_methods  # loads LibCST

    return storing_methods()
