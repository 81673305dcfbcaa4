"""Federated averaging with clipping and noise."""

import random

import numpy as np
import tensorflow as tf
from client import Client, new_model
from server import make_aggregator

tf.config.threading.set_inter_op_parallelism_threads(1)

TRUE_WEIGHTS = tf.constant([[1.0], [-2.0], [0.5]])


def shard(size):
    x = np.random.randn(size, 3).astype("float32")
    return x, x @ TRUE_WEIGHTS.numpy()


def main(rounds=3):
    clients = [Client(*shard(size)) for size in (6, 9, 7)]
    central = new_model()
    apply_round = make_aggregator(central, bound=1.0, sigma=0.01)
    for number in range(rounds):
        deltas, examples = [], 0
        for client in random.sample(clients, 2):
            delta, seen = client.fit(central.get_weights())
            deltas.append(delta)
            examples += int(seen)
        print(number, examples, apply_round(deltas)[-1])


if __name__ == "__main__":
    main()
