"""Regresses the size of ring graphs."""

import keras
import numpy as np
import tensorflow as tf
from gnn import GraphNet


def rings():
    for size in range(3, 9):
        edges = np.array([(i, (i + 1) % size) for i in range(size)], np.int32)
        yield np.random.rand(size, 3).astype("float32"), edges, np.float32(size / 8)


SPECS = (tf.TensorSpec([None, 3]), tf.TensorSpec([None, 2], tf.int32), tf.TensorSpec([]))


def symmetrise(nodes, edges, label):
    return nodes, tf.concat([edges, edges[:, ::-1]], 0), label


graphs = tf.data.Dataset.from_generator(rings, output_signature=SPECS)
graphs = graphs.map(symmetrise)
model = GraphNet(["sum", "mean"])
optimizer = keras.optimizers.Adam(0.01)
first_nodes, first_edges, _ = next(iter(graphs))
model(first_nodes, first_edges)


@tf.function(input_signature=SPECS)
def step(nodes, edges, label):
    with tf.GradientTape() as tape:
        loss = (model(nodes, edges, training=True) - label) ** 2
    optimizer.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)
    return loss


@tf.function
def predict_all():
    out = tf.TensorArray(tf.float32, size=0, dynamic_size=True)
    for i, (nodes, edges, _) in enumerate(graphs):
        out = out.write(tf.cast(i, tf.int32), model(nodes, edges))
    return out.stack()


for epoch in range(2):
    print(epoch, np.mean([step(*graph) for graph in graphs]))
print(predict_all().numpy())
