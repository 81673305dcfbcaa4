import keras
import tensorflow as tf


def build_network(observation_size, action_count):
    inputs = keras.Input((observation_size,))
    hidden = keras.layers.Dense(8, activation="relu")(inputs)
    return keras.Model(inputs, keras.layers.Dense(action_count)(hidden))


class DQNAgent:
    def __init__(self, observation_size, action_count, gamma=0.95, sync_every=4):
        self.action_count = action_count
        self.gamma = gamma
        self.sync_every = sync_every
        self.online = build_network(observation_size, action_count)
        self.target = build_network(observation_size, action_count)
        self.target.set_weights(self.online.get_weights())
        self.optimizer = keras.optimizers.SGD(0.1)
        self.epsilon = tf.Variable(0.9, trainable=False)
        self.updates = tf.Variable(0, trainable=False)
        self.learn = tf.function(self._learn)

    @tf.function
    def act(self, observation, greedy=False):
        q_values = self.online(observation[None])[0]
        action = tf.argmax(q_values, output_type=tf.int32)
        if greedy:
            return action
        if tf.random.uniform([]) < self.epsilon:
            action = tf.random.uniform([], maxval=self.action_count, dtype=tf.int32)
        return action

    def decay_epsilon(self):
        self.epsilon.assign(self.epsilon * 0.5)

    def sync_target(self):
        for target, source in zip(self.target.weights, self.online.weights, strict=True):
            target.assign(source)

    def _learn(self, states, actions, rewards, next_states, dones):
        next_q = tf.reduce_max(self.target(next_states), axis=1)
        targets = rewards + self.gamma * next_q * (1.0 - dones)
        with tf.GradientTape() as tape:
            mask = tf.one_hot(tf.cast(actions, tf.int32), self.action_count)
            chosen = tf.reduce_sum(self.online(states) * mask, axis=1)
            loss = keras.losses.Huber()(targets, chosen)
        variables = self.online.trainable_variables
        self.optimizer.apply(tape.gradient(loss, variables), variables)
        self.updates.assign_add(1)
        if self.updates % self.sync_every == 0:
            self.sync_target()
        return loss
