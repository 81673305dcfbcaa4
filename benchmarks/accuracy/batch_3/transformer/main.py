"""Trains a one-block causal language model with a warm-up schedule, then samples from it."""

import numpy as np
import tensorflow as tf
from blocks import LanguageModel

VOCAB_SIZE = 7


class WarmupSchedule(tf.keras.optimizers.schedules.LearningRateSchedule):
    def __init__(self, peak, warmup_steps):
        self.peak = peak
        self.warmup_steps = warmup_steps

    def __call__(self, step):
        step = tf.cast(step + 1, tf.float32)
        return self.peak * tf.minimum(step / self.warmup_steps, tf.sqrt(self.warmup_steps / step))


def masked_loss(y_true, y_pred):
    loss = tf.keras.losses.sparse_categorical_crossentropy(y_true, y_pred, from_logits=True)
    mask = tf.cast(y_true != 0, loss.dtype)
    return tf.reduce_sum(loss * mask) / tf.reduce_sum(mask)


def generate(model, prompt, count):
    @tf.function(input_signature=[tf.TensorSpec([1, None], tf.int32)])
    def next_token(tokens):
        logits = model(tokens)[:, -1]
        return tf.random.categorical(logits, 1, dtype=tf.int32)

    tokens = tf.constant([prompt])
    for _ in range(count):
        tokens = tf.concat([tokens, next_token(tokens)], axis=1)
    return tokens.numpy()[0]


def main():
    tf.keras.utils.set_random_seed(0)
    corpus = (np.arange(10)[:, None] + np.arange(6)) % VOCAB_SIZE
    model = LanguageModel(VOCAB_SIZE)
    model.compile(optimizer=tf.keras.optimizers.SGD(WarmupSchedule(0.2, 4)), loss=masked_loss)
    history = model.fit(corpus[:, :-1], corpus[:, 1:], batch_size=4, epochs=2, verbose=0)
    print("loss:", np.round(history.history["loss"], 4))
    print("sample:", generate(model, [1, 2], 4))


if __name__ == "__main__":
    main()
