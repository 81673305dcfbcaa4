"""Plain functions. The docstring of each that is tried has its outcome, and a part of the reason."""

import logging
import random
import threading
import time
from types import SimpleNamespace

import keras
import numpy as np
import tensorflow as tf

x, weight = tf.constant([[1.5, 2.5], [0.3, -1.2]]), tf.Variable(0.7)
rate, calls, history, table = 0.1, 0, [], np.ones(200_000, "float32")
teams = [SimpleNamespace(rate=0.1)]


class Scale(keras.layers.Layer):
    by = 1.0

    def call(self, x):
        return x * self.by


class Noise(keras.layers.Layer):
    def call(self, x):
        return x + np.random.rand()


scale, dense = Scale(), keras.layers.Dense(1)
scaled, noisy = keras.Sequential([scale]), keras.Sequential([Noise()])


def draws_in_the_graph(x):
    """kept: agree"""
    return x + tf.random.normal([2])


def prints(x):
    """rejected: calls `print`"""
    print("step")
    return x * 2


def logs_seldom(x):
    """rejected: calls `warning`"""
    if tf.reduce_sum(x) > 100:
        logging.warning("large")
    return x * 2


def counts(x):
    """rejected: changes `calls`"""
    global calls
    calls += 1
    return x * 2


def appends(x):
    """rejected: changes `history`"""
    history.append(1)
    return x * 2


def flips_a_coin(x):
    """rejected: `random.random`"""
    return -x if random.random() < 0.001 else x * 2


def has_a_noisy_layer(x):
    """rejected: `np.random.rand`"""
    return noisy(x)


def sleeps(x):
    """rejected: `time.sleep`"""
    time.sleep(0)
    return x * 2


def reads_a_value(x):
    """rejected: tracing it raises"""
    return x * weight.numpy() * x.numpy()


def hides_an_error(x):
    """rejected: would not catch"""
    try:
        return tf.debugging.check_numerics(x, "")
    except tf.errors.InvalidArgumentError:
        return x * 0


def reads_a_rate(x):
    """rejected: `rate` changes between calls"""
    return x * rate


def reads_a_rate_by_index(x, at=0):
    """rejected: `teams[...].rate` changes between calls"""
    return x * teams[at].rate


def has_a_layer_that_changes(x):
    """rejected: `self.by` changes between calls"""
    return scaled(x)


def has_a_layer_that_is_frozen(x):
    """rejected: trainable` changes between calls"""
    return dense(x) * len(dense.trainable_weights)


def reads_a_large_array(x):
    """rejected: `table`, which is too large"""
    return x * table[:2]


def changes_its_argument(array):
    """rejected: changes an argument"""
    array *= 2
    return tf.reduce_sum(array)


def computes_in_numpy(array):
    """rejected: result 1"""
    return tf.constant(1.0) * isinstance(array, np.ndarray).real


def is_reseeded(x):
    """rejected: another seed"""
    return x + tf.random.normal([2])


def branches(x):
    """not-tried: branches or loops on a tensor"""
    if tf.reduce_sum(x) > 100:
        x = x / 2
    return x * 2


def returns_a_number(x):
    """not-tried: its callers would get tensors"""
    return x * 2, 1


def takes_a_number(x, number):
    """not-tried: another Python number"""
    return x * number


def takes_many_shapes(x):
    """not-tried: for new shapes"""
    return x * 2


def takes_two_layers(layer, x):
    """not-tried: another object"""
    return layer(x)


def has_a_caller_that_did_not_run(x):
    """not-tried: made no call"""
    return x * 2


def is_also_handed_over(x):
    """not-tried: made no call"""
    return x * 2


def makes_a_variable(x):
    """not-tried: makes a variable"""
    return x * tf.Variable(1.0)


def main():
    global rate
    for step in range(12):
        for _ in (draws_in_the_graph(x), prints(x), logs_seldom(x), counts(x), appends(x), flips_a_coin(x)):
            pass
        has_a_noisy_layer(x), sleeps(x), reads_a_value(x), hides_an_error(x), reads_a_large_array(x)
        reads_a_rate(x), reads_a_rate_by_index(x), has_a_layer_that_changes(x), has_a_layer_that_is_frozen(x)
        changes_its_argument(np.full(2, 0.3)), computes_in_numpy(np.ones(2)), branches(x), returns_a_number(x)
        (
            takes_a_number(x, step),
            takes_many_shapes(tf.ones(step)),
            takes_two_layers([scale, dense][step % 2], x),
        )
        has_a_caller_that_did_not_run(x), is_also_handed_over(x), makes_a_variable(x)
        # Each is changed for one call only, and is as it was by the end.
        rate = teams[0].rate = 0.5 if step == 5 else 0.1
        scale.by, dense.trainable = rate, step != 5
        if time.time() < 0:
            has_a_caller_that_did_not_run(x[0])
    for seed in range(3):
        tf.random.set_seed(seed)
        is_reseeded(x)
    threading.Thread(target=is_also_handed_over, args=[x]).start()


main()
