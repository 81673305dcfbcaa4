"""A synthetic data set of two tones, with augmentation."""

import numpy as np
import tensorflow as tf

SAMPLES = 32


def jitter(wave):
    gain = np.random.uniform(0.5, 1.5)
    return wave * gain


def prepare(wave, label):
    return jitter(wave), label


def load(count, batch_size):
    labels = np.arange(count) % 2
    waves = np.sin(np.outer(labels + 1, np.linspace(0, 6, SAMPLES))).astype("float32")
    dataset = tf.data.Dataset.from_tensor_slices((waves, labels))
    return dataset.shuffle(count).map(prepare).batch(batch_size)
