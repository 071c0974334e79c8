"""What a report folder holds while a run is under way, and after one that never began."""

import json
import os
from collections import deque
from contextlib import suppress
from dataclasses import replace
from typing import Any, BinaryIO

from ..errors import InputError
from .folder import Folder, plain_pages
from .ownership import PAGES, RESULTS, SET_ASIDE, beginning, is_ours
from .run import Run
from .stored import END, header, read_run, to_json

UNFINISHED = "This run is unfinished: it is still going, or it was killed."
NEVER_BEGAN = "An error or an interruption stopped this run before its first check."


class Journal:
    """A ``results.json`` that is true after every test, so no ending needs a last word.

    It is edited in place, at a cost that does not grow with the run. A test's cells are added as
    a line at the end, its name is blanked out of ``missing_tests``, and ``failed_tests`` has
    spaces to grow into. The file is valid JSON between any two writes.
    """

    def __init__(self, folder: Folder, run: Run, records: list[Any]) -> None:
        """``records`` are the encoded cells so far, and ``run`` gives all the rest."""
        self._folder = folder
        facts = header(replace(run, stopped=UNFINISHED))
        del facts["missing_tests"], facts["failed_tests"]
        text = json.dumps(facts)[:-1] + ', "missing_tests": ['
        self._missing: dict[str, tuple[int, int]] = {}
        """Where each name starts and ends. One character before it is its comma."""
        names, at = [json.dumps(test) for test in run.missing_tests], len(text)
        for test, name in zip(run.missing_tests, names, strict=True):
            self._missing[test], at = (at, at + len(name)), at + len(name) + 1
        self._order = deque(self._missing)
        text += ",".join(names) + '], "failed_tests": ' + json.dumps(run.failed_tests)[:-1]
        self._failed_at, self._any_failed = len(text), bool(run.failed_tests)
        text += " " * len(text)
        self._failed_end = len(text)
        text += '], "cells": [\n' + json.dumps(records)[1:-1] + "\n"
        self._cells_at, self._any_cells = len(text), bool(records)

        name = folder.results.name
        advice = (
            f"{UNFINISHED} The tests that finished are in {name}. To draw them, run this in its "
            f"folder: python -m pytest_glide {name} --report=."
        )
        pages = plain_pages(Run([], run.provenance, stopped=advice))
        foreign = folder.publish({name: text + END} | pages).foreign
        self._stamp = None if name in foreign else _stamp(folder.results.stat())

    def add(self, test: str, records: list[Any], *, missing: bool, failed: bool) -> bool:
        """Record a test that has ended. Returns False if a new journal must be started."""
        entry = "," * self._any_failed + json.dumps(test) if failed else ""
        if self._failed_at + len(entry) > self._failed_end:
            return False
        if missing and test not in self._missing:
            return False
        with suppress(FileNotFoundError), self._folder.results.open("r+b", buffering=0) as file:
            if _stamp(os.fstat(file.fileno())) == self._stamp:
                # In this order, a test is never shown as better than it is.
                self._append(file, records)
                _write(file, self._failed_at, entry)
                self._failed_at += len(entry)
                self._any_failed |= failed
                if not missing and test in self._missing:
                    self._strike(file, test)
                self._stamp = _stamp(os.fstat(file.fileno()))
                return True
        # Another run has taken the folder. To take it back at every test would be quadratic.
        return UNFINISHED.encode() in beginning(self._folder.path / "report.md")

    def _append(self, file: BinaryIO, records: list[Any]) -> None:
        if records:
            line = "," * self._any_cells + json.dumps(records)[1:-1] + "\n"
            _write(file, self._cells_at, line + END)
            self._cells_at, self._any_cells = self._cells_at + len(line), True

    def _strike(self, file: BinaryIO, test: str) -> None:
        """A name goes with the comma before it, but the first with the comma after it."""
        start, end = self._missing.pop(test)
        if test == self._order[0]:
            while self._order and self._order[0] not in self._missing:
                self._order.popleft()
            end = self._missing[self._order[0]][0] if self._order else end
        else:
            start -= 1
        _write(file, start, " " * (end - start))


def holds_reports(folder: Folder) -> bool:
    return any(is_ours(folder.path / name) for name in PAGES)


def write_stopped(run: Run, folder: Folder) -> None:
    """For a run with no results. A typing error may be all that it was, so the old ones move."""
    old, aside = folder.path / RESULTS, folder.path / SET_ASIDE
    with suppress(InputError):
        free = not folder.kept & {RESULTS, SET_ASIDE} and (is_ours(aside) or not aside.exists())
        if free and is_ours(old) and read_run(old).cells:
            old.replace(aside)
    if is_ours(aside):
        run = replace(run, stopped=f"{run.stopped} The results before it are in {SET_ASIDE}.")
    folder = replace(folder, kept=folder.kept | {SET_ASIDE})
    folder.publish({folder.results.name: to_json(run)} | plain_pages(run))


def _write(file: BinaryIO, at: int, text: str) -> None:
    """JSON text is ASCII, so its characters are bytes."""
    file.seek(at)
    if file.write(text.encode("ascii")) != len(text):
        raise OSError("the disk is full")


def _stamp(status: os.stat_result) -> tuple[int, int]:
    return status.st_ino, status.st_size
