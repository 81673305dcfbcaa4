"""Steps that this run alone would pass. The docstring of each has its outcome, and a part of the reason."""

import functools
import sys
from dataclasses import dataclass

import keras
import numpy as np
import tensorflow as tf

x, weight = tf.constant([[1.5, 2.5], [0.3, -1.2]]), tf.Variable(0.7)
is_debugging = "--debug" in sys.argv
factors, options = [1.0, 2.0], {"decay": 0.5}
offset = 0.0
offset = offset + 1


class Bias(keras.layers.Layer):
    def build(self, shape):
        self.bias = self.add_weight(shape=[shape[-1]])

    def call(self, x):
        return x + self.bias


class Agent:
    def __init__(self):
        self.net = keras.Sequential([keras.layers.Dense(3), keras.layers.Dropout(0.2), Bias()])
        self.optimizer, self.mean = keras.optimizers.SGD(0.01), keras.metrics.Mean()

    def learn(self, batch, scale=2.0):
        """kept: agree on 2 replayed calls"""
        if scale < 0:
            raise ValueError(str(scale))
        with tf.GradientTape() as tape:
            loss = scale * tf.reduce_mean(self.net(batch["x"], training=True) ** 2) + offset
        weights = self.net.trainable_variables
        self.optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))  # noqa: B905
        self.mean.update_state(loss)
        return {"loss": loss}


class Annealed:
    def __init__(self):
        self.heat = 1.0

    def cool(self):
        self.heat /= 2

    def reads_what_a_hook_changes(self, x):
        """not-tried: may change `self.heat`"""
        return x * self.heat


@dataclass
class Unhashable:
    size: float = 2.0

    def belongs_to_a_dataclass(self, x):
        """rejected: raises TypeError"""
        return x * self.size


class Base:
    def loss(self, x):
        return x * 2

    def has_an_heir(self, x):
        """not-tried: `Heir` inherits it"""
        return self.loss(x)


class Heir(Base):
    def loss(self, x):
        return x * np.random.rand()


class Callable:
    def __call__(self, x):
        """not-tried: callers do not name it"""
        return x * 2


class Exported(tf.Module):
    def joins_an_export(self, x):
        """rejected: it would bring about TF706"""
        return x * weight


class Penalty(keras.layers.Layer):
    def call(self, x):
        self.add_loss(tf.reduce_sum(x * weight))
        return x


@functools.cache
def ramp(size):
    return tf.range(float(size))


penalty, embedding = Penalty(), keras.layers.Embedding(3, 2, mask_zero=True)
normalization = keras.layers.Normalization(mean=1.0, variance=2.0)


def reads_a_list(x):
    """not-tried: may change `factors`"""
    return x * sum(factors)


def reads_an_option(x):
    """not-tried: may change `options"""
    return x * options["decay"]


def has_a_flag(x):
    """not-tried: this did not run"""
    if is_debugging:
        print(x.numpy())
    return x * 2


def has_a_flag_in_an_expression(x):
    """not-tried: this may not have run"""
    return x * (x.numpy() if is_debugging else 2)


def fills_a_cache(x):
    """not-tried: only its first call runs `ramp`"""
    return x * ramp(2)


def builds_a_tensor(x):
    """not-tried: builds a layer that keeps a tensor"""
    return normalization(x)


def adds_a_loss(x):
    """not-tried: `add_loss`"""
    return penalty(x)


def returns_a_mask(ids):
    """not-tried: Keras mask"""
    return embedding(ids)


def runs_under_a_tape(x):
    """not-tried: under a `GradientTape`"""
    return x * 2, x * weight


def builds_its_argument(layer, x):
    """not-tried: could not do for a second one"""
    return layer(x)


def main(epochs):
    gain = 1.0

    def reads_a_local(x):
        """not-tried: in another run this line may change `gain`"""
        return x * gain

    agent, annealed, unhashable, base, exported = Agent(), Annealed(), Unhashable(), Base(), Exported()
    called, unbuilt = Callable(), keras.layers.Dense(1)
    for epoch in range(epochs):
        agent.learn({"x": np.full((2 if epoch < 11 else 1, 2), 0.3, "float32")})
        annealed.reads_what_a_hook_changes(x), unhashable.belongs_to_a_dataclass(x), base.has_an_heir(x)
        called(x), exported.joins_an_export(x), reads_a_list(x), reads_an_option(x), reads_a_local(x)
        has_a_flag(x), has_a_flag_in_an_expression(x), fills_a_cache(x), builds_a_tensor(x), adds_a_loss(x)
        returns_a_mask(tf.constant([[1, 0]])), builds_its_argument(unbuilt, x)
        with tf.GradientTape():
            runs_under_a_tape(x)
        if epoch == 50:
            for change in (annealed.cool, functools.partial(tf.saved_model.save, exported, "saved")):
                change()
            factors.append(3.0)
            options.update(decay=0.1)
            gain = 2.0


main(12)
