"""Why is it slow? The causes, their remedies, XLA's compilations and Keras's loops."""

import json
import sys
from dataclasses import replace

import pytest
from click import unstyle

from runtime_checker.reports.verify import as_json, as_text
from runtime_checker.retracing.diagnosis import Period


def functions_of(seen):
    return {function["name"]: function for function in json.loads(as_json(seen.verification))["functions"]}


def causes(function, count="traces"):
    return {(cause["argument"], cause["kind"]): cause[count] for cause in function["causes"]}


def test_each_retrace_goes_to_the_argument_that_caused_it(observe):
    seen = observe("""
        @tf.function(autograph=False)
        def step(batch, rate): pass
        @tf.function(autograph=False)
        def pair(x, y): pass
        @tf.function(autograph=False)
        def total(items, training): pass
        def remade(): pass

        for rate in (0.1, 0.2):
            for length in range(20):
                step({"ids": np.ones(length)}, rate)
        for length in (1, 2, 3):
            pair(np.ones(length), np.ones(length))
            total([tf.ones([])] * length, True)
            tf.function(remade, autograph=False)()
        total([tf.ones([])], False)
    """).succeeded()
    found = functions_of(seen)
    assert causes(found["step"]) == {("batch", "shape"): 19, ("rate", "value"): 20}
    assert causes(found["pair"]) == {("x", "shape"): 2, ("y", "shape"): 2}
    assert causes(found["total"]) == {("items", "shape"): 2, ("training", "value"): 1}
    assert causes(found["remade"]) == {(None, "new-function"): 2}
    remedies = {**causes(found["step"], "help"), **causes(found["total"], "help")}
    assert "this `input_signature`" in remedies["batch", "shape"]
    assert "as a tensor" in remedies["rate", "value"]
    assert "stack `items`" in remedies["items", "shape"]
    assert "a Python flag" in remedies["training", "value"]
    assert sum(causes(found["pair"], "ms").values()) <= found["pair"]["tracing_ms"]
    assert not found["step"]["retracing_warning"]["is_harmless"]
    drawn = sum(span.is_retrace for span in seen.verification.diagnosis.timeline)
    assert drawn == sum(len(function["retraces"]) for function in found.values())
    costs = [cause.seconds for _, cause in seen.verification.diagnosis.ranked]
    assert costs == sorted(costs, reverse=True)
    text = unstyle(as_text(seen.verification))
    assert text.startswith("Retracing took") and "2 retraces for the shape of `x` and `y`" in text


def test_a_remade_function_repeats_its_shapes_and_variables_cannot_be_stacked(observe):
    seen = observe("""
        def evaluate(x): pass
        @tf.function(autograph=False)
        def copy(weights): pass

        for _ in range(3):
            traced = tf.function(evaluate, autograph=False)
            traced(tf.ones(1)), traced(tf.ones(2))
        weights = keras.Sequential([keras.Input([2]), keras.layers.Dense(1)]).weights
        copy(weights), copy(weights[:1])
    """).succeeded()
    found = functions_of(seen)
    assert causes(found["evaluate"]) == {(None, "new-function"): 4, ("x", "shape"): 1}
    assert "cannot be stacked" in causes(found["copy"], "help")["weights", "shape"]
    long_run = replace(seen.verification, period=Period(0.0, 1000.0))
    assert unstyle(as_text(long_run)).startswith("Little time was lost")


def test_a_kept_function_for_each_setting_breaks_no_budget(observe):
    seen = observe(
        """
        kept = []
        for axis in (0, 1):
            kept.append(tf.function(lambda x: tf.reduce_sum(x, axis), autograph=False))
            kept[-1](tf.ones([2, 2]))
        """,
        max_traces=1,
    ).succeeded()
    assert not seen.verification.over_budget


def test_one_trace_hides_a_compilation_for_each_shape(observe):
    seen = observe("""
        def signed(**options):
            return tf.function(input_signature=[tf.TensorSpec([None])], autograph=False, **options)

        @signed(jit_compile=True)
        def direct(x): return x * 2
        @signed(jit_compile=True)
        def inner(x): return x * 3
        @tf.function(jit_compile=True, autograph=False)
        def fixed(x): return x * 4
        @signed()
        def outer(x): return inner(x)
        @signed()
        def summing(x): return fixed(tf.reduce_sum(x))

        for length in (1, 2, 3, 2, 1):
            for function in (direct, outer, summing):
                function(tf.ones([length]))
    """).succeeded()
    found = functions_of(seen)
    compiled = {name: function["compilations"] for name, function in found.items()}
    assert compiled == {"direct": 3, "inner": 3, "fixed": 1, "outer": 0, "summing": 0}
    assert causes(found["direct"], "compilations") == {("x", "xla-shapes"): 2}
    assert "pad" in found["direct"]["help"][0] and found["direct"]["traces"] == 1
    kinds = [span.kind for span in seen.verification.diagnosis.timeline]
    assert (kinds.count("trace"), kinds.count("compilation")) == (5, 7)


def test_a_model_for_each_fold_explains_the_warning_and_breaks_no_budget(observe):
    seen = observe(
        """
        for fold in range(5):
            model = keras.Sequential([keras.Input([2]), keras.layers.Dense(1)])
            model.predict(np.ones((2, 2)), verbose=0)
        """,
        max_traces=1,
    ).succeeded()
    step = functions_of(seen)["Sequential.predict_step"]
    assert causes(step) == {}
    assert step["retracing_warning"]["count"] == seen.result.stderr.count("triggered tf.function") == 1
    assert "That is harmless" in as_text(seen.verification) and seen.verification.passed


def test_a_budget_counts_what_is_made_for_each_step_and_not_what_is_made_for_each_epoch(observe):
    seen = observe(
        """
        def clip(x): return x + 1
        class Online(keras.Model):
            def call(self, x): return x
        class Compiled(Online): pass
        class Built(Online): pass

        def ask(model): model.predict_on_batch(np.ones((1, 2)))

        online, target, compiled = Online(), Online(), Compiled()
        for _ in range(10):
            tf.data.Dataset.range(2).map(clip)
            ask(Built())
        for _ in range(5):
            compiled.compile()
            ask(compiled), ask(online), ask(target)
        online.predict_on_batch(np.ones((3, 2)))
        """,
        max_traces=3,
    ).succeeded()
    found = functions_of(seen)
    assert {name: causes(function) for name, function in found.items() if function["over_budget"]} == {
        "clip": {(None, "new-pipeline"): 9},
        "Built.predict_step": {(None, "new-model"): 9},
        "Compiled.predict_step": {(None, "new-model"): 4},
    }
    assert "Online" not in {
        owner.function.definition.name[:6] for owner, _ in seen.verification.diagnosis.ranked
    }
    assert seen.function("Online.predict_step").budget_used == 1 and not seen.verification.passed

    for_each_epoch = observe(
        """
        step = tf.function(lambda x: x)
        for _ in range(10):
            for x in tf.data.Dataset.range(5).map(lambda x: x + 1):
                step(x)
        """,
        max_traces=1,
    ).succeeded()
    assert for_each_epoch.verification.passed and not for_each_epoch.verification.diagnosis.ranked


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows a process's machine code")
@pytest.mark.parametrize(("steps_per_execution", "compiling_calls"), [(1, 4), (2, 2)])
def test_compilations_inside_fit_are_seen(observe, steps_per_execution, compiling_calls):
    seen = observe(
        f"""
        data = tf.data.Dataset.range(1, 5).map(lambda n: (tf.ones([2, n, 1]), tf.ones([2, n, 1])))
        model = keras.Sequential([keras.Input([None, 1]), keras.layers.Dense(1)])
        model.compile("sgd", "mse", jit_compile=True, steps_per_execution={steps_per_execution})
        model.fit(data, epochs=3, verbose=0)
        """,
        max_traces=1,
    ).succeeded()
    step = functions_of(seen)["Sequential.train_step"]
    assert step["compilations"] == compiling_calls
    # Two shapes are what a short last batch gives.
    assert (
        step["over_budget"] == any(kind == "xla-shapes" for _, kind in causes(step)) == (compiling_calls > 2)
    )


def test_predict_for_each_step_has_a_cost_and_predict_on_many_batches_has_none(observe):
    seen = observe("""
        model = keras.Sequential([keras.Input([2]), keras.layers.Dense(1)])
        for step in range(10):
            model.predict(np.ones((1, 2)), verbose=0)
            model.predict(np.ones((3, 2)), batch_size=1, verbose=0)
    """).succeeded()
    (cause,) = functions_of(seen)["Sequential.predict_step"]["causes"]
    assert (cause["kind"], [place[-2:] for place in cause["callers"]]) == ("call-per-step", [":4"])
    assert cause["ms"] > 0 and "10 times" in cause["summary"] and "predict_on_batch" in cause["help"]
