"""What an environment costs its server, and so what 1,000 need: python -m tests.bench.sizing

Costs are those of `pixelide serve` with all its descendants. The client's are apart.
"""

import argparse
import asyncio
import math
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path
from types import SimpleNamespace

from pixelide.serve.link import Address
from pixelide.serve.remote import RemoteEnv
from tests.bench.speed.gauges import cpu_seconds, pss, summed
from tests.bench.speed.projects import write_one_file
from tests.bench.speed.scripts import episode_script
from tests.serving import serve_command
from tests.support import act, bash

FLEET, STEPS_AN_EPISODE, BUSY = 1000, 20, 0.7
# An IDE goes on starting its language server and extensions after the first frame.
AFTERMATH = 3


def steps_for(mode):
    """Without the script's clicks on marks, so that no marks are needed."""
    if mode == "text":
        return [bash(f"echo {number} >> notes; grep -c def *.py") for number in range(STEPS_AN_EPISODE)]
    return [step.action for step in episode_script("tuning") if not step.control]


class Gauges:
    def __init__(self, url, pid):
        self.address, self.pid, self.bytes = Address(url), pid, 0

    def memory(self):
        return summed(pss, self.pid)

    async def dial(self):
        link = await self.address.dial()

        async def ask(request):
            reply = await link.ask(request)
            self.bytes += len(request) + len(reply)
            return reply

        return SimpleNamespace(ask=ask, close=link.close)

    def _read(self):
        # An ended process counts for the one that waited for it. Nobody does at a close, so none is timed.
        return summed(cpu_seconds, self.pid), self.bytes

    async def cost(self, *calls):
        """The mean of the server's CPU-seconds, the client's and the bytes."""
        before = self._read()
        ours = time.process_time()  # Reading the gauges is not the client's cost.
        for call in calls:
            await call
        ours = time.process_time() - ours
        after = self._read()
        cpu, sent = after[0] - before[0], after[1] - before[1]
        return SimpleNamespace(cpu=cpu / len(calls), client=ours / len(calls), bytes=sent / len(calls))


async def measure(gauges, task, mode, traces, count):
    async def start(env):
        await env.reset()
        await asyncio.sleep(AFTERMATH * env.options.has_desk)

    async with AsyncExitStack() as stack:
        memory = []
        for _ in range(count):  # The first pays for shared pages and caches, so the last one's costs count.
            env = RemoteEnv(gauges.dial, task, mode=mode, max_steps=None, trace=traces)
            await stack.enter_async_context(env)
            reset = await gauges.cost(start(env))
            step = await gauges.cost(*map(env.step, steps_for(mode)))
            memory.append(gauges.memory())
        await asyncio.sleep(1)
        idle = (await gauges.cost(asyncio.sleep(4))).cpu / 4 / count
        added = (memory[-1] - memory[0]) / (count - 1)
        return SimpleNamespace(
            memory=added, reset=reset, step=step, idle=idle, end=await gauges.cost(env.step(act("finish")))
        )


def rows(costs, think):
    steps_a_second = FLEET / think
    per_step = costs.step.cpu + (costs.reset.cpu + costs.end.cpu) / STEPS_AN_EPISODE
    sent = costs.step.bytes + costs.reset.bytes / STEPS_AN_EPISODE
    return {
        "Memory for each added environment (PSS), MiB": f"{costs.memory / 2**20:.0f}",
        "CPU for a reset, s": f"{costs.reset.cpu:.2f}",
        "CPU for a step, s": f"{costs.step.cpu:.3f}",
        "CPU to grade, s": f"{costs.end.cpu:.2f}",
        "CPU while idle, % of a core": f"{costs.idle * 100:.1f}",
        "The client's CPU for a step, s": f"{costs.step.client:.3f}",
        "Sent for a reset, kB": f"{costs.reset.bytes / 1000:.1f}",
        "Sent for a step, kB": f"{costs.step.bytes / 1000:.1f}",
        f"**{FLEET:,} environments**: memory, GiB": f"{FLEET * costs.memory / 2**30:.0f}",
        f"Cores, at {BUSY:.0%} busy": f"{math.ceil((steps_a_second * per_step + FLEET * costs.idle) / BUSY)}",
        "Clients' cores": f"{steps_a_second * costs.step.client / BUSY:.1f}",
        "Network, Mbit/s": f"{steps_a_second * sent * 8 / 1e6:.1f}",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--envs", type=int, default=3, help="how many to start, from 2")
    parser.add_argument("--think", type=float, default=5, help="seconds from one step to the next")
    arguments = parser.parse_args()
    columns = []
    with (
        tempfile.TemporaryDirectory() as folder,
        serve_command(f"--max-envs={arguments.envs}") as (url, server),
    ):
        task = write_one_file(Path(folder, "task"))
        for mode in ("text", "pure"):
            costs = asyncio.run(
                measure(Gauges(url, server.pid), task, mode, Path(folder, "traces"), arguments.envs)
            )
            columns.append(rows(costs, arguments.think))
    print(f"With {STEPS_AN_EPISODE} steps an episode, one every {arguments.think:g} s:\n")
    print("||Text mode|With an IDE|\n|-|-|-|")
    for name in columns[0]:
        print(f"|{name}|{columns[0][name]}|{columns[1][name]}|")


if __name__ == "__main__":
    main()
