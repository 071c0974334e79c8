"""A cheap guide predicts which datasets a method will miss, so its calls need only correct that.

A prediction is one fixed function of a dataset. However wrong it is, it can only cost calls.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..claims.tally import Scored, Tally
from ..measures.guided import Guided
from ..scenarios.base import Array
from ..scenarios.datasets import Datasets
from ..scenarios.span import Piece
from .answering import Answered, Method, answers_on, screened

FITTED_ON = 40
USELESS = 0.25
"""A guide saves nothing once its error in a bound is this share of the bound's own spread."""


class Key(NamedTuple):
    """Which cell of a study."""

    level: float
    coordinate: int


@dataclass(frozen=True)
class Guides:
    methods: tuple[Method, ...]
    further: Datasets
    """Datasets of the same scenario that the tested method never sees."""
    further_per_call: int


@dataclass(frozen=True, eq=False)
class Prediction:
    """The guides to call, and the coefficients that turn their bounds into the method's.

    With no coefficients, the one guide's own misses are the prediction.
    """

    chosen: tuple[int, ...]
    coefficients: Array | None
    opening: Guided


def fitted(guides: Guides, tallies: Mapping[Key, Tally]) -> dict[Key, Prediction]:
    """From the first replications. A cell that no guide helps is left out."""
    source, levels = guides.methods[0].caller.datasets, sorted({key.level for key in tallies})
    piece, found = Piece(source, 0, FITTED_ON), {}
    answered = _answered(guides, range(len(guides.methods)), piece, levels)
    for key, tally in tallies.items():
        opening = Guided(tally.replications, tally.misses, guides.further_per_call)
        sides = [_bounds(guides, answered, k, key, FITTED_ON) for k in range(len(guides.methods))]
        if any(side is None for side in sides):
            found[key] = Prediction((0,), None, opening)
        elif fit := _best_fit([side for side in sides if side is not None], tally):
            found[key] = Prediction(*fit, opening)
    return found


def compared(
    guides: Guides, predictions: Mapping[Key, Prediction], piece: Piece, own: Mapping[Key, Scored]
) -> dict[Key, Guided]:
    predicted, k = _predicted(guides, predictions, piece), guides.further_per_call
    further = dict.fromkeys(predictions, 0)
    for start, stop in guides.further.pieces(k * piece.start, k * piece.stop):
        ahead = _predicted(guides, predictions, Piece(guides.further, start, stop))
        further = {key: count + int(ahead[key].sum()) for key, count in further.items()}
    found = {}
    for key, prediction in predictions.items():
        missed, guide = np.ones(piece.stop - piece.start, bool), predicted[key]
        missed[own[key].rows - piece.start] = own[key].scores.missed
        counts = (int(kind.sum()) for kind in (missed & guide, missed & ~guide, guide & ~missed))
        first = prediction.opening
        found[key] = Guided(
            first.fitted_on, first.fitted_misses, k, len(missed), *(*counts, further[key])
        )
    return found


def has_failed(guided: Guided | None) -> bool:
    """Whether the guide is wrong more often than the method misses, and so only takes time."""
    return guided is not None and guided.disagreements > guided.both + 5


@np.errstate(all="ignore")
def _predicted(
    guides: Guides, predictions: Mapping[Key, Prediction], piece: Piece
) -> dict[Key, Array]:
    chosen = sorted({k for prediction in predictions.values() for k in prediction.chosen})
    answered = _answered(guides, chosen, piece, sorted({key.level for key in predictions}))
    found, size = {}, piece.stop - piece.start
    for key, prediction in predictions.items():
        claim, missed = guides.methods[prediction.chosen[0]].claim, np.zeros(size, bool)
        rows, answers, truth, _ = answered[prediction.chosen[0], key.level]
        if len(rows) and prediction.coefficients is None:
            missed[rows] = claim.score(answers, truth, key.level)[key.coordinate].missed
        elif len(rows):
            sides = [_bounds(guides, answered, k, key, size) for k in prediction.chosen]
            lower, upper = (prediction.coefficients @ _design(sides))[:, rows]
            truth = truth.reshape(len(rows), -1)[:, key.coordinate]
            missed[rows] = (lower > truth) | (upper < truth)
        found[key] = missed
    return found


def _answered(
    guides: Guides, chosen: Sequence[int], piece: Piece, levels: Sequence[float]
) -> dict[tuple[int, float], Answered]:
    """By guide and level, with rows counted from the start of the piece."""
    found = {}
    for k in chosen:
        method = guides.methods[k].on(piece.datasets)
        for level, answered in zip(levels, answers_on(method, piece, levels), strict=True):
            usable = screened(method.claim, answered, level)
            found[k, level] = usable._replace(rows=usable.rows - piece.start)
    return found


def _bounds(
    guides: Guides, answered: Mapping[tuple[int, float], Answered], k: int, key: Key, size: int
) -> Array | None:
    """A guide's two bounds on each dataset, and 0 where it has none. None if it gives no bounds."""
    claim, (rows, answers, _, _) = guides.methods[k].claim, answered[k, key.level]
    if not claim.gives_bounds:
        return None
    sides = np.zeros((2, size))
    for side, bound in zip(sides, answers, strict=False):
        side[rows if len(rows) < size else ...] = bound.reshape(len(rows), -1)[:, key.coordinate]
    sides[np.isinf(sides)] = 0
    return sides


def _design(sides: Sequence[Array | None]) -> Array:
    known = [side for side in sides if side is not None]
    return np.vstack([np.ones(known[0].shape[1]), *known])


def _best_fit(sides: list[Array], tally: Tally) -> tuple[tuple[int, ...], Array] | None:
    """The one guide that predicts best, or all of them if together they do clearly better."""
    rows, truth = tally.kept("row").astype(int), tally.kept("truth")
    targets = [tally.kept("lower"), tally.kept("upper")]
    if len(rows) < FITTED_ON // 2:
        return None
    choices = [(k,) for k in range(len(sides))] + [tuple(range(len(sides)))] * (len(sides) > 1)
    fits = []
    for chosen in choices:
        design = _design([sides[k] for k in chosen])[:, rows].T
        coefficients, errors = zip(*(_regressed(design, y, truth) for y in targets), strict=True)
        fits.append((max(errors) * (1.25 if len(chosen) > 1 else 1) + 1e-6, chosen, coefficients))
    error, chosen, coefficients = min(fits, key=lambda fit: (round(fit[0], 3), len(fit[1])))
    return (chosen, np.array(coefficients)) if error < USELESS else None


def _regressed(design: Array, bound: Array, truth: Array) -> tuple[Array, float]:
    """Least squares, and its leave-one-out error as a share of the bound's spread."""
    finite = np.isfinite(bound)
    if finite.mean() < 0.5:
        # The open side of a one-sided interval.
        return np.r_[bound[~finite][0], np.zeros(design.shape[1] - 1)], 0.0
    x, y = design[finite, 1:], bound[finite]
    centred = x - x.mean(axis=0)
    inverse = np.linalg.pinv(centred, rcond=1e-7)
    slopes = inverse @ (y - y.mean())
    leverage = 1 / len(y) + np.einsum("ij,ji->i", centred, inverse)
    left_out = (y - y.mean() - centred @ slopes) / np.maximum(1 - leverage, 0.05)
    spread = np.std(y - truth[finite])
    error = float(np.sqrt(np.mean(left_out**2)) / spread) if spread else np.inf
    return np.r_[y.mean() - x.mean(axis=0) @ slopes, slopes], error
