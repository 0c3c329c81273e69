"""A report or comparison as one HTML file, with inline SVG and no script."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from shlex import quote
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined

from pixelide.experiments.report.compare import Comparisons, Difference
from pixelide.experiments.report.intervals import Interval
from pixelide.experiments.report.paper import in_order
from pixelide.experiments.report.summary import Group, Report
from pixelide.experiments.report.tables import KIND_NAMES, Section, comparison_sections, report_sections
from pixelide.experiments.report.wording import percent, span

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#000000")


@dataclass(frozen=True)
class Dot:
    label: str
    colour: str
    value: float | None
    interval: Interval | None
    bounds: Interval | None = None


@dataclass(frozen=True)
class Figure:
    """`panels` share an axis from `low` to `high`."""

    caption: str
    panels: Mapping[str, Sequence[Dot]]
    low: float = 0
    high: float = 1


def _colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def _scores(caption: str, columns: Mapping[str, Mapping[str, Group]]) -> Figure:
    panels: dict[str, list[Dot]] = {
        name: [] for name in in_order(n for each in columns.values() for n in each)
    }
    for number, (label, groups) in enumerate(columns.items()):
        for name, group in groups.items():
            bounds = group.bounds if group.missing else None
            panels[name].append(Dot(label, _colour(number), group.score, group.interval, bounds))
    if any(dot.bounds for dots in panels.values() for dot in dots):
        caption += " Shading runs from counting the missing episodes as 0 to counting them as 1."
    return Figure(caption, panels)


def _differences(caption: str, panels: Mapping[str, Mapping[str, Difference]]) -> Figure:
    dots = {
        title: [Dot(label, _colour(number), each.difference, each.interval) for label, each in rows.items()]
        for number, (title, rows) in enumerate(panels.items())
    }
    reach = max(abs(end) for rows in panels.values() for each in rows.values() for end in each.interval)
    edge = ceil(reach * 10) / 10
    return Figure(caption, dots, -edge, edge)


def _episodes_link(run: str | None, section: Section, row: int, column: int) -> str | None:
    """From the viewer's copy of a report to the episodes behind a cell. Being relative, it has no token."""
    heading, label = section.rows[0], section.rows[row][0]
    if run is None:
        return None
    if section.key in ("family", "category"):
        filters = {section.key: label, **({"condition": heading[column]} if column else {})}
    elif heading[0] == "Condition" and not column:
        filters = {"condition": label}
    else:
        return None
    return "./#" + urlencode({"run": run, **filters}, errors="replace")


def _render(
    title: str,
    sections: Sequence[Section],
    figures: Mapping[str, Figure],
    viewed_as: str | None = None,
    **more: Any,
) -> str:
    templates = Environment(
        loader=PackageLoader(str(__package__), "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(percent=percent, span=span)
    templates.globals.update(link=partial(_episodes_link, viewed_as), in_viewer=viewed_as is not None)
    return templates.get_template("page.html.jinja").render(
        title=title, sections=sections, figures=figures, **more
    )


def report_page(report: Report, viewed_as: str | None = None) -> str:
    """`viewed_as` is the viewer's name for the run, if the viewer serves this page."""
    conditions = report.conditions
    levels = {
        "overall": ("Overall score", {each.name: {"Overall": each.overall} for each in conditions}),
        "category": ("Score by category", {each.name: each.categories for each in conditions}),
        "family": ("Score by family", {each.name: each.families for each in conditions}),
    }
    return _render(
        "pixelide report: " + ", ".join(report.spent),
        report_sections(report),
        {
            key: _scores(f"{name} in %, with 95% intervals.", columns)
            for key, (name, columns) in levels.items()
        },
        viewed_as,
        commands=[f"pixelide view {quote(run)}" for run in report.spent],
        shares={each.name: each.overall.activity.action_shares for each in conditions},
        kinds={kind: (name, _colour(number)) for number, (kind, name) in enumerate(KIND_NAMES.items())},
        set_ups={each.name: {**each.agent, **each.options} for each in conditions},
    )


def comparison_page(result: Comparisons) -> str:
    caption = f"Difference from {result.baseline} in points, with 95% intervals, each uncorrected."
    levels = {
        "overall": {"Overall": {each.condition: each.overall for each in result.comparisons}},
        "family": {each.condition: each.families for each in result.comparisons[:1]},
    }
    figures = {key: _differences(caption, panels) for key, panels in levels.items()}
    return _render(
        f"pixelide comparison with {result.baseline}",
        comparison_sections(result),
        figures,
        set_ups={},
        commands=[],
    )
