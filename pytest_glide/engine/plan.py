"""Everything that decides a study's results, fixed before it runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from heapq import merge
from itertools import count

from ..claims.base import Claim
from ..criteria.base import Criterion
from ..criteria.betting import UNGUIDED
from ..scenarios.datasets import Datasets
from .ask import Method
from .guide import Guides

GROWTH = 1.4


@dataclass(frozen=True)
class Plan:
    methods: tuple[Method, ...]
    """The tested one, and then its baselines."""
    criteria: Mapping[float, tuple[Criterion, ...]]
    """For each level, the gravest first."""
    least: int
    """No cell passes on fewer replications."""
    most: int
    """The replications after which it ends, settled or not."""
    guides: Guides | None = None
    is_sequential: bool = True
    """Whether its criteria may be asked at any stop, and not only after the last replication."""

    @property
    def datasets(self) -> Datasets:
        return self.methods[0].caller.datasets

    @property
    def claim(self) -> Claim:
        return self.methods[0].claim

    @property
    def cuts_anywhere(self) -> bool:
        """Where each dataset takes a call, a run looks as often as that could save some."""
        return not self.methods[0].caller.in_batches

    def edges(self) -> Iterator[int]:
        """Where every run is cut, besides the ends of the blocks of datasets."""
        first = [UNGUIDED] if self.cuts_anywhere or self.guides else []
        growing = (int(self.least * GROWTH**look) for look in count())
        return merge(first, [self.least] if self.cuts_anywhere else growing)
