import tensorflow as tf

AGGREGATORS = {}


def register(name):
    def decorator(fn):
        AGGREGATORS[name] = fn
        return fn

    return decorator


@register("sum")
def total(messages, targets, count):
    return tf.math.unsorted_segment_sum(messages, targets, count)


@register("mean")
def average(messages, targets, count):
    degree = total(tf.ones_like(messages), targets, count)
    return total(messages, targets, count) / tf.maximum(degree, 1.0)


def drop_edges(edges, rate):
    keep = tf.random.uniform(tf.shape(edges)[:1]) >= rate
    return tf.boolean_mask(edges, keep)
