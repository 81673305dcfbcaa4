"""Learns to reverse digit strings with a recurrent encoder and an attention decoder."""

from dataclasses import dataclass

import tensorflow as tf

PAD, START, END = 0, 1, 2


@dataclass
class Config:
    vocab_size: int = 10
    units: int = 8
    max_length: int = 6
    learning_rate: float = 0.1


class Translator(tf.Module):
    def __init__(self, config):
        super().__init__()
        self.config = config
        self.embedding = tf.Variable(tf.random.normal([config.vocab_size, config.units]))
        self.recurrent = tf.Variable(tf.random.normal([2 * config.units, config.units], stddev=0.3))
        self.projection = None

    def cell(self, tokens, state):
        joined = tf.concat([tf.gather(self.embedding, tokens), state], axis=-1)
        return tf.tanh(joined @ self.recurrent)

    def encode(self, source):
        batch_size = tf.shape(source)[0]
        state = tf.zeros([batch_size, self.config.units])
        states = tf.TensorArray(tf.float32, size=tf.shape(source)[1])
        for t in tf.range(tf.shape(source)[1]):
            state = self.cell(source[:, t], state)
            states = states.write(t, state)
        return tf.transpose(states.stack(), [1, 0, 2]), state

    def decode_step(self, tokens, state, memory):
        if self.projection is None:
            self.projection = tf.Variable(tf.zeros([self.config.units, self.config.vocab_size]))
        state = self.cell(tokens, state)
        weights = tf.nn.softmax(tf.einsum("btu,bu->bt", memory, state))
        context = tf.einsum("bt,btu->bu", weights, memory)
        return (state + context) @ self.projection, state

    @tf.function(input_signature=[tf.TensorSpec([None, None], tf.int32)])
    def translate(self, source):
        tf.debugging.assert_less(source, self.config.vocab_size, message="unknown token")
        memory, state = self.encode(source)
        tokens = tf.fill([tf.shape(source)[0]], START)
        finished = tf.zeros_like(tokens, tf.bool)
        result = tf.TensorArray(tf.int32, size=0, dynamic_size=True)
        for i in tf.range(self.config.max_length):
            logits, state = self.decode_step(tokens, state, memory)
            logits = tf.where(tf.range(self.config.vocab_size) == PAD, -1e9, logits)
            tokens = tf.argmax(logits, axis=-1, output_type=tf.int32)
            result = result.write(i, tokens)
            finished |= tokens == END
            if tf.reduce_all(finished):
                break
        return tf.transpose(result.stack())


def make_train_step(model, optimizer):
    @tf.function
    def train_step(source, target):
        assert source.shape.rank == 2
        losses = []
        with tf.GradientTape() as tape:
            memory, state = model.encode(source)
            for t in range(target.shape[1] - 1):
                logits, state = model.decode_step(target[:, t], state, memory)
                losses.append(tf.nn.sparse_softmax_cross_entropy_with_logits(target[:, t + 1], logits))
            loss = tf.reduce_mean(losses)
        variables = list(model.trainable_variables)
        optimizer.apply(tape.gradient(loss, variables), variables)
        return loss

    return train_step


def make_batch(size, length):
    source = tf.random.uniform([size, length], 3, 10, dtype=tf.int32)
    target = tf.concat([tf.fill([size, 1], START), source[:, ::-1], tf.fill([size, 1], END)], axis=1)
    return source, target


def main():
    tf.random.set_seed(0)
    config = Config()
    model = Translator(config)
    train_step = make_train_step(model, tf.keras.optimizers.SGD(config.learning_rate))
    for step in range(4):
        source, target = make_batch(4, 2)
        print(step, float(train_step(source, target)))

    prompt = tf.constant([[3, 4, 5, 6, 7]])
    for length in range(2, 6):
        print(model.translate(prompt[:, :length]).numpy())


if __name__ == "__main__":
    main()
