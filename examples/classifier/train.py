"""Trains a small classifier. It runs to its end without an error, and holds four mistakes."""

import data
import keras
import tensorflow as tf


class Trainer:
    def __init__(self, model):
        self.model = model
        self.optimizer = keras.optimizers.SGD(0.1)
        self.loss_fn = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        self.steps = 0

    @tf.function
    def step(self, waves, labels, decay):
        with tf.GradientTape() as tape:
            loss = self.loss_fn(labels, self.model(waves, training=True))
            loss += decay * tf.nn.l2_loss(self.model.layers[-1].kernel)
        weights = self.model.trainable_variables
        self.optimizer.apply(tape.gradient(loss, weights), weights)
        self.steps += 1
        return loss


@tf.function
def accuracy(model, waves, labels):
    score = tf.reduce_mean(keras.metrics.sparse_categorical_accuracy(labels, model(waves)))
    print("accuracy:", score)
    return score


def main():
    model = keras.Sequential(
        [keras.Input([data.SAMPLES]), keras.layers.Dense(8, activation="relu"), keras.layers.Dense(2)]
    )
    trainer = Trainer(model)
    batches = data.load(count=64, batch_size=8)
    for epoch in range(4):
        for waves, labels in batches:
            loss = trainer.step(waves, labels, 0.01 / (epoch + 1))
        accuracy(model, waves, labels)
        print(f"epoch {epoch}: loss {loss:.3f} after {trainer.steps} steps")


if __name__ == "__main__":
    main()
