import random
from collections import deque

import numpy as np


class Corridor:
    """Walk right to reach the goal."""

    size = 5

    def reset(self):
        self.position = 0
        self.moves = 0
        return self.observe()

    def observe(self):
        return np.eye(self.size, dtype=np.float32)[self.position]

    def step(self, action):
        self.position = int(np.clip(self.position + (1 if action else -1), 0, self.size - 1))
        self.moves += 1
        won = self.position == self.size - 1
        return self.observe(), float(won) - 0.01, won or self.moves >= 8


class ReplayBuffer:
    def __init__(self, capacity):
        self.items = deque(maxlen=capacity)

    def __len__(self):
        return len(self.items)

    def add(self, *transition):
        self.items.append(transition)

    def sample(self, count):
        columns = zip(*random.sample(list(self.items), count), strict=True)
        return [np.array(column, dtype=np.float32) for column in columns]
