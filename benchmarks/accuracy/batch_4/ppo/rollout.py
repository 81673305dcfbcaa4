import numpy as np


class Corridor:
    """Walk right to get paid."""

    def reset(self):
        self.position = 0
        return self.observe()

    def observe(self):
        return np.array([self.position / 3, np.random.rand()], np.float32)

    def step(self, action):
        self.position += 1 if action else -1
        return self.observe(), float(self.position == 3), abs(self.position) == 3


def collect(env, agent, limit):
    rows, obs = [], env.reset()
    for _ in range(limit):
        action, logp, value = agent.act(obs[None])
        following, reward, done = env.step(int(action.numpy()[0]))
        rows.append((obs, action[0], logp[0], value[0], reward))
        obs = following
        if done:
            break
    return [np.array(column, np.float32) for column in zip(*rows, strict=True)]
