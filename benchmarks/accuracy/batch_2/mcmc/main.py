"""Hamiltonian Monte Carlo for the mean of a Gaussian, with step-size adaptation."""

import functools

import numpy as np
import tensorflow.compat.v2 as tf

compiled = functools.partial(tf.function, reduce_retracing=True)
DIM = 2


def log_posterior(data, theta):
    normaliser = 0.5 * DIM * np.log(2 * np.pi)
    return -0.5 * tf.reduce_sum(tf.square(data - theta)) - 0.5 * tf.reduce_sum(theta**2) - normaliser


def gradient(fn, x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = fn(x)
    return tape.gradient(y, x)


def leapfrog(log_prob, position, momentum, step_size, steps):
    if steps == 0:
        return position, momentum
    momentum += 0.5 * step_size * gradient(log_prob, position)
    position += step_size * momentum
    momentum += 0.5 * step_size * gradient(log_prob, position)
    return leapfrog(log_prob, position, momentum, step_size, steps - 1)


def transition(log_prob, position, step_size):
    momentum = tf.random.normal([DIM])
    proposal, new_momentum = leapfrog(log_prob, position, momentum, step_size, 1)
    log_ratio = log_prob(proposal) - log_prob(position)
    log_ratio += 0.5 * tf.reduce_sum(momentum**2 - new_momentum**2)
    accepted = tf.math.log(tf.random.uniform([])) < log_ratio
    return tf.cond(accepted, lambda: proposal, lambda: position), accepted


@compiled
def sample_chain(log_prob, start, step_size, num_samples):
    def body(i, position, draws, accepts):
        position, accepted = transition(log_prob, position, step_size)
        draws = draws.write(i, position)
        return i + 1, position, draws, accepts + tf.cast(accepted, tf.float32)

    initial = (0, start, tf.TensorArray(tf.float32, size=num_samples), 0.0)
    _, _, draws, accepts = tf.while_loop(lambda i, *_: i < num_samples, body, initial)
    return draws.stack(), accepts / tf.cast(num_samples, tf.float32)


@tf.function
def find_start(log_prob, radius):
    candidate = tf.random.normal([DIM]) * radius
    while log_prob(candidate) < -40.0:
        candidate = tf.random.normal([DIM]) * radius
    return candidate


@tf.function(input_signature=[tf.TensorSpec([None, DIM], tf.float32)])
def summarise(draws):
    count = tf.cast(tf.shape(draws)[0], tf.float32)
    mean = tf.reduce_sum(draws, axis=0) / count
    lagged = [tf.reduce_mean((draws[lag:] - mean) * (draws[:-lag] - mean)) for lag in (1, 2)]
    return mean, tf.stack(lagged)


def run(rounds=4):
    tf.random.set_seed(0)
    data = tf.random.normal([10, DIM], mean=1.0)
    target = functools.partial(log_posterior, data)
    position = find_start(target, 2.0)
    step_size = 0.1
    history = tf.zeros([0, DIM])
    for _ in range(rounds):
        draws, rate = sample_chain(target, position, tf.constant(step_size), tf.constant(20))
        position = draws[-1]
        step_size *= 1.5 if rate > 0.7 else 0.7
        history = tf.concat([history, draws], axis=0)
        mean, autocovariance = summarise(history)
        print(f"acceptance {rate:.2f}", mean.numpy(), autocovariance.numpy())


if __name__ == "__main__":
    run()
