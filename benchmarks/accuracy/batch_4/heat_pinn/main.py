"""Physics-informed network for u_t = kappa u_xx, with kappa unknown."""

import functools
import os

import numpy as np
import tensorflow as tf

DTYPE = tf.float64
DEBUG = bool(os.environ.get("PINN_DEBUG"))
if DEBUG:
    tf.config.run_functions_eagerly(True)


def compiled(fn=None, **options):
    if fn is None:
        return functools.partial(compiled, **options)
    return fn if DEBUG else tf.function(fn, **options)


def to_numpy(value):
    if isinstance(value, tf.Tensor) and hasattr(value, "numpy"):
        return value.numpy()
    return value


class Linear(tf.Module):
    def __init__(self, width):
        super().__init__()
        self.width = width
        self.w = None

    def __call__(self, x):
        if self.w is None:
            limit = np.sqrt(6 / (x.shape[-1] + self.width))
            self.w = tf.Variable(tf.random.uniform([x.shape[-1], self.width], -limit, limit, DTYPE))
            self.b = tf.Variable(tf.zeros([self.width], DTYPE))
        return x @ self.w + self.b


class Solver(tf.Module):
    def __init__(self, widths):
        super().__init__()
        self.stack = [Linear(width) for width in widths]
        self.kappa = tf.Variable(0.5, dtype=DTYPE)

    def u(self, t, x):
        h = tf.stack([t, x], 1)
        for layer in self.stack[:-1]:
            h = tf.tanh(layer(h))
        return self.stack[-1](h)[:, 0]

    def derivative(self, t, x, order):
        if order == 0:
            return self.u(t, x)
        with tf.GradientTape() as tape:
            tape.watch(x)
            lower = self.derivative(t, x, order - 1)
        return tape.gradient(lower, x)

    def residual(self, t, x):
        with tf.GradientTape() as tape:
            tape.watch(t)
            u = self.u(t, x)
        return tape.gradient(u, t) - self.kappa * self.derivative(t, x, 2)


def initial_loss(solver, t, x):
    return tf.reduce_mean((solver.u(0 * t, x) - tf.sin(np.pi * x)) ** 2)


def pde_loss(solver, t, x):
    return tf.reduce_mean(solver.residual(t, x) ** 2)


TERMS = {"initial": initial_loss, "pde": pde_loss}
solver = Solver([6, 1])


@compiled
def descend(rate, points=16):
    t, x = tf.unstack(tf.random.uniform([2, points], dtype=DTYPE))
    with tf.GradientTape() as tape:
        parts = {name: term(solver, t, x) for name, term in TERMS.items()}
        total = sum(parts.values())
    variables = solver.trainable_variables
    for variable, grad in zip(variables, tape.gradient(total, variables), strict=True):
        variable.assign_sub(rate * grad)
    return parts


@compiled(jit_compile=True)
def mean_heat(x, steps):
    heat = tf.constant(0, DTYPE)
    for i in tf.range(steps):
        t = tf.cast(i / steps, DTYPE) * tf.ones_like(x)
        heat += tf.reduce_mean(solver.u(t, x))
    return heat / tf.cast(steps, DTYPE)


for it in range(6):
    rate = 0.05 * 0.9**it
    parts = descend(tf.constant(rate, DTYPE))
    print(it, {name: round(to_numpy(value), 4) for name, value in parts.items()})

grid = tf.constant(np.linspace(0, 1, 9))
print("kappa", solver.kappa.numpy(), "heat", to_numpy(mean_heat(grid, tf.constant(5))))
