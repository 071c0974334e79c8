"""Resampling the user's own data."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from glide_estimators import inputs

from ..errors import MAX_ROWS, InputError, whole
from . import designs
from .base import Array
from .clusters import ResampledClusters
from .describing import digest
from .designed import Design, Designed, total_rows
from .populations import Population
from .tables import both_versions

DESIGN_COLUMNS = ("groups", "clusters", "uncertainty")
DATA = ("y_true", "y_proxy", *DESIGN_COLUMNS)


@dataclass(frozen=True, eq=False, repr=False)
class Empirical(Designed):
    """Datasets drawn from fully labelled data, whose mean or ``quantile`` is the truth.

    ``y_proxy`` may be a table of several proxies. One of ``groups``, ``clusters`` and
    ``uncertainty`` chooses the labelling design; with ``clusters``, ``n_labeled`` and
    ``n_unlabeled`` count clusters. ``replace=False`` splits the data instead of resampling it.
    """

    y_true: Any
    y_proxy: Any
    n_labeled: int = 500
    n_unlabeled: int = 1000
    replace: bool = True
    quantile: float | None = None
    groups: Any = None
    allocation: Literal["proportional", "neyman"] = "proportional"
    clusters: Any = None
    uncertainty: Any = None

    @cached_property
    def truth(self) -> float:
        y = self._columns["y_true"]
        if self.quantile is not None:
            return float(np.quantile(y, self.quantile, method="inverted_cdf"))
        if isinstance(self.design, designs.RowDesign) and self.groups is not None:
            # Strata have whole numbers of rows, so their shares differ a little from the data's.
            means = [y[stratum.members].mean() for stratum in self.design.strata]
            return float(np.average(means, weights=[s.size for s in self.design.strata]))
        return float(y.mean())

    @property
    def labels(self) -> float:
        if isinstance(self.design, ResampledClusters):
            return float(self.n_labeled * self.design.sizes.mean())
        return self.n_labeled

    @cached_property
    def family(self) -> str:
        data = b"".join(name.encode() + column.tobytes() for name, column in self._columns.items())
        return f"Empirical[{digest(data)}]"

    @property
    def parameters(self) -> dict[str, Any]:
        return {name: value for name, value in super().parameters.items() if name not in DATA}

    def __repr__(self) -> str:
        return str(self)

    def build(self) -> Design:
        rows = total_rows(self.n_labeled, self.n_unlabeled, self.quantile)
        columns = self._columns
        if len(columns) + (self.quantile is not None) > 3:
            raise InputError("Give at most one of groups, clusters, uncertainty and quantile.")
        population = Population(columns["y_true"], columns["y_proxy"], None)
        units = len(population.y) if self.clusters is None else columns["clusters"].max() + 1
        if not self.replace and rows > units:
            kind = "rows" if self.clusters is None else "clusters"
            raise InputError(
                f"replace=False cannot take {rows:,} {kind} from {units:,}. "
                "Lower n_labeled or n_unlabeled, or resample with replace=True."
            )
        if self.clusters is not None:
            order, sizes = (
                np.argsort(columns["clusters"], kind="stable"),
                np.bincount(columns["clusters"]),
            )
            whole("The expected number of rows", round(rows * sizes.mean()), 4, MAX_ROWS)
            table = both_versions(Population(population.y[order], population.proxies[order], None))
            return ResampledClusters(table, sizes, self.n_labeled, rows, self.replace)
        if self.groups is not None:
            groups = columns["groups"]
            sizes = designs.apportion(np.bincount(groups), rows)
            names = np.asarray(self.groups, object)[
                np.unique(groups, return_index=True)[1]
            ].tolist()
            return designs.stratified(
                population, groups, sizes, self.n_labeled, self.allocation, names, self.replace
            )
        if self.uncertainty is not None:
            return designs.active(
                population, columns["uncertainty"], self.n_labeled, rows, self.replace
            )
        return designs.uniform(population, self.n_labeled, rows, self.quantile, self.replace)

    @cached_property
    def _columns(self) -> dict[str, Array]:
        given = {name: getattr(self, name) for name in DATA}
        try:
            columns = {
                name: _read(name, values)
                for name, values in given.items()
                if values is not None or name not in DESIGN_COLUMNS
            }
            inputs.same_length([(name, column.T) for name, column in columns.items()])
        except ValueError as error:
            raise InputError(f"Empirical: {error}") from None
        return columns


def _read(name: str, values: Any) -> Array:
    if name in ("groups", "clusters"):
        codes = inputs.categories(name, values).codes
        # Numbered by first appearance, so that strings, categoricals and integers draw alike.
        _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
        column = np.argsort(np.argsort(first))[inverse].reshape(codes.shape)
    else:
        column = inputs.numbers(name, values).copy()
        remedy = "It needs complete rows: drop those, for example with DataFrame.dropna()."
        inputs.refuse(name, ~np.isfinite(column.T), "is missing or infinite", remedy)
    if column.ndim > 1 + (name == "y_proxy"):
        raise ValueError(f"{name} has shape {column.shape}, and must hold one value per row.")
    if name == "uncertainty":
        inputs.refuse(name, column <= 0, "is not positive", "Every row needs a chance of a label.")
    return column
