"""Forecasts two demand series with a linear autoregression and rolls the forecast forward."""

import numpy as np
import tensorflow as tf

WINDOW = 4
HORIZON = 5


def make_series(period, length=40):
    t = np.arange(length)
    return (np.sin(2 * np.pi * t / period) + 0.05 * np.random.randn(length)).astype("float32")


def windowed(series, batch_size=8):
    data = tf.data.Dataset.from_tensor_slices(series)
    data = data.window(WINDOW + 1, shift=1, drop_remainder=True)
    data = data.flat_map(lambda window: window.batch(WINDOW + 1, drop_remainder=True))
    data = data.map(lambda window: (window[:-1], window[-1]))
    return data.batch(batch_size)


class Forecaster:
    def __init__(self, learning_rate=0.3):
        self.weights = tf.Variable(tf.zeros([WINDOW]))
        self.bias = tf.Variable(0.0)
        self.learning_rate = tf.Variable(learning_rate)
        self.smoothed_loss = tf.Variable(0.0)

    def predict(self, windows):
        return tf.linalg.matvec(windows, self.weights) + self.bias

    @tf.function
    def train_on(self, windows, targets):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(self.predict(windows) - targets))
        d_weights, d_bias = tape.gradient(loss, [self.weights, self.bias])
        self.weights.assign_sub(self.learning_rate * d_weights)
        self.bias.assign_sub(self.learning_rate * d_bias)
        self.smoothed_loss.assign(0.9 * self.smoothed_loss + 0.1 * loss)

    def fit(self, dataset, epochs):
        for _ in range(epochs):
            for windows, targets in dataset:
                self.train_on(windows, targets)
            self.learning_rate.assign(self.learning_rate * 0.5)
        return self

    @tf.function
    def forecast(self, window, horizon):
        predictions = tf.TensorArray(tf.float32, size=horizon)
        for h in tf.range(horizon):
            value = self.predict(window[tf.newaxis])
            predictions = predictions.write(h, value[0])
            window = tf.ensure_shape(tf.concat([window[1:], value], axis=0), [WINDOW])
        return predictions.stack()

    @tf.function
    def batch_errors(self, dataset):
        errors = tf.TensorArray(tf.float32, size=0, dynamic_size=True)
        for index, (windows, targets) in enumerate(dataset):
            error = tf.reduce_mean(tf.abs(self.predict(windows) - targets))
            errors = errors.write(tf.cast(index, tf.int32), error)
        return errors.stack()


@tf.function(input_signature=[tf.TensorSpec([None], tf.float32), tf.TensorSpec([], tf.float32)])
def first_anomaly(values, limit):
    position = -1
    for i in tf.range(tf.shape(values)[0]):
        if tf.abs(values[i]) > limit:
            position = i
            break
    return position


np.random.seed(0)
for name, period in {"weekly": 7, "monthly": 30}.items():
    series = make_series(period)
    dataset = windowed(series)
    model = Forecaster().fit(dataset, epochs=3)
    print(name, "smoothed loss", model.smoothed_loss.numpy())
    print("  errors", model.batch_errors(dataset).numpy())
    for horizon in range(2, HORIZON + 1):
        path = model.forecast(series[-WINDOW:], tf.constant(horizon))
    print("  forecast", path.numpy())
    for end in (10, 20, 30, 40):
        print("  anomaly at", int(first_anomaly(series[:end], 1.0)))
