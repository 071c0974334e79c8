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
from .summary import has_answers, lacks_ess
from .sweeps import Entry, Sweep, is_number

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
NO_FIGURE = "nothing was measured"
MARKS: dict[str, dict[str, Any]] = {
    "fails its test": {"marker": "X", "color": FAILED, "markersize": 9},
    "known shortfall": {"marker": "X", "color": "black", "markersize": 9},
    "still open": {"marker": "o", "color": "black", "markersize": 9, "fillstyle": "none"},
    NO_FIGURE: {"marker": "", "color": "#F2CFB3", "linewidth": 8},
}
"""What is drawn over a point that is not as expected."""
SYMBOLS = {"": "▮", "o": "○", "X": "✖", "s": "■", "^": "▲", "D": "◆"}
"""The markers as text, for the page's keys."""
MOST_NAMES, LONGEST_NAME, LETTERS_ACROSS = 12, 16, 36
"""For an axis of names: how many are shown, how much of each, and what fits side by side."""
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
    answered = [bool(cell and has_answers(cell)) for cell in cells]
    return np.where(np.isfinite(values) & answered, values, np.nan)


def mark_of(cell: Cell) -> str:
    if np.isnan(cell.rate) or not has_answers(cell):
        return NO_FIGURE
    if not cell.ok:
        return "fails its test"
    return "known shortfall" if cell.known else "still open" if cell.is_open else ""


def marks_in(sweep: Sweep) -> dict[str, dict[str, Any]]:
    """For its key. Without a field, only a plot along three levels or more has marks."""
    along_levels = sweep.points if len(sweep.points) > 2 else []
    entries = sweep.at(sweep.level) if sweep.field else along_levels
    used = {mark_of(entry.cell) for entry in entries}
    return {name: style for name, style in MARKS.items() if name in used}


def mark(axes: Axes, xs: Any, values: Any, cells: Sequence[Cell], of_ess: bool = False) -> None:
    """Mark the points that are not as expected, on the plots of the figure that is at fault."""
    for x, value, cell in zip(xs, values, cells, strict=True):
        name = mark_of(cell)
        if name == NO_FIGURE:
            axes.plot([x, x], [0, 1], **MARKS[name], transform=axes.get_xaxis_transform())
        elif name and lacks_ess(cell) == of_ess:
            axes.plot([x], [value], **MARKS[name], zorder=4, clip_on=False)


def line(axes: Axes, xs: list[Any], values: Any, style: dict[str, Any]) -> None:
    # Nothing lies between two names, so no line joins them.
    axes.plot(xs, values, **style, linestyle="-" if all(map(is_number, xs)) else "")
    if not all(map(is_number, xs)):
        _name_ticks(axes, xs)
    elif min(xs) > 0 and max(xs) > 15 * min(xs):
        axes.set_xscale("log")
        axes.minorticks_off()
        axes.set_xticks(ticks := xs[:: -(-len(xs) // 6)], [f"{x:g}" for x in ticks])


def _name_ticks(axes: Axes, names: list[str]) -> None:
    """Names that do not fit side by side are slanted, and long ones lose their middle."""
    shown, half = names[:: -(-len(names) // MOST_NAMES)], LONGEST_NAME // 2
    axes.set_xlim(-0.5, len(names) - 0.5)
    if len(shown) * (max(map(len, shown)) + 1) <= LETTERS_ACROSS:
        axes.set_xticks(shown)
        return
    labels = [
        name if len(name) <= LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"
        for name in shown
    ]
    axes.set_xticks(shown, labels, rotation=35, rotation_mode="anchor", ha="right", size=8)
    box, bottom = axes.get_position(), 0.38
    axes.set_position((box.x0, bottom, box.width, box.y1 - bottom))
    axes.xaxis.set_label_coords(0.5, -0.55)
