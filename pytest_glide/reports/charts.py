"""Each kind of chart in a sweep's section of the page."""

import numpy as np
from matplotlib.axes import Axes

from ..cells import PROXY_ONLY, Cell
from .canvas import BESIDE, GUIDE, TESTED, column, line, mark, new_axes, series
from .steps import Curve
from .sweeps import Entry, is_number


def rates(axes: Axes, entries: list[Entry]) -> Axes:
    """Zoomed on the method. A series that falls below the frame is pinned to its floor."""
    own = [entry.cell for entry in entries]
    if not own[0].has_level:
        return _means(axes, entries)
    nominal, room = own[0].nominal, 0.4 * min(own[0].nominal, 1 - own[0].nominal)
    floor = max(np.fmin.reduce(np.r_[column(own, "rate_low"), nominal - room]) - 0.75 * room, -0.03)
    for xs, cells, style in series(entries):
        values = column(cells, "rate")
        axes.vlines(xs, column(cells, "rate_low"), column(cells, "rate_high"), style["color"])
        line(axes, xs, values, style)
        if (under := values < floor).any():
            pinned = np.array(xs)[under], np.full(under.sum(), floor)
            axes.plot(*pinned, "v", color=style["color"], clip_on=False)
            label = f"off the scale, down to {values[under].min():.2f}"
            if style is BESIDE[PROXY_ONLY]:
                axes.text(0.98, 0.05, label, ha="right", color="#8a5f00", transform=axes.transAxes)
    mark(axes, xs, values, cells)
    axes.axhline(nominal, **GUIDE)
    top = np.fmax.reduce(np.r_[column(own, "rate_high"), nominal + 0.75 * room])
    axes.set(ylim=(floor, top + 0.25 * room), ylabel=own[0].measure)
    return axes


def _means(axes: Axes, entries: list[Entry]) -> Axes:
    """A figure that is no rate, between the dashes of what is tolerated."""
    *_, (xs, cells, style) = series(entries)
    axes.vlines(xs, column(cells, "rate_low"), column(cells, "rate_high"), style["color"])
    line(axes, xs, column(cells, "rate"), style)
    mark(axes, xs, column(cells, "rate"), cells)
    for sign in (1, -1) if cells[0].check == "bias" else (1,):
        axes.plot(xs, sign * column(cells, "target"), **GUIDE, marker="_")
    axes.set_ylabel(cells[0].measure)
    return axes


def ranks(cell: Cell) -> Axes:
    """The ranks' distribution function less the uniform one, in a pointwise band of chance."""
    axes, (quantiles, shares) = new_axes("rank of the truth"), np.transpose(cell.curve)
    count = cell.replications - cell.errors
    band = 1.96 * np.sqrt(quantiles * (1 - quantiles) / count) * (cell.basis != "exact")
    axes.fill_between(quantiles, -band, band, color="black", alpha=0.12, linewidth=0)
    axes.axhline(0, **GUIDE)
    axes.plot(quantiles, shares - quantiles, **TESTED, markersize=2.5)
    axes.set_ylabel("ECDF less uniform")
    return axes


def calibration(ladder: list[Entry]) -> Axes:
    cells = [entry.cell for entry in ladder]
    axes = new_axes("α" if cells[0].is_test else "level")
    nominal = np.array([cell.nominal for cell in cells])
    low, rate, high = (column(cells, name) - nominal for name in ("rate_low", "rate", "rate_high"))
    axes.vlines(nominal, low, high, TESTED["color"])
    axes.plot(nominal, rate, **TESTED)
    mark(axes, nominal, rate, cells)
    axes.axhline(0, **GUIDE)
    axes.set_ylabel("excess over α" if cells[0].is_test else "excess over the level")
    return axes


def p_values(cell: Cell) -> Axes:
    """Small p-values are the ones that decide, so α runs on a log scale."""
    axes, (alphas, shares) = new_axes("α"), np.transpose(cell.curve)
    axes.plot(alphas, alphas, **GUIDE)
    axes.plot(alphas, np.where(shares > 0, shares, np.nan), **TESTED, markersize=2.5)
    axes.set(xscale="log", yscale="log", ylabel="share of p-values")
    axes.minorticks_off()
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    return axes


def delay(axes: Axes, entries: list[Entry]) -> Axes:
    *_, (xs, cells, style) = series(entries)
    line(axes, xs, column(cells, "delay_median"), style)
    axes.set_ylabel("delay in steps")
    return axes


def width(axes: Axes, entries: list[Entry]) -> Axes:
    for xs, cells, style in series(entries):
        band = xs, column(cells, "width_low"), column(cells, "width_high")
        if all(map(is_number, xs)):
            axes.fill_between(*band, color=style["color"], alpha=0.18, linewidth=0)
        else:
            axes.vlines(*band, color=style["color"], alpha=0.18, linewidth=8)
        line(axes, xs, column(cells, "width_mean"), style)
    mark(axes, xs, column(cells, "width_mean"), cells, of_ess=True)
    axes.set_ylabel(entries[0].cell.width_name)
    return axes


def ess(axes: Axes, entries: list[Entry]) -> Axes:
    """Proxy only and rejected points are left out: an invalid method's ESS means nothing."""
    *_, (xs, cells, style) = series(entries)
    axes.plot(xs, column(cells, "n_labeled"), **GUIDE, marker="_")
    line(axes, xs, np.where([cell.is_valid for cell in cells], column(cells, "ess"), np.nan), style)
    mark(axes, xs, column(cells, "ess"), cells, of_ess=True)
    axes.set_ylabel("ESS in labels")
    return axes


def by_step(entry: Entry, curve: Curve) -> Axes:
    axes = new_axes("step")
    for _, (cell,), style in series([entry]):
        steps, values = ([step[name] for step in cell.steps] for name in ("step", curve.name))
        finite = np.where(np.isfinite(values), values, np.nan)
        axes.plot(steps, finite, **style, markevery=1 + len(steps) // 7)
    if curve.claimed is not None:
        axes.axhline(curve.claimed, **GUIDE)
        axes.set_ylim(0, min(1.02, 1.5 * max(curve.claimed, values[-1])))
    axes.set_ylabel(curve.axis)
    return axes
