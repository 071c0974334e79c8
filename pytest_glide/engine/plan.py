"""Everything that decides a study's results, fixed before it runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import NamedTuple

from ..claims.base import Claim
from ..criteria.rates import looks
from ..criteria.requirements import Requirements
from ..measures.tally import Tally
from ..settings import Rule
from .answering import Method
from .datasets import Datasets
from .isolation import Heard


class Key(NamedTuple):
    """Which cell of a study."""

    level: float
    coordinate: int


class Span(NamedTuple):
    start: int
    stop: int
    levels: tuple[float, ...]


@dataclass(frozen=True)
class Plan:
    source: Datasets
    methods: tuple[Method, ...]
    """The tested one, and then its baselines."""
    requirements: Mapping[float, Requirements]
    rule: Rule
    most: int
    """The replications after which it ends, settled or not."""

    @property
    def claim(self) -> Claim:
        return self.methods[0].claim

    @property
    def keys(self) -> list[Key]:
        parts = range(len(self.claim.coordinates))
        return [Key(level, part) for part in parts for level in self.requirements]

    def look_after(self, done: int) -> int:
        return min(next(look for look in looks(self.rule) if look > done), self.most)

    def pieces(self, start: int, stop: int) -> Iterator[tuple[int, int]]:
        """Cut a range at the plan's edges: its looks, and those of the blocks of datasets."""
        inner = [look for look in takewhile(stop.__gt__, looks(self.rule)) if look > start]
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
