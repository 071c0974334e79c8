"""The report's pictures, as SVG."""

import io
from base64 import b64encode
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..cells import PROXY_ONLY, TRUE_ONLY, Cell
from .steps import Curve, drawn_at, step_curves
from .sweeps import Entry, Sweep, is_number

# Okabe and Ito's colours, which colour-blind readers can tell apart. The markers differ too.
TESTED: dict[str, Any] = {"color": "#0072B2", "marker": "o", "zorder": 3}
BESIDE: dict[str, dict[str, Any]] = {
    TRUE_ONLY: {"color": "#555555", "marker": "s"},
    PROXY_ONLY: {"color": "#E69F00", "marker": "^"},
}
BASELINE: dict[str, Any] = {"color": "#CC79A7", "marker": "D"}
RIVAL_COLORS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#555555")
FAILED = "#D55E00"
GUIDE: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 0.8}
STYLE = {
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


def sweep_pictures(sweep: Sweep) -> list[Picture]:
    """Only what has enough points to make a picture. The tables hold the rest."""
    entries, entry, field = sweep.at(sweep.level), sweep.focus, sweep.field
    cell, where = entry.cell, f" at {field} = {entry.x}" if field else ""
    at, ladder = f"at {cell.setting}", [other for other in sweep.points if other.x == entry.x]
    drawings: list[tuple[str, Callable[[], Axes]]] = []
    if len(entries) > 1:
        caption = f"{cell.measure.capitalize()} {at}, with 90% bars"
        drawings.append((caption, lambda: _rates(_axes(field), entries)))
        if any(np.isfinite(other.cell.width_mean) for other in entries):
            caption = f"Mean {cell.width_name} {at}, with its percentile band"
            drawings.append((caption, lambda: _width(_axes(field), entries)))
        if any(np.isfinite(other.cell.ess) and other.cell.is_valid for other in entries):
            caption = f"Effective sample size {at}; the dashes mark the label count"
            drawings.append((caption, lambda: _ess(_axes(field), entries)))
        if any(np.isfinite(other.cell.delay_median) for other in entries):
            drawings.append((f"Median delay {at}", lambda: _delay(_axes(field), entries)))
    if len(ladder) > 2 and cell.check != "power":
        caption = f"{cell.measure.capitalize()} less the nominal rate{where}, with 90% bars"
        drawings.append((caption, lambda: _calibration(ladder)))
    if cell.curve:
        caption = f"The share of p-values at or below each α{where}; the dashes are uniform"
        drawings.append((caption, lambda: _p_values(cell)))
    for curve in step_curves(cell):
        drawings.append((curve.caption + where, partial(_by_step, entry, curve)))
    with matplotlib.style.context(["default", STYLE]):
        return [_picture(caption, draw()) for caption, draw in drawings]


def contest_picture(rivals: list[Sweep]) -> Picture:
    """Every estimator's width: along the swept field, or else against its coverage."""
    field, level = rivals[0].field, min(rivals[0].levels, key=lambda at: abs(at - 0.9))
    with matplotlib.style.context(["default", STYLE]):
        axes = _axes(field or rivals[0].first.measure)
        axes.figure.set_size_inches(6.3, 3)  # type: ignore[union-attr]
        axes.set_position((0.11, 0.16, 0.55, 0.8))
        axes.yaxis.set_label_coords(-0.15, 0.5)
        for sweep, color, marker in zip(
            rivals, cycle(RIVAL_COLORS), cycle("osD^vP*h<"), strict=False
        ):
            entries = sweep.at(level)
            cells = [entry.cell for entry in entries]
            xs = _positions(entries) if field else [cell.rate for cell in cells]
            widths = _column(cells, "width_mean")
            _line(
                axes,
                xs,
                widths,
                {"color": color, "marker": marker, "label": f" {sweep.estimator[:34]}"},
            )
            if not field:
                axes.hlines(widths, _column(cells, "rate_low"), _column(cells, "rate_high"), color)
            for x, width, cell in zip(xs, widths, cells, strict=True):
                if not cell.is_valid:
                    axes.plot(x, width, "x", color="black", markersize=9, zorder=4)
        if not field:
            axes.axvline(level, **GUIDE)
        axes.set_ylabel(rivals[0].first.width_name)
        axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
        return _picture(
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
        axes = _axes("interval minus the truth")
        for chosen, color in [(~missed, TESTED["color"]), (missed, FAILED)]:
            # One broken line is far quicker to draw than a line for each interval.
            xs = np.column_stack([low, high, np.full(len(low), np.nan)])[chosen].ravel()
            axes.plot(xs, rank[chosen].repeat(3), color=color, linewidth=0.6)
        axes.axvline(0, color="black", linewidth=0.8)
        axes.axhline(100 * cell.level, **GUIDE)
        axes.set_ylabel("centile")
        return _picture(f"Zip plot of the first {len(low)} intervals{drawn_at(cell)}", axes)


def _axes(x_label: str) -> Axes:
    axes = Figure(figsize=(3.5, 2.5)).add_axes((0.19, 0.18, 0.77, 0.78))
    axes.set_xlabel(x_label)
    # Fixed label positions and few ticks spare most of matplotlib's layout work.
    axes.xaxis.set_label_coords(0.5, -0.13)
    axes.yaxis.set_label_coords(-0.185, 0.5)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return axes


def _picture(caption: str, axes: Axes) -> Picture:
    assert isinstance(axes.figure, Figure)
    axes.figure.savefig(buffer := io.BytesIO(), format="svg", metadata={"Date": None})
    return Picture(caption, "data:image/svg+xml;base64," + b64encode(buffer.getvalue()).decode())


def _positions(entries: list[Entry]) -> list[Any]:
    numeric = all(is_number(entry.x) for entry in entries)
    return [entry.x if numeric else str(entry.x) for entry in entries]


def _series(entries: list[Entry]) -> Iterator[tuple[list[Any], list[Cell], dict[str, Any]]]:
    """Each method's x values, cells and style."""
    xs = _positions(entries)
    for name in dict.fromkeys(name for entry in entries for name in entry.beside):
        pairs = [(x, e.beside[name]) for x, e in zip(xs, entries, strict=True) if name in e.beside]
        yield [x for x, _ in pairs], [cell for _, cell in pairs], BESIDE.get(name, BASELINE)
    yield xs, [entry.cell for entry in entries], TESTED


def _column(cells: list[Cell], name: str) -> Any:
    values = np.array([getattr(cell, name) for cell in cells], float)
    return np.where(np.isfinite(values), values, np.nan)


def _line(axes: Axes, xs: list[Any], values: Any, style: dict[str, Any]) -> None:
    axes.plot(xs, values, **style)
    if all(map(is_number, xs)) and min(xs) > 0 and max(xs) > 15 * min(xs):
        axes.set_xscale("log")
        axes.minorticks_off()
        axes.set_xticks(ticks := xs[:: -(-len(xs) // 6)], [f"{x:g}" for x in ticks])


def _rates(axes: Axes, entries: list[Entry]) -> Axes:
    """Zoomed on the method. A series that falls below the frame is pinned to its floor."""
    own = [entry.cell for entry in entries]
    nominal, room = own[0].nominal, 0.4 * min(own[0].nominal, 1 - own[0].nominal)
    floor = max(
        np.fmin.reduce(np.r_[_column(own, "rate_low"), nominal - room]) - 0.75 * room, -0.03
    )
    for xs, cells, style in _series(entries):
        values = _column(cells, "rate")
        axes.vlines(xs, _column(cells, "rate_low"), _column(cells, "rate_high"), style["color"])
        _line(axes, xs, values, style)
        if (under := values < floor).any():
            pinned = np.array(xs)[under], np.full(under.sum(), floor)
            axes.plot(*pinned, "v", color=style["color"], clip_on=False)
            label = f"off the scale, down to {values[under].min():.2f}"
            if style is BESIDE[PROXY_ONLY]:
                axes.text(0.98, 0.05, label, ha="right", color="#8a5f00", transform=axes.transAxes)
    failed = [(x, cell.rate) for x, cell in zip(xs, cells, strict=True) if not cell.ok]
    if failed:
        axes.plot(*zip(*failed, strict=True), "X", color=FAILED, markersize=9, zorder=4)
    axes.axhline(nominal, **GUIDE)
    top = np.fmax.reduce(np.r_[_column(own, "rate_high"), nominal + 0.75 * room])
    axes.set(ylim=(floor, top + 0.25 * room), ylabel=own[0].measure)
    return axes


def _calibration(ladder: list[Entry]) -> Axes:
    cells = [entry.cell for entry in ladder]
    axes, nominal = _axes("α" if cells[0].is_test else "level"), _column(cells, "nominal")
    low, rate, high = (_column(cells, name) - nominal for name in ("rate_low", "rate", "rate_high"))
    axes.vlines(nominal, low, high, TESTED["color"])
    axes.plot(nominal, rate, **TESTED)
    axes.axhline(0, **GUIDE)
    axes.set_ylabel("difference")
    return axes


def _p_values(cell: Cell) -> Axes:
    """Small p-values are the ones that decide, so α runs on a log scale."""
    axes, (alphas, shares) = _axes("α"), np.transpose(cell.curve)
    axes.plot(alphas, alphas, **GUIDE)
    axes.plot(alphas, np.where(shares > 0, shares, np.nan), **TESTED, markersize=2.5)
    axes.set(xscale="log", yscale="log", ylabel="share of p-values")
    axes.minorticks_off()
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    return axes


def _delay(axes: Axes, entries: list[Entry]) -> Axes:
    *_, (xs, cells, style) = _series(entries)
    _line(axes, xs, _column(cells, "delay_median"), style)
    axes.set_ylabel("steps")
    return axes


def _width(axes: Axes, entries: list[Entry]) -> Axes:
    for xs, cells, style in _series(entries):
        band = xs, _column(cells, "width_low"), _column(cells, "width_high")
        axes.fill_between(
            *band, color=style["color"], alpha=0.18, linewidth=0 if len(xs) > 1 else 8
        )
        _line(axes, xs, _column(cells, "width_mean"), style)
    axes.set_ylabel(entries[0].cell.width_name)
    return axes


def _ess(axes: Axes, entries: list[Entry]) -> Axes:
    """Proxy only and rejected points are left out: an invalid method's ESS means nothing."""
    *_, (xs, cells, style) = _series(entries)
    axes.plot(xs, _column(cells, "n_labeled"), **GUIDE, marker="_")
    _line(
        axes, xs, np.where([cell.is_valid for cell in cells], _column(cells, "ess"), np.nan), style
    )
    axes.set_ylabel("labels")
    return axes


def _by_step(entry: Entry, curve: Curve) -> Axes:
    axes = _axes("step")
    for _, (cell,), style in _series([entry]):
        steps, values = ([step[name] for step in cell.steps] for name in ("step", curve.name))
        finite = np.where(np.isfinite(values), values, np.nan)
        axes.plot(steps, finite, **style, markevery=1 + len(steps) // 7)
    if curve.claimed is not None:
        axes.axhline(curve.claimed, **GUIDE)
        axes.set_ylim(0, min(1.02, 1.5 * max(curve.claimed, values[-1])))
    axes.set_ylabel(curve.axis)
    return axes
