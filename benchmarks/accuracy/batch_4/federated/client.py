from functools import cached_property

import keras
import tensorflow as tf


def new_model():
    return keras.Sequential([keras.Input((3,)), keras.layers.Dense(1)])


class Client:
    def __init__(self, x, y):
        self.size = len(x)
        self.data = tf.data.Dataset.from_tensor_slices((x, y)).batch(4)
        self.model = new_model()
        self.optimizer = keras.optimizers.SGD(0.05, momentum=0.5)
        self.optimizer.build(self.model.trainable_variables)
        self.rounds = 0

    @cached_property
    def error(self):
        return keras.metrics.MeanSquaredError()

    def fit(self, weights):
        self.rounds += 1
        self.model.set_weights(weights)
        return self._local_epoch()

    @tf.function
    def _local_epoch(self):
        self.error.reset_state()
        variables = self.model.trainable_variables
        before = [tf.identity(v) for v in variables]
        seen = 0
        for x, y in self.data:
            with tf.GradientTape() as tape:
                guess = self.model(x)
                loss = tf.reduce_mean((guess - y) ** 2)
            self.optimizer.apply(tape.gradient(loss, variables), variables)
            self.error.update_state(y, guess)
            seen += tf.shape(x)[0]
        return [v - old for v, old in zip(variables, before, strict=True)], seen
