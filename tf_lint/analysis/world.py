"""The state of the whole process: the installed releases, environment variables and TensorFlow's settings.

Models write it as the program sets it, through the undo log like any other state. Rules may read it.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable
from typing import Literal, cast, get_args

from tf_lint.analysis import tables
from tf_lint.analysis.code_file import CodeFile
from tf_lint.analysis.context import Context
from tf_lint.analysis.heap import Heap
from tf_lint.analysis.keras_profiles import KERAS_2_PROFILE, KERAS_3_PROFILE, KerasProfile
from tf_lint.analysis.marks import SKIPPED
from tf_lint.analysis.objects import Allocation, HeapObject
from tf_lint.analysis.releases import (
    BACKEND,
    FIRST_WITH_KERAS_3,
    KERAS_3,
    LAST_KERAS_2,
    LAST_TENSORFLOW_1,
    LEGACY_KERAS,
    RELEASES,
    SWITCHED_ON,
    VARIABLES,
    Package,
    Range,
    Release,
    Versions,
)
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables.features import Feature, lifetime
from tf_lint.analysis.values import (
    FALSE,
    FORGOTTEN,
    NONE,
    TRUE,
    Api,
    Const,
    OneOf,
    Value,
    is_false,
    is_none,
    is_true,
)

Setting = Literal[
    "eager_functions",  # tf.config.run_functions_eagerly(True)
    "check_numerics",  # tf.debugging.enable_check_numerics()
    "v1_mode",  # tf.compat.v1.disable_eager_execution(), or `tf.compat.v1` under a name of its own
    "numpy_behaviour",  # tf.experimental.numpy.experimental_enable_numpy_behavior()
    "summary_writer",  # tf.summary.create_file_writer(folder)
    "unzipped_model",  # model.save(folder, zipped=False)
    "channels_first",  # keras.config.set_image_data_format("channels_first")
    "keras_imported",  # import keras
]

Subject = Package | Literal["tf.keras"]
"""What a program can ask the version of."""

_RUNTIME = "@runtime"
_FROM_A_TEST = "from a version test in the code"


class World:
    def __init__(self, file: CodeFile, versions: Versions, keras_backend: str | None = None) -> None:
        self.heap = Heap()
        self._file = file
        self._versions = versions
        self._tested: set[Subject] = set()
        self.asked_for_keras = False
        """Whether the version of Keras has had any bearing on the walk."""
        self.met_either_keras = False
        """Whether `tf.keras` was taken for Keras 3 where it may as well be Keras 2."""
        self.met_legacy_switch = False
        """Whether `TF_USE_LEGACY_KERAS`, as the program sets it, has made `tf.keras` Keras 2."""
        slots: dict[Hashable, Value] = dict.fromkeys(get_args(Setting), FALSE) | dict.fromkeys(
            VARIABLES, NONE
        )
        slots[BACKEND] = Const(keras_backend)
        self._state = HeapObject(Allocation(0, Site(file, file.source.tree), Context()), slots=slots)
        self._ever_on: set[Setting] = set()
        self._ever_off: set[Setting] = set()
        if versions.tensorflow.newest <= LAST_TENSORFLOW_1:
            self.set("v1_mode")

    def set(self, setting: Setting, value: Value = TRUE) -> None:
        self.heap.write(self._state, setting, value)
        if not is_false(value):
            self._ever_on.add(setting)
        if not is_true(value):
            self._ever_off.add(setting)

    def forget(self, name: str) -> None:
        """Makes a setting or an environment variable unknown, since skipped code may have written it."""
        if name in VARIABLES:
            self.set_variable(name, FORGOTTEN)
        else:
            self.set(cast(Setting, name), FORGOTTEN)

    def is_on(self, setting: Setting) -> bool:
        return is_true(self._state.slots[setting])

    def runs_functions_eagerly(self, context: Context) -> bool:
        """Whether `run_functions_eagerly` is on. If an unknown flag decides, it is taken to be off."""
        value = self._state.slots["eager_functions"]
        return is_true(value) or SKIPPED in value.marks or context.block("eager_functions") is not None

    def value_of(self, setting: Setting) -> Value:
        return self._state.slots[setting]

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
        """What an environment variable is set to: `NONE` if nothing."""
        return self._state.slots[name]

    def set_variable(self, name: str, value: Value) -> None:
        self.heap.write(self._state, name, value)

    def has(self, feature: Feature) -> bool:
        """Whether the TensorFlow that runs this code has it. A finding that asks passes `assumes=`."""
        return self.range_of("tensorflow").newest in lifetime(feature)

    def always_has(self, feature: Feature) -> bool:
        """Whether every TensorFlow that the project supports has it, as a fix needs."""
        supported, held = self.range_of("tensorflow"), lifetime(feature)
        return supported.oldest in held and supported.newest in held

    def range_of(self, package: Package) -> Range:
        """The project's releases, less those that the program's own tests have ruled out on this path."""
        declared = self._versions.of(package)
        if package not in self._tested:
            return declared
        possible = [release for release in RELEASES[package] if not self._is_ruled_out(package, release)]
        if supported := [release for release in possible if release in declared]:
            is_same = supported[-1] == min(declared.newest, RELEASES[package][-1])
            return Range(supported[0], supported[-1], declared.source if is_same else _FROM_A_TEST)
        if not possible:
            return declared
        # The arm is for other releases than the project's, so it gets the nearest of those.
        nearest = possible[0] if possible[0] > declared.newest else possible[-1]
        return Range(possible[0], nearest, _FROM_A_TEST)

    def rule_out(self, subject: Subject, releases: Collection[Release]) -> None:
        everything = RELEASES["keras" if subject == "tf.keras" else subject]
        if subject not in self._tested:
            self._tested.add(subject)
            with self.heap.unlogged():
                for release in everything:
                    self.heap.write(self._state, (subject, release), FALSE)
        # Each is written, so that a path that leaves early takes its whole answer along.
        for release in everything:
            value = TRUE if release in releases else self._state.slots[subject, release]
            self.heap.write(self._state, (subject, release), value)

    def _is_ruled_out(self, subject: Subject, release: Release) -> bool:
        return is_true(self._state.slots.get((subject, release)))

    def keras(self, path: str) -> KerasProfile:
        """Returns the Keras that a value with this import path belongs to.

        Where `tf.keras` hands on to Keras 2 beside Keras 3, the walk has given its values `tf_keras` paths.
        """
        return KERAS_2_PROFILE if tables.is_keras2_path(path) or self._imports_keras_2() else KERAS_3_PROFILE

    def keras_behind(self, written: str) -> KerasProfile:
        """Returns the Keras that the program gets if it writes this import path here."""
        is_handed_on = written.startswith("tensorflow.") and self.has_legacy_tf_keras()
        return KERAS_2_PROFILE if is_handed_on else self.keras(written)

    def _imports_keras_2(self) -> bool:
        self.asked_for_keras = True
        if "keras" not in self._tested and "tensorflow" in self._tested:
            tensorflow = self.range_of("tensorflow")
            if tensorflow.source == _FROM_A_TEST:
                return tensorflow.newest < FIRST_WITH_KERAS_3
        return self.range_of("keras").newest < KERAS_3

    def has_legacy_tf_keras(self) -> bool:
        """Whether `tf.keras` is Keras 2 whatever `import keras` gives."""
        self.asked_for_keras = True
        if self._is_among(LEGACY_KERAS, _is_on):
            self.met_legacy_switch = True
            return True
        if self._is_ruled_out("tf.keras", KERAS_3):
            return True
        is_switched_off = self._is_among(LEGACY_KERAS, lambda value: value is not None and not _is_on(value))
        if is_switched_off or self._is_ruled_out("tf.keras", LAST_KERAS_2):
            return False
        if self._versions.tf_keras == "legacy":
            return True
        self.met_either_keras |= self._versions.tf_keras == "either" or not is_none(
            self.variable(LEGACY_KERAS)
        )
        return False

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
        """Records an assignment to a library's module, such as the shim `tf.log = tf.math.log`."""
        self.heap.write(self._state, (owner.name, name), value)


def _is_on(value: object) -> bool:
    return value in SWITCHED_ON
