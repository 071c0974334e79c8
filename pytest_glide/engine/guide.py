"""A cheap guide predicts which datasets a method will miss, so its calls need only correct that.

It is a control variate. A prediction is one fixed function of a dataset, so however wrong it is,
it can only cost calls.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..claims.base import screened
from ..claims.scores import Guidance, Scored, by_coordinate
from ..claims.tally import Tallies, Tally
from ..criteria.betting import UNGUIDED
from ..errors import InputError
from ..methods.answers import Answers
from ..scenarios.base import Array
from ..scenarios.datasets import Datasets
from ..scenarios.span import Span
from .ask import Method, ask

USELESS = 0.25
"""A guide saves nothing once its error in a bound is this share of the bound's own spread."""
PATIENCE = 5
"""A guide is dropped once it has been wrong so many more times than it has foreseen a miss."""


@dataclass(frozen=True, eq=False)
class Predictor:
    """How the misses at one level are predicted."""

    called: tuple[int, ...]
    """Which of the guides."""
    coefficients: Array | None
    """For each coordinate, what turns their bounds into the method's. None to take their misses."""
    is_guided: Array
    wrong_less_right: Array | int = 0

    def after(self, scored: Scored) -> "Predictor":
        """Without the coordinates on which the guide has turned out only to take time."""
        assert scored.guidance is not None
        predicted = scored.guidance.predicted
        missed = np.ones(predicted.shape, bool)
        missed[:, scored.rows - scored.start] = scored.scores.missed
        record = self.wrong_less_right + (missed != predicted).sum(1) - (missed & predicted).sum(1)
        return replace(
            self, is_guided=self.is_guided & (record <= PATIENCE), wrong_less_right=record
        )


@dataclass(frozen=True)
class Guides:
    methods: tuple[Method, ...]
    further: Datasets
    """Datasets of the same scenario that the tested method never sees."""
    further_per_call: int

    def fitted(self, tallies: Mapping[float, Tallies]) -> dict[float, Predictor]:
        """A predictor for each level, from the tested method's first answers."""
        claim, levels = self.methods[0].claim, list(tallies)
        coordinates = len(claim.coordinates)
        if not claim.gives_bounds:
            return {level: Predictor((0,), None, np.ones(coordinates, bool)) for level in levels}
        span = Span(self.methods[0].caller.datasets, 0, UNGUIDED)
        answers = self._answers(range(len(self.methods)), span, levels)
        return {
            level: _fitted([_bounds(each, span, coordinates) for each in answers[level]], own)
            for level, own in tallies.items()
        }

    def guidance(self, predictors: Mapping[float, Predictor], span: Span) -> dict[float, Guidance]:
        predicted, k = self._predicted(predictors, span), self.further_per_call
        further = {level: np.zeros(len(each)) for level, each in predicted.items()}
        for ends in self.further.spans(k * span.start, k * span.stop):
            for level, missed in self._predicted(predictors, Span(self.further, *ends)).items():
                further[level] += np.count_nonzero(missed, axis=1)
        return {
            level: Guidance(predictor.is_guided, predicted[level], k * len(span), further[level])
            for level, predictor in predictors.items()
        }

    @np.errstate(all="ignore")
    def _predicted(self, predictors: Mapping[float, Predictor], span: Span) -> dict[float, Array]:
        called = sorted({k for predictor in predictors.values() for k in predictor.called})
        answers, found = self._answers(called, span, list(predictors)), {}
        for level, predictor in predictors.items():
            chosen = [answers[level][called.index(k)] for k in predictor.called]
            (rows, parts, truth, _), coordinates = chosen[0], len(predictor.is_guided)
            missed = found[level] = np.zeros((coordinates, len(span)), bool)
            if not len(rows):
                continue
            usable = rows - span.start if len(rows) < len(span) else slice(None)
            if predictor.coefficients is None:
                scores = self.methods[0].claim.score(parts, truth, level)
                own_misses = by_coordinate(scores, len(rows), coordinates).missed
                if own_misses.dtype != bool:
                    raise InputError("A mean of fractions takes no guide. Leave out guide=.")
                missed[:, usable] = own_misses
                continue
            design = _design([_bounds(each, span, coordinates) for each in chosen])
            lower, upper = (predictor.coefficients @ design)[:, :, usable].swapaxes(0, 1)
            truth = truth.reshape(len(rows), -1).T
            missed[:, usable] = (lower > truth) | (upper < truth)
        return found

    def _answers(
        self, called: Sequence[int], span: Span, levels: Sequence[float]
    ) -> dict[float, list[Answers]]:
        found: dict[float, list[Answers]] = {level: [] for level in levels}
        for k in called:
            method = self.methods[k].on(span.datasets)
            for level, answers in zip(levels, ask(method, span, levels), strict=True):
                found[level].append(screened(method.claim, answers, level))
        return found


def _bounds(answers: Answers, span: Span, coordinates: int) -> Array:
    """For each coordinate, a guide's two bounds on each dataset, and 0 where it has none."""
    bounds = np.zeros((coordinates, 2, len(span)))
    usable = answers.rows - span.start if answers.faults else slice(None)
    for side, part in enumerate(answers.parts[:2] if len(answers.rows) else ()):
        bounds[:, side, usable] = part.reshape(len(part), -1).T
    bounds[np.isinf(bounds)] = 0
    return bounds


def _design(bounds: Sequence[Array]) -> Array:
    return np.concatenate([np.ones_like(bounds[0][..., :1, :]), *bounds], axis=-2)


def _fitted(bounds: list[Array], own: Tallies) -> Predictor:
    coordinates = len(bounds[0])
    fits = [_best_fit([each[k] for each in bounds], Tally(own, k)) for k in range(coordinates)]
    # There are several guides to choose among only where there is one coordinate.
    called = next((fit[0] for fit in fits if fit), (0,))
    nothing = np.zeros((2, 1 + 2 * len(called)))
    coefficients = np.array([fit[1] if fit else nothing for fit in fits])
    return Predictor(called, coefficients, np.array([fit is not None for fit in fits]))


def _best_fit(bounds: list[Array], tally: Tally) -> tuple[tuple[int, ...], Array] | None:
    """The one guide that predicts best, or all of them if together they do clearly better."""
    rows, truth = tally.kept("row").astype(int), tally.kept("truth")
    targets = [tally.kept("lower"), tally.kept("upper")]
    if len(targets[0]) < UNGUIDED // 2:
        return None
    choices = [(k,) for k in range(len(bounds))] + [tuple(range(len(bounds)))] * (len(bounds) > 1)
    fits = []
    for chosen in choices:
        design = _design([bounds[k] for k in chosen])[:, rows].T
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
