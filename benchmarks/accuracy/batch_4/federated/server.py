from tensorflow import function, linalg, nest, random, reduce_mean, stack


def clipped(delta, bound):
    factor = bound / (linalg.global_norm(delta) + bound)
    delta = list(delta)
    for i in range(len(delta)):
        delta[i] = delta[i] * factor
    return delta


def make_aggregator(model, bound, sigma):
    history = []

    @function
    def aggregate(deltas):
        deltas = [clipped(delta, bound) for delta in deltas]
        mean = nest.map_structure(lambda *parts: reduce_mean(stack(parts), 0), *deltas)
        for weight, change in zip(model.trainable_variables, mean, strict=True):
            noise = random.normal(change.shape, stddev=sigma)
            weight.assign_add(change + noise)
        return linalg.global_norm(mean)

    def apply(deltas):
        norm = aggregate(deltas)
        history.append(float(norm))
        return history

    return apply
