import argparse

import keras
from agent import DQNAgent
from corridor import Corridor, ReplayBuffer


def run_episode(env, agent, buffer, batch_size):
    state, done, total, loss = env.reset(), False, 0.0, 0.0
    while not done:
        action = int(agent.act(state))
        next_state, reward, done = env.step(action)
        buffer.add(state, action, reward, next_state, done)
        if len(buffer) >= batch_size:
            loss = agent.learn(*buffer.sample(batch_size))
        state = next_state
        total += reward
    return total, float(loss)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--episodes", type=int, default=5)
    parser.add_argument("--batch-size", type=int, default=4)
    args = parser.parse_args()

    keras.utils.set_random_seed(3)
    env = Corridor()
    agent = DQNAgent(env.size, 2)
    buffer = ReplayBuffer(100)
    for episode in range(args.episodes):
        total, loss = run_episode(env, agent, buffer, args.batch_size)
        agent.decay_epsilon()
        print(f"episode {episode}: return {total:.2f}, loss {loss:.5f}")
    print("first greedy move:", agent.act(env.reset(), greedy=True).numpy(), "updates:", int(agent.updates))


if __name__ == "__main__":
    main()
