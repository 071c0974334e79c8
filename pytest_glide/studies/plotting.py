"""Figures of a simulation study."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from math import nan
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ..errors import InputError, one_of
from ..reports.canvas import GUIDE, RIVAL_COLORS, RIVAL_MARKERS, STYLE
from ..reports.loops import loop_panels, marked_steps, shifts, steps
from ..scenarios.base import Array
from .replications import positions

__tracebackhide__ = True

FIGURES = ("measure", "value", "mc_se", "replications", "verdict")
LABELS = {
    "broken": "Failed fits",
    "empirical_se": "Empirical SE",
    "model_se": "Model SE",
    "model_se_error": "Error of model SE",
    "mse": "MSE",
    "bias_eliminated_coverage": "Bias-elim. coverage",
    "width": "Mean width",
    "rejection": "Rejection rate",
}
COVERAGES = ("coverage", "bias_eliminated_coverage")
SHARES = ("broken", "rejection", *COVERAGES)
RELATIVE = ("relative_bias", "model_se_error", "precision_gain")
MOST_LOLLIPOP_SETTINGS = 6
WIDTH = 6.5
"""That of the text on a page, in inches."""
Z = 1.96
HOLLOW: dict[str, Any] = {"linestyle": "", "markerfacecolor": "white", "zorder": 5}


class Series(NamedTuple):
    """One measure of one method, in each setting."""

    value: Array
    low: Array
    high: Array
    some_failed: Array
    style: dict[str, Any]


def plot_performance(table: pd.DataFrame, measure: str | Iterable[str]) -> Figure:
    """Draw measures of a simulation study, with 95% Monte Carlo intervals.

    Up to six settings are drawn as lollipops, and more as a nested-loop plot. Its loops follow the
    table's columns, with the first factor outermost. A hollow marker shows where fits failed.

    Parameters
    ----------
    table : DataFrame
        What ``performance`` returns, or some of its rows.
    measure : str or list of str
        Such as ``"bias"`` or ``"coverage"``. Each gets a panel.

    Returns
    -------
    matplotlib.figure.Figure
        Its first axes are the panels, in order. Write it with ``savefig``.

    Examples
    --------
    >>> from pytest_glide import performance
    >>> fits = pd.DataFrame({"method": ["a", "a", "b", "b"], "estimate": [0.4, 0.5, 0.9, 0.7]})
    >>> plot_performance(performance(fits, truth=0.5), "bias").axes[0].get_xlabel()
    'Bias'
    """
    if not {"measure", "value", "mc_se"} <= set(getattr(table, "columns", ())):
        raise InputError(
            "plot_performance draws the table that performance returns, with its columns measure, "
            "value and mc_se. Call performance first."
        )
    measures = [measure] if isinstance(measure, str) else list(measure)
    for name in measures or [""]:
        one_of("measure for this table", name, dict.fromkeys(table["measure"]))
    study = _Study(table[table["measure"].isin([*measures, "broken"])], measures)
    with matplotlib.rc_context(STYLE):
        is_small = len(study.settings) <= MOST_LOLLIPOP_SETTINGS
        return _lollipops(study) if is_small else _nested_loops(study)


@dataclass(frozen=True)
class _Study:
    rows: pd.DataFrame
    measures: list[str]

    @cached_property
    def factors(self) -> list[Hashable]:
        """Those that vary. A column that was added later counts only if rows are alike without."""
        columns = self.rows.columns.tolist()
        named = columns[: columns.index("measure")]
        if self.rows.duplicated([*named, "measure"]).any():
            named = columns
        factors = (name for name in named if name not in ("method", *FIGURES))
        return [name for name in factors if self.rows[name].nunique(dropna=False) > 1]

    @cached_property
    def setting(self) -> Array:
        """For each row, the position of its setting."""
        keys = [self.rows[name] for name in self.factors]
        return positions(keys) if keys else np.zeros(len(self.rows), int)

    @cached_property
    def settings(self) -> pd.DataFrame:
        return self.rows.iloc[np.unique(self.setting, return_index=True)[1]]

    @cached_property
    def loops(self) -> dict[str, list[str]]:
        return {str(name): list(map(_text, self.settings[name])) for name in self.factors}

    @cached_property
    def method(self) -> Array:
        """For each row, the name of its method."""
        names = self.rows["method"] if "method" in self.rows else [""] * len(self.rows)
        return np.array(list(map(str, names)))

    @cached_property
    def styles(self) -> dict[str, dict[str, Any]]:
        """A method keeps its colour in a figure of a measure that another method lacks."""
        looks = zip(dict.fromkeys(self.method), cycle(RIVAL_COLORS), cycle(RIVAL_MARKERS))
        shown = set(self.method[self.rows["measure"].isin(self.measures)])
        return {
            str(name): {"color": color, "marker": marker}
            for name, color, marker in looks
            if name in shown or self._column(name, "broken", "value").min() == 1
        }

    def series(self, measure: str) -> Iterator[Series]:
        ends = (0, 1) if measure in SHARES else (-np.inf, np.inf)
        for name, style in self.styles.items():
            value, mc_se = (self._column(name, measure, column) for column in ("value", "mc_se"))
            low, high = np.clip([value - Z * mc_se, value + Z * mc_se], *ends)
            some_failed = (self._column(name, "broken", "value") > 0) & (measure != "broken")
            yield Series(value, low, high, some_failed & ~np.isnan(value), style)

    def target(self, measure: str) -> Array | None:
        """What the measure is ideally, or for rejections what it is under the null."""
        if measure in (*COVERAGES, "rejection") and "level" in self.settings:
            level = self.settings["level"].to_numpy(float)
            return 1 - level if measure == "rejection" else level
        return np.zeros(len(self.settings)) if measure in ("bias", *RELATIVE) else None

    def failure_note(self) -> str:
        is_shown = np.isin(self.method, list(self.styles))
        most = self.rows["value"][(self.rows["measure"] == "broken") & is_shown].max()
        is_worth_saying = most > 0 and self.measures != ["broken"]
        return f"some fits failed (up to {100 * most:.3g}%)" if is_worth_saying else ""

    def _column(self, method: str, measure: str, column: str) -> Array:
        chosen = (self.method == method) & (self.rows["measure"] == measure).to_numpy()
        if len(np.unique(self.setting[chosen])) < chosen.sum():
            raise InputError(
                f"The table has several rows of {measure} for one method and setting. Keep the "
                "columns of all factors, and give tables that were joined a column that tells "
                "them apart."
            )
        values = np.full(len(self.settings), nan)
        values[self.setting[chosen]] = self.rows[column].to_numpy(float)[chosen]
        return np.where(np.isfinite(values), values, nan)


def _nested_loops(study: _Study) -> Figure:
    handles = _legend_handles(study, with_methods=True)
    columns = _legend_columns(handles)
    top = 0.12 + 0.2 * -(-len(handles) // columns)
    size = WIDTH, 2.4 if len(study.measures) == 1 else 1.65
    panels = loop_panels(study.loops, len(study.measures), size, top)
    for axes, measure in zip(panels, study.measures, strict=True):
        for series, shift in zip(study.series(measure), shifts(len(study.styles)), strict=True):
            value, low, high, some_failed, style = series
            xs = marked_steps(axes, value, (low, high), style, shift)
            axes.plot(xs[some_failed], value[some_failed], **style, **HOLLOW, markersize=4)
        if (target := study.target(measure)) is not None:
            steps(axes, target, GUIDE)
        _label(axes.yaxis, measure)
    return _with_legend(panels[0], handles)


def _lollipops(study: _Study) -> Figure:
    """A row for each method, under a heading for each setting."""
    methods, count = list(study.styles), len(study.settings)
    has_headings = bool(study.factors)
    first_rows = np.arange(count) * (len(methods) + has_headings) + has_headings
    total = count * (len(methods) + has_headings)
    handles = _legend_handles(study, with_methods=False)
    width = WIDTH if len(study.measures) > 1 else 0.7 * WIDTH
    figure = Figure((width, 0.7 + 0.22 * (total + bool(handles))), layout="constrained")
    panels = figure.subplots(1, len(study.measures), sharey=True, squeeze=False)[0]
    for axes, measure in zip(panels, study.measures, strict=True):
        target = study.target(measure)
        for row, (value, low, high, some_failed, style) in enumerate(study.series(measure)):
            ys, color = first_rows + row, style["color"]
            axes.hlines(ys, 0 if target is None else target, value, color, linewidth=0.8)
            axes.hlines(ys, low, high, color, linewidth=5, alpha=0.3)
            axes.plot(value, ys, **style, linestyle="", markersize=5)
            axes.plot(value[some_failed], ys[some_failed], **style, **HOLLOW, markersize=5)
        if target is not None:
            axes.vlines(target, first_rows - 0.5, first_rows + len(methods) - 0.5, **GUIDE)
        axes.tick_params(axis="y", length=0)
        _label(axes.xaxis, measure, ticks=5 if len(panels) < 3 else 3)

    labels = []
    for setting in range(count):
        heading = ", ".join(f"{name} = {values[setting]}" for name, values in study.loops.items())
        labels += [heading] * has_headings + methods
    panels[0].set_yticks(range(total), labels)
    panels[0].set_ylim(total - 0.4, -0.6)
    for label in panels[0].get_yticklabels()[:: len(methods) + 1] if has_headings else ():
        label.set_fontweight("bold")
    return _with_legend(panels[0], handles)


def _label(axis: Any, measure: str, ticks: int = 5) -> None:
    axis.set_label_text(LABELS.get(measure, measure.replace("_", " ").capitalize()))
    axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
    if measure in (*SHARES, *RELATIVE):
        axis.set_major_formatter(
            lambda share, _: f"{round(100 * share, 9) + 0:g}%".replace("-", "−")
        )
    axis.set_tick_params(labelsize=8)


def _legend_handles(study: _Study, with_methods: bool) -> list[Line2D]:
    named = study.styles.items() if with_methods else ()
    handles = [Line2D([], [], **style, label=name) for name, style in named if name]
    if note := study.failure_note():
        handles.append(Line2D([], [], marker="o", color="#555555", **HOLLOW, label=note))
    return handles


def _legend_columns(handles: list[Line2D]) -> int:
    """As many as fit across the page, going by the longest labels."""
    inches = sorted((0.55 + 0.068 * len(str(each.get_label())) for each in handles), reverse=True)
    return max(1, int(np.searchsorted(np.cumsum(inches), WIDTH)))


def _with_legend(axes: Axes, handles: list[Line2D]) -> Figure:
    figure = axes.figure
    assert isinstance(figure, Figure)
    if handles:
        place: Any = "outside upper center" if figure.get_layout_engine() else "upper center"
        labels = [str(handle.get_label()) for handle in handles]
        columns = _legend_columns(handles)
        figure.legend(handles, labels, loc=place, ncols=columns, frameon=False, columnspacing=1.2)
    return figure


def _text(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)
