"""Builds a segmentation input pipeline from PNG files and reports its statistics."""

import logging
import os
import pathlib

import numpy as np
import tensorflow as tf

log = logging.getLogger("pipeline")

AUTOTUNE = tf.data.AUTOTUNE
CLASS_NAMES = ["cat", "dog"]
SIZE = 8


def write_samples(root):
    rng = np.random.default_rng(0)
    for name in CLASS_NAMES:
        (root / name).mkdir(parents=True)
        for index in range(4):
            pixels = rng.integers(0, 255, (12, 12, 3), dtype=np.uint8)
            tf.io.write_file(str(root / name / f"{index}.png"), tf.io.encode_png(pixels))


def get_label(path):
    folder = tf.strings.split(path, os.sep)[-2]
    return tf.argmax(tf.cast(folder == CLASS_NAMES, tf.int32))


def load(path):
    image = tf.io.decode_png(tf.io.read_file(path), channels=3)
    image = tf.image.resize(image, [SIZE + 2, SIZE + 2]) / 255.0
    return {"image": image, "label": get_label(path)}


def jitter_gamma(image):
    gamma = np.random.uniform(0.8, 1.2)
    return np.power(image, gamma).astype(np.float32)


def augment(example):
    image = tf.numpy_function(jitter_gamma, [example["image"]], tf.float32)
    image.set_shape([SIZE + 2, SIZE + 2, 3])
    image = tf.image.resize(image, [SIZE + 1, SIZE + 1])
    top = tf.random.uniform([], 0, 2, dtype=tf.int32)
    left = tf.random.uniform([], 0, 2, dtype=tf.int32)
    image = tf.image.crop_to_bounding_box(image, top, left, SIZE, SIZE)
    mask = tf.cast(image[..., :1] > 0.5, tf.float32)
    image = tf.image.random_flip_left_right(image, seed=7)
    mask = tf.image.random_flip_left_right(mask, seed=7)
    if tf.random.uniform([]) < 0.5:
        image = 1.0 - image
    example["image"] = image
    example["mask"] = mask
    return example


def add_noise(batch):
    images = batch["image"]
    scale = tf.random.uniform([tf.shape(images)[0], 1, 1, 1], 0.0, 0.1)
    return images + scale * tf.random.normal(tf.shape(images)), batch["mask"], batch["label"]


def build_dataset(root, batch_size, training):
    ds = tf.data.Dataset.list_files(str(root / "*" / "*.png"), shuffle=False)
    ds = ds.map(load, num_parallel_calls=AUTOTUNE).cache()
    if training:
        ds = ds.shuffle(8)
    ds = ds.map(augment)
    ds = ds.batch(batch_size).map(add_noise)
    log.info("element spec: %s", ds.element_spec)
    return ds.prefetch(AUTOTUNE)


@tf.function
def batch_means(dataset):
    means = tf.TensorArray(tf.float32, size=0, dynamic_size=True)
    for images, _, _ in dataset:
        means = means.write(means.size(), tf.reduce_mean(images))
    return means.stack()


@tf.function
def foreground_share(dataset):
    foreground = 0.0
    batches = 0
    for _, masks, _ in dataset:
        foreground += tf.reduce_mean(masks)
        batches += 1
    return foreground / tf.cast(batches, tf.float32)


if __name__ == "__main__":
    tf.keras.utils.set_random_seed(5)
    data_dir = pathlib.Path("data")
    write_samples(data_dir)
    train_ds = build_dataset(data_dir, batch_size=3, training=True)
    print("labels:", [labels.numpy().tolist() for _, _, labels in train_ds])
    print("batch means:", batch_means(train_ds).numpy())
    print("foreground:", foreground_share(train_ds).numpy())
