import itertools
import math

import numpy as np
import tensorflow as tf


def anchors(cells, ratios=(1.0, 2.0)):
    rows = []
    for y, x, ratio in itertools.product(range(cells), range(cells), ratios):
        side = math.sqrt(ratio)
        rows.append([(y + 0.5) / cells, (x + 0.5) / cells, side / cells, 1 / side / cells])
    table = np.array(rows, np.float32)
    table[:, 2:] *= 1.5
    return table


def decode(deltas, cells=2):
    prior = tf.constant(anchors(cells))
    centre = prior[:, :2] + deltas[:, :2] * prior[:, 2:]
    size = prior[:, 2:] * tf.exp(tf.minimum(deltas[:, 2:], math.log(1000 / 16)))
    boxes = tf.concat([centre - size / 2, centre + size / 2], 1)
    return tf.clip_by_value(boxes, 0.0, 1.0)


def area(boxes):
    top, left, bottom, right = tf.unstack(boxes, 4, axis=-1)
    return tf.maximum(bottom - top, 0.0) * tf.maximum(right - left, 0.0)


def iou(box, others):
    corners = [tf.maximum(box[:2], others[:, :2]), tf.minimum(box[2:], others[:, 2:])]
    shared = area(tf.concat(corners, 1))
    return shared / (area(box) + area(others) - shared + 1e-8)
