from __future__ import annotations

from posixpath import normpath

from tf_lint.analysis.events import LibraryCall
from tf_lint.analysis.objects import GraphFunction, Instance, default_of, leaves
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import NONE, Value, as_str
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.fallbacks import is_fallback, is_under_probe
from tf_lint.rules.setup._keras_paths import is_default_checked, keras_path_problem, path_of


class SavedModelExport(Rule):
    code = "TF704"
    name = "savedmodel-export"
    raises = ("ValueError",)
    needs_graph = False
    watches_eager_code = True
    evidence = (
        seen.Raises(
            "ValueError",
            "filepath|File format not supported|save_format|filename must end|by_name|[Ss]ignature",
        ),
        seen.Raises("ValueError", "Found zero restored functions", "later"),
    )
    page = Page(
        summary="""
            Reports a Keras 3 save or load with the path of a SavedModel or a checkpoint, and the export of a
            `tf.function` that was never traced and has no signature.
        """,
        why="""
            Keras 3 saves and loads only its own files, and raises `ValueError` for other paths. A
            SavedModel holds only the graphs that exist when it is saved: an untraced function saves without
            complaint, and raises when its loaded copy is called.
        """,
        bad="""
            import tempfile

            import keras

            model = keras.Sequential([keras.Input([2]), keras.layers.Dense(1)])
            model.save(tempfile.mkdtemp() + "/model")
        """,
        good="""
            import tempfile

            import keras

            model = keras.Sequential([keras.Input([2]), keras.layers.Dense(1)])
            model.export(tempfile.mkdtemp() + "/model", verbose=False)
        """,
        limits="""
            The end of the path must be known. An option of `argparse` or `absl.flags` is taken to have its
            default.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._exports: list[tuple[LibraryCall, list[str]]] = []
        """Each with the functions that it saved untraced."""

    def on_call(self, event: LibraryCall) -> None:
        call = event.call
        if call.name == "tf.saved_model.save":
            self._check_export(event)
        elif type(call.receiver) is Instance and call.receiver.role == "Loaded":
            self._check_loaded(call.receiver.call.first, call.method)
        elif (
            (found := keras_path_problem(call))
            and not self.world.keras("keras").has_old_api
            and not (
                is_fallback(event.context) or is_under_probe(event.context, _saved_model(event), call.method)
            )
            and not is_default_checked(call, event.context)
        ):
            problem, help = found
            default = default_of(path_of(call))
            self.report(
                event.site,
                event.context,
                f"on Keras 3, {problem}: this raises `ValueError`",
                help,
                notes=[(default.site, "the path is this, unless the option is given")] if default else [],
                unless=lambda: call.method == "load_model" and self.world.was_ever_on("unzipped_model"),
            )

    def _check_export(self, event: LibraryCall) -> None:
        root, signatures = event.call.first, event.call.given("signatures")
        for function in leaves(signatures or NONE):
            if type(function) is GraphFunction and _needs_signature(function):
                message = (
                    f"`{function.name}` has no `input_signature`, so it cannot be a signature: "
                    "this raises `ValueError`"
                )
                self.report(
                    event.site,
                    event.context,
                    message,
                    "give it an `input_signature`, or pass `get_concrete_function(...)`",
                )
        functions: dict[str, GraphFunction] = {}
        if type(root) is Instance and not (root.role or root.has_escaped or event.context.is_speculative):
            functions = root.graph_functions()
        untraced = [
            name
            for name, value in functions.items()
            if not (value.has_traces or value.has_escaped) and _needs_signature(value)
        ]
        self._exports.append((event, untraced))
        if untraced and len(untraced) == len(functions) and signatures is None:
            self._report_untraced(event, untraced[0])

    def _check_loaded(self, path: Value, name: str) -> None:
        sources = [export for export in self._exports if not _differ(path, export[0].call.get("export_dir"))]
        if sources and all(name in untraced for _, untraced in sources):
            self._report_untraced(sources[-1][0], name)

    def _report_untraced(self, export: LibraryCall, name: str) -> None:
        self.report(
            export.site,
            export.context,
            f"`{name}` has never been traced and has no `input_signature`, "
            "so calling its loaded copy raises `ValueError`",
            f"give `{name}` an `input_signature`, or call it once before saving",
        )


def _differ(path: Value, other: Value | None) -> bool:
    first, second = as_str(path), as_str(other)
    return first is not None and second is not None and normpath(first) != normpath(second)


def _needs_signature(function: GraphFunction) -> bool:
    parameters = function.describe()
    return (
        function.has_no_signature
        and parameters is not None
        and any(name not in parameters.defaults for name in parameters.names)
    )


def _saved_model(event: LibraryCall) -> Site | None:
    return event.call.first_argument.site if event.call.method == "save_model" else event.site.receiver
