import pytest

from tf_lint.analysis.tables.parameters import of_function, of_method


@pytest.mark.parametrize(
    ("path", "second"),
    [
        ("tensorflow.nn.dropout", "rate"),
        ("tensorflow.compat.v2.nn.dropout", "rate"),
        ("tensorflow.compat.v1.nn.dropout", "keep_prob"),
        ("tensorflow.compat.v1.math.add", "y"),
        ("tensorflow.compat.v1.placeholder", "shape"),
        ("tensorflow.placeholder", "shape"),
        ("tensorflow.keras.Model", "outputs"),
    ],
)
def test_a_function_has_the_parameters_of_the_path_that_reaches_it(path, second):
    assert of_function(path)[1] == second


def test_the_two_kerases_order_their_parameters_differently():
    assert of_method("keras.Sequential", "compile")[2] == "loss_weights"
    assert of_method("keras.Sequential", "compile", on_keras_2=True)[2] == "metrics"
    assert of_function("keras.Input")[2] == "dtype"
    assert of_function("keras.Input", on_keras_2=True)[2] == "name"


def test_a_class_overrides_or_inherits_a_method():
    assert of_method("keras.layers.LSTM", "call")[0] == "sequences"
    assert of_method("tf.distribute.MirroredStrategy", "run")[:2] == ("fn", "args")
    assert of_method("tf.Session", "run")[0] == "fetches"
    assert of_method("tf.GradientTape", "no_such_method") == ()
