"""The report's picture: how long steps take, and each ratio beside its target."""

from importlib.util import find_spec
from statistics import median

from tests.bench.speed.bench import say
from tests.bench.speed.tables import seconds_of, times

_OURS, _USUAL, _INK = "#0072b2", "#d55e00", "#333333"


def _steps(axes, results):
    for stack, label, colour in (("ours", "pixelide", _OURS), ("usual", "Usual stack", _USUAL)):
        each = [seconds * 1000 for seconds in seconds_of(results["step"]["base"][stack])]
        axes.ecdf(each, color=colour, linewidth=2, label=f"{label}: median {median(each):.0f} ms")
    if "floor" in results:
        floor = median(results["floor"]["floor"]) * 1000
        axes.axvline(floor, color=_INK, linestyle=":", label=f"Key to first pixel: {floor:.0f} ms")
    axes.set(
        xscale="log", xlabel="Time of a step, ms", ylabel="Share of steps within that time", ylim=(0, 1.01)
    )
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)


def _ratios(axes, rows):
    rows = [row for row in rows if row.wanted_ratio]
    names = [row.measure for row in rows]
    axes.barh(names, [row.ratio for row in rows], color=_OURS, height=0.6, label="Measured")
    axes.scatter([row.wanted_ratio for row in rows], names, s=400, marker="|", color=_INK, label="Target")
    for row in rows:
        place = (max(row.ratio, row.wanted_ratio), row.measure)
        label = f"{times(row.ratio)} (target {row.wanted_ratio:g}x)"
        axes.annotate(label, place, xytext=(6, 0), textcoords="offset points", va="center")
    axes.set(xscale="log", xlabel="Times better than the usual stack")
    axes.set_xlim(min(1, *(row.ratio * 0.8 for row in rows)), axes.get_xlim()[1] * 4)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.invert_yaxis()
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False, ncols=2)


def draw(results, rows, path):
    if not find_spec("matplotlib"):
        say("For the plot, run `pip install matplotlib`, and then this with --report.")
        return
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator

    figure = Figure(figsize=(11, 4.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    _steps(left, results)
    _ratios(right, rows)
    for axes in (left, right):
        axes.spines[["top", "right"]].set_visible(False)
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.tick_params(which="minor", labelbottom=False)
    figure.savefig(path, dpi=100)
