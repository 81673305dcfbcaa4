"""Data-parallel training with a custom loop on two logical CPUs."""

import argparse

import numpy as np
import tensorflow as tf
from tensorflow import keras

GLOBAL_BATCH = 8


def configure_devices(count):
    cpu = tf.config.list_physical_devices("CPU")[0]
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * count)


class Classifier(keras.Model):
    def __init__(self, classes):
        super().__init__()
        self.hidden = keras.layers.Dense(8, activation="relu")
        self.head = keras.layers.Dense(classes)

    def call(self, inputs, training=False):
        features = self.hidden(keras.layers.Flatten()(inputs))
        if training:
            features = tf.nn.dropout(features, 0.1)
        return self.head(features)


class Trainer:
    def __init__(self, strategy):
        self.strategy = strategy
        with strategy.scope():
            self.model = Classifier(3)
            self.model(tf.zeros([1, 2, 2]))
            self.optimizer = keras.optimizers.SGD(0.1, momentum=0.9)
        self.examples_seen = tf.Variable(0)

    def replica_step(self, features, labels):
        with tf.GradientTape() as tape:
            logits = self.model(features, training=True)
            per_example = keras.losses.sparse_categorical_crossentropy(labels, logits, from_logits=True)
            loss = tf.nn.compute_average_loss(per_example, global_batch_size=GLOBAL_BATCH)
        gradients = tape.gradient(loss, self.model.trainable_variables)
        gradients = [tf.where(tf.math.is_finite(g), g, 0.0) for g in gradients]
        self.optimizer.apply_gradients(zip(gradients, self.model.trainable_variables, strict=True))
        return loss

    @tf.function(reduce_retracing=True)
    def train_steps(self, iterator, steps):
        total = 0.0
        for _ in tf.range(steps):
            losses = self.strategy.run(self.replica_step, args=next(iterator))
            total += self.strategy.reduce(tf.distribute.ReduceOp.SUM, losses, axis=None)
            self.examples_seen.assign_add(GLOBAL_BATCH)
        return total / tf.cast(steps, tf.float32)


@tf.function(jit_compile=True)
def accuracy(logits, labels):
    predictions = tf.argmax(logits, axis=-1, output_type=tf.int32)
    return tf.reduce_mean(tf.cast(predictions == labels, tf.float32))


def make_data():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(32, 2, 2)).astype("float32")
    return features, features.reshape(32, 4)[:, :3].argmax(axis=1).astype("int32")


def main(args):
    configure_devices(2)
    if args.debug:
        tf.config.run_functions_eagerly(True)
    keras.utils.set_random_seed(0)
    strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
    features, labels = make_data()
    dataset = tf.data.Dataset.from_tensor_slices((features, labels)).repeat().batch(GLOBAL_BATCH)
    iterator = iter(strategy.experimental_distribute_dataset(dataset))

    trainer = Trainer(strategy)
    for epoch in range(args.epochs):
        loss = trainer.train_steps(iterator, tf.constant(4))
        score = accuracy(trainer.model(features), labels)
        print(f"epoch {epoch}: loss {loss:.3f}, accuracy {score:.2f}")
    print("examples:", int(trainer.examples_seen))
    trainer.model.save_weights("classifier.weights.h5")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--debug", action="store_true")
    main(parser.parse_args())
