"""Grid search with cross-validation; every trial has its own model, optimizer and graph."""

import functools
import json
import time
from dataclasses import asdict, dataclass
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf


@dataclass(frozen=True)
class Trial:
    optimizer: str
    lr: float
    l2: float = 1e-3


class Score(NamedTuple):
    error: tf.Tensor
    worst: tf.Tensor


OPTIMIZERS = {"adam": keras.optimizers.Adam, "rmsprop": keras.optimizers.RMSprop}
TIMINGS = {}


def timed(fn):
    @functools.wraps(fn)
    def wrapper(*args, **kwargs):
        start = time.perf_counter()
        result = fn(*args, **kwargs)
        TIMINGS.setdefault(fn.__name__, []).append(time.perf_counter() - start)
        return result

    return wrapper


def huber(residual, delta=1.0):
    size = tf.abs(residual)
    return tf.reduce_mean(tf.where(size < delta, 0.5 * size**2, delta * (size - 0.5 * delta)))


def train_step(model, optimizer, trial, criterion, x, y):
    with tf.GradientTape() as tape:
        loss = criterion(model(x, training=True) - y)
        if trial.l2:
            loss += trial.l2 * tf.add_n([tf.nn.l2_loss(w) for w in model.trainable_weights])
    optimizer.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)
    return loss


@tf.function(reduce_retracing=True)
def score(predicted, actual):
    miss = tf.abs(predicted - actual)
    return Score(tf.reduce_mean(miss), tf.reduce_max(miss))


def folds(n, k):
    order = np.random.permutation(n)
    for held in np.array_split(order, k):
        yield np.setdiff1d(order, held), held


@timed
def run_trial(trial, train, held):
    model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1)])
    optimizer = OPTIMIZERS[trial.optimizer](trial.lr)
    criterion = functools.partial(huber, delta=0.5)
    step = tf.function(train_step)
    x, y = X[train], Y[train]
    for _epoch in range(5):
        loss = step(model, optimizer, trial, criterion, x, y)
    if not np.isfinite(loss.numpy()):
        raise FloatingPointError(f"{trial} diverged")
    return score(model(X[held]), Y[held])


X = np.random.randn(16, 4).astype("float32")
Y = X.sum(1, keepdims=True)
results = {}
for trial in (Trial("adam", 0.1), Trial("rmsprop", 0.03, l2=0.0)):
    scores = [run_trial(trial, train, held) for train, held in folds(len(X), 2)]
    results[trial] = float(np.mean([s.error for s in scores]))
    with open("trials.jsonl", "a") as out:
        out.write(json.dumps({**asdict(trial), "error": results[trial]}) + "\n")
print(min(results, key=results.get), len(TIMINGS["run_trial"]))
