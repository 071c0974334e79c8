"""Everything that decides a study's results, fixed before it runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from heapq import merge
from itertools import count, pairwise, takewhile
from typing import NamedTuple

from ..claims.base import Claim
from ..claims.tally import Tally
from ..criteria.requirements import Requirements
from ..methods.isolation import Heard
from ..scenarios.datasets import Datasets
from .answering import Method
from .guiding import FITTED_ON, Guides, Key, Prediction

GROWTH = 1.4


class Span(NamedTuple):
    start: int
    stop: int
    levels: tuple[float, ...]
    predictions: Mapping[Key, Prediction] = {}


@dataclass(frozen=True)
class Plan:
    source: Datasets
    methods: tuple[Method, ...]
    """The tested one, and then its baselines."""
    requirements: Mapping[float, Requirements]
    least: int
    """No cell is judged on fewer replications."""
    most: int
    """The replications after which it ends, settled or not."""
    guides: Guides | None = None
    label_ratio: float | None = 1.0
    """The first baseline's labels over the tested method's. None to go by the costs drawn."""

    @property
    def claim(self) -> Claim:
        return self.methods[0].claim

    @property
    def keys(self) -> list[Key]:
        parts = range(len(self.claim.coordinates))
        return [Key(level, part) for part in parts for level in self.requirements]

    @property
    def cuts_anywhere(self) -> bool:
        """A plain method answers each dataset alone. A batch's edges decide its random numbers."""
        return not self.methods[0].caller.estimator.vectorized

    def edges(self) -> Iterator[int]:
        """Where every run is cut, besides the ends of the blocks of datasets."""
        first = [FITTED_ON] if self.cuts_anywhere or self.guides else []
        growing = (int(self.least * GROWTH**look) for look in count())
        return merge(first, [self.least] if self.cuts_anywhere else growing)

    def pieces(self, start: int, stop: int) -> Iterator[tuple[int, int]]:
        inner = sorted({edge for edge in takewhile(stop.__gt__, self.edges()) if edge > start})
        for first, last in pairwise([start, *inner, stop]):
            yield from self.source.pieces(first, last)


@dataclass(frozen=True)
class Summary:
    """What was measured on a span. Those of consecutive spans add up with ``+``."""

    stop: int = 0
    tallies: Mapping[Key, tuple[Tally, ...]] = field(default_factory=dict)
    """One for each method of the plan."""
    heard: Heard = field(default_factory=Heard)

    def __add__(self, later: "Summary") -> "Summary":
        tallies = dict(self.tallies)
        for key, more in later.tallies.items():
            tallies[key] = tuple(map(Tally.__add__, tallies[key], more)) if key in tallies else more
        return Summary(later.stop, tallies, self.heard + later.heard)
