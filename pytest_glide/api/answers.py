"""Answers as a table, with a row for each replication, method, coordinate and level."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import nan
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..engine.record import Record
from ..engine.reuse import ANY_LEVEL
from ..engine.store import Store
from ..errors import InputError
from ..methods.answers import Answers
from ..scenarios.base import Array

LEADING = ["method", "scenario", "seed", "replication", "coordinate", "level", "truth"]
USUAL = ["estimate", "se", "lower", "upper", "pvalue"]
"""The parts that every table has a column for."""


class Block(NamedTuple):
    """One method's answers in one scenario at one level, from the first dataset on."""

    about: Mapping[str, Any]
    level: float
    answers: Answers


class _Stored(NamedTuple):
    about: dict[str, Any]
    records: dict[float, Record]

    def includes(self, other: "_Stored") -> bool:
        return all(
            len(own := self.records.get(level, Record())) >= len(record)
            and not own.differences(0, record.whole()).any()
            for level, record in other.records.items()
        )


def load_answers(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """Read the answers that a store holds.

    Of a method that has changed, it gives the latest answers.

    Parameters
    ----------
    folder : path
        What was given as ``store=`` or ``--glide-store``.

    Returns
    -------
    DataFrame
        A row for each replication, method, coordinate and level. The columns are ``method``,
        ``scenario``, ``seed``, ``replication``, ``coordinate``, ``level``, ``truth``,
        ``estimate``, ``se``, ``lower``, ``upper``, ``pvalue`` and ``error``, then any other parts
        of an answer, and then the scenario's parameters. What a method does not give is NaN.
        For a stream, the coordinate is the step. A replication that broke has its ``error``.

    Examples
    --------
    >>> import tempfile
    >>> from glide_estimators import true_only
    >>> from pytest_glide import Gaussian, evaluate
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = evaluate(true_only, Gaussian(), levels=0.9, replications=50, store=folder)
    ...     answers = load_answers(folder)
    >>> len(answers), answers.method[0]
    (50, 'true_only')
    """
    store = Store(Path(folder).expanduser())
    if not store.path.is_file():
        raise InputError(f"{folder} holds no store of answers. Give the folder of --glide-store.")
    namesakes: defaultdict[object, list[_Stored]] = defaultdict(list)
    for version in store.current():
        about, chunks = version.about, store.answers(version.id)
        stored = _Stored(about, {level: Record(each) for level, each in chunks.items()})
        others = namesakes[about["method"], about["scenario"], about["seed"], *about["parts"]]
        # Two processes that check one method at the same time each store its answers.
        if not any(other.includes(stored) for other in others):
            others[:] = [*(other for other in others if not stored.includes(other)), stored]
    blocks = []
    for functions in namesakes.values():
        for number, (about, records) in enumerate(functions, 1):
            # Different functions may have one name, as lambdas do.
            named = about | {"method": f"{about['method']} ({number})"} if number > 1 else about
            blocks += [Block(named, level, record.whole()) for level, record in records.items()]
    return as_answer_table(blocks)


def as_answer_table(blocks: Iterable[Block]) -> pd.DataFrame:
    parts = [(block, _columns(block)) for block in blocks]
    lengths = [len(columns["replication"]) for _, columns in parts]
    names = dict.fromkeys([*LEADING, *USUAL, "error", *(n for _, each in parts for n in each)])
    table: dict[str, Any] = {}
    for name in names:
        if name in ("method", "scenario", "seed"):
            table[name] = _repeated([block.about[name] for block, _ in parts], lengths)
        else:
            pieces = (
                each.get(name, np.full(n, nan)) for (_, each), n in zip(parts, lengths, strict=True)
            )
            table[name] = np.concatenate([*pieces] or [np.zeros(0)])
    for name in dict.fromkeys(name for block, _ in parts for name in block.about["parameters"]):
        values = [block.about["parameters"].get(name, nan) for block, _ in parts]
        table[f"scenario_{name}" if name in table else name] = _repeated(values, lengths)
    return pd.DataFrame(table)


def _repeated(values: list[Any], lengths: list[int]) -> Any:
    column = pd.Series(values)
    if column.dtype == object and len({type(value) for value in values}) > 1:
        column = column.map(str, na_action="ignore")
    return column.repeat(lengths).array


def _columns(block: Block) -> dict[str, Array]:
    about, (rows, parts, drawn, faults) = block.about, block.answers
    count, coordinates = block.answers.replications, about["coordinates"]
    names = about["parts"] or [f"part_{k}" for k in range(len(parts))]
    flat = {
        n: part.reshape(len(rows), -1) for n, part in zip(names, parts, strict=False) if len(rows)
    }
    # How a p-value was typed is the harness's own business.
    flat.pop("form", None)
    width = max((part.shape[1] for part in flat.values()), default=len(coordinates) or 1)
    if len(coordinates) != width:
        coordinates = [str(step) for step in range(1, width + 1)] if width > 1 else [""]

    def spread(values: Array) -> Array:
        table = np.full((count, width), nan)
        if values.shape[1] in (1, width):
            table[rows] = values
        return table.ravel()

    columns = {name: spread(part) for name, part in flat.items()}
    if about["truth"] is not None and len(about["truth"]) in (1, width):
        columns["truth"] = np.resize(about["truth"], count * width)
    elif len(rows) and drawn.dtype.kind in "fiub":
        columns["truth"] = spread(drawn.reshape(len(rows), -1))
    errors = np.full(count, "", object)
    errors[[fault.replication for fault in faults]] = [fault.what for fault in faults]
    return columns | {
        "replication": np.arange(count).repeat(width),
        "coordinate": np.tile(np.array(coordinates, object), count),
        "level": np.full(count * width, nan if block.level == ANY_LEVEL else block.level),
        "error": errors.repeat(width),
    }
