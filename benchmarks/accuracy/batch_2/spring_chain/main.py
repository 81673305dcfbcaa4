"""Simulates a damped chain of springs under XLA and fits its stiffness to an observed motion."""

import math
from typing import NamedTuple

import numpy as np
import tensorflow as tf

N = 4
DT = 0.01
STEPS = 300


class State(NamedTuple):
    x: tf.Tensor
    v: tf.Tensor


class Chain(tf.Module):
    def __init__(self, stiffness, damping=0.1):
        super().__init__()
        self.stiffness = tf.Variable(stiffness)
        self.damping = tf.Variable(damping, trainable=False)

    def acceleration(self, x, v):
        padded = tf.pad(x, [[1, 1]])
        return self.stiffness * (padded[2:] - 2.0 * x + padded[:-2]) - self.damping * v

    def step(self, x, v):
        v = v + DT * self.acceleration(x, v)
        return x + DT * v, v

    @tf.function(jit_compile=True)
    def rollout(self, state):
        x, v = state
        trajectory = tf.TensorArray(tf.float32, size=STEPS)
        for i in tf.range(STEPS):
            x, v = self.step(x, v)
            trajectory = trajectory.write(i, x)
        return trajectory.stack()


@tf.function
def advance(chain, state, duration):
    x, v = state
    t = 0.0
    while t < tf.cast(duration, tf.float32):
        x, v = chain.step(x, v)
        speed = tf.sqrt(tf.reduce_sum(v * v) + 1e-9)
        if speed > 10.0:
            v = v * (10.0 / speed)
        t += tf.constant(DT)
    return State(x, v)


@tf.function(jit_compile=True)
def thermal_kick(state, rng):
    sigma = math.sqrt(2.0 * DT)
    return State(state.x, state.v + sigma * rng.normal([N]))


@tf.function
def fit_step(chain, state, observed):
    with tf.GradientTape() as tape:
        final = state
        for _ in range(2):
            final = State(*chain.step(*final))
        loss = 1e4 * tf.reduce_mean(tf.square(final.x - observed))
    chain.stiffness.assign_sub(20.0 * tape.gradient(loss, chain.stiffness))
    tf.debugging.check_numerics(loss, "the fit diverged")
    return loss


def main():
    modes = np.sin(np.pi * np.arange(1, N + 1) / (N + 1)).astype(np.float32)
    start = State(tf.constant(modes), tf.zeros(N))

    truth = Chain(4.0)
    observed = truth.rollout(start)
    print("trajectory:", observed.shape, "peak:", np.abs(observed).max(initial=0))

    for damping in (0.0, 0.5, 1.0):
        truth.damping.assign(damping)
        print("damping", damping, "->", advance(truth, start, tf.constant(0.5)).x.numpy())

    rng = tf.random.Generator.from_seed(1)
    warm = start
    for _ in range(3):
        warm = thermal_kick(warm, rng)
    print("after heating:", warm.v.numpy())

    guess = Chain(2.0)
    target = advance(truth, start, tf.constant(0.015)).x
    for _ in range(3):
        print("loss", fit_step(guess, start, target).numpy(), "stiffness", guess.stiffness.numpy())


if __name__ == "__main__":
    main()
