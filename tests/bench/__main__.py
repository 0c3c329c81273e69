"""pixelide beside the usual stack, on an otherwise idle machine: python -m tests.bench [MEASURE...]

Raw results go to --out as they come, and the report covers all that are there. So measures can be run one at
a time. The Docker case runs if DOCKER_HOST is set.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
from dataclasses import asdict, fields, replace
from importlib import import_module
from pathlib import Path

from tests.bench.speed import tables, usual
from tests.bench.speed.bench import CASES, QUICK, Bench, Sizes, say
from tests.bench.speed.gauges import CORES, machine_load
from tests.bench.speed.plot import draw
from tests.bench.speed.scripts import HALVES

_NAMES = ("step", "floor", "stale", "typing", "reset", "episodes", "cpu", "crowd", "repeat")
MEASURES = {name: import_module(f"tests.bench.speed.measures.{name}") for name in _NAMES}


def _size(text):
    name, _, value = text.partition("=")
    if name not in (names := [field.name for field in fields(Sizes)]) or not value.isdigit():
        raise argparse.ArgumentTypeError(f"give NAME=NUMBER, with one of: {', '.join(names)}")
    return name, int(value)


def _arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
    add = parser.add_argument
    add("measures", nargs="*", metavar="MEASURE", help=f"of {', '.join(MEASURES)}; by default all")
    add("--out", type=Path, default=Path("runs/bench"), help="for raw results, the report and its plot")
    add("--report", action="store_true", help="measure nothing, and report what is in --out")
    add("--quick", action="store_true", help="the smallest sizes, the base case and the tuning half")
    add("--half", choices=HALVES, help="of the scripts; by default held_out")
    add("--case", action="append", choices=CASES, help="beside the base case; by default all")
    add("--size", action="append", type=_size, default=[], metavar="NAME=NUMBER", help="as in steps=50")
    add("--keep", action="store_true", help="save both pictures of each stale, unsettled or wrong step")
    arguments = parser.parse_args()
    if unknown := set(arguments.measures) - set(MEASURES):
        parser.error(f"there is no measure {unknown.pop()!r}; choose from {', '.join(MEASURES)}")
    return arguments


def _bench(arguments, scratch):
    every = [name for name in CASES if name != "docker" or "DOCKER_HOST" in os.environ]
    chosen = arguments.case or ([] if arguments.quick else every)
    return Bench(
        replace(QUICK if arguments.quick else Sizes(), **dict(arguments.size)),
        arguments.half or ("tuning" if arguments.quick else "held_out"),
        [name for name in chosen if name != "base"],
        scratch,
        arguments.out / "pictures",
        arguments.keep,
    )


def _measure(name, bench, out):
    say(f"Measuring {name}")
    record = {"half": bench.half, "sizes": bench.sizes, "cores": CORES, "load": machine_load(0.5)}
    started, failures, path = time.monotonic(), bench.failures, out / f"{name}.json"
    path.unlink(missing_ok=True)

    def store(**more):
        record.update(more, seconds=time.monotonic() - started)
        path.write_text(json.dumps(record, default=asdict))

    with bench.carrying_on():
        for results in MEASURES[name].measure(bench):
            store(results=results, whole=False)
        store(whole=bench.failures == failures)


def _conditions(record):
    full = asdict(Sizes())
    changed = [f"{name}={size}" for name, size in record["sizes"].items() if size != full.get(name)]
    return (
        f"Scripts: `{record['half']}`. It took {record['seconds']:.0f} s on {record['cores']} cores, "
        f"of which other work had {record['load']:.2f} at its start."
        + f" Changed sizes: {', '.join(changed)}." * bool(changed)
        + " **It did not finish.**" * (not record["whole"])
    )


def _report(out):
    paths = {name: out / f"{name}.json" for name in MEASURES}
    records = {name: json.loads(path.read_text()) for name, path in paths.items() if path.exists()}
    if not records:
        sys.exit(f"{out} has no results.")
    rows, sections = [], []
    for name, record in records.items():
        caveat = " (tuning half)" * (record["half"] == "tuning") + " (unfinished)" * (not record["whole"])
        rows += [replace(row, measure=row.measure + caveat) for row in MEASURES[name].rows(record["results"])]
        sections += [f"## {name}", MEASURES[name].__doc__.strip(), *MEASURES[name].details(record["results"])]
        sections.append(_conditions(record))
    text = "\n\n".join([tables.targets(rows), *sections]) + "\n"
    (out / "report.md").write_text(text)
    print(text)
    if "step" in records:
        draw({name: record["results"] for name, record in records.items()}, rows, out / "speed.png")


def main():
    arguments, failures = _arguments(), 0
    if not arguments.report:
        if missing := [program for program in usual.PROGRAMS if not shutil.which(program)]:
            sys.exit(f"The usual stack needs {' and '.join(missing)}. Install that with apt-get.")
        arguments.out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            bench = _bench(arguments, Path(scratch))
            for name in arguments.measures or MEASURES:
                _measure(name, bench, arguments.out)
            failures = bench.failures
    _report(arguments.out)
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
