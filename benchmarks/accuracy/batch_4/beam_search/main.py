"""Beam search and sampling over a bigram language model."""

import collections

import numpy as np
import tensorflow as tf

WORDS = ["<s>", "</s>", "the", "cat", "sat", "down"]
BOS, EOS = 0, 1
State = collections.namedtuple("State", "step tokens scores done")


class Bigram(tf.Module):
    def __init__(self):
        super().__init__()
        self.table = tf.Variable(np.random.default_rng(3).normal(size=(6, 6)), dtype=tf.float32)

    def __call__(self, tokens):
        return tf.gather(self.table, tokens[:, -1])


def ban(token):
    def processor(logits):
        mask = np.zeros(len(WORDS), np.float32)
        mask[token] = -1e9
        return logits + mask

    return processor


class Decoder:
    max_length = 5

    def __init__(self, lm, processors=()):
        self.lm, self.processors = lm, list(processors)
        self._graph = None

    def log_probs(self, tokens):
        logits = self.lm(tokens)
        for processor in self.processors:
            logits = processor(logits)
        if tf.executing_eagerly():
            print("best next word:", WORDS[int(logits.numpy()[0].argmax())])
        return tf.nn.log_softmax(logits)

    def __call__(self, first):
        if self._graph is None:
            self._graph = tf.function(self.search)
        return self._graph(tf.constant(first))


class Beam(Decoder):
    width = 2

    def search(self, first):
        def unfinished(state):
            return tf.logical_and(state.step < self.max_length, ~tf.reduce_all(state.done))

        def extend(state):
            logp = self.log_probs(state.tokens)
            logp = tf.where(state.done[:, None], tf.one_hot(EOS, len(WORDS), 0.0, -1e9), logp)
            scores, flat = tf.math.top_k(tf.reshape(state.scores[:, None] + logp, [-1]), self.width)
            parent, word = flat // len(WORDS), flat % len(WORDS)
            tokens = tf.concat([tf.gather(state.tokens, parent), word[:, None]], 1)
            return [State(state.step + 1, tokens, scores, word == EOS)]

        start = State(0, tf.fill([self.width, 1], first), tf.one_hot(0, 2, 0.0, -1e9), tf.zeros(2, tf.bool))
        shapes = State(*[tf.TensorShape(s) for s in ([], [self.width, None], [2], [2])])
        [final] = tf.while_loop(unfinished, extend, [start], shape_invariants=[shapes])
        return final.tokens[0]


class Sampler(Decoder):
    def search(self, first):
        word = first
        out = tf.TensorArray(tf.int32, size=0, dynamic_size=True)
        for i in tf.range(self.max_length):
            out = out.write(i, word)
            if word == EOS:
                break
            logp = self.log_probs(tf.reshape(word, [1, 1]))
            word = tf.random.categorical(logp, 1, dtype=tf.int32)[0, 0]
        return out.stack()


def detokenize(ids):
    if tf.is_tensor(ids):
        ids = ids.numpy()
    return " ".join(WORDS[i] for i in ids)


lm = Bigram()
beam, sampler = Beam(lm, [ban(BOS)]), Sampler(lm, [ban(BOS)])
print(detokenize(beam.search(tf.constant(BOS))))
for first in range(2, len(WORDS)):
    print(detokenize(beam(first)), "|", detokenize(sampler(first)))
