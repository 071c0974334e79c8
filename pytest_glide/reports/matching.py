"""Finding a cell in a stored run, and the stored cells that a run has lost.

Cells are matched by test, check, method, scenario, parameters, coordinate and level. Checks that
are alike in all of these, such as two of lambdas, are matched by their order in the test.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from ..cells import Cell

MOST_NAMED = 5

OLD_DIGEST = re.compile(r"#[0-9a-f]{8}")
"""Format 2 wrote one after the name of a lambda, a closure or an object."""
BOUND_ARGUMENTS = re.compile(r"(?<=\w)\([^()]*\)(?=[,)\]]|$)")
"""Format 1 named a partial without them."""
TWIN_NUMBER = re.compile(r"_?\d+(?=\]$)")
"""pytest numbers the ids that would be alike, which format 2 told apart by digests."""
POINT_ZERO = re.compile(r"(?<=\d)\.0(?![\w.])")


class Place(NamedTuple):
    """What two cells must share to be compared."""

    test: str
    check: str
    method: str
    family: str
    parameters: tuple[tuple[str, str], ...]
    searched: str
    coordinate: str
    level: str


class StoredRun:
    """The tested cells of a stored run.

    ``same_profile`` says whether it had the profile of this run, and so the same default levels.
    """

    def __init__(self, cells: Iterable[Cell], same_profile: bool = True) -> None:
        self._same_profile = same_profile
        self._tests: dict[str, dict[Place, list[Cell]]] = {}
        for cell in sorted(cells, key=lambda cell: cell.study):
            if cell.role == "tested":
                test = self._tests.setdefault(cell.test, {})
                test.setdefault(_place(cell, cell.test), []).append(cell)
        self._spellings: dict[str, list[str]] = {}
        for name in self._tests:
            self._spellings.setdefault(_by_value(name), []).append(name)
        self._turns: dict[tuple[str, Place], dict[int, int]] = defaultdict(dict)
        """For each place, the turn that each study of this run has among those alike."""

    def match(self, cell: Cell) -> Cell | None:
        """The stored cell to compare with. Ask about a test's studies in the order they ran."""
        if cell.role != "tested":
            return None
        place = self._stored_place(cell)
        turns = self._turns[cell.test, place]
        turn = turns.setdefault(cell.study, len(turns))
        alike = self._tests.get(place.test, {}).get(place, [])
        return alike[turn] if turn < len(alike) else None

    def missing(self, cells: Iterable[Cell]) -> list[Cell]:
        """The stored cells that none of these is matched with."""
        counts = self._counts(cells)
        return [
            stored
            for test in self._tests.values()
            for place, alike in test.items()
            for stored in alike[counts[place] :]
        ]

    def complaint(self, test: str, cells: Sequence[Cell]) -> str | None:
        """Why a test that ran to its end with these cells must fail, if it lost stored ones."""
        # A stored failure has nothing to lose, and a mended search or method ends elsewhere.
        lost = [cell for cell in self._lost(test, cells) if cell.ok or cell.verdict == "pass"]
        if not lost:
            return None
        return "\n".join(
            [
                "This test no longer matches these cells of the stored run, so a regression in "
                "them would go unseen:",
                *_named(lost),
                "Its checks now give:" if cells else "It now makes no check.",
                *_named([cell for cell in cells if cell.role == "tested"]),
                "Undo the change to its checks, methods, scenarios or levels. If it is meant, "
                "store a new run: run once without --glide-compare, and keep its results.json.",
            ]
        )

    def _lost(self, test: str, cells: Sequence[Cell]) -> Iterator[Cell]:
        stored, counts = self._tests.get(self._stored_test(test), {}), self._counts(cells)
        if not stored:
            yield from self._of_old_twins(test)
        compared = {place._replace(level="") for place in counts if place in stored}
        for place, alike in stored.items():
            at_other_level = not counts[place] and place._replace(level="") in compared
            if at_other_level and not self._same_profile:
                continue
            # With one more or one fewer of them, their order no longer says which is which.
            if counts[place] != len(alike):
                yield from alike

    def _of_old_twins(self, test: str) -> Iterator[Cell]:
        """Nothing says which of these stored tests this one was."""
        for twin in self._spellings.get(_by_value(TWIN_NUMBER.sub("", test)), []):
            if OLD_DIGEST.search(twin):
                yield from chain.from_iterable(self._tests[twin].values())

    def _counts(self, cells: Iterable[Cell]) -> Counter[Place]:
        return Counter(self._stored_place(cell) for cell in cells if cell.role == "tested")

    def _stored_test(self, test: str) -> str:
        """A test's id holds its parameters, which may have been written otherwise."""
        spellings = self._spellings.get(_by_value(test), [])
        return spellings[0] if len(spellings) == 1 else test

    def _stored_place(self, cell: Cell) -> Place:
        place = _place(cell, self._stored_test(cell.test))
        stored = self._tests.get(place.test, {})
        if place in stored:
            return place
        unbound = place._replace(
            family=BOUND_ARGUMENTS.sub("", place.family),
            parameters=tuple((name, BOUND_ARGUMENTS.sub("", v)) for name, v in place.parameters),
        )
        # A cell that has a digest of its datasets is too recent to have been named so.
        return unbound if unbound in stored and not stored[unbound][0].datasets else place


def _place(cell: Cell, test: str) -> Place:
    # A searched control is rejected now at one setting and now at another.
    parameters = {} if cell.searched and cell.expect == "invalid" else cell.parameters
    return Place(
        test=test,
        check=cell.check,
        method=cell.estimator,
        family=_by_value(cell.family),
        parameters=tuple(sorted((name, _by_value(str(v))) for name, v in parameters.items())),
        searched=_by_value(cell.searched),
        coordinate=cell.coordinate,
        level=str(cell.level),
    )


@lru_cache(maxsize=4096)
def _by_value(description: str) -> str:
    return POINT_ZERO.sub("", OLD_DIGEST.sub("", description))


def _named(cells: Sequence[Cell]) -> Iterator[str]:
    for cell in cells[:MOST_NAMED]:
        box = f", searching {cell.searched}" if cell.searched else ""
        yield f"  study {cell.study}, {cell.check}: {cell}{box}"
    if len(cells) > MOST_NAMED:
        yield f"  ... and {len(cells) - MOST_NAMED:,} more"
