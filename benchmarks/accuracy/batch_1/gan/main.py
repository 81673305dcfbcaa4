"""A small DCGAN on 8x8 blobs, with instance noise and a moving average of the generator."""

import time

import numpy as np
import tensorflow as tf
from tensorflow.keras import layers

tf.keras.utils.set_random_seed(1)

BATCH_SIZE = 8
NOISE_DIM = 6
EPOCHS = 3

images = np.random.rand(24, 8, 8, 1).astype("float32") * 2 - 1
train_dataset = tf.data.Dataset.from_tensor_slices(images).shuffle(24).batch(BATCH_SIZE)


def make_generator():
    return tf.keras.Sequential(
        [
            layers.Input((NOISE_DIM,)),
            layers.Dense(64, activation="tanh"),
            layers.Reshape((8, 8, 1)),
        ]
    )


def make_discriminator():
    return tf.keras.Sequential(
        [layers.Input((8, 8, 1)), layers.Conv2D(1, 3), layers.Flatten(), layers.Dense(1)]
    )


generator = make_generator()
discriminator = make_discriminator()
generator_optimizer = tf.keras.optimizers.SGD(1e-2)
discriminator_optimizer = tf.keras.optimizers.SGD(1e-2)
cross_entropy = tf.keras.losses.BinaryCrossentropy(from_logits=True)
disc_accuracy = tf.keras.metrics.BinaryAccuracy(threshold=0.0)

step = tf.Variable(0, dtype=tf.int64)
noise_level = tf.Variable(0.2, trainable=False)
ema_weights = [tf.Variable(w.numpy(), trainable=False) for w in generator.trainable_variables]
checkpoint = tf.train.Checkpoint(generator=generator, step=step)
history = []


def add_instance_noise(batch):
    return batch + noise_level * tf.random.normal(tf.shape(batch))


def discriminator_loss(real_output, fake_output):
    real_loss = cross_entropy(tf.ones_like(real_output) * 0.9, real_output)
    fake_loss = cross_entropy(tf.zeros_like(fake_output), fake_output)
    return real_loss + fake_loss


def update_ema(decay=0.9):
    for average, weight in zip(ema_weights, generator.trainable_variables, strict=True):
        average.assign(decay * average + (1 - decay) * weight)


@tf.function
def train_step(real_images):
    noise = tf.random.normal([real_images.shape[0], NOISE_DIM])

    with tf.GradientTape() as gen_tape, tf.GradientTape() as disc_tape:
        fake_images = generator(noise, training=True)
        real_output = discriminator(add_instance_noise(real_images), training=True)
        fake_output = discriminator(add_instance_noise(fake_images), training=True)
        gen_loss = cross_entropy(tf.ones_like(fake_output), fake_output)
        disc_loss = discriminator_loss(real_output, fake_output)

    gen_grads = gen_tape.gradient(gen_loss, generator.trainable_variables)
    disc_grads = disc_tape.gradient(disc_loss, discriminator.trainable_variables)
    generator_optimizer.apply(gen_grads, generator.trainable_variables)
    discriminator_optimizer.apply(disc_grads, discriminator.trainable_variables)
    disc_accuracy.update_state(tf.ones_like(real_output), real_output)
    update_ema()
    step.assign_add(1)
    return gen_loss, disc_loss


@tf.function
def sample(latents, truncation):
    pictures = generator(latents * truncation, training=False)
    return tf.cast((pictures + 1.0) * 127.5, tf.uint8)


def train(dataset, epochs):
    for epoch in range(epochs):
        start = time.time()
        for image_batch in dataset:
            gen_loss, disc_loss = train_step(image_batch)
            history.append(disc_loss)
        noise_level.assign(0.2 * 0.5 ** (epoch + 1))
        print(
            f"epoch {epoch}: G {gen_loss.numpy():.4f} D {disc_loss.numpy():.4f} ({time.time() - start:.0f}s)"
        )
    checkpoint.save("checkpoints/ckpt")


train(train_dataset, EPOCHS)
print("steps:", int(step), "mean D loss:", np.mean(history), "ema:", float(tf.norm(ema_weights[0])))

seed = tf.random.normal([4, NOISE_DIM])
for psi in np.linspace(0.4, 1.0, 4, dtype="float32"):
    print("brightness", sample(seed, psi).numpy().mean())
generator.save("generator.keras")
