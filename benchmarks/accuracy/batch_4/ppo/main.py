"""PPO with a short replay of recent trajectories."""

import random
from collections import deque
from types import SimpleNamespace

from agent import Agent
from rollout import Corridor, collect

cfg = SimpleNamespace(lr=3e-3, clip=0.2, gamma=0.99, lam=0.95, target_kl=0.05, iterations=4)


def main():
    env, agent, replay = Corridor(), Agent(cfg), deque(maxlen=3)
    for iteration in range(cfg.iterations):
        agent.anneal(1 - iteration / cfg.iterations)
        obs, actions, logp, values, rewards = collect(env, agent, limit=8)
        advantage = agent.advantages(rewards, values).numpy()
        replay.append((obs, actions, logp, advantage, advantage + values))
        for trajectory in random.sample(list(replay), len(replay)):
            stats = agent.learn(*trajectory)
            if stats["kl"] > cfg.target_kl:
                break
        print(f"{iteration}: loss {stats['loss']:.3f} after {int(agent.updates)} updates")


if __name__ == "__main__":
    main()
