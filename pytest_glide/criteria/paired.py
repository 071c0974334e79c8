"""Whether a method misses more often than it did, on the very same datasets."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..claims.base import Terms
from ..claims.scores import Scored, Scores
from ..claims.sums import Sums
from ..scenarios.base import Array
from .base import Criterion, Ruling
from .bounded_mean import MARGIN, BoundedMean, mean_at_most
from .rule import Rule


@dataclass(frozen=True)
class PairedMean(Criterion):
    """It fails if the mean has moved either way. The stored answers stand as the baseline.

    Half of (1 + new − old) lies in [0, 1], and has the mean ½ if nothing has moved. Datasets on
    which the two agree add no variance, which is why this needs so few.
    """

    unit: float
    risk: float

    def summarise(self, scored: Sequence[Scored]) -> Sums:
        new, old = map(_on_every_dataset, scored[:2])
        rows = np.arange(scored[0].start, scored[0].start + new.shape[1])
        sums = self._of_halves(Scored(Scores((1 + new - old) / 2), rows, [], scored[0].start))
        return replace(sums, totals={**sums.totals, "new": new.sum(axis=1), "old": old.sum(axis=1)})

    def rule(self, sums: Sums) -> Ruling:
        return self._mean.rule(sums)

    def outlook(self, sums: Sums) -> Array | float:
        return self._mean.outlook(sums)

    def figures(self, sums: Sums, terms: Terms) -> Mapping[str, Any]:
        return {}

    def detectable(self, count: int) -> float:
        """The least rise that would have failed it, had no miss been mended."""
        rows = np.arange(min(count, 5000))

        def fails(more: int) -> bool:
            halves = Scores(np.where(rows < more, 1, 0.5)[None])
            return bool(np.all(self.rule(self._of_halves(Scored(halves, rows, [], 0))).fails))

        return bisect_left(range(len(rows)), True, key=fails) / len(rows)

    def _of_halves(self, scored: Scored) -> Sums:
        return self._mean.summarise([scored])

    @cached_property
    def _mean(self) -> BoundedMean:
        rule = Rule(MARGIN, self.risk, 3 * MARGIN, calibrated=True)
        return mean_at_most(rule, 0.5, self.unit / 2, bold=True)


def _on_every_dataset(scored: Scored) -> Array:
    """A broken replication counts as a miss."""
    missed = np.ones((len(scored.scores.missed), scored.replications))
    missed[:, scored.rows - scored.start] = scored.scores.missed
    return missed
