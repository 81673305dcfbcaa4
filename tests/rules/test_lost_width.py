"""The layers that TF502 takes to need their input's last size do need it."""

from importlib.util import find_spec

import pytest

from tests.runtime.fork_server import shared_server
from tf_lint.rules.eager_only._lost_width import NEED_CHANNELS, NEED_WIDTH

PROGRAM = """
import keras
import pytest
import tensorflow as tf

for name in {names}:
    kind = getattr(keras.layers, name)
    axes = next((int(letter) for letter in name if letter.isdigit()), 1)
    options = (2, 1) if "Conv" in name else () if name.endswith(("Normalization", "PReLU")) else (2,)
    options = options[:1] if name.startswith("Depthwise") else options

    def trace(width):
        layer = kind(*options)
        tf.function(lambda x: layer(x)).get_concrete_function(tf.TensorSpec([None, *[4] * axes, width]))

    trace(32)
    with pytest.raises((TypeError, ValueError), match="None"):
        trace(None)
"""


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("tensorflow"), reason="the linter is also tested without TensorFlow")
def test_each_layer_is_built_on_a_width_and_refuses_none(tmp_path):
    names = [name.rpartition(".")[2] for name in (*NEED_WIDTH.written, *NEED_CHANNELS.written)]
    (tmp_path / "program.py").write_text(PROGRAM.format(names=names), encoding="utf-8")
    result = shared_server().run(tmp_path / "program.py")
    assert result.status == 0, result.stderr
