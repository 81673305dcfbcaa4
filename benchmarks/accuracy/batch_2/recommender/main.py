"""Trains pairwise matrix factorisation for two embedding sizes and compares hit rates."""

import numpy as np
import tensorflow as tf
from ranking import HitRate, train_epoch
from towers import MatrixFactorization

NUM_USERS, NUM_ITEMS = 5, 8


def load_interactions():
    users = np.repeat(np.arange(NUM_USERS, dtype=np.int32), 3)
    items = np.random.randint(NUM_ITEMS, size=len(users)).astype(np.int32)
    seen = np.zeros((NUM_USERS, NUM_ITEMS), bool)
    seen[users, items] = True
    dataset = tf.data.Dataset.from_tensor_slices((users, items))
    dataset = dataset.shuffle(15)
    return dataset.batch(5), seen


def evaluate(model, seen):
    metric = HitRate()
    for user in range(NUM_USERS):
        recommended = model.recommend(tf.constant(user), seen[user])
        rate = metric.update(recommended, tf.constant((user + 1) % NUM_ITEMS))
    return float(rate)


def main():
    tf.config.threading.set_inter_op_parallelism_threads(2)
    tf.keras.utils.set_random_seed(0)
    dataset, seen = load_interactions()
    for dim in (2, 4):
        model = MatrixFactorization(NUM_USERS, NUM_ITEMS, dim)
        model({"user": tf.constant([0]), "item": tf.constant([0])})
        optimizer = tf.keras.optimizers.Adagrad(0.3)
        run_epoch = tf.function(train_epoch)
        for epoch in range(3):
            loss = run_epoch(model, optimizer, dataset)
            print(f"dim {dim} epoch {epoch}: {loss:.4f}")
        print("hit rate:", evaluate(model, seen))


if __name__ == "__main__":
    main()
