"""Time `report` and `compare` on 5,400 made-up episodes: python -m tests.bench.report [FOLDER TO KEEP]"""

import random
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from pixelide import Grade, Usage
from pixelide.experiments.report.paper import PAPER
from pixelide.traces.format import Seen
from pixelide.traces.tally import Tally
from tests.made_up_runs import condition, tasks_of, write_run
from tests.support import cli

# Each condition's strength, and its weights for GUI, file, bash and IDE-tool actions.
CONDITIONS = [
    (condition("pure"), 0.4, (1, 0, 0, 0)),
    (condition("pure-marks", marks=True), 0.45, (1, 0, 0, 0)),
    (condition("file-bash", mode="file-bash"), 0.85, (2, 3, 5, 0)),
    (condition("assisted", mode="assisted"), 1, (1, 3, 4, 2)),
    (condition("assisted-no-rename", mode="assisted", tools=["-rename"]), 0.97, (1, 3, 4, 2)),
    (condition("mini-swe-agent", mode="text"), 0.82, (0, 0, 1, 0)),
]
ACTIONS = {"gui": "click", "file": "replace", "bash": "bash", "ide": "outline"}
# A header holds the first observation, which is most of its size.
MARK = {"id": 1, "role": "button", "name": "Toggle Panel (Ctrl+J)", "box": [9, 9, 40, 40], "point": [20, 20]}
EDITOR = {"path": "main.py", "text": "total = index + buffer\n" * 200, "tabs": ["main.py"]}


def write_paper_run(path):
    rng = random.Random(0)
    tasks = [task for family in PAPER.families for task in tasks_of(family, 20)]
    skill = {family: rng.uniform(0.3, 3) for family in PAPER.families}
    ease = {task.id: rng.betavariate(skill[task.family], 1) for task in tasks}
    set_ups = {each.name: (each, *rest) for each, *rest in CONDITIONS}

    def result(slot):
        each, strength, weights = set_ups[slot.condition]
        chance, steps = ease[slot.task] * strength, rng.randint(4, 20)
        graded_by_degree = slot.task.startswith(("design2code", "chartmimic"))
        score = chance * rng.uniform(0.8, 1) if graded_by_degree else rng.random() < chance
        done = rng.choices(list(ACTIONS), weights, k=steps)
        kinds = {kind: done.count(kind) for kind in set(done)}
        clicks = kinds.get("gui", 0)
        tally = Tally(
            seconds=steps * rng.uniform(3, 9),
            usage=Usage(input_tokens=steps * 9000, output_tokens=steps * 150, cost=steps * 0.012),
            actions={ACTIONS[kind]: count for kind, count in kinds.items()},
            kinds=kinds,
            features={"outline": kinds.get("ide", 0), "debug": clicks > 0 and rng.random() < 0.02},
            grounding={"clicks": clicks, "inputs": clicks, "clicks_on_nothing": rng.randint(0, clicks // 3)},
        )
        marks = [MARK] * 120 if each.options["marks"] else None
        first = Seen(frame="0f", editor=EDITOR, marks=marks, settled=True)
        ending = "step_limit" if steps == 20 else "finished"
        return {"grade": Grade(score=score), "tally": tally, "steps": steps, "ending": ending, "first": first}

    return write_run(path, tasks, [each for each, *_ in CONDITIONS], result, repeats=3)


def main(folder):
    run = write_paper_run(folder / "run")
    for command in ("report", "compare"):
        times = []
        for _ in range(3):
            start = time.perf_counter()
            done = cli(command, run, "--html", folder / f"{command}.html", "--csv", folder / f"{command}.csv")
            times.append(time.perf_counter() - start)
            assert done.returncode == 0, done.stderr
        print(f"{command}: median {median(times):.1f} s, from {min(times):.1f} to {max(times):.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
