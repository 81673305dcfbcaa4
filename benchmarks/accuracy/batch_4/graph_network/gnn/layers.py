import keras
import tensorflow as tf

from . import aggregators


class MessagePassing(keras.layers.Layer):
    def __init__(self, units, aggregate="mean", **kwargs):
        super().__init__(**kwargs)
        self.units = units
        self.aggregate = aggregators.AGGREGATORS[aggregate]

    def call(self, nodes, edges):
        if nodes.shape.rank != 2:
            raise ValueError(f"expected [nodes, features], got {nodes.shape}")
        sources, targets = tf.unstack(edges, num=2, axis=1)
        messages = self.message(tf.gather(nodes, sources))
        return self.update(nodes, self.aggregate(messages, targets, tf.shape(nodes)[0]))


class Sage(MessagePassing):
    def build(self, nodes_shape):
        self.project = keras.layers.Dense(self.units)
        self.project.build((None, 2 * nodes_shape[-1]))

    def message(self, neighbours):
        return neighbours

    def update(self, nodes, pooled):
        h = self.project(tf.concat([nodes, pooled], -1))
        return keras.layers.Activation("relu")(h)


class GraphNet(keras.Model):
    def __init__(self, kinds):
        super().__init__()
        self.blocks = [Sage(4, kind) for kind in kinds]
        self.head = keras.layers.Dense(1)

    def call(self, nodes, edges, training=False):
        if training:
            edges = aggregators.drop_edges(edges, 0.2)
        jumps = []
        for block in self.blocks:
            nodes = block(nodes, edges)
            jumps.append(tf.reduce_mean(nodes, 0, keepdims=True))
        return self.head(tf.concat(jumps, -1))[0, 0]
