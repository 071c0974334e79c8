"""Reading the ``coverage`` markers of a test."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pytest

from ..checks.settings import read_levels
from ..errors import InputError
from ..methods.registry import Estimator, registered, resolve

KEYWORDS = ("scenario", "levels", "estimators")


@dataclass(frozen=True)
class Marker:
    keywords: dict[str, Any]
    distances: dict[str, int]
    """How far from the test each keyword was written: 0 on the function, more further out."""

    @classmethod
    def of(cls, item: pytest.Item) -> "Marker":
        """Markers on the module, class and function add up, and the nearest one wins."""
        keywords: dict[str, Any] = {}
        distances: dict[str, int] = {}
        chain = item.listchain()
        for depth, node in enumerate(chain, 1):
            marks = [mark for mark in node.own_markers if mark.name == "coverage"]
            if len(marks) > 1:
                _refuse_repeats(getattr(node, "obj", None))
            for mark in marks:
                if mark.args:
                    raise InputError(
                        "The coverage marker takes keywords only, as in scenario=Binary()."
                    )
                keywords.update(mark.kwargs)
                distances.update(dict.fromkeys(mark.kwargs, len(chain) - depth))
        for name, value in keywords.items():
            if isinstance(value, Iterator):
                raise InputError(
                    f"Give {name} as a list or an array: an iterator can be read only once."
                )
        if keywords.get("levels") is not None:
            read_levels(keywords["levels"])
        return cls(keywords, distances)

    @property
    def scenario(self) -> Any:
        return self.keywords.get("scenario")

    @property
    def names_estimators(self) -> bool:
        return self.keywords.get("estimators") is not None

    @property
    def fields(self) -> dict[str, Any]:
        return {name: value for name, value in self.keywords.items() if name not in KEYWORDS}

    def estimators(self) -> list[Estimator]:
        chosen = self.keywords["estimators"] if self.names_estimators else sorted(registered)
        chosen = [chosen] if isinstance(chosen, str) or callable(chosen) else chosen
        if not (estimators := sorted(map(resolve, chosen), key=lambda entry: entry.name)):
            raise InputError(
                "There is no estimator to check. Call pytest_glide.register in conftest.py, "
                "and name at least one if you pass estimators=."
            )
        return estimators


@contextmanager
def refusals() -> Iterator[None]:
    """Show bad input as its message alone."""
    try:
        yield
    except InputError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None


def _refuse_repeats(marked: object) -> None:
    """Of two markers on one function, class or module, neither is the nearer."""
    marks = getattr(marked, "__dict__", {}).get("pytestmark", [])
    marks = marks if isinstance(marks, list) else [marks]
    counts = Counter(name for mark in marks if mark.name == "coverage" for name in mark.kwargs)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise InputError(
            f"Two coverage markers in one place both give {repeated[0]}. "
            "Give it once, with a list if it has several values."
        )
