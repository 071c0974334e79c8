"""Labelling designs. Each sorts rows into labelled and unlabelled sampling units."""

from typing import Any, NamedTuple

import numpy as np

from .inputs import Array
from .moments import Partition, StratifiedUnits, Units, select
from .rows import Rows


class Sample(NamedTuple):
    """Labelled units hold Y and then the proxies; unlabelled ones hold the proxies alone."""

    rows: Rows
    labeled: Units | StratifiedUnits
    unlabeled: Units | StratifiedUnits | None
    shares: Array | None = None
    known_shares: bool = False
    clustered: bool = False

    @property
    def n_labeled(self) -> Any:
        """The number of labelled rows."""
        units = self.labeled
        if isinstance(units, StratifiedUnits):
            return units.size.sum(axis=-1)
        if self.clustered and units.weights is not None:
            return units.total(units.weights[0])
        return units.size


def uniform(rows: Rows) -> Sample:
    y, proxies, counts, *_ = rows
    return Sample(rows, *_split([y, *proxies], proxies, counts))


def weighted(rows: Rows) -> Sample:
    """Each row was labelled with probability π.

    Weights 1/π make the labelled rows stand for all rows. Weights (1 − π)/π make their proxies
    stand for those of the unlabelled rows, and stay finite where π is 1.
    """
    y, proxies, counts, pi, _ = rows
    labeled, unlabeled = _split([y, *proxies, pi], proxies, counts)
    inverse = 1 / labeled.values[-1]
    weights = np.array([inverse] + [inverse - 1] * len(proxies))
    return Sample(rows, Units(labeled.values[:-1], labeled.counts, weights), unlabeled)


def stratified(rows: Rows, known_shares: bool) -> Sample:
    y, proxies, counts, codes, names = rows
    sizes = Partition(codes, len(names), counts).total()

    def within_strata(mask: Array, columns: list[Array], kind: str) -> StratifiedUnits:
        chosen = select(mask, [*columns, codes.astype(float)], counts)
        partition = Partition(chosen.values[-1].astype(np.intp), len(names), chosen.counts)
        units = StratifiedUnits(chosen.values[:-1], partition)
        if np.count_nonzero(short := (units.size < 2) & (sizes > 0)):
            raise ValueError(
                f"Stratum {names[np.nonzero(short)[-1][0]]!r} has "
                f"{units.size[short][0]:.0f} {kind} rows, and a variance needs at least 2. "
                "Merge it with another stratum, or add such rows."
            )
        return units

    missing = np.isnan(y)
    labeled = within_strata(~missing, [y, *proxies], "labelled")
    unlabeled = within_strata(missing, proxies, "unlabelled") if proxies else None
    return Sample(rows, labeled, unlabeled, sizes / sizes.sum(axis=-1, keepdims=True), known_shares)


def clustered(rows: Rows) -> Sample:
    """Clusters are the units, weighted by size so that the estimand is the mean per row."""
    y, proxies, counts, codes, names = rows
    partition = Partition(codes, len(names), counts)
    missing = np.isnan(y if counts is None else np.broadcast_to(y, counts.shape))
    among = (~missing).ravel().nonzero()[0] if np.count_nonzero(missing) else None
    sizes = partition.total().astype(float)
    labels = sizes if among is None else partition.total(among=among)
    if np.count_nonzero(partial := (labels > 0) & (labels < sizes)):
        raise ValueError(
            f"Cluster {names[np.nonzero(partial)[-1][0]]!r} is partly labelled "
            f"({labels[partial][0]:.0f} of {sizes[partial][0]:.0f} rows). "
            "Label every row of a cluster or none."
        )

    def means(mask: Array, totals: list[Array], kind: str) -> Units:
        chosen = at_least_two(select(mask, [*totals, sizes], None), f"{kind} clusters")
        return Units(chosen.values[:-1] / chosen.values[-1], chosen.counts, chosen.values[-1:])

    totals = [partition.total(proxy) for proxy in proxies]
    labeled = means(labels > 0, [partition.total(y, among), *totals], "labelled")
    unlabeled = means(labels < sizes, totals, "unlabelled") if proxies else None
    return Sample(rows, labeled, unlabeled, clustered=True)


def _split(
    columns: list[Array], proxies: list[Array], counts: Array | None
) -> tuple[Units, Units | None]:
    missing = np.isnan(columns[0])
    labeled = at_least_two(select(~missing, columns, counts), "labelled rows")
    if not proxies:
        return labeled, None
    return labeled, at_least_two(select(missing, proxies, counts), "unlabelled rows")


def at_least_two(units: Units, kind: str) -> Units:
    size = units.size
    if (fewest := size if isinstance(size, int) else size.min()) < 2:
        raise ValueError(
            f"The data have {fewest:.0f} {kind}, and a variance needs at least 2. "
            "y_true must be a number where a row is labelled, and NaN where it is not."
        )
    return units
