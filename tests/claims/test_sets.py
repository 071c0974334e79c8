"""Prediction sets and regions."""

from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pytest_glide import Binary, Custom, InputError, evaluate

LABELS = Custom(lambda rng: {"x": rng.random(), "truth": rng.integers(1, 4)})


def cell_of(estimator, scenario, **options):
    return evaluate(estimator, scenario, **{"levels": 0.9} | options).iloc[0]


def test_a_label_set_is_no_interval():
    cell = cell_of(lambda x: {0, 4}, LABELS)
    assert (cell.verdict, cell.claim, cell.coverage, cell.width_mean) == ("fail", "set", 0, 2)


@pytest.mark.parametrize(
    "labels",
    [np.array([0, 4]), pd.Index([0, 4]), pd.Series([0, 4]), [0, 4], np.array([0, 1, 2, 3]), []],
)
def test_labels_in_an_array_are_refused_with_the_wrapper(labels):
    cell = cell_of(lambda x: labels, LABELS)
    assert (cell.verdict, cell.coverage) == ("error", 0)
    assert "labels or bounds" in cell.finding
    assert "lambda x: set(" in cell.trace


def test_labels_that_are_floats_are_refused_too():
    with pytest.raises(InputError, match="labels or bounds"):
        cell_of(lambda x: np.array([0.0, 4.0]), LABELS)


def classes(rng):
    """The scores of 25 calibration points, and of every label of a new point."""
    scores = rng.random(26)
    others = rng.beta(4, 1, 2)
    return {
        "calibration": scores[:25],
        "scores": dict(zip("abc", [scores[25], *others], strict=True)),
    }


def conformal(corrected):
    def label_set(calibration, scores, alpha):
        rank = ceil((len(calibration) + corrected) * (1 - alpha))
        return {label for label, score in scores.items() if score <= np.sort(calibration)[rank - 1]}

    return label_set


def test_split_conformal_needs_its_finite_sample_correction():
    scenario = Custom(classes, truth="a")
    wrong, right = (cell_of(conformal(fixed), scenario, tolerance=0) for fixed in (False, True))
    assert (wrong.verdict, right.verdict) == ("fail", "pass")
    assert wrong.coverage == pytest.approx(23 / 26, abs=4 * wrong.coverage_se)
    assert 1 < wrong.width_mean < right.width_mean < 3


@dataclass
class Ball:
    centre: object
    radius: float

    def contains(self, point):
        point = pd.Series(point) if isinstance(point, dict) else point
        return ((point - self.centre) ** 2).sum() <= self.radius**2

    @property
    def volume(self):
        return np.pi * self.radius**2


@pytest.mark.parametrize("truth", [[1.0, 2.0], {"a": 1.0, "b": 2.0}, pd.Series({"a": 1, "b": 2})])
@pytest.mark.parametrize(("freedom", "verdict"), [(2, "pass"), (1, "fail")])
def test_a_region(truth, freedom, verdict):
    radius = stats.chi2.ppf(0.9, freedom) ** 0.5
    cell = cell_of(lambda x: Ball(x, radius), Custom(lambda rng: {"x": rng.normal([1, 2])}, truth))
    assert (cell.verdict, cell.width_mean) == (verdict, pytest.approx(np.pi * radius**2))
    assert cell.coverage == pytest.approx(stats.chi2.cdf(radius**2, 2), abs=4 * cell.coverage_se)


def test_a_vectorized_method_returns_a_list_of_sets():
    def one(x):
        return {1, 2, 3} if x < 0.8 else {1}

    together = cell_of(lambda x: list(map(one, x)), LABELS, vectorized=True, replications=500)
    assert together.misses == cell_of(one, LABELS, replications=500).misses > 0


@pytest.mark.parametrize(
    ("spoiled", "said"),
    [
        (None, "returns None in place of a set"),
        (Ball(np.zeros((2, 2)), np.ones(2)), "True or False"),
    ],
)
def test_a_broken_set_is_an_error(spoiled, said):
    cell = cell_of(lambda x: spoiled if x < 0.05 else {1, 2, 3}, LABELS, replications=500)
    assert cell.verdict == "error"
    assert said in cell.finding


def test_labels_of_another_kind_are_pointed_out():
    assert cell_of(lambda x: {"1", "2", "3"}, LABELS).diagnosis == "disjoint"


def test_size_stands_in_for_width_against_another_set_alone():
    cell = cell_of(lambda x: {1, 2, 3}, LABELS, ratio=3, baseline=lambda x: range(6))
    assert (cell.verdict, cell.ess_ratio) == ("pass", 4)
    with pytest.raises(InputError, match="gives a set, unlike its baseline"):
        cell_of(lambda y_true: {0.55}, Binary(), ratio=1)
    with pytest.raises(InputError, match="never told the level"):
        evaluate(lambda x: {1, 2, 3}, LABELS)
