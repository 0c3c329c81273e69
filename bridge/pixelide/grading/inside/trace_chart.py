"""Run the matplotlib script on standard input, and report what it drew.

Standard input starts with a line that the report must start with, and the script's output goes elsewhere.
As in ChartMimic's harness, the script ends at its first `savefig` or `show`.
"""

import base64
import functools
import importlib.util
import io
import json
import os
import random
import sys
import traceback
import types
import warnings
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

warnings.simplefilter("ignore")
os.environ["MPLBACKEND"] = "agg"

np: Any = importlib.import_module("numpy")
mpl: Any = importlib.import_module("matplotlib")
plt: Any = importlib.import_module("matplotlib.pyplot")
pdf: Any = importlib.import_module("matplotlib.backends.backend_pdf")
Axes3D: Any = importlib.import_module("mpl_toolkits.mplot3d").Axes3D
Axes, PolarAxes, savefig = plt.Axes, plt.PolarAxes, plt.Figure.savefig

PICTURE_SIDE = 1200
# A colour bar has 256 cells, and no picture of a chart fits in so few.
SMALLEST_PICTURE = 2500

Reader = Callable[[Any], Iterable[Any]]
Watch = Callable[[Any, Any, dict[str, Any]], None]

calls: list[str] = []
# By function and the colour it was drawn in. Scripts recolour artists, so they are read again at the end.
painted: dict[tuple[str, str], Callable[[], list[str]]] = {}
inside: set[str] = set()


class Named(str):
    """A colormap's name, which stands for its colours."""


def face(artist: Any) -> list[Any]:
    return list(mpl.colors.to_rgba_array(artist.get_facecolor())[:1])


def faces(artist: Any) -> Any:
    return artist.get_facecolor()


def edges(artist: Any) -> Any:
    return artist.get_edgecolor()


def line(artist: Any) -> list[Any]:
    return [artist.get_color()]


def colormap(artist: Any) -> list[Any]:
    return [Named(artist.get_cmap().name)]


def each_face(artists: Any) -> list[Any]:
    return [artist.get_facecolor() for artist in artists if artist is not None]


def paint(group: str, artists: Iterable[Any], reader: Reader) -> None:
    def read(artist: Any) -> list[str]:
        return [c if isinstance(c, Named) else mpl.colors.to_hex(c) for c in reader(artist)]

    for artist in artists:
        if colours := read(artist):
            painted[group, colours[-1]] = functools.partial(read, artist)


def outermost(owner: Any, name: str, scope: str, watch: Watch) -> None:
    """After each call that no other call of this scope made, give `watch` its self, result and keywords."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if scope in inside:
            return original(*args, **kwargs)
        inside.add(scope)
        try:
            result = original(*args, **kwargs)
            watch(args[0] if args else None, result, kwargs)
            return result
        finally:
            inside.discard(scope)

    setattr(owner, name, wrapper)


def count(owner: Any, name: str, kind: str) -> None:
    def watch(self: Any, result: Any, kwargs: Any) -> None:
        calls.append("polar plot" if kind == "plot" and type(self) is PolarAxes else kind)

    outermost(owner, name, "type", watch)


def colour(owner: Any, name: str, group: str, reader: Reader, artists: Reader = lambda r: [r]) -> None:
    outermost(owner, name, "colour", lambda self, result, kwargs: paint(group, artists(result), reader))


def colour_or_map(owner: Any, name: str, group: str, reader: Reader) -> None:
    def watch(self: Any, result: Any, kwargs: Any) -> None:
        where = f"polar {group}" if type(self) is PolarAxes else group
        paint(where, [result], reader if kwargs.get("cmap") is None else colormap)

    outermost(owner, name, "colour", watch)


def constructed(kind: Any, group: str, reader: Reader) -> None:
    def watch(self: Any, result: Any, kwargs: Any) -> None:
        paint(group, [self] if type(self) is kind else [], reader)

    count(kind, "__init__", group)
    outermost(kind, "__init__", "colour", watch)


def watch_matplotlib() -> None:
    """ChartMimic's choice of calls. Those that share a name here are one to its evaluator too."""
    for name in (
        *("plot", "bar", "barh", "broken_barh", "scatter", "hist", "pie", "errorbar", "quiver"),
        *("boxplot", "violinplot", "violin", "fill", "fill_between", "fill_betweenx"),
        *("axhline", "axvline", "axhspan", "axvspan", "hlines", "vlines"),
        *("imshow", "pcolor", "tripcolor", "contour", "contourf"),
    ):
        count(Axes, name, name)
    for name in ("scatter", "bar", "plot", "plot_surface", "bar3d", "add_collection3d"):
        count(Axes3D, name, "3d plot" if name == "plot" else name)

    lines = mpl.axes._base._process_plot_var_args
    colour(lines, "_makeline" if hasattr(lines, "_makeline") else "_make_line", "line", line, lambda r: r[:1])
    readers: dict[str, Reader] = {
        **dict.fromkeys(("axhline", "axvline"), line),
        **dict.fromkeys(("axhspan", "axvspan", "_fill_between_x_or_y"), face),
        **dict.fromkeys(("hlines", "vlines"), edges),
        **dict.fromkeys(("quiver", "broken_barh"), faces),
        **dict.fromkeys(("imshow", "pcolor", "tripcolor", "contour", "contourf"), colormap),
    }
    for name, reader in readers.items():
        colour(Axes, name, name, reader)
    filled: dict[str, Reader] = {
        "bar": list,
        "fill": list,
        "pie": lambda result: result[0],
        "hist": lambda result: mpl.cbook.flatten(result[2]),
        "violinplot": lambda result: result["bodies"],
        "boxplot": lambda result: [box for box in result["boxes"] if isinstance(box, mpl.patches.Patch)],
    }
    for name, artists in filled.items():
        colour(Axes, name, name, face, artists)
    colour_or_map(Axes, "scatter", "scatter", face)
    outermost(
        PolarAxes,
        "plot",
        "colour",
        lambda self, result, kwargs: paint("polar plot", result if type(self) is PolarAxes else [], line),
    )
    colour_or_map(Axes3D, "scatter", "3d scatter", faces)
    colour_or_map(Axes3D, "plot_surface", "plot_surface", face)
    colour(Axes3D, "plot", "3d plot", line, list)
    colour(Axes3D, "bar", "3d bar", face, list)
    colour(Axes3D, "bar3d", "bar3d", face)
    colour(Axes3D, "add_collection3d", "add_collection3d", faces)
    constructed(mpl.patches.Ellipse, "ellipse", face)
    constructed(mpl.patches.Circle, "ellipse", face)
    constructed(mpl.image.NonUniformImage, "NonUniformImage", colormap)


def watch_networkx(networkx: Any) -> None:
    for owner in (networkx, networkx.drawing.nx_pylab):
        for part in ("nodes", "edges", "labels"):
            count(owner, f"draw_networkx_{part}", f"networkx {part}")
        colour(owner, "draw_networkx_nodes", "nodes", faces)
        colour(owner, "draw_networkx_labels", "labels", line, lambda result: result.values())
        colour(
            owner, "draw_networkx_edges", "edges", lambda r: each_face(r) if isinstance(r, list) else edges(r)
        )


def watch_squarify(squarify: Any) -> None:
    count(squarify, "plot", "squarify")
    colour(squarify, "plot", "squarify", face, lambda axes: mpl.cbook.flatten(axes.containers))


def watch_venn(venn: Any) -> None:
    constructed(venn._common.VennDiagram, "venn", lambda diagram: each_face(diagram.patches))


def seed() -> None:
    """So that a script which forgot to draws the same each time."""
    random.seed(0)
    np.random.seed(0)
    make = np.random.default_rng
    np.random.default_rng = lambda seed=None: make(0 if seed is None else seed)


def picture(figure: Any, **options: Any) -> str:
    stream = io.BytesIO()
    dpi = min(100, PICTURE_SIDE / max(figure.get_size_inches()))
    savefig(figure, stream, format="png", dpi=dpi, **options)
    return base64.b64encode(stream.getvalue()).decode()


def drawn_texts(figure: Any) -> list[str]:
    texts: list[str] = []
    for axes in figure.axes:
        axes.set_xticks([])
        axes.set_yticks([])
    pdf.RendererPdf.draw_text = lambda self, gc, x, y, text, *rest, **more: texts.append(str(text))
    savefig(figure, io.BytesIO(), format="pdf")
    return texts


def layout(figure: Any) -> list[list[int]]:
    cells = filter(None, (axes.get_subplotspec() for axes in figure.axes))
    return [
        [*c.get_gridspec().get_geometry(), c.rowspan.start, c.rowspan.stop, c.colspan.start, c.colspan.stop]
        for c in cells
    ]


def keep_rasters(artist: Any) -> int:
    """Hide all but images and meshes, and count their cells."""
    if isinstance(artist, mpl.image._ImageBase | mpl.collections.QuadMesh | mpl.collections.PolyQuadMesh):
        return max(int(np.size(artist.get_array())), int(np.size(getattr(artist, "_facecolors", 0))) // 4)
    cells = sum(map(keep_rasters, artist.get_children()))
    if not cells:
        artist.set_visible(False)
    return cells


def describe(figure: Any, with_picture: bool) -> dict[str, Any]:
    report: dict[str, Any] = {"types": list(calls), "axes": len(figure.axes)}
    report["picture"] = picture(figure, bbox_inches="tight") if with_picture else None
    report["texts"] = drawn_texts(figure)
    report["layout"] = layout(figure)
    report["colours"] = sorted({(group, c) for (group, _), read in list(painted.items()) for c in read()})
    has_data = any(axes.has_data() for axes in figure.axes) or figure.images or figure.artists
    report["blank"] = not (has_data or report["texts"])
    figure.set_layout_engine("none")
    if keep_rasters(figure) >= SMALLEST_PICTURE:
        report["rasters"] = picture(figure)
    return report


def main() -> None:
    name, with_picture = sys.argv[1], sys.argv[2] == "picture"
    mark, source = sys.stdin.buffer.readline(), sys.stdin.buffer.read()
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def fail(error: BaseException) -> NoReturn:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f"{name}, line {frame.lineno}: " for frame in frames if frame.filename == name]
        print(*lines[-1:], *traceback.format_exception_only(error), sep="", file=sys.stderr, flush=True)
        os._exit(1)

    def finish(figure: Any = None, *args: Any, **kwargs: Any) -> NoReturn:
        try:
            report = describe(figure if isinstance(figure, plt.Figure) else plt.gcf(), with_picture)
        except BaseException as error:
            fail(error)
        output.write(mark + json.dumps(report).encode())
        output.flush()
        os._exit(0)

    watch_matplotlib()
    libraries = {"networkx": watch_networkx, "squarify": watch_squarify, "matplotlib_venn": watch_venn}
    for library, watch in libraries.items():
        # They are slow to import.
        if library.encode() in source and importlib.util.find_spec(library):
            watch(importlib.import_module(library))
    seed()
    plt.show = plt.savefig = plt.Figure.savefig = plt.Figure.show = finish
    os.write(output.fileno(), b"started\n")
    script = types.ModuleType("__main__")
    script.__file__, sys.argv, sys.modules["__main__"] = name, [name], script
    try:
        exec(compile(source, name, "exec"), vars(script))
    except BaseException as error:
        if not (isinstance(error, SystemExit) and not error.code):
            fail(error)
    finish()


main()
