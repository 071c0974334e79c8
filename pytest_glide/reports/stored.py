"""``results.json``. JSON has no NaN or infinity, so they are stored as null, "inf" and "-inf"."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from math import isfinite, nan
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from ..cells import Cell
from ..errors import InputError
from .migrations import upgraded
from .run import Provenance, Run

FORMAT = 3
HAVE_LEVELS = ("coverage", "ess", "size", "power")
END = "]}"
"""What follows the last cell."""


def encode_cells(cells: Iterable[Cell]) -> list[Any]:
    return [_encoded(vars(cell)) for cell in cells]


def decode_cells(records: Iterable[dict[str, Any]]) -> list[Cell]:
    readers = _cell_readers()
    return [
        Cell(**{name: read(record[name]) for name, read in readers.items()}) for record in records
    ]


def header(run: Run) -> dict[str, Any]:
    """All of the document but its cells."""
    return {
        "format": FORMAT,
        **asdict(run.provenance),
        "complete": run.complete,
        **{name: getattr(run, name) for name in _run_readers()},
    }


def to_json(run: Run) -> str:
    return json.dumps(header(run) | {"cells": encode_cells(run.cells)}, allow_nan=False) + "\n"


def read_run(path: Path) -> Run:
    remedy = "Give a results.json that pytest-glide wrote."
    try:
        document = _parsed(path.read_bytes())
        if (number := document["format"]) <= FORMAT:
            return from_document(document)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {remedy}") from None
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is damaged: {reason}. {remedy}") from None
    raise InputError(
        f"{path} has format {number}, and this version reads up to {FORMAT}. Upgrade pytest-glide."
    )


def from_document(document: dict[str, Any]) -> Run:
    document = upgraded(document)
    cells = decode_cells(document["cells"])
    for cell in cells:
        if not 0 <= cell.errors <= cell.misses <= cell.replications:
            raise ValueError(f"the counts of {cell} are impossible")
        if cell.check in HAVE_LEVELS and not 0 < cell.level < 1:
            raise ValueError(f"{cell.subject} has the level {cell.level}")
    origin = [_reader(kind)(document[name]) for name, kind in get_type_hints(Provenance).items()]
    rest = {name: read(document[name]) for name, read in _run_readers().items()}
    return Run(cells, Provenance(*origin), **rest)


def _parsed(text: bytes) -> Any:
    try:
        return json.loads(text, parse_constant=_refuse_constant)
    except ValueError:
        # A full disk, or a kill in the midst of a write, cuts an unfinished run's last line short.
        with suppress(ValueError, KeyError):
            document = json.loads(text.rpartition(b"\n")[0] + END.encode())
            if document["stopped"]:
                return document
        raise


def _refuse_constant(name: str) -> None:
    raise ValueError(f"it holds {name}, which is not JSON")


def _encoded(value: Any) -> Any:
    if isinstance(value, float):
        return value if isfinite(value) else None if value != value else str(value)
    if isinstance(value, dict):
        return {key: item if type(item) is str else _encoded(item) for key, item in value.items()}
    return [_encoded(item) for item in value] if isinstance(value, list) else value


@cache
def _run_readers() -> dict[str, Callable[[Any], Any]]:
    kinds = get_type_hints(Run)
    others = "cells", "provenance", "open_in_stored"
    return {name: _reader(kinds[name]) for name in kinds if name not in others}


@cache
def _cell_readers() -> dict[str, Callable[[Any], Any]]:
    return {name: _reader(kind) for name, kind in get_type_hints(Cell).items()}


def _reader(kind: Any) -> Callable[[Any], Any]:
    """A function that decodes a value of this type, and raises for any other."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is float:
        return lambda value: nan if value is None else value if type(value) is int else float(value)
    if origin is list:
        read = _reader(arguments[0])
        return lambda value: [read(item) for item in value]
    if origin is dict:
        read = _reader(arguments[1])
        return lambda value: {key: read(item) for key, item in value.items()}

    def checked(value: Any) -> Any:
        if not (value in arguments if origin is Literal else kind is Any or type(value) is kind):
            raise ValueError(f"{value!r} is out of place")
        return value

    return checked
