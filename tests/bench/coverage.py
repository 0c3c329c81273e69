"""How often intervals hold the truth, in easy and hard designs: python -m tests.bench.coverage"""

import sys

from tests.simulation import USUAL, Design, difference_coverage, false_alarms, score_coverage

HARD = [
    Design(1, 20, 1),
    Design(15, 20, 3, mean=0.02),
    Design(1, 164, 1, mean=0.97),
    Design(1, 20, 5, mean=0.05),
    Design(1, 20, 1, mean=0.95),
    Design(1, 20, 3, mean=0.9, binary=False),
    Design(1, 5, 1),
    Design(1, 5, 5),
    Design(1, 5, 3, binary=False),
    Design(15, 2, 1),
    Design(15, 1, 3),
    Design(5, 20, 3, ragged=True),
]

if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 10_000
    print("|Design|Score covered|Difference covered|False alarms|Among 5 comparisons|\n|-|-|-|-|-|")
    for design in USUAL + HARD:
        rates = [
            measure(design, trials, seed=1) for measure in (score_coverage, difference_coverage, false_alarms)
        ]
        rates.append(false_alarms(design, trials, comparisons=5, seed=1))
        print(f"|{design}|" + "".join(f"{rate:.1%}|" for rate in rates), flush=True)
