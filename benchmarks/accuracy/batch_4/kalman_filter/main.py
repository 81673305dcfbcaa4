"""Tracks a cart from noisy positions, some of them missing, and fits the process noise."""

import argparse

import numpy as np

try:
    import tensorflow as tf
except ImportError as error:
    raise SystemExit("this tracker needs TensorFlow") from error

parser = argparse.ArgumentParser()
parser.add_argument("--dt", type=float, default=0.1)
parser.add_argument("--verbose", action="store_true")
args, _ = parser.parse_known_args()
graph = tf.function(reduce_retracing=True)


def transition(dt):
    f = np.eye(2, dtype=np.float32)
    f[0, 1] = dt
    return tf.constant(f)


class Kalman:
    def __init__(self, dt, r=0.04):
        self.dt, self.r = dt, r
        self.log_q = tf.Variable(-2.0)
        self.mean = tf.Variable(tf.zeros([2, 1]), trainable=False)
        self.cov = tf.Variable(tf.eye(2), trainable=False)

    def predict(self, mean, cov):
        f = transition(self.dt)
        return f @ mean, f @ cov @ tf.transpose(f) + tf.exp(self.log_q) * tf.eye(2)

    def update(self, mean, cov, z):
        cost = 0.0
        if not tf.math.is_nan(z):
            s = cov[0, 0] + self.r
            innovation = z - mean[0, 0]
            gain = cov[:, :1] / s
            mean, cov = mean + gain * innovation, cov - gain @ cov[:1]
            cost = 0.5 * (tf.math.log(2 * np.pi * s) + innovation**2 / s)
        return mean, cov, cost

    @graph
    def observe(self, z):
        mean, cov, _ = self.update(*self.predict(self.mean, self.cov), z)
        self.mean.assign(mean)
        self.cov.assign(cov)
        if args.verbose:
            tf.print("position", mean[0, 0])
        return mean[0, 0]

    @graph
    def cost(self, track):
        assert len(track.shape) == 1, "one track at a time"
        mean, cov, total = tf.zeros([2, 1]), tf.eye(2), 0.0
        for z in track:
            mean, cov = self.predict(mean, cov)
            mean, cov, surprise = self.update(mean, cov, z)
            total += surprise
        return total


@graph
def weigh(cov, residual):
    return tf.linalg.solve(cov + 1e-3 * tf.eye(2), residual)


readings = (np.arange(12) * args.dt + np.random.normal(0, 0.2, 12)).astype("float32")
readings[[3, 7]] = np.nan
kf = Kalman(args.dt)

for n in range(8, 13):
    with tf.GradientTape() as tape:
        nll = kf.cost(readings[:n])
    kf.log_q.assign_sub(0.05 * tape.gradient(nll, kf.log_q))

path = [kf.observe(z).numpy() for z in readings]
print(np.round(path, 2), weigh(kf.cov, kf.mean).numpy().ravel())
print("singular prior:", weigh(tf.ones([2, 2]), kf.mean).numpy().ravel())
