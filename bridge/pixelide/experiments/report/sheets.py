"""Reports and comparisons as CSV. An empty cell is unknown."""

import csv
from collections.abc import Iterator, Sequence
from io import StringIO

from pixelide.experiments.report.compare import Comparisons
from pixelide.experiments.report.intervals import Interval
from pixelide.experiments.report.summary import Group, Report

Row = dict[str, object]
_MISSING = ("not_played", "harness", "grader", "provider")


def _inert(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, str) and (value.lstrip().startswith(tuple("=+-@")) or value[:1] in ("\t", "\r")):
        return "'" + value
    return value


def _sheet(rows: Sequence[Row]) -> str:
    text = StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)))
    writer.writeheader()
    writer.writerows({name: _inert(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def _ends(name: str, interval: Interval | None) -> Row:
    return dict(zip((f"{name}_low", f"{name}_high"), interval or (None, None), strict=True))


def _group(group: Group) -> Row:
    activity = group.activity
    return {
        "score": group.score,
        **_ends("interval", group.interval),
        **_ends("bound", group.bounds),
        **group.model_dump(include={"families", "tasks", "graded", "planned"}),
        **{f"missing_{kind}": group.missing.get(kind, 0) for kind in _MISSING},
        "replayed": sum(group.replayed.values()),
        **activity.agent_failures,
        **activity.model_dump(include={"mean_steps", "mean_seconds", "mean_cost"}),
        **{name: getattr(activity.usage, name, None) for name in ("input_tokens", "output_tokens", "cost")},
        **{f"share_{kind}": share.rate for kind, share in activity.action_shares.items()},
        **{name: rate.rate for name, rate in activity.grounding.items()},
        **{f"used_{name}": rate.rate for name, rate in activity.features.items()},
    }


def _report_rows(report: Report) -> Iterator[Row]:
    for each in report.conditions:
        levels = {"overall": {"overall": each.overall}, "category": each.categories, "family": each.families}
        for level, groups in levels.items():
            for name, group in groups.items():
                yield {
                    "run": str(each.run),
                    "condition": each.name,
                    "level": level,
                    "name": name,
                    **_group(group),
                    "comparable": each.comparable,
                    "not_comparable_because": " ".join(each.not_comparable_because)
                    if level == "overall"
                    else None,
                }


def report_sheet(report: Report) -> str:
    return _sheet(list(_report_rows(report)))


def comparison_sheet(result: Comparisons) -> str:
    return _sheet(
        [
            {
                "baseline": result.baseline,
                "condition": each.condition,
                **each.overall.model_dump(exclude={"interval"}),
                **_ends("interval", each.overall.interval),
                **_ends("bound", each.bounds),
                **each.model_dump(include={"p_value", "p_holm", "significant", "detectable"}),
                "dropped": sum(map(len, each.dropped.values())),
                "warnings": " ".join(each.warnings),
            }
            for each in result.comparisons
        ]
    )
