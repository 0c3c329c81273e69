"""Simulated scores with a known mean and effect. A task has a difficulty, which all its repeats share."""

from dataclasses import dataclass

import numpy as np

from pixelide.experiments.report.intervals import ALPHA, PairedTest, holm, score_interval


@dataclass(frozen=True)
class Design:
    """`alike` is the correlation of a task's repeats. With `ragged`, families and repeats vary in number."""

    families: int
    tasks: int
    repeats: int
    mean: float = 0.45
    binary: bool = True
    alike: float = 0.5
    ragged: bool = False

    def __str__(self):
        kind = ("binary" if self.binary else "continuous") + ("-ragged" if self.ragged else "")
        return f"{self.families}x{self.tasks}x{self.repeats}-{kind}-{self.mean}"

    def draw(self, rng, trials, lifts):
        """Task means as [condition, trial, family, task]. A lift closes that share of the gap to 1."""
        spread = np.linspace(-1, 1, self.families) if self.families > 1 else np.zeros(1)
        means = (self.mean + 0.7 * min(self.mean, 1 - self.mean) * spread)[:, None]
        shape, firmness = (trials, self.families, self.tasks), 1 / self.alike - 1
        ease = rng.beta(means * firmness, (1 - means) * firmness, shape)
        scores = []
        for lift in lifts:
            # A condition helps some tasks more than others.
            own = ease + (1 - ease) * lift * rng.uniform(0, 2, shape)
            chance = np.clip(own, 1e-6, 1 - 1e-6)[..., None].repeat(self.repeats, -1)
            played = (
                rng.random(chance.shape) < chance if self.binary else rng.beta(4 * chance, 4 - 4 * chance)
            )
            kept = rng.integers(1, self.repeats + 1, shape) if self.ragged else np.full(shape, self.repeats)
            scores.append((played * (np.arange(self.repeats) < kept[..., None])).sum(-1) / kept)
        return np.array(scores)

    def strata(self, trial):
        sizes = np.linspace(self.tasks, 1 if self.ragged else self.tasks, self.families).astype(int)
        return [tasks[:size] for tasks, size in zip(trial.tolist(), sizes, strict=True)]


USUAL = [
    Design(15, 20, 3),
    Design(15, 20, 1),
    Design(15, 20, 3, binary=False),
    Design(1, 164, 1),
    Design(1, 20, 5),
    Design(1, 20, 5, binary=False),
    Design(4, 10, 3),
    Design(1, 50, 4, ragged=True),
]


def score_coverage(design, trials, seed=0):
    (scores,) = design.draw(np.random.default_rng(seed), trials, [0])
    intervals = (score_interval(design.strata(trial)) for trial in scores)
    return sum(low <= design.mean <= high for low, high in intervals) / trials


def difference_coverage(design, trials, lift=0.2, seed=0):
    before, after = design.draw(np.random.default_rng(seed), trials, [0, lift])
    intervals = (PairedTest(design.strata(trial)).interval for trial in after - before)
    return sum(low <= lift * (1 - design.mean) <= high for low, high in intervals) / trials


def false_alarms(design, trials, comparisons=1, seed=0):
    """How often any of several conditions that equal the baseline is called different from it."""
    baseline, *others = design.draw(np.random.default_rng(seed), trials, [0] * (comparisons + 1))
    p_values = [[PairedTest(design.strata(trial)).p_value for trial in other - baseline] for other in others]
    return sum(min(holm(trial)) < ALPHA for trial in zip(*p_values, strict=True)) / trials
