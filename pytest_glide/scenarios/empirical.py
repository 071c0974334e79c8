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
from .designed import Designed, Sampler, total_rows
from .populations import Population
from .tables import both_versions

DESIGN_COLUMNS = ("groups", "clusters", "uncertainty")
DATA = ("y_true", "y_proxy", *DESIGN_COLUMNS)


@dataclass(frozen=True, eq=False, repr=False)
class Empirical(Designed):
    """Datasets drawn from your own fully labelled rows, whose mean is the truth.

    It takes those rows to have been drawn at random. If some, such as disputed ones, were labelled
    more often, a method that is valid here may be far from valid on your data.

    Give at most one of ``quantile``, ``groups``, ``clusters`` and ``uncertainty``.

    Parameters
    ----------
    y_true : array_like of shape (rows,)
        The labels, with none missing. Series that share an index are matched by it.
    y_proxy : array_like of shape (rows,) or (rows, proxies)
        The proxy's value for each row, or a table of several proxies.
    n_labeled, n_unlabeled : int
        The rows of a dataset that keep their label, and those that have it hidden.
    replace : bool
        Whether to draw with replacement. If false, each dataset is a split of the rows.
    quantile : float, optional
        Makes that quantile of the label the truth, in place of its mean.
    groups : array_like of shape (rows,), optional
        Each row's stratum. Labels are then drawn within strata.
    allocation : {"proportional", "neyman"}
        Whether strata share the labels by size, or by size times the proxy's standard deviation.
    clusters : array_like of shape (rows,), optional
        Each row's cluster. Clusters are then drawn and labelled whole, and ``n_labeled`` and
        ``n_unlabeled`` count clusters.
    uncertainty : array_like of shape (rows,), optional
        Positive values. A row's chance of a label is then in proportion to its value.

    Examples
    --------
    >>> human = [1, 1, 0, 1, 0, 1, 1, 1] * 25
    >>> model = [1, 1, 0, 1, 1, 1, 0, 1] * 25
    >>> Empirical(human, model, n_labeled=100, n_unlabeled=900).truth
    0.75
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
        y = self.columns["y_true"]
        if self.quantile is not None:
            return float(np.quantile(y, self.quantile, method="inverted_cdf"))
        if self.groups is not None:
            # Strata have whole numbers of rows, so their shares differ a little from the data's.
            groups, sizes = self.columns["groups"], self._stratum_sizes
            means = [y[groups == stratum].mean() for stratum in range(len(sizes))]
            return float(np.average(means, weights=sizes))
        return float(y.mean())

    @property
    def labels(self) -> float:
        if self.clusters is None:
            return self.n_labeled
        return float(self.n_labeled * np.bincount(self.columns["clusters"]).mean())

    @property
    def rests_on_labels(self) -> bool:
        return True

    @property
    def share_drawn(self) -> float:
        return 0.0 if self.replace else (self.n_labeled + self.n_unlabeled) / self._units

    @cached_property
    def family(self) -> str:
        data = b"".join(name.encode() + column.tobytes() for name, column in self.columns.items())
        return f"Empirical[{digest(data)}]"

    @property
    def parameters(self) -> dict[str, Any]:
        return {name: value for name, value in super().parameters.items() if name not in DATA}

    def __repr__(self) -> str:
        return str(self)

    def build(self) -> Sampler:
        rows = total_rows(self.n_labeled, self.n_unlabeled, self.quantile)
        columns = self.columns
        if len(columns) + (self.quantile is not None) > 3:
            raise InputError("Give at most one of groups, clusters, uncertainty and quantile.")
        population = Population(columns["y_true"], columns["y_proxy"], None)
        _refuse_constant(columns)
        if self.share_drawn > 1:
            kind = "rows" if self.clusters is None else "clusters"
            raise InputError(
                f"replace=False cannot take {rows:,} {kind} from {self._units:,}. "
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
            groups, sizes = columns["groups"], self._stratum_sizes
            labels = np.asarray(self._given["groups"], object).ravel()
            names = labels[np.unique(groups, return_index=True)[1]].tolist()
            return designs.stratified(
                population, groups, sizes, self.n_labeled, self.allocation, names, self.replace
            )
        if self.uncertainty is not None:
            return designs.active(
                population, columns["uncertainty"], self.n_labeled, rows, self.replace
            )
        return designs.uniform(population, self.n_labeled, rows, self.quantile, self.replace)

    @property
    def _units(self) -> int:
        """How many rows, or clusters, there are to draw."""
        if self.clusters is None:
            return len(self.columns["y_true"])
        return int(self.columns["clusters"].max()) + 1

    @property
    def _stratum_sizes(self) -> Array:
        rows = self.n_labeled + self.n_unlabeled
        return designs.apportion(np.bincount(self.columns["groups"]), rows)

    @property
    def _given(self) -> dict[str, Any]:
        """The columns as they were passed, with any Series in one order."""
        given = {name: getattr(self, name) for name in DATA}
        return inputs.same_order(
            {k: v for k, v in given.items() if v is not None or k not in DESIGN_COLUMNS}
        )

    @cached_property
    def columns(self) -> dict[str, Array]:
        try:
            columns = {name: _read(name, values) for name, values in self._given.items()}
            inputs.same_length([(name, column.T) for name, column in columns.items()])
        except ValueError as error:
            raise InputError(f"Empirical: {error}") from None
        return columns


def _refuse_constant(columns: dict[str, Array]) -> None:
    """Where every dataset gives the truth exactly, an interval of any width covers."""
    y = columns["y_true"]
    if np.ptp(y) == 0:
        fault = f"every label is {y[0]:g}"
    elif "groups" in columns and np.array_equal(y, y[_first_rows(columns["groups"])]):
        fault = "the labels are the same within each group"
    elif "clusters" in columns and np.ptp(_means(y, columns["clusters"])) <= 1e-12 * np.ptp(y):
        fault = "every cluster has the same mean label"
    else:
        return
    raise InputError(
        f"Empirical: {fault}, so even an interval of no width would cover, and a check could show "
        "nothing. Label more rows, or simulate a rare outcome with Binary(true_mean=...)."
    )


def _first_rows(codes: Array) -> Array:
    """For each row, the first that has its code."""
    return np.asarray(np.unique(codes, return_index=True)[1][codes])


def _means(y: Array, codes: Array) -> Array:
    return np.asarray(np.bincount(codes, y) / np.bincount(codes))


def _read(name: str, values: Any) -> Array:
    column: Array
    if name in ("groups", "clusters"):
        codes = inputs.categories(name, values).codes
        # Numbered by first appearance, so that strings, categoricals and integers draw alike.
        _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
        column = np.argsort(np.argsort(first))[inverse].reshape(codes.shape)
    else:
        column = inputs.numbers(name, values).copy()
        if name == "y_proxy" and np.ndim(values) == 2:
            # A table of one proxy is still a table, for estimators that take y_proxies.
            column = column.reshape(len(column), -1)
        drop = "It needs complete rows: drop those, for example with DataFrame.dropna()."
        remedy = inputs.FILL_PROXY if name == "y_proxy" else drop
        inputs.refuse(name, ~np.isfinite(column.T), "is missing or infinite", remedy)
    if column.ndim > 1 + (name == "y_proxy"):
        raise ValueError(f"{name} has shape {column.shape}, and must hold one value per row.")
    if name == "uncertainty":
        inputs.refuse(name, column <= 0, "is not positive", "Every row needs a chance of a label.")
    return column
