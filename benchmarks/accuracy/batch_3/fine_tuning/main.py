"""Fine-tunes a pretrained backbone in two phases, with a focal loss and a custom metric."""

import os

import numpy as np
import tensorflow as tf
from tensorflow import keras
from tensorflow.keras import backend as K

for gpu in tf.config.list_physical_devices("GPU"):
    tf.config.experimental.set_memory_growth(gpu, True)
tf.config.threading.set_intra_op_parallelism_threads(1)

if os.environ.get("CHECK_NUMERICS"):
    tf.debugging.enable_check_numerics()

keras.utils.set_random_seed(0)
strategy = tf.distribute.MirroredStrategy(["CPU:0"])


class FocalLoss(keras.losses.Loss):
    def __init__(self, gamma=2.0):
        super().__init__(name="focal")
        self.gamma = tf.Variable(gamma, trainable=False)

    def call(self, y_true, y_pred):
        y_pred = K.clip(y_pred, K.epsilon(), 1 - K.epsilon())
        p_t = tf.where(y_true > 0.5, y_pred, 1 - y_pred)
        return K.mean(-K.pow(1 - p_t, self.gamma) * K.log(p_t), axis=-1)


class PositiveRate(keras.metrics.Metric):
    def __init__(self, name="positive_rate"):
        super().__init__(name=name)
        self.positives = self.add_weight(name="positives", initializer="zeros")
        self.total = self.add_weight(name="total", initializer="zeros")

    def update_state(self, y_true, y_pred, sample_weight=None):
        self.positives.assign_add(tf.reduce_sum(tf.cast(y_pred > 0.5, tf.float32)))
        self.total.assign_add(tf.cast(tf.shape(y_pred)[0], tf.float32))

    def result(self):
        return tf.math.divide_no_nan(self.positives, self.total)


class Report(keras.callbacks.Callback):
    def on_epoch_end(self, epoch, logs=None):
        norm = np.linalg.norm(self.model.get_layer("backbone").get_weights()[0])
        print(f"loss {logs['loss']:.4f} positives {logs['positive_rate']:.2f} backbone norm {norm:.4f}")
        with open("training.log", "a") as log_file:
            log_file.write(f"{epoch},{logs['loss']}\n")


def build_model():
    backbone = keras.Sequential(
        [keras.Input((6,)), keras.layers.Dense(4, activation="tanh")], name="backbone"
    )
    backbone.trainable = False
    inputs = keras.Input((6,))
    outputs = keras.layers.Dense(1, activation="sigmoid")(backbone(inputs))
    return keras.Model(inputs, outputs), backbone


x = np.random.randn(22, 6).astype("float32")
y = (x[:, :1] > 0).astype("float32")
focal = FocalLoss()
callbacks = [Report(), keras.callbacks.ModelCheckpoint("best.weights.h5", save_weights_only=True)]

with strategy.scope():
    model, backbone = build_model()
    model.compile(optimizer=keras.optimizers.SGD(0.3), loss=focal, metrics=[PositiveRate()])
model.fit(x, y, batch_size=8, epochs=1, callbacks=callbacks, verbose=0)

focal.gamma.assign(0.5)
model.fit(x, y, batch_size=8, epochs=1, callbacks=callbacks, verbose=0)

backbone.trainable = True
with strategy.scope():
    model.compile(optimizer=keras.optimizers.SGD(0.1), loss=focal, metrics=[PositiveRate()])
model.fit(x, y, batch_size=8, epochs=2, callbacks=callbacks, verbose=0)

embedder = keras.Model(backbone.inputs[0], backbone.outputs[0])
for row in x[:3]:
    print("embedding", embedder.predict(row[None], verbose=0).round(2))
