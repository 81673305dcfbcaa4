from __future__ import annotations

from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Trace
from tf_lint.analysis.events import LibraryCall
from tf_lint.analysis.objects import Instance
from tf_lint.analysis.tables import Names
from tf_lint.analysis.values import as_str
from tf_lint.rules import evidence as seen
from tf_lint.rules.advice import may_be_compiled
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.side_effects._trace_time import shows_only_static_facts
from tf_lint.rules.wording import each_run

_OPENS = Names("open", "io: open", "gzip: open", "codecs: open", "tf.io.gfile: GFile", "Path: open")
_WRITES = Names(
    "File: write writelines",
    "Path: write_text write_bytes",
    "pickle: dump",
    "json: dump",
    "numpy: save savez savez_compressed savetxt",
    "matplotlib.pyplot: savefig show",
    "cv2: imwrite",
    "shutil: copy copyfile move",
    "os: system remove rename",
    "subprocess: run call",
)
_SAVES = Names("Checkpoint: save", "CheckpointManager: save", "tf.saved_model: save")


class PythonIo(Rule):
    code = "TF105"
    name = "python-io"
    severity = "warning"
    evidence = (
        seen.RunsOnce(),
        seen.Raises("TypeError|NotImplementedError", seen.SYMBOLIC),
        seen.Raises(
            "NotImplementedError|AttributeError|RuntimeError",
            r"Calling `save\(\)` within a function|object has no attribute 'run'|not supported inside "
            r"tf.function",
        ),
    )
    page = Page(
        summary="Reports file writes, sleeps and checkpoint saves in graph code.",
        why="""
            A write or a sleep happens once, while tracing, and never when the graph runs. `Checkpoint.save`
            and `CheckpointManager.save` need eager execution, and raise.
        """,
        bad="""
            import time

            import tensorflow as tf

            @tf.function
            def poll(x):
                time.sleep(0.01)
                return 2 * x

            for row in tf.ones([3, 2]):
                poll(row)
        """,
        good="""
            import time

            import tensorflow as tf

            @tf.function
            def poll(x):
                return 2 * x

            for row in tf.ones([3, 2]):
                time.sleep(0.01)
                poll(row)
        """,
        limits="""
            Reading a file is not reported, since a constant read once is often what is meant. Nor is a
            write to an object that is not seen to be a file, a write of static shapes or dtypes to a file
            that is open already, or anything behind a switch that nothing in sight turns on, such as
            `debug=False`.
        """,
    )

    def on_call(self, event: LibraryCall) -> None:
        context, call, trace = event.context, event.call, event.context.trace
        if trace is None or (call.name == "File.write" and shows_only_static_facts(event)):
            return
        if call.name in _SAVES:
            message = f"`{event.site.callee.text}` needs eager execution, so it raises in graph code"
        elif call.name == "time.sleep" or _writes(call, trace):
            message = f"`{event.site.callee.text}` runs once, while tracing, not for each {each_run(context)}"
        else:
            return
        help = (
            "do it in a Keras callback" if trace.kind == "keras" else "do it in the caller, outside the graph"
        )
        if call.name not in _SAVES and not may_be_compiled(context):
            help += f", or wrap it in `{event.site.tf}.py_function`"
        self.report(
            event.site, context, message, help, unless=lambda: context.is_set_up or context.is_switched_off
        )


def _writes(call: Call, trace: Trace) -> bool:
    if call.name in _OPENS:
        mode = as_str(call.get("mode")) or "r"
        return not set(mode).isdisjoint("wax+")
    # A file that was opened in the trace has its finding at `open`, and a buffer made there is scratch space.
    objects = (value for value in (call.receiver, *call.values) if type(value) is Instance)
    files = (thing for thing in objects if thing.role in ("File", "Buffer"))
    return call.name in _WRITES and all(file.predates(trace) for file in files)
