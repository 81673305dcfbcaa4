"""Turns raw detector outputs into labelled boxes, and exports that step."""

import numpy as np
import postprocess as pp
import tensorflow as tf

NAMES = ["person", "bicycle", "dog"]


class Exporter(tf.Module):
    def __init__(self, threshold):
        super().__init__()
        self.threshold = tf.Variable(threshold)

    def single(self, deltas, logits):
        boxes = pp.decode(deltas)
        scores = tf.reduce_max(tf.sigmoid(logits), -1)
        kept = pp.greedy_nms(boxes, scores, self.threshold)
        classes = tf.gather(tf.argmax(logits, -1), kept)
        return {"boxes": tf.gather(boxes, kept), "names": tf.gather(NAMES, classes)}

    @tf.function(input_signature=[tf.TensorSpec([8, 4]), tf.TensorSpec([8, 3])])
    def serve(self, deltas, logits):
        result = self.single(deltas, logits)
        result["count"] = tf.shape(result["boxes"])[0]
        return result


def describe(result):
    return ", ".join(name.decode() for name in result["names"].numpy())


rng = np.random.default_rng(1)
deltas = tf.constant(rng.normal(0, 0.1, (8, 4)), tf.float32)
logits = tf.constant(rng.normal(size=(8, 3)), tf.float32)
exporter = Exporter(0.5)
print("eager:", describe(exporter.single(deltas, logits)))
for threshold in (0.1, 0.4, 0.9):
    exporter.threshold.assign(threshold)
    print(threshold, describe(exporter.serve(deltas, logits)))

tf.saved_model.save(exporter, "exported", signatures={"detect": exporter.serve})
restored = tf.saved_model.load("exported")
print(int(restored.signatures["detect"](deltas=deltas, logits=logits)["count"]))
