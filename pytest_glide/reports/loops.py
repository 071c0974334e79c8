"""Nested-loop plots (Rücker and Schwarzer 2014): all settings of several factors along one axis."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..scenarios.base import Array

LEFT, RIGHT, BOTTOM, GAP, ROW = 0.95, 0.12, 0.08, 0.14, 0.24
"""In inches: the margins, the gap between panels, and the height of a factor's row."""
LETTER = 0.072
"""About the width of a letter under the axis, in inches."""
BARS_UP_TO = 100
"""With more settings than this, error bars would hide the lines."""
MARKERS_UP_TO = 60

Loops = Mapping[str, Sequence[str]]
"""For each factor from the outermost inwards, its value in each setting."""


def loop_panels(loops: Loops, count: int, size: tuple[float, float], top: float) -> list[Axes]:
    """``count`` panels of that ``size`` in inches, over the factors and under a margin ``top``."""
    settings = len(next(iter(loops.values())))
    left = max(LEFT, LETTER * max(map(len, loops)) + 0.25)
    width, inner = size[0], size[0] - left - RIGHT
    rows = {name: 1 if _labels_fit(values, inner) else 1.7 for name, values in loops.items()}
    below = ROW * sum(rows.values())
    height = top + count * (size[1] + GAP) + below + BOTTOM
    figure = Figure(figsize=(width, height))

    def new_axes(bottom: float, tall: float) -> Axes:
        axes = figure.add_axes((left / width, bottom / height, inner / width, tall / height))
        axes.set(xlim=(-0.5, settings - 0.5), xticks=[])
        return axes

    panels = [new_axes(height - top - (k + 1) * size[1] - k * GAP, size[1]) for k in range(count)]
    outermost = _runs(next(iter(loops.values()))) if len(loops) > 1 else []
    for axes in panels:
        axes.yaxis.set_label_coords(-0.62 / inner, 0.5)
        for _, start, _ in outermost[1:]:
            axes.axvline(start - 0.5, color="#cccccc", linewidth=0.6, zorder=0)
    _draw_factors(new_axes(BOTTOM, below + GAP / 2), loops, rows)
    return panels


def steps(axes: Axes, values: Array, style: Mapping[str, Any]) -> None:
    """One level stretch for each setting, with a gap where the value is NaN."""
    edges = np.arange(len(values) + 1) - 0.5
    axes.plot(edges.repeat(2)[1:-1], np.repeat(values, 2), **{**style, "marker": ""})


def marked_steps(
    axes: Axes,
    values: Array,
    bars: tuple[Array, Array] | None,
    style: Mapping[str, Any],
    shift: float = 0.0,
) -> Array:
    """Steps with markers and bars, moved by ``shift`` so that they stand apart. Returns their x."""
    xs = np.arange(len(values)) + shift
    steps(axes, values, {**style, "linewidth": 1.0, "label": None})
    if bars is not None and len(values) <= BARS_UP_TO:
        axes.vlines(xs, *bars, color=style["color"], linewidth=0.7, alpha=0.7)
    every = -(-len(values) // MARKERS_UP_TO)
    axes.plot(xs, values, **style, linestyle="", markersize=3.5, markevery=every)
    return xs


def shifts(count: int, spread: float = 0.7) -> list[float]:
    """Even places for so many methods within one setting."""
    return [spread * ((k + 0.5) / count - 0.5) for k in range(count)]


def _runs(values: Sequence[str]) -> list[tuple[str, int, int]]:
    runs, start = [], 0
    for value, alike in groupby(values):
        stop = start + len(list(alike))
        runs.append((value, start, stop))
        start = stop
    return runs


def _labels_fit(values: Sequence[str], inches: float) -> bool:
    each = inches / len(values)
    return all(LETTER * (len(text) + 0.3) <= each * (b - a) for text, a, b in _runs(values))


def _draw_factors(axes: Axes, loops: Loops, rows: Mapping[str, float]) -> None:
    """The innermost factor comes first. Where its values do not fit, a staircase shows them."""
    axes.set_ylim(sum(rows.values()), 0)
    axes.set_axis_off()
    top = 0.0
    for name, values in reversed(list(loops.items())):
        label_at = (-0.012, top + rows[name] / 2)
        axes.text(*label_at, name, ha="right", va="center", transform=axes.get_yaxis_transform())
        if rows[name] == 1:
            runs = _runs(values)
            stretches = [(start - 0.5, stop - start) for _, start, stop in runs]
            axes.broken_barh(stretches, (top + 0.06, 0.88), facecolor="#e9e9e9", edgecolor="white")
            for text, start, stop in runs:
                axes.text(
                    (start + stop - 1) / 2, top + 0.53, text, ha="center", va="center", size=8
                )
        else:
            order = list(dict.fromkeys(values))
            height = np.array([order.index(value) for value in values]) / max(len(order) - 1, 1)
            steps(axes, top + 0.9 - 0.75 * height, {"color": "#555555", "linewidth": 0.7})
            listed = order if len(order) <= 12 else [*order[:3], "…", order[-1]]
            text = f"from the lowest step: {', '.join(listed)}"
            axes.text(-0.5, top + 1.33, text, va="center", size=8)
        top += rows[name]
