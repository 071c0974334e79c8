"""How labels are chosen row by row: uniformly, within strata, or with unequal chances."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError, one_of
from . import baselines
from .base import Array, Baselines, Columns, Draw, Tabulation
from .populations import Population
from .tables import both_versions, categorical, look_up, shuffled

# Counts pay off when a dataset has this many times more rows than there are distinct ones.
ROWS_PER_DISTINCT_ROW = 4


class Stratum(NamedTuple):
    members: Array
    """Its rows in the population."""
    chances: Array | None
    size: int
    labeled: int | None
    """How many of its ``size`` rows are labelled. None labels each row with its chance ``pi``."""


@dataclass(frozen=True)
class RowDesign:
    table: dict[str, Array]
    strata: list[Stratum]
    baselines: Baselines
    replace: bool

    def draw(self, rng: np.random.Generator, size: int) -> Columns:
        return look_up(self.table, shuffled(rng, self._codes(rng, size), len(self.table["y_true"])))

    @property
    def arrivals(self) -> Draw | None:
        return self._draw_arrivals if self.table.keys() == {"y_true", "y_proxy"} else None

    def _draw_arrivals(self, rng: np.random.Generator, size: int) -> Columns:
        codes, labeled = self._members(rng, self.strata[0], size), self.strata[0].labeled
        y, proxy = self.table["y_true"], self.table["y_proxy"]
        return {
            "y_labeled": y.take(codes[:, :labeled]),
            "proxy_labeled": proxy.take(codes[:, :labeled]),
            "proxy_unlabeled": proxy.take(codes[:, labeled:]),
        }

    @cached_property
    def tabulation(self) -> Tabulation | None:
        rows = sum(stratum.size for stratum in self.strata)
        most = rows // ROWS_PER_DISTINCT_ROW
        if not self.replace or any(
            len(np.unique(c[: 2 * most])) > most for c in self.table.values()
        ):
            return None
        values = np.nan_to_num(np.column_stack(list(self.table.values())), nan=np.inf)
        _, first, kind = np.unique(values, axis=0, return_index=True, return_inverse=True)
        if len(first) > most:
            return None
        draws = []
        for trials, codes, chances in self._multinomials():
            merged = np.bincount(kind.ravel()[codes], chances, len(first))
            cells = np.flatnonzero(merged)
            draws.append((trials, cells, merged[cells] / merged.sum()))

        def draw_counts(rng: np.random.Generator, size: int) -> Array:
            counts = np.zeros((size, len(first)), np.int64, order="F")
            for trials, cells, chances in draws:
                counts[:, cells] = rng.multinomial(trials, chances, size)
            return counts

        return Tabulation(look_up(self.table, first), rows, draw_counts)

    @property
    def _unlabeled_offset(self) -> int:
        return len(self.table["y_true"]) // 2

    def _multinomials(self) -> list[tuple[int, Array, Array]]:
        """The number of trials, the codes and their relative chances, for each independent draw."""
        draws = []
        for members, chances, size, labeled in self.strata:
            chances = np.ones(len(members)) if chances is None else chances
            hidden = members + self._unlabeled_offset
            if labeled is None:
                pi = self.table["pi"][members]
                draws.append(
                    (size, np.r_[members, hidden], np.r_[chances * pi, chances * (1 - pi)])
                )
            else:
                draws += [(labeled, members, chances), (size - labeled, hidden, chances)]
        return draws

    def _codes(self, rng: np.random.Generator, size: int) -> Array:
        parts = []
        for stratum in self.strata:
            codes = self._members(rng, stratum, size)
            if stratum.labeled is None:
                hidden = rng.random(codes.shape) >= self.table["pi"].take(codes)
                codes += self._unlabeled_offset * hidden
            else:
                codes[:, stratum.labeled :] += self._unlabeled_offset
            parts.append(codes)
        return np.hstack(parts)

    def _members(self, rng: np.random.Generator, stratum: Stratum, size: int) -> Array:
        shape, members = (size, stratum.size), stratum.members
        if not self.replace:
            return np.array([rng.choice(members, stratum.size, replace=False) for _ in range(size)])
        if stratum.chances is None:
            return members.take(rng.integers(len(members), size=shape))
        return members.take(categorical(rng.random(shape), stratum.chances))


def uniform(
    population: Population, labeled: int, rows: int, quantile: float | None, replace: bool = True
) -> RowDesign:
    everyone = Stratum(np.arange(len(population.y)), population.chances, rows, labeled)
    return RowDesign(both_versions(population), [everyone], baselines.uniform(quantile), replace)


def active(
    population: Population, uncertainty: Array, labeled: int, rows: int, replace: bool = True
) -> RowDesign:
    """Label each row with a chance in proportion to its uncertainty, but never above 1."""
    pi = np.zeros(len(uncertainty))
    chances = np.full(len(pi), 1 / len(pi)) if population.chances is None else population.chances
    while True:
        certain = pi >= 1
        left = labeled / rows - chances[certain].sum()
        pi = np.where(certain, 1, uncertainty * left / (chances * uncertainty)[~certain].sum())
        if pi.max() <= 1:
            break
    everyone = Stratum(np.arange(len(pi)), population.chances, rows, None)
    return RowDesign(both_versions(population, pi=pi), [everyone], baselines.WEIGHTED, replace)


def stratified(
    population: Population,
    groups: Array,
    sizes: Array,
    labeled: int,
    allocation: str,
    names: list[Any],
    replace: bool = True,
) -> RowDesign:
    """Share labels out by size, or by size times the spread of the proxy (Neyman)."""
    one_of("allocation", allocation, ["proportional", "neyman"])
    members = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
    chances = [None if population.chances is None else population.chances[m] for m in members]
    claims = sizes.astype(float)
    if allocation == "neyman":
        for k, rows in enumerate(members):
            claims[k] *= np.sqrt(np.cov(population.first_proxy[rows], aweights=chances[k], ddof=0))
    labels = apportion(claims if claims.any() else sizes, labeled)
    for name, size, count in zip(names, sizes, labels, strict=True):
        if not 2 <= count <= size - 2:
            raise InputError(
                f"Stratum {name!r} would get {count} labels for its {size} rows, and needs "
                "at least 2 labelled and 2 unlabelled rows. Change the sizes or the allocation."
            )
    strata = list(map(Stratum, members, chances, sizes.tolist(), labels.tolist()))
    return RowDesign(
        both_versions(population, groups=groups), strata, baselines.STRATIFIED, replace
    )


def apportion(claims: Array, total: int) -> Array:
    """Whole numbers that sum to the total, by largest remainders."""
    exact = total * claims / claims.sum()
    shares = np.floor(exact).astype(int)
    shares[np.argsort(shares - exact, kind="stable")[: total - shares.sum()]] += 1
    return np.asarray(shares)
