import logging

import tensorflow as tf

logger = logging.getLogger(__name__)


def bpr_loss(model, users, positives):
    negatives = tf.random.uniform(tf.shape(positives), maxval=model.num_items, dtype=positives.dtype)
    margin = model({"user": users, "item": positives}) - model({"user": users, "item": negatives})
    return -tf.reduce_mean(tf.math.log_sigmoid(margin))


def train_epoch(model, optimizer, dataset):
    logger.debug("tracing an epoch over %s", dataset.element_spec)
    loss = tf.constant(0.0)
    for users, items in dataset:
        with tf.GradientTape() as tape:
            loss = bpr_loss(model, users, items)
        gradients = [tf.convert_to_tensor(g) for g in tape.gradient(loss, model.trainable_variables)]
        optimizer.apply_gradients(zip(gradients, model.trainable_variables, strict=True))
    return loss


class HitRate:
    def __init__(self):
        self.hits = tf.Variable(0.0)
        self.count = tf.Variable(0.0)

    @tf.function
    def update(self, recommended, held_out):
        hit = tf.reduce_any(tf.equal(recommended, held_out))
        self.hits.assign_add(tf.cast(hit, tf.float32))
        self.count.assign_add(1.0)
        return self.hits / self.count
