"""Action scripts, in two halves that have the same kinds of work and different actions.

Tune on `tuning` alone. Figures are reported on `held_out`.
"""

from tests.bench.speed.projects import ONE_FILE, PROJECT, TABS
from tests.bench.speed.scripts import held_out, tuning
from tests.bench.speed.scripts.author import Author

HALVES = {"tuning": tuning, "held_out": held_out}


def mixed_script(half, steps, seed=0):
    """For `write_project`. Each round has all of the half's scenes, in an order that the seed gives."""
    author, scenes = Author(PROJECT, TABS, seed), HALVES[half].SCENES
    while len(author.steps) < steps:
        for scene in author.random.sample(scenes, len(scenes)):
            author.write(scene)
    return author.steps[:steps]


def episode_script(half):
    """For `write_one_file`: 20 steps that solve it."""
    author = Author(ONE_FILE, list(ONE_FILE), 0)
    author.write(HALVES[half].episode)
    return author.steps
