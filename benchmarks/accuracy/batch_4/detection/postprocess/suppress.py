import tensorflow.compat.v2 as tf

from .boxes import iou


def greedy_nms(boxes, scores, threshold, limit=4):
    if isinstance(threshold, float) and not 0 < threshold < 1:
        raise ValueError("the threshold is a fraction")
    tf.debugging.assert_non_negative(scores, "scores must be probabilities")
    kept = tf.zeros([0], tf.int32)
    for _ in tf.range(limit):
        tf.autograph.experimental.set_loop_options(shape_invariants=[(kept, tf.TensorShape([None]))])
        best = tf.argmax(scores, output_type=tf.int32)
        if scores[best] <= 0:
            break
        kept = tf.concat([kept, [best]], 0)
        scores = tf.where(iou(boxes[best], boxes) > threshold, 0.0, scores)
    return kept
