"""Designs in which clusters are labelled whole."""

from dataclasses import dataclass

import numpy as np

from .base import Array, Columns
from .baselines import CLUSTERED
from .populations import Population
from .tables import both_versions, categorical, look_up, shuffled


@dataclass(frozen=True)
class SimulatedClusters:
    """Each row copies its cluster's prototype with chance √icc, and is otherwise drawn afresh.

    Outcome and proxy are copied together, which keeps their means and their correlation.
    """

    population: Population
    chances: Array
    """Shape (population rows, clusters)."""
    sizes: Array
    labeled: int
    icc: float
    baselines = CLUSTERED
    tabulation = None
    arrivals = None

    def draw(self, rng: np.random.Generator, size: int) -> Columns:
        clusters, kinds = len(self.sizes), len(self.population.y)
        prototype = categorical(rng.random((size, clusters)), self.chances)
        hidden = shuffled(rng, np.tile(np.arange(clusters) >= self.labeled, (size, 1)), 2)
        # A code is made of the cluster, whether it is unlabelled, and the kind of row.
        first_code = kinds * (hidden + 2 * np.arange(clusters, dtype=np.uint32))
        # A row is of some kind afresh, or else, as one kind more, copies its prototype.
        fresh = (1 - np.sqrt(self.icc)) * self.chances
        row_chances = np.vstack([fresh, 1 - fresh.sum(axis=0)]).repeat(self.sizes, axis=1)
        kind = categorical(rng.random((size, self.sizes.sum())), row_chances)
        kind -= (kind == kinds) * (kinds - prototype).repeat(self.sizes, axis=1)
        codes = shuffled(rng, first_code.repeat(self.sizes, axis=1) + kind, 2 * kinds * clusters)
        rows = look_up(both_versions(self.population), codes & (2 * kinds - 1))
        return rows | {"clusters": (codes // (2 * kinds)).astype(np.intp)}


@dataclass(frozen=True)
class ResampledClusters:
    """Draws the user's own clusters, so the number of rows varies."""

    table: dict[str, Array]
    """Both versions of the rows, sorted by cluster."""
    sizes: Array
    labeled: int
    drawn: int
    replace: bool
    baselines = CLUSTERED
    tabulation = None
    arrivals = None

    def draw(self, rng: np.random.Generator, size: int) -> Columns:
        starts = np.cumsum(self.sizes) - self.sizes
        datasets = []
        for _ in range(size):
            picks = rng.choice(len(self.sizes), self.drawn, replace=self.replace)
            sizes = self.sizes[picks]
            first = starts[picks] + self.sizes.sum() * (np.arange(self.drawn) >= self.labeled)
            cluster = np.repeat(np.arange(self.drawn), sizes)
            codes = np.arange(sizes.sum()) + (first - (np.cumsum(sizes) - sizes))[cluster]
            order = rng.permutation(len(codes))
            datasets.append(look_up(self.table, codes[order]) | {"clusters": cluster[order]})
        return {name: [dataset[name] for dataset in datasets] for name in datasets[0]}
