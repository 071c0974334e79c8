"""Several estimators on the same datasets: paired differences of width, and a rank."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf, isnan, nan
from typing import Any

import numpy as np

from ..cells import SIDE_BY_SIDE, Cell
from ..checks.study import Outcome, Widths
from ..claims.sums import Moments, moments
from ..errors import InputError
from ..methods.registry import Estimator, resolve
from ..scenarios.describing import describe

TIE = 3.0
"""Two widths tie unless they differ by this many standard errors."""


def named_apart(given: Any, **overrides: Any) -> list[Estimator]:
    """Estimators from a list, or from a dict that names them."""
    if not len(given):
        raise InputError("There is no estimator to evaluate. Give at least one.")
    if isinstance(given, Mapping):
        return [resolve(each, name=str(name), **overrides) for name, each in given.items()]
    found = [resolve(each, **overrides) for each in given]
    found = _renamed(found, [describe(each.function) for each in found])
    return _renamed(found, [f"{each.name} ({k})" for k, each in enumerate(found, 1)])


def _renamed(estimators: list[Estimator], fuller_names: list[str]) -> list[Estimator]:
    uses = Counter(each.name for each in estimators)
    pairs = zip(estimators, fuller_names, strict=True)
    return [replace(each, name=name) if uses[each.name] > 1 else each for each, name in pairs]


def side_by_side(studies: Sequence[Outcome]) -> list[Cell]:
    """The cells of one scenario: the estimators', and then once each the baselines'."""
    tested: dict[tuple[float, str], list[tuple[Cell, Widths | None]]] = defaultdict(list)
    baselines: dict[object, Cell] = {}
    for cells, _, widths in studies:
        for cell in cells:
            place = cell.level, cell.coordinate
            if cell.role == "tested":
                tested[place].append((cell, widths.get(place)))
            else:
                known = baselines.get((cell.estimator, place), cell)
                baselines[cell.estimator, place] = max(known, cell, key=lambda c: c.replications)
    ranked = [cell for rivals in tested.values() for cell in _ranked(rivals)]
    return [cell.replace(sweep=SIDE_BY_SIDE) for cell in [*ranked, *baselines.values()]]


def _ranked(rivals: list[tuple[Cell, Widths | None]]) -> list[Cell]:
    """An estimator shares the rank of the narrowest one that it cannot be told from."""
    cells = [cell for cell, _ in rivals]
    sized = {
        k: widths
        for k, (cell, widths) in enumerate(rivals)
        if widths and not isnan(cell.width_mean)
    }
    valid = [k for k in sized if cells[k].is_valid]
    if not valid:
        return cells

    def gap(k: int, other: int) -> tuple[float, float]:
        mine, theirs = cells[k].width_mean, cells[other].width_mean
        if cells[k].basis == "exact" or inf in (mine, theirs):
            return (0.0 if mine == theirs else mine - theirs), 0.0
        _, here, there = np.intersect1d(sized[k].rows, sized[other].rows, return_indices=True)
        differences = sized[k].values[here] - sized[other].values[there]
        return Moments(*moments(differences[None])[0].tolist()).mean()

    reference = min(valid, key=lambda k: cells[k].width_mean)
    order = sorted(valid, key=lambda k: gap(k, reference)[0])
    ranks, leader = {}, order[0]
    for k in order:
        difference, se = gap(k, leader)
        if difference > TIE * se + 1e-12 * min(cells[k].width_mean, cells[leader].width_mean):
            leader = k
        ranks[k] = 1.0 + order.index(leader)
    for k in sized:
        difference, se = gap(k, order[0])
        cells[k] = replace(cells[k], rank=ranks.get(k, nan), width_gap=difference, width_gap_se=se)
    return cells
