"""What all pictures share: their colours, their axes, and how they become SVG."""

import io
from base64 import b64encode
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..cells import PROXY_ONLY, TRUE_ONLY, Cell
from .sweeps import Entry, is_number

# Okabe and Ito's colours, which colour-blind readers can tell apart. The markers differ too.
TESTED: dict[str, Any] = {"color": "#0072B2", "marker": "o", "zorder": 3}
BESIDE: dict[str, dict[str, Any]] = {
    TRUE_ONLY: {"color": "#555555", "marker": "s"},
    PROXY_ONLY: {"color": "#E69F00", "marker": "^"},
}
BASELINE: dict[str, Any] = {"color": "#CC79A7", "marker": "D"}
RIVAL_COLORS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#555555")
RIVAL_MARKERS = "osD^vP*h<"
FAILED = "#D55E00"
GUIDE: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 0.8}
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "glide",
    "text.parse_math": False,
    "font.size": 9,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
}


class Picture(NamedTuple):
    caption: str
    source: str


def new_axes(x_label: str) -> Axes:
    axes = Figure(figsize=(3.5, 2.5)).add_axes((0.19, 0.18, 0.77, 0.78))
    axes.set_xlabel(x_label)
    # Fixed label positions and few ticks spare most of matplotlib's layout work.
    axes.xaxis.set_label_coords(0.5, -0.13)
    axes.yaxis.set_label_coords(-0.185, 0.5)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return axes


def picture(caption: str, axes: Axes) -> Picture:
    assert isinstance(axes.figure, Figure)
    axes.figure.savefig(buffer := io.BytesIO(), format="svg", metadata={"Date": None})
    return Picture(caption, "data:image/svg+xml;base64," + b64encode(buffer.getvalue()).decode())


def positions(entries: list[Entry]) -> list[Any]:
    numeric = all(is_number(entry.x) for entry in entries)
    return [entry.x if numeric else str(entry.x) for entry in entries]


def series(entries: list[Entry]) -> Iterator[tuple[list[Any], list[Cell], dict[str, Any]]]:
    """Each method's x values, cells and style."""
    xs = positions(entries)
    for name in dict.fromkeys(name for entry in entries for name in entry.beside):
        pairs = [(x, e.beside[name]) for x, e in zip(xs, entries, strict=True) if name in e.beside]
        yield [x for x, _ in pairs], [cell for _, cell in pairs], BESIDE.get(name, BASELINE)
    yield xs, [entry.cell for entry in entries], TESTED


def column(cells: Sequence[Cell | None], name: str) -> Any:
    values = np.array([getattr(cell, name) if cell else np.nan for cell in cells], float)
    return np.where(np.isfinite(values), values, np.nan)


def line(axes: Axes, xs: list[Any], values: Any, style: dict[str, Any]) -> None:
    # Nothing lies between two names, so no line joins them.
    axes.plot(xs, values, **style, linestyle="-" if all(map(is_number, xs)) else "")
    if not all(map(is_number, xs)):
        axes.set_xticks(xs[:: -(-len(xs) // 5)])
    elif min(xs) > 0 and max(xs) > 15 * min(xs):
        axes.set_xscale("log")
        axes.minorticks_off()
        axes.set_xticks(ticks := xs[:: -(-len(xs) // 6)], [f"{x:g}" for x in ticks])
