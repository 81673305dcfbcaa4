import math

import numpy as np
import tensorflow as tf


def positional_encoding(length, depth):
    angles = np.arange(length)[:, None] / 10000 ** (np.arange(depth // 2)[None, :] / (depth // 2))
    return tf.constant(np.concatenate([np.sin(angles), np.cos(angles)], axis=-1), tf.float32)


class CausalSelfAttention(tf.keras.layers.Layer):
    def __init__(self, d_model, num_heads):
        super().__init__()
        self.d_model = d_model
        self.num_heads = num_heads
        self.qkv = tf.keras.layers.Dense(3 * d_model)
        self.norm = tf.keras.layers.LayerNormalization()

    def split_heads(self, x):
        batch_size = tf.shape(x)[0]
        x = tf.reshape(x, (batch_size, -1, self.num_heads, self.d_model // self.num_heads))
        return tf.transpose(x, [0, 2, 1, 3])

    def call(self, x):
        if x.shape[-1] != self.d_model:
            raise ValueError(f"expected {self.d_model} features, got {x.shape[-1]}")
        q, k, v = [self.split_heads(part) for part in tf.split(self.qkv(x), 3, axis=-1)]
        scores = tf.matmul(q, k, transpose_b=True) / math.sqrt(self.d_model // self.num_heads)
        mask = tf.linalg.band_part(tf.ones_like(scores), -1, 0)
        weights = tf.nn.softmax(scores + (1.0 - mask) * -1e9)
        attended = tf.reshape(tf.transpose(weights @ v, [0, 2, 1, 3]), tf.shape(x))
        return self.norm(x + attended)


class LanguageModel(tf.keras.Model):
    def __init__(self, vocab_size, d_model=8, max_length=16, skip_rate=0.3):
        super().__init__()
        self.skip_rate = skip_rate
        self.embedding = tf.keras.layers.Embedding(vocab_size, d_model)
        self.positions = positional_encoding(max_length, d_model)
        self.block = CausalSelfAttention(d_model, num_heads=2)
        self.head = tf.keras.layers.Dense(vocab_size)

    def call(self, tokens, training=False):
        x = self.embedding(tokens) + self.positions[: tf.shape(tokens)[1]]
        y = self.block(x)
        if training:
            y = tf.where(tf.random.uniform([]) < self.skip_rate, x, y)
        return self.head(y)
