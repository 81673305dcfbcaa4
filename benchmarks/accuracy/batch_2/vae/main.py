"""A beta-VAE trained with fit(), with a KL warm-up driven by a callback."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

latent_dim = 2
pixels = 16


class Sampling(layers.Layer):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.seed_generator = keras.random.SeedGenerator(1337)

    def call(self, inputs):
        z_mean, z_log_var = inputs
        batch = ops.shape(z_mean)[0]
        epsilon = keras.random.normal(shape=(batch, latent_dim), seed=self.seed_generator)
        return z_mean + ops.exp(0.5 * z_log_var) * epsilon


class Decoder(layers.Layer):
    def __init__(self, image_shape, **kwargs):
        super().__init__(**kwargs)
        self.image_shape = image_shape
        self.dense = layers.Dense(int(np.prod(image_shape)))
        self.dropout = layers.Dropout(0.1)

    def build(self, input_shape):
        self.dense.build(input_shape)
        self.gain = self.add_weight(shape=(), initializer="ones")

    def call(self, z, training=None):
        logits = self.dense(self.dropout(z, training=training))
        self.add_loss(1e-2 * ops.mean(ops.square(logits)))
        return ops.reshape(logits * self.gain, (-1, int(np.prod(self.image_shape))))


class VAE(keras.Model):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.encoder = layers.Dense(2 * latent_dim)
        self.sampling = Sampling()
        self.decoder = Decoder((4, 4))
        self.beta = tf.Variable(0.0, trainable=False)
        self.loss_tracker = keras.metrics.Mean(name="loss")
        self.kl_tracker = keras.metrics.Mean(name="kl")

    def call(self, x, training=None):
        z_mean, z_log_var = ops.split(self.encoder(x), 2, axis=-1)
        z = self.sampling([z_mean, z_log_var])
        return self.decoder(z, training=training), z_mean, z_log_var

    def train_step(self, data):
        with tf.GradientTape() as tape:
            logits, z_mean, z_log_var = self(data, training=True)
            errors = tf.nn.sigmoid_cross_entropy_with_logits(data, logits)
            reconstruction = tf.reduce_mean(tf.reduce_sum(errors, axis=1))
            kl = -0.5 * tf.reduce_mean(1 + z_log_var - tf.square(z_mean) - tf.exp(z_log_var))
            kl = tf.maximum(kl, 0.05)
            loss = reconstruction + self.beta * kl + sum(self.losses)
        self.optimizer.apply(tape.gradient(loss, self.trainable_weights), self.trainable_weights)
        self.loss_tracker.update_state(loss)
        self.kl_tracker.update_state(kl)
        return {"loss": self.loss_tracker.result(), "kl": self.kl_tracker.result()}


class KLWarmup(keras.callbacks.Callback):
    def __init__(self):
        super().__init__()
        self.kl_history = []

    def on_epoch_begin(self, epoch, logs=None):
        self.model.beta.assign(min(1.0, epoch / 2))

    def on_epoch_end(self, epoch, logs=None):
        self.kl_history.append(float(logs["kl"]))
        print(f"epoch {epoch}: loss {logs['loss']:.4f}")


keras.utils.set_random_seed(0)
x_train = (np.random.rand(30, pixels) > 0.5).astype("float32")

vae = VAE()
vae(x_train[:1])
vae.compile(optimizer=keras.optimizers.SGD(0.05))
warmup = KLWarmup()
vae.fit(x_train, epochs=3, batch_size=8, callbacks=[warmup], verbose=0)
print("KL by epoch:", np.round(warmup.kl_history, 4))


@tf.function
def interpolate(start, end, alpha):
    return tf.sigmoid(vae.decoder(start + alpha * (end - start)))


z_start, z_end = tf.zeros([1, latent_dim]), tf.ones([1, latent_dim])
frames = [interpolate(z_start, z_end, tf.constant(i / 4)) for i in range(5)]
print("frames:", np.round([frame.numpy().mean() for frame in frames], 4))
vae.save_weights("vae.weights.h5")
