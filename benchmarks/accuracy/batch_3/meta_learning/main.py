"""MAML on sine regression, compared with plain joint training."""

import dataclasses

import numpy as np
import tensorflow as tf
from tensorflow import function


@dataclasses.dataclass(frozen=True)
class Hyperparameters:
    inner_lr: float = 0.01
    inner_steps: int = 1
    shots: int = 5


def sine_tasks(shots):
    while True:
        amplitude, phase = np.random.uniform(0.5, 2.0), np.random.uniform(0, np.pi)
        x = np.random.uniform(-3, 3, (2, shots, 1)).astype(np.float32)
        yield x, (amplitude * np.sin(x + phase)).astype(np.float32)


def init_parameters():
    return [tf.Variable(tf.random.normal(shape, stddev=0.5)) for shape in ([1, 8], [8], [8, 1])]


def mse(parameters, x, y):
    w1, b1, w2 = parameters
    return tf.reduce_mean(tf.square(tf.tanh(x @ w1 + b1) @ w2 - y))


def adapt(parameters, x, y, hp):
    fast = [tf.identity(p) for p in parameters]
    for _ in range(hp.inner_steps):
        with tf.GradientTape() as tape:
            tape.watch(fast)
            loss = mse(fast, x, y)
        for index, grad in enumerate(tape.gradient(loss, fast)):
            fast[index] = fast[index] - hp.inner_lr * grad
    return fast


def maml_objective(parameters, x, y, hp):
    return mse(adapt(parameters, x[0], y[0], hp), x[1], y[1])


def joint_objective(parameters, x, y, hp):
    return mse(parameters, x[1], y[1])


@function
def outer_step(objective, parameters, optimizer, tasks, hp):
    x, y = next(tasks)
    with tf.GradientTape() as tape:
        loss = objective(parameters, x, y, hp)
    grads, norm = tf.clip_by_global_norm(tape.gradient(loss, parameters), 5.0)
    optimizer.apply_gradients(zip(grads, parameters, strict=True))
    return {"loss": loss, "norm": norm}


@function
def sensitivity(parameters, x, y):
    with tf.GradientTape() as tape:
        tape.watch(x)
        loss = mse(parameters, x, y)
    return tf.norm(tape.gradient(loss, x))


def main():
    tf.keras.utils.set_random_seed(0)
    hp = Hyperparameters()
    spec = tf.TensorSpec([2, hp.shots, 1], tf.float32)
    tasks = iter(tf.data.Dataset.from_generator(lambda: sine_tasks(hp.shots), output_signature=(spec, spec)))
    x_test, y_test = next(sine_tasks(hp.shots))

    for objective in (joint_objective, maml_objective):
        parameters = init_parameters()
        optimizer = tf.keras.optimizers.Adam(0.01)
        optimizer.build(parameters)
        for iteration in range(4):
            stats = outer_step(objective, parameters, optimizer, tasks, hp)
            print(objective.__name__, iteration, f"{stats['loss']:.4f}")
        print("sensitivity:", float(sensitivity(parameters, tf.constant(x_test[0]), y_test[0])))

    evaluate = function(maml_objective)
    for _ in range(3):
        x_test, y_test = next(tasks)
        print("adapted loss:", float(evaluate(parameters, x_test, y_test, hp)))


if __name__ == "__main__":
    main()
