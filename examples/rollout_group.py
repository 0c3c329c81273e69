"""A group of 8 rollouts from one checkpoint, with their advantages, as a GRPO trainer collects them.

python examples/rollout_group.py [--mode text] [--server URL] [--trace FOLDER]
"""

import argparse
import random
import statistics
from concurrent.futures import ThreadPoolExecutor

import pixelide

TASK = "humaneval/53"  # add(x, y)
GROUP = 8


def policy(obs, turn, sampler):
    """Stands in for a model, which would read `obs`. It guesses the function's body, then finishes."""
    if turn > 0:
        return {"type": "finish"}
    body = f"    return x {sampler.choice('+-*')} y\n"
    if "screenshot" in obs:
        return {"type": "type", "text": body}
    return {"type": "bash", "command": f"cat >> program.py <<'END'\n{body}END"}


def rollout(env, point, number):
    """The pairs of observation and action to train on, and the reward."""
    sampler, pairs = random.Random(number), []
    with env.fork(point) as twin:
        obs, _ = twin.latest
        while True:
            action = policy(obs, len(pairs), sampler)
            pairs.append((obs, action))
            obs, reward, terminated, truncated, _ = twin.step(action)
            if terminated or truncated:
                return pairs, reward


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mode", default="pure", choices=["pure", "text"])
    parser.add_argument("--server", help="the URL that `pixelide serve` printed")
    parser.add_argument("--trace", help="a folder for the traces")
    parser.add_argument("--at-once", type=int, default=2, help="rollouts at a time")
    flags = parser.parse_args()
    options = {"mode": flags.mode, "trace": flags.trace}

    env = pixelide.connect(flags.server, TASK, **options) if flags.server else pixelide.Env(TASK, **options)
    with env:
        env.reset(seed=0)
        # The prefix that the whole group shares.
        env.step({"type": "read", "path": "program.py"} if flags.mode == "text" else "xdotool key ctrl+End")
        point = env.checkpoint()
    with ThreadPoolExecutor(flags.at_once) as threads:
        group = list(threads.map(lambda number: rollout(env, point, number), range(GROUP)))

    rewards = [reward for _, reward in group]
    mean, spread = statistics.mean(rewards), statistics.pstdev(rewards) or 1
    for number, (pairs, reward) in enumerate(group):
        advantage = (reward - mean) / spread
        print(f"rollout {number}: {len(pairs)} steps, reward {reward:g}, advantage {advantage:+.2f}")


if __name__ == "__main__":
    main()
