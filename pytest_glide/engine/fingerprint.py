"""What a method's answers may depend on, as far as that can be seen without comparing them.

A fingerprint never shows two methods to be the same: only their answers do. It says whether a few
answers that agree are enough, or whether it takes many. So to see too much is safe.
"""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from .inputs import (
    Reads,
    file_digest,
    file_state,
    loaded_sources,
    noting,
    packages_state,
    text_digest,
    variable_state,
)
from .reachable import UNREADABLE, reachable

_DATA_FILES: set[str] = set()
"""Those that any method has read in this process. The next one may get them from a cache."""


class Fingerprint(NamedTuple):
    live: str
    """The installed packages, and the code and values that the method reaches."""
    files: dict[str, str]
    """The source and data files that were used, by their paths from the project's root."""
    variables: dict[str, str]
    """The environment variables that were read."""


class Observer:
    """Takes the fingerprints of some methods, from their first calls to their last."""

    def __init__(self, subjects: Sequence[Any], root: Path) -> None:
        self._subjects, self._root = subjects, root
        self._folder = os.path.join(root, "")
        self._reads = Reads()
        self._before: list[dict[str, str]] = []
        self._live: list[str] = []
        self._files: dict[str, str] = {}
        self._variables: dict[str, str] = {}
        self._known_by_content: set[str] = set()

    @contextmanager
    def first_calls(self) -> Iterator[None]:
        """What these calls change, such as a counter or a log, is state and not a setting."""
        self.look()
        with noting(self._reads):
            yield
        # A file outside the project may be a temporary one, with a new path in every run.
        self._known_by_content = {path for path in self._reads.files if not self._is_inside(path)}
        self._known_by_content -= loaded_sources().keys()
        contents = sorted(set(map(file_digest, self._known_by_content)))
        for subject, before in zip(self._subjects, self._before, strict=True):
            steady = sorted(before.items() & reachable(subject, self._root).items())
            live = text_digest(repr([packages_state(), steady, contents]))
            # Code that cannot be seen whole is never taken for the same.
            self._live.append(uuid4().hex if UNREADABLE in before.values() else live)
        self._take_in_reads()

    def look(self) -> None:
        """Take what the methods reach now as their state before the first calls."""
        self._before = [reachable(subject, self._root) for subject in self._subjects]

    @contextmanager
    def later_calls(self) -> Iterator[None]:
        """A branch that few datasets take may read what the first calls did not."""
        with noting(self._reads):
            yield

    def fingerprint(self, position: int, with_script: bool = True) -> Fingerprint:
        self._take_in_reads()
        files = dict(self._files)
        if not with_script:
            files.pop(self._name(getattr(sys.modules["__main__"], "__file__", "")), None)
        return Fingerprint(self._live[position], files, dict(self._variables))

    def recognises(self, position: int, earlier: Fingerprint) -> bool:
        """Whether nothing has changed. If so, what was read then stays in the fingerprint."""
        if earlier.live != self._live[position]:
            return False
        sources = loaded_sources()
        paths = {name: str(self._root / name) for name in earlier.files}
        files = {name: file_state(path, sources.get(path)) for name, path in paths.items()}
        variables = {name: variable_state(name) for name in earlier.variables}
        if (files, variables) != (earlier.files, earlier.variables):
            return False
        self._files |= files
        self._variables |= variables
        return True

    def _take_in_reads(self) -> None:
        """Each file counts as it was first seen, since it may be edited during a long run."""
        sources, read = loaded_sources(), self._reads.files - self._known_by_content
        _DATA_FILES.update(read)
        for path in {*sources, *read, *filter(self._is_inside, _DATA_FILES)}:
            if (name := self._name(path)) not in self._files:
                self._files[name] = file_state(path, sources.get(path))
        for name in self._reads.variables:
            self._variables.setdefault(name, variable_state(name))

    def _name(self, path: str) -> str:
        """The same in another checkout of the project."""
        return path.removeprefix(self._folder).replace(os.sep, "/")

    def _is_inside(self, path: str) -> bool:
        return path.startswith(self._folder)
