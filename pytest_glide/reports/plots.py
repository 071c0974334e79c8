"""Which pictures the page shows."""

from collections.abc import Callable
from functools import partial
from itertools import cycle

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes

from ..cells import Cell
from . import charts
from .canvas import (
    FAILED,
    GUIDE,
    RIVAL_COLORS,
    STYLE,
    TESTED,
    Picture,
    column,
    line,
    new_axes,
    picture,
    positions,
)
from .steps import drawn_at, step_curves
from .sweeps import Sweep


def sweep_pictures(sweep: Sweep) -> list[Picture]:
    """Only what has enough points to make a picture. The tables hold the rest."""
    entries, entry, field = sweep.at(sweep.level), sweep.focus, sweep.field
    cell, where = entry.cell, f" at {field} = {entry.x}" if field else ""
    at, ladder = f"at {cell.setting}", [other for other in sweep.points if other.x == entry.x]
    drawings: list[tuple[str, Callable[[], Axes]]] = []
    if len(entries) > 1:
        caption = f"{cell.measure.capitalize()} {at}, with 90% bars"
        drawings.append((caption, lambda: charts.rates(new_axes(field), entries)))
        if any(np.isfinite(other.cell.width_mean) for other in entries):
            caption = f"Mean {cell.width_name} {at}, with its percentile band"
            drawings.append((caption, lambda: charts.width(new_axes(field), entries)))
        if any(np.isfinite(other.cell.ess) and other.cell.is_valid for other in entries):
            caption = f"Effective sample size {at}; the dashes mark the label count"
            drawings.append((caption, lambda: charts.ess(new_axes(field), entries)))
        if any(np.isfinite(other.cell.delay_median) for other in entries):
            drawings.append((f"Median delay {at}", lambda: charts.delay(new_axes(field), entries)))
    if len(ladder) > 2 and cell.check != "power":
        caption = f"{cell.measure.capitalize()} less the nominal rate{where}, with 90% bars"
        drawings.append((caption, lambda: charts.calibration(ladder)))
    if cell.curve and cell.check == "calibration":
        caption = f"Rank ECDF less the uniform one{where}, in a pointwise 95% band"
        drawings.append((caption, lambda: charts.ranks(cell)))
    elif cell.curve:
        caption = f"The share of p-values at or below each α{where}; the dashes are uniform"
        drawings.append((caption, lambda: charts.p_values(cell)))
    for curve in step_curves(cell):
        drawings.append((curve.caption + where, partial(charts.by_step, entry, curve)))
    with matplotlib.style.context(["default", STYLE]):
        return [picture(caption, draw()) for caption, draw in drawings]


def contest_picture(rivals: list[Sweep]) -> Picture:
    """Every estimator's width: along the swept field, or else against its coverage."""
    field, level = rivals[0].field, min(rivals[0].levels, key=lambda at: abs(at - 0.9))
    with matplotlib.style.context(["default", STYLE]):
        axes = new_axes(field or rivals[0].first.measure)
        axes.figure.set_size_inches(6.3, 3)  # type: ignore[union-attr]
        axes.set_position((0.11, 0.16, 0.55, 0.8))
        axes.yaxis.set_label_coords(-0.15, 0.5)
        for sweep, color, marker in zip(
            rivals, cycle(RIVAL_COLORS), cycle("osD^vP*h<"), strict=False
        ):
            entries = sweep.at(level)
            cells = [entry.cell for entry in entries]
            xs = positions(entries) if field else [cell.rate for cell in cells]
            widths = column(cells, "width_mean")
            line(
                axes,
                xs,
                widths,
                {"color": color, "marker": marker, "label": f" {sweep.estimator[:34]}"},
            )
            if not field:
                axes.hlines(widths, column(cells, "rate_low"), column(cells, "rate_high"), color)
            for x, width, cell in zip(xs, widths, cells, strict=True):
                if not cell.is_valid:
                    axes.plot(x, width, "x", color="black", markersize=9, zorder=4)
        if not field:
            axes.axvline(level, **GUIDE)
        axes.set_ylabel(rivals[0].first.width_name)
        axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
        return picture(
            f"Mean {rivals[0].first.width_name} at level {level:g}; × is not valid", axes
        )


def zip_picture(cell: Cell) -> Picture | None:
    """The first intervals, ranked by how far each is from the truth in its own half-widths."""
    low, high, _ = np.reshape(cell.intervals, (-1, 3)).T
    low, high = low[~np.isnan(low)], high[~np.isnan(low)]
    finite = np.r_[low[np.isfinite(low)], high[np.isfinite(high)]]
    if not len(finite):
        return None
    reach = 1.1 * abs(finite).max() or 1
    low, high = low.clip(-reach, reach), high.clip(-reach, reach)
    order = np.argsort(abs(low + high) / (high - low + 1e-12 * reach), kind="stable")
    low, high, rank = low[order], high[order], 100 * np.arange(1, len(low) + 1) / len(low)
    missed = (low > 0) | (high < 0)
    with matplotlib.style.context(["default", STYLE]):
        axes = new_axes("interval minus the truth")
        for chosen, color in [(~missed, TESTED["color"]), (missed, FAILED)]:
            # One broken line is far quicker to draw than a line for each interval.
            xs = np.column_stack([low, high, np.full(len(low), np.nan)])[chosen].ravel()
            axes.plot(xs, rank[chosen].repeat(3), color=color, linewidth=0.6)
        axes.axvline(0, color="black", linewidth=0.8)
        axes.axhline(100 * cell.level, **GUIDE)
        axes.set_ylabel("centile")
        return picture(f"Zip plot of the first {len(low)} intervals{drawn_at(cell)}", axes)
