"""Which pictures the page shows."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes

from ..cells import Cell
from . import charts
from .canvas import (
    BASELINE,
    BESIDE,
    FAILED,
    GUIDE,
    RIVAL_COLORS,
    RIVAL_MARKERS,
    STYLE,
    TESTED,
    Picture,
    column,
    line,
    mark,
    new_axes,
    picture,
    positions,
)
from .loops import loop_panels, marked_steps, shifts, steps
from .steps import step_curves
from .summary import has_answers, lacks_ess
from .sweeps import Crossing, Entry

LOOP_PANEL = 8.0, 1.6
"""The width and the height of a panel of a nested-loop plot, in inches."""


def sweep_pictures(crossing: Crossing) -> list[Picture]:
    """Only what has enough points to make a picture. The tables hold the rest."""
    sweep = crossing.whole
    entries, entry, field = sweep.at(sweep.level), sweep.focus, sweep.field
    cell, where = entry.cell, crossing.where(entry)
    at = f" at {cell.setting}" * cell.has_level
    ladder = [other for other in sweep.points if other.x == entry.x]
    drawings: list[tuple[str, Callable[[], Axes]]] = []
    if len(entries) > 1 and len(crossing.parts) == 1:
        drawings.append((_rates_caption(cell), lambda: charts.rates(new_axes(field), entries)))
        if any(np.isfinite(other.cell.width_mean) for other in entries):
            caption = f"Mean {cell.width_name}{at}, with its percentile band"
            drawings.append((caption, lambda: charts.width(new_axes(field), entries)))
        if any(np.isfinite(other.cell.ess) and other.cell.is_valid for other in entries):
            caption = f"Effective sample size{at}; the dashes mark the label count"
            drawings.append((caption, lambda: charts.ess(new_axes(field), entries)))
        if any(np.isfinite(other.cell.delay_median) for other in entries):
            drawings.append((f"Median delay{at}", lambda: charts.delay(new_axes(field), entries)))
    if len(ladder) > 2 and cell.check != "power" and has_answers(cell):
        caption = f"{cell.measure.capitalize()} less the nominal rate{where}{_bars(cell)}"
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


def _rates_caption(cell: Cell, where: str = "") -> str:
    dashes = "" if cell.has_level else "; the dashes mark what is tolerated"
    dashes = "; the dashes mark what is needed" if cell.check == "power" else dashes
    return f"{cell.measure.capitalize()} at {cell.setting}{where}{_bars(cell)}{dashes}"


def _bars(cell: Cell) -> str:
    return ", exactly" if cell.basis == "exact" else ", with 90% bars"


def loop_picture(crossing: Crossing) -> Picture:
    """A sweep over several fields as one nested-loop plot, with a panel for each kind of figure."""
    entries = crossing.whole.at(crossing.whole.level)
    cells, first = [entry.cell for entry in entries], entries[0].cell
    is_valid = [cell.is_valid for cell in cells]
    further = {
        first.width_name: column(cells, "width_mean"),
        "ESS": np.where(is_valid, column(cells, "ess"), np.nan),
        "median delay": column(cells, "delay_median"),
    }
    further = {label: values for label, values in further.items() if np.isfinite(values).any()}
    with matplotlib.style.context(["default", STYLE]):
        top, *below = loop_panels(_loops(crossing, entries), 1 + len(further), LOOP_PANEL, 0.1)
        _loop_rates(top, entries)
        for axes, (label, values) in zip(below, further.items(), strict=True):
            if label == first.width_name:
                _loop_baselines(axes, entries, "width_mean")
            if label == "ESS":
                steps(axes, column(cells, "n_labeled"), GUIDE)
            mark(axes, marked_steps(axes, values, None, TESTED), values, cells, of_ess=True)
            axes.set_ylabel(label)
        caption = _rates_caption(first, " in every setting")
        dashes = "; the dashes under the ESS mark the label count" * ("ESS" in further)
        return picture(caption + dashes, top)


def _loops(crossing: Crossing, entries: list[Entry]) -> dict[str, list[str]]:
    return {name: [str(entry.x[k]) for entry in entries] for k, name in enumerate(crossing.fields)}


def _loop_rates(axes: Axes, entries: list[Entry]) -> None:
    """Zoomed on the method, so a baseline that is far off leaves the frame."""
    cells = [entry.cell for entry in entries]
    rates, bars = column(cells, "rate"), (column(cells, "rate_low"), column(cells, "rate_high"))
    xs = marked_steps(axes, rates, bars, TESTED)
    claimed = np.array([cell.nominal if cell.has_level else cell.target for cell in cells])
    for sign in (1, -1) if cells[0].check == "bias" else (1,):
        steps(axes, sign * claimed, GUIDE)
    mark(axes, xs, rates, cells)
    axes.margins(y=0.15)
    axes.set(ylim=axes.get_ylim(), ylabel=cells[0].measure)
    _loop_baselines(axes, entries, "rate")
    floor = axes.get_ylim()[0]
    below = {name for e in entries for name, other in e.beside.items() if other.rate < floor}
    if below:
        note = f"falls below the scale: {', '.join(sorted(below))}"
        axes.text(0.995, 0.97, note, ha="right", va="top", size=8, transform=axes.transAxes)


def _loop_baselines(axes: Axes, entries: list[Entry], figure: str) -> None:
    for name in dict.fromkeys(name for entry in entries for name in entry.beside):
        values = column([entry.beside.get(name) for entry in entries], figure)
        marked_steps(axes, values, None, BESIDE.get(name, BASELINE), shift=0.25)


def contest_picture(crossed: list[Crossing]) -> Picture:
    """Every estimator's width: along the swept fields, or else against its coverage."""
    rivals = [crossing.whole for crossing in crossed]
    field, level = rivals[0].field, min(rivals[0].levels, key=lambda at: abs(at - 0.9))
    first = rivals[0].first
    at = f" at level {level:g}" * first.has_level
    caption = f"Mean {first.width_name}{at}; × is not valid"
    styles = [
        {"color": color, "marker": marker, "label": f" {sweep.estimator[:34]}"}
        for sweep, color, marker in zip(rivals, cycle(RIVAL_COLORS), cycle(RIVAL_MARKERS))
    ]
    if len(crossed[0].parts) > 1:
        return _loop_contest(crossed, level, styles, caption)
    with matplotlib.style.context(["default", STYLE]):
        axes = new_axes(field or rivals[0].first.measure)
        axes.figure.set_size_inches(6.3, 3)  # type: ignore[union-attr]
        axes.set_position((0.11, 0.16, 0.55, 0.8))
        axes.yaxis.set_label_coords(-0.15, 0.5)
        for sweep, style in zip(rivals, styles, strict=True):
            entries = sweep.at(level)
            cells = [entry.cell for entry in entries]
            xs = positions(entries) if field else [cell.rate for cell in cells]
            widths = column(cells, "width_mean")
            line(axes, xs, widths, style)
            if not field:
                bars = column(cells, "rate_low"), column(cells, "rate_high")
                axes.hlines(widths, *bars, style["color"])
            _cross_out_invalid(axes, xs, cells)
        if not field:
            axes.axvline(level if first.has_level else first.target, **GUIDE)
        axes.set_ylabel(rivals[0].first.width_name)
        axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
        return picture(caption, axes)


def _loop_contest(
    rivals: list[Crossing], level: float, styles: list[dict[str, Any]], caption: str
) -> Picture:
    settings = rivals[0].whole.at(level)
    with matplotlib.style.context(["default", STYLE]):
        top = 0.15 + 0.2 * -(-len(rivals) // 3)
        (axes,) = loop_panels(_loops(rivals[0], settings), 1, (LOOP_PANEL[0], 2.6), top)
        for rival, style, shift in zip(rivals, styles, shifts(len(rivals)), strict=True):
            own = {entry.x: entry.cell for entry in rival.whole.at(level)}
            cells = [own.get(entry.x) for entry in settings]
            xs = marked_steps(axes, column(cells, "width_mean"), None, style, shift)
            _cross_out_invalid(axes, xs, cells)
        axes.set_ylabel(settings[0].cell.width_name)
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
        return picture(caption, axes)


def _cross_out_invalid(axes: Axes, xs: Any, cells: Sequence[Cell | None]) -> None:
    for x, cell, width in zip(xs, cells, column(cells, "width_mean"), strict=True):
        if cell and not cell.is_valid:
            axes.plot(x, width, "x", color="black", markersize=9, zorder=4)


def zip_picture(cell: Cell) -> Picture | None:
    """The first intervals, ranked by how far each is from the truth in its own half-widths."""
    # A sequence misses as a whole path, so its intervals at one step can look right.
    if cell.steps or lacks_ess(cell):
        return None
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
            # A line of no length would not show.
            if (points := chosen & (high - low < 0.01 * reach)).any():
                axes.plot(low[points], rank[points], ".", color=color, markersize=2)
        axes.axvline(0, color="black", linewidth=0.8)
        axes.axhline(100 * cell.level, **GUIDE)
        axes.set_ylabel("centile")
        which = f" for {cell.coordinate}" * bool(cell.coordinate) + f" at {cell.setting}"
        caption = f"Zip plot of {len(low)} intervals{which}: misses should start at the dashes"
        return picture(caption, axes)
