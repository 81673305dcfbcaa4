"""Each guess from a name has names that it accepts, and near ones that it refuses."""

import inspect

import pytest

from tf_lint.analysis import naming

NAMES = {
    "means_eager": ("eager run_eagerly isEager EAGER_MODE", "meager not_eager disable_eager"),
    "means_not_eager": ("not_eager noEager", "eager nothing_meager"),
    "means_set_up": ("built _is_initialized", "builtin uninitialized"),
    "names_our_library": ("tf IS_TF2 keras_version", "model_version version_info utf8"),
    "tells_version": ("version IS_TF2 tf_1 use_v1", "conversion conv1 utf2"),
    "announces_tracing": ("Tracing... retraced!", "trace: racing"),
    "records_traces": (
        "trace_count numTraces retraces times_traced trace",
        "eligibility_trace stack_trace tracer traceback",
    ),
    "runs_once": ("once.once lru_cached memoize", "concept nonce no_cache"),
    "describes_tensors": ("spec action_spec outerRank", "spectrum shape_mask ranks"),
    "is_held_out": ("val_ds evaluate", "interval train_test_rows"),
    "names_labels": ("train_masks label", "dummy_labels labelled"),
    "tests_type": ("isinstance _is_sequence isNested", "island this_is"),
    "converts": ("cast cast_to_floatx convert_to_tensor_v2", "castle broadcast"),
    "gives_new_tensor": ("result read_value sample", "get results samples"),
    "holds_variable": (
        "opt.lr self.gen_optimizer.iterations",
        "config.lr optimizer.schedule.lr optimizer.name",
    ),
    "holds_variables": ("variables trainable_weights", "weights class_weights"),
    "complains": ("warn warning error", "info mean_error"),
    "holds_parameters": ("LinearParams output_weights bias", "weights_mask unbiased Frame"),
    "lifts_out_of_graph": ("ops.init_scope maybe_init_scope", "reinit_scope init_scope_guard"),
    "expects_error": ("self.assertRaisesRegex pytest.raises assert_raises", "praises raises.log"),
    "skips_test": ("self.skipTest pytest.skip", "dataset.skip skip"),
    "opens_v1_graph": (
        "context.graph_mode self.graph.as_default self.cached_session",
        "paragraph_mode writer.as_default requests.Session",
    ),
    "may_be_tensor_type": ("TensorLike np.ndarray Optional[Tensor]", "list[Tensor] Disarray int"),
    "is_tensor_type": ("TensorLike tf.Tensor", "np.ndarray tf.TensorSpec TensorShape"),
    "is_public": ("score __call__", "_score __init__"),
    "looks_like_tf_function": ("tf.function backend.tf.function", "function utf.function tf.py_function"),
    "is_test_module": ("test_model model_test tests conftest model_test_utils", "latest testing contest"),
    "is_test_function": ("test_loss testLoss", "testify _test_loss"),
    "is_program_entry": ("main", "domain"),
}


@pytest.mark.parametrize("guess", NAMES)
def test_a_guess_matches_whole_words(guess):
    accepted, refused = (names.split() for names in NAMES[guess])
    assert [name for name in accepted + refused if getattr(naming, guess)(name)] == accepted


def test_every_guess_has_its_names():
    guesses = inspect.getmembers(naming, inspect.isfunction)
    assert {
        name for name, guess in guesses if not name.startswith("_") and guess.__module__ == naming.__name__
    } == set(NAMES)
