"""Distils a small convolutional teacher into a smaller student."""

import logging

import keras
import numpy as np
import tensorflow as tf

log = logging.getLogger("distil")


class TrackerMixin:
    def make_trackers(self, *names):
        self.trackers = {name: keras.metrics.Mean(name=name) for name in names}

    def report(self, **values):
        logs = {}
        for name, value in values.items():
            self.trackers[name].update_state(value)
            logs[name] = self.trackers[name].result()
        return logs


class BaseTrainer(TrackerMixin, keras.Model):
    def train_step(self, data):
        x, y = data
        with tf.GradientTape() as tape:
            parts = self.objective(x, y, training=True)
        weights = self.student.trainable_weights
        self.optimizer.apply(tape.gradient(parts["loss"], weights), weights)
        return self.report(**parts)

    def test_step(self, data):
        return self.report(**self.objective(*data, training=False))


class Distiller(BaseTrainer):
    def __init__(self, teacher, student, alpha=0.3):
        super().__init__()
        self.teacher, self.student, self.alpha = teacher, student, alpha
        self.temperature = tf.Variable(4.0, trainable=False)
        self.make_trackers("loss", "soft")

    def call(self, x):
        return self.student(x)

    def objective(self, x, y, training):
        log.debug("building the objective, training=%s", training)
        targets = self.teacher(x, training=False)
        logits = self.student(x, training=training)
        hard = keras.losses.SparseCategoricalCrossentropy(from_logits=True)(y, logits)
        soft = keras.losses.KLDivergence()(
            tf.nn.softmax(targets / self.temperature), tf.nn.softmax(logits / self.temperature)
        )
        soft = tf.where(tf.math.is_finite(soft), soft, 0.0)
        if self.alpha > 0:
            return {"loss": self.alpha * hard + (1 - self.alpha) * soft, "soft": soft}
        return {"loss": soft, "soft": soft}


class Cooling(keras.callbacks.Callback):
    def __init__(self):
        super().__init__()
        self.seen = []

    def on_epoch_end(self, epoch, logs=None):
        self.model.temperature.assign(4.0 / (epoch + 2))
        self.seen.append(float(logs["soft"]))
        print("epoch", epoch, "soft", self.seen[-1])


class Warmup(keras.optimizers.schedules.LearningRateSchedule):
    def __init__(self, peak, steps):
        self.peak, self.steps = peak, steps

    def __call__(self, step):
        step = tf.cast(step, tf.float32)
        return self.peak * tf.minimum(1.0, (step + 1) / self.steps)

    def get_config(self):
        return {"peak": self.peak, "steps": self.steps}


def convnet(filters):
    image = keras.Input((6, 6, 1))
    h = keras.layers.Conv2D(filters, 3, activation="relu")(image)
    return keras.Model(image, keras.layers.Dense(3)(keras.layers.Flatten()(h)))


def roll(image):
    return np.roll(image, np.random.randint(-1, 2), axis=1)


def augment(image, label):
    shifted = tf.numpy_function(roll, [image], tf.float32)
    shifted.set_shape([8, 8, 1])
    return tf.image.resize(shifted, (6, 6)), label


images, labels = np.random.rand(14, 8, 8, 1).astype("float32"), np.arange(14) % 3
data = tf.data.Dataset.from_tensor_slices((images, labels)).map(augment).batch(4)
teacher, student = convnet(4), convnet(2)
teacher.trainable = False
distiller = Distiller(teacher, student)
distiller.compile(optimizer=keras.optimizers.SGD(Warmup(0.05, 4)))
distiller.fit(data, epochs=2, callbacks=[Cooling()], verbose=0, shuffle=False)
student.save("student.keras")
