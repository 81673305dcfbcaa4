"""Wraps a sentiment model with its tokenizer, exports it, and serves requests from the export."""

import json
import pathlib
import tempfile

import tensorflow as tf

VOCABULARY = ["good", "great", "bad", "awful", "film"]
LABELS = ["negative", "positive"]
REQUESTS = [
    ["good film"],
    ["awful film", "bad"],
    ["great", "good good", "film"],
    ["bad", "bad", "good", "ok"],
]


def build_model():
    model = tf.keras.Sequential([tf.keras.Input([len(VOCABULARY) + 1]), tf.keras.layers.Dense(len(LABELS))])
    model.layers[0].kernel.assign([[0, 0], [0, 1], [0, 2], [1, 0], [2, 0], [0, 0]])
    return model


class SentimentService(tf.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model
        self.model_variables = [v.value for v in model.variables]
        ids = tf.range(1, len(VOCABULARY) + 1)
        self.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(VOCABULARY, ids), 0)
        self.served = tf.Variable(0, dtype=tf.int64)

    def vectorize(self, texts):
        tokens = tf.strings.split(tf.strings.lower(texts)).to_tensor()
        counts = tf.one_hot(self.table.lookup(tokens), len(VOCABULARY) + 1)
        return tf.reduce_sum(counts, axis=1)

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, name="texts")])
    def classify(self, texts):
        size = tf.shape(texts)[0]
        tf.debugging.assert_less_equal(size, 64, message="request too large")
        probabilities = tf.nn.softmax(self.model(self.vectorize(texts), training=False))
        self.served.assign_add(tf.cast(size, tf.int64))
        outputs = {"score": tf.reduce_max(probabilities, axis=-1)}
        outputs["label"] = tf.gather(LABELS, tf.argmax(probabilities, axis=-1))
        outputs["position"] = tf.range(size)
        outputs["time"] = tf.timestamp()
        return outputs

    @tf.function(input_signature=[tf.TensorSpec([], tf.string)])
    def describe(self, word):
        index = self.table.lookup(word)
        if index > 0:
            return tf.strings.format("known word {}", index)
        return tf.constant("unknown word")


def export(service, directory):
    tf.saved_model.save(service, directory, signatures={"serving_default": service.classify})
    pathlib.Path(directory, "labels.json").write_text(json.dumps(LABELS))


def serve(directory):
    loaded = tf.saved_model.load(directory)
    infer = loaded.signatures["serving_default"]
    times = set()
    for request in REQUESTS:
        response = infer(texts=tf.constant(request))
        times.add(float(response["time"]))
        print([label.decode() for label in response["label"].numpy()])
    print(loaded.describe(tf.constant("film")).numpy())
    print("distinct times:", len(times))


def main():
    model = build_model()
    service = SentimentService(model)
    smoke = service.classify(tf.constant(["great film"]))
    assert smoke["label"].numpy()[0] == b"positive"
    for word in VOCABULARY:
        print(word, service.describe(word).numpy())
    for request in REQUESTS:
        service.classify(request)
    print("served before export:", int(service.served))

    with tempfile.TemporaryDirectory() as directory:
        export(service, directory)
        serve(directory)
    model.save("sentiment.keras")


if __name__ == "__main__":
    main()
