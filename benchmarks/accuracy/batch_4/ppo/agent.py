import keras
import tensorflow as tf

VECTOR = tf.TensorSpec([None], tf.float32)


def mlp(outputs):
    return keras.Sequential([keras.Input((2,)), keras.layers.Dense(8, "tanh"), keras.layers.Dense(outputs)])


def log_prob(logits, actions):
    return tf.gather(tf.nn.log_softmax(logits), tf.cast(actions, tf.int32), batch_dims=1)


class Agent:
    def __init__(self, cfg):
        self.cfg = cfg
        self.actor, self.critic = mlp(2), mlp(1)
        self.optimizer = keras.optimizers.Adam(cfg.lr)
        self.clip = tf.Variable(cfg.clip, trainable=False)
        self.updates = tf.Variable(0)
        self.learn = tf.function(self._learn, reduce_retracing=True)

    def anneal(self, remaining):
        self.clip.assign(self.cfg.clip * remaining)
        self.optimizer.learning_rate = self.cfg.lr * remaining

    @tf.function
    def act(self, obs):
        logits = self.actor(obs)
        action = tf.random.categorical(logits, 1)[:, 0]
        return action, log_prob(logits, action), self.critic(obs)[:, 0]

    @tf.function(input_signature=[VECTOR, VECTOR])
    def advantages(self, rewards, values):
        n = tf.shape(rewards)[0]
        deltas = rewards + self.cfg.gamma * tf.concat([values[1:], [0.0]], 0) - values
        out = tf.TensorArray(tf.float32, size=n)
        running = 0.0
        for t in tf.range(n - 1, -1, -1):
            running = deltas[t] + self.cfg.gamma * self.cfg.lam * running
            out = out.write(t, running)
        return out.stack()

    def _learn(self, obs, actions, old_logp, advantage, returns):
        with tf.GradientTape() as tape:
            logp = log_prob(self.actor(obs), actions)
            ratio = tf.exp(logp - old_logp)
            clipped = tf.clip_by_value(ratio, 1 - self.clip, 1 + self.clip)
            loss = -tf.reduce_mean(tf.minimum(ratio * advantage, clipped * advantage))
            loss += tf.reduce_mean((self.critic(obs)[:, 0] - returns) ** 2)
        weights = self.actor.trainable_variables + self.critic.trainable_variables
        self.optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
        self.updates.assign_add(1)
        stats = {}
        stats["loss"] = loss
        stats["kl"] = tf.reduce_mean(old_logp - logp)
        return stats
