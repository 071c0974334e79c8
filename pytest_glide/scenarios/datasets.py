"""The numbered datasets of a scenario. Each follows from the seed, its identity and an index.

They are drawn in blocks of a size that the scenario fixes, each from its own generator. Where a
scenario is tabulated, counts come first and rows are those counts shuffled, so every calling form
sees the same datasets.
"""

import hashlib
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum
from functools import cached_property
from math import prod
from numbers import Real
from operator import itemgetter
from statistics import fmean
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator

from ..errors import MAX_ROWS, InputError, whole
from .base import Array, Baselines, Listing, Scenario
from .batch import SPLITS, Batch
from .digests import dataset_digest
from .inferred import LOOKED_AT, inferred_baselines, label_count
from .seeding import global_generators_restored, seed_global_generators
from .tables import rows_from_counts
from .truth import Truth

T = TypeVar("T")

BLOCK_VALUES = 2**17
"""About how many rows a block holds in all: few enough to stay in the processor's cache."""
ROWS_BLOCKS_AT_ONCE = 4
COUNTS_BLOCK = 1000
COUNTS_AT_ONCE = 2**18
"""About how many counts a span holds. A span has a fixed cost, so simple tables get long ones."""
DIGESTED = 4


class Purpose(IntEnum):
    ROWS = 0
    COUNTS = 1
    ESTIMATOR = 2


class Datasets:
    """``offered`` are further arguments, of which one that is None stands for the truth.

    Another ``series`` holds other datasets under the same seed.
    """

    def __init__(
        self, scenario: Scenario, seed: int, offered: Mapping[str, Any] = {}, series: str = ""
    ) -> None:
        self.scenario, self.seed, self._offered = scenario, seed, offered
        self.tabulation = scenario.tabulation
        self._entropy = int.from_bytes(
            hashlib.sha256(f"{series}{seed} {scenario.identity}".encode()).digest()
        )
        self._first_seed = int(self._generator(Purpose.ESTIMATOR, 0).integers(2**31))
        self._latest: dict[Purpose, tuple[int, Any]] = {}
        if self.tabulation is None:
            # The block size must not depend on the seed, so it is measured under a fixed one.
            with global_generators_restored():
                example = self.drawn(np.random.default_rng(0), 1)
            shapes = list(_shapes([column[0] for column in example.values()]))
            whole("The number of rows", max((shape[0] for shape in shapes), default=0), 0, MAX_ROWS)
            values = sum(map(prod, shapes)) // 2
            listed = any(isinstance(column, list) for column in example.values())
        else:
            example = dict(self.tabulation.distinct)
            kinds = len(self.tabulation.distinct["y_true"])
            self._counts_block = min(COUNTS_BLOCK, max(1, BLOCK_VALUES // 2 // kinds))
            self._counts_blocks_at_once = max(1, COUNTS_AT_ONCE // (kinds * self._counts_block))
            values, listed = self.tabulation.rows, False
        # Datasets that are drawn one by one may be slow to draw, so few are drawn ahead.
        self.rows_block = min(100 if listed else 1000, max(1, BLOCK_VALUES // max(values, 1)))
        self._rows_at_once = self.rows_block * (ROWS_BLOCKS_AT_ONCE if values < BLOCK_VALUES else 1)

        draws_truth = "truth" in example
        self.truth = Truth(example["truth"][0] if draws_truth else scenario.truth, draws_truth)
        self._truth = self.truth.value
        derived = {**(SPLITS if {"y_true", "y_proxy"} <= example.keys() else {})}
        derived |= scenario.derived
        self.constants = dict(scenario.constants)
        for name, value in offered.items():
            if value is None and draws_truth:
                derived[name] = itemgetter("truth")
            elif value is not None or self.truth.given is not None:
                self.constants[name] = self.truth.given if value is None else value
        self._derived = derived
        self._example = {name: column[0] for name, column in example.items()}
        self.names = self.batch(0, 1, example).names

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_latest": {}}

    def of(self, scenario: Scenario, series: str = "") -> "Datasets":
        """Other datasets under the same seed."""
        return Datasets(scenario, self.seed, self._offered, series)

    @property
    def listing(self) -> Listing | None:
        return self.scenario.listing

    @cached_property
    def baselines(self) -> Baselines | None:
        if self.scenario.infers_baselines:
            return self.scenario.baselines or inferred_baselines(self._example, self._truth)
        return self.scenario.baselines

    @cached_property
    def labels(self) -> float | None:
        """The expected number of labelled rows, as the scenario states it or as it is drawn."""
        if self.scenario.labels or not label_count(self._example):
            return self.scenario.labels

        def counts(size: int) -> list[float]:
            with global_generators_restored():
                columns = self.drawn(np.random.default_rng(1), size)
            return [label_count({n: c[k] for n, c in columns.items()}) or 0 for k in range(size)]

        few = counts(4)
        return few[0] if len(set(few)) == 1 else round(fmean(counts(LOOKED_AT)), 1)

    @cached_property
    def digest(self) -> str:
        """A digest of a few datasets, drawn as the first ones are. It shows if the data changed."""
        count = min(DIGESTED, self.rows_block)
        data: object
        if self.listing is not None:
            first = {name: column[:count] for name, column in self.listing.columns.items()}
            data = first, self.listing.chances
        elif self.tabulation is not None:
            counts = self.tabulation.draw_counts(self._generator(Purpose.COUNTS, 0), DIGESTED)
            data = self.tabulation.distinct, counts
        else:
            with global_generators_restored():
                data = self.drawn(self._generator(Purpose.ROWS, 0), count)
        return dataset_digest([data, self.scenario.constants])

    @property
    def has_cost(self) -> bool:
        return isinstance(self._example.get("cost"), Real)

    def at_most(self, count: int) -> int:
        """That many datasets, or all of them if there are fewer."""
        return count if self.listing is None else min(count, len(self.listing.chances))

    def spans(self, start: int, stop: int) -> Iterator[tuple[int, int]]:
        """Cut a range into spans whose answers fit in memory and are measured together."""
        if self.tabulation is None:
            return cut(start, stop, self._rows_at_once)
        return cut(start, stop, self._counts_block * self._counts_blocks_at_once)

    def rows(self, start: int, stop: int) -> Iterator[Batch]:
        if stop > (count := self.at_most(stop)):
            raise InputError(f"{self.scenario} has only {count:,} outcomes, counted from 0.")
        for first, last in cut(start, stop, self.rows_block):
            block = self._block(Purpose.ROWS, first // self.rows_block, self._draw_rows)
            yield block.part(first - block.start, last - block.start)

    def counts(self, start: int, stop: int) -> Batch:
        assert self.tabulation is not None
        columns: dict[str, Any] = {
            name: np.broadcast_to(column, (stop - start, *column.shape))
            for name, column in self.tabulation.distinct.items()
        }
        return self.batch(start, stop - start, columns | {"counts": self._counts(start, stop)})

    def drawn(self, rng: Generator, size: int) -> dict[str, Any]:
        seed_global_generators(int(rng.integers(2**32)))
        columns = dict(self.scenario.sample(rng, size))
        for name, column in columns.items():
            if next(_shapes(column), (0,))[0] != size:
                raise InputError(
                    f"{self.scenario.family}.draw(rng, {size}) must give {name!r} one entry "
                    "for each dataset, on its first axis."
                )
        return columns

    def batch(self, start: int, size: int, columns: dict[str, Any]) -> Batch:
        if "truth" in columns:
            truth = self.truth.stacked(columns["truth"])
        else:
            truth = np.broadcast_to(self._truth, (size, *self._truth.shape))
        return Batch(start, size, columns, truth, self._derived)

    def estimator_seed(self, index: int) -> int:
        """The seed of the estimator's own randomness, which has no bearing on the data."""
        return (self._first_seed + index) % 2**31

    def close(self) -> None:
        """Let go of the latest blocks, or a long sweep would hold one set for each point."""
        self._latest.clear()

    def _generator(self, purpose: Purpose, block: int) -> Generator:
        return np.random.default_rng(
            np.random.SeedSequence(self._entropy, spawn_key=(purpose, block))
        )

    def _block(self, purpose: Purpose, block: int, draw: Callable[[Generator, int], T]) -> T:
        """A block that straddles a look would otherwise be drawn twice."""
        if self._latest.get(purpose, (-1,))[0] != block:
            self._latest.pop(purpose, None)
            self._latest[purpose] = block, draw(self._generator(purpose, block), block)
        found: T = self._latest[purpose][1]
        return found

    def _draw_rows(self, rng: Generator, block: int) -> Batch:
        start, size = block * self.rows_block, self.rows_block
        if self.listing is not None:
            listed = {
                name: column[start : start + size] for name, column in self.listing.columns.items()
            }
            return self.batch(start, self.at_most(start + size) - start, listed)
        if self.tabulation is None:
            return self.batch(start, size, self.drawn(rng, size))
        counts = self._counts(start, start + size)
        return self.batch(start, size, rows_from_counts(rng, self.tabulation.distinct, counts))

    def _counts(self, start: int, stop: int) -> Array:
        assert self.tabulation is not None
        size, draw_counts, parts = self._counts_block, self.tabulation.draw_counts, []
        for first, last in cut(start, stop, size):
            block = self._block(
                Purpose.COUNTS, first // size, lambda rng, _: draw_counts(rng, size)
            )
            parts.append(block[first % size :][: last - first])
        return np.concatenate(parts)


def cut(start: int, stop: int, size: int) -> Iterator[tuple[int, int]]:
    for edge in range(start - start % size, stop, size):
        yield max(edge, start), min(edge + size, stop)


def _shapes(value: Any) -> Iterator[tuple[int, ...]]:
    """The shapes of the arrays in a value, however they are nested."""
    if getattr(value, "shape", ()):
        yield value.shape
    elif isinstance(value, list | tuple | deque | dict):
        yield (len(value),)
        for item in value.values() if isinstance(value, dict) else value:
            yield from _shapes(item)
