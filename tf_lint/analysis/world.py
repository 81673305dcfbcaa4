"""The state of the whole process: environment variables and TensorFlow's settings.

Models write it as the program sets it, through the undo log like any other state. Rules may read it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Literal, get_args

from tf_lint.analysis.code_file import CodeFile
from tf_lint.analysis.context import Context
from tf_lint.analysis.heap import Heap
from tf_lint.analysis.marks import SKIPPED
from tf_lint.analysis.objects import Allocation, HeapObject
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import FALSE, NONE, TRUE, Api, Const, OneOf, Value, is_false, is_none, is_true

Setting = Literal[
    "eager_functions",  # tf.config.run_functions_eagerly(True)
    "check_numerics",  # tf.debugging.enable_check_numerics()
    "v1_mode",  # tf.compat.v1.disable_eager_execution(), or `tf.compat.v1` under a name of its own
    "numpy_behaviour",  # tf.experimental.numpy.experimental_enable_numpy_behavior()
    "summary_writer",  # tf.summary.create_file_writer(folder)
    "unzipped_model",  # model.save(folder, zipped=False)
    "keras_imported",  # import keras
]
BACKEND, LEGACY_KERAS = "KERAS_BACKEND", "TF_USE_LEGACY_KERAS"
VARIABLES = (BACKEND, LEGACY_KERAS)
"""The environment variables that matter."""

_RUNTIME = "@runtime"


class World:
    def __init__(self, file: CodeFile, keras_version: int) -> None:
        self.heap = Heap()
        self._file = file
        self._configured_keras = keras_version
        slots: dict[Hashable, Value] = dict.fromkeys(get_args(Setting), FALSE) | dict.fromkeys(
            VARIABLES, NONE
        )
        self._state = HeapObject(Allocation(0, Site(file, file.source.tree), Context()), slots=slots)
        self._ever_on: set[Setting] = set()
        self._ever_off: set[Setting] = set()

    def set(self, setting: Setting, value: Value = TRUE) -> None:
        self.heap.write(self._state, setting, value)
        if not is_false(value):
            self._ever_on.add(setting)
        if not is_true(value):
            self._ever_off.add(setting)

    def is_on(self, setting: Setting) -> bool:
        return is_true(self._state.slots[setting])

    def runs_functions_eagerly(self, context: Context) -> bool:
        """A flag that is merely unknown is taken to be off, as a debugging flag is."""
        value = self._state.slots["eager_functions"]
        return is_true(value) or SKIPPED in value.marks or context.block("eager_functions") is not None

    def may_be_on(self, setting: Setting, context: Context) -> bool:
        """Whether it is on along some path here. Code that nobody calls may run after any other code."""
        return not is_false(self._state.slots[setting]) or (
            context.is_speculative and self.was_ever_on(setting)
        )

    def was_ever_on(self, setting: Setting) -> bool:
        """Whether any code that has been walked switches it on, on whatever path."""
        return setting in self._ever_on

    def was_ever_switched_off(self, setting: Setting) -> bool:
        return setting in self._ever_off

    def variable(self, name: str) -> Value:
        """What the program has set an environment variable to: `NONE` if nothing."""
        return self._state.slots[name]

    def set_variable(self, name: str, value: Value) -> None:
        self.heap.write(self._state, name, value)

    def rule_out_keras_3(self) -> None:
        """The program refuses to run on it, so whoever runs the program has Keras 2."""
        self._configured_keras = 2

    @property
    def keras_version(self) -> int:
        return 3 if self._configured_keras == 3 and self._is_among(LEGACY_KERAS, _is_off) else 2

    @property
    def keras_traces(self) -> bool:
        """Whether Keras runs on TensorFlow, as far as the program shows."""
        if is_none(self.variable(BACKEND)):
            return not self._file.is_for_another_framework
        return self._is_among(BACKEND, lambda backend: backend in (None, "", "tensorflow"))

    def _is_among(self, name: str, is_accepted: Callable[[object], bool]) -> bool:
        value = self.variable(name)
        if type(value) is Const:
            return is_accepted(value.value)
        options = value.options if type(value) is OneOf else (value,)
        return all(type(option) is Const and is_accepted(option.value) for option in options)

    @property
    def runtime_start(self) -> Allocation | None:
        """Where TensorFlow's runtime was started, if it has been."""
        start = self._state.slots.get(_RUNTIME)
        return start.allocation if type(start) is HeapObject else None

    def start_runtime(self, site: Site, context: Context) -> None:
        if _RUNTIME not in self._state.slots:
            self.heap.write(self._state, _RUNTIME, HeapObject(Allocation(0, site, context)))

    def added_member(self, owner: Api, name: str) -> Value | None:
        return self._state.slots.get((owner.name, name))

    def add_member(self, owner: Api, name: str, value: Value) -> None:
        """For a shim such as `tf.log = tf.math.log`."""
        self.heap.write(self._state, (owner.name, name), value)


def _is_off(value: object) -> bool:
    return value not in ("1", "true", "True")
