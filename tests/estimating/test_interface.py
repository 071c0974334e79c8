"""What a person reads: printed results. And what a harness reads."""

import inspect
import pickle
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glide_estimators as ge

PUBLIC = {name: getattr(ge, name) for name in ge.__all__ if callable(getattr(ge, name))}
ESTIMATORS = [f for f in PUBLIC.values() if inspect.isfunction(f) and f is not ge.quantile_loss]


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_every_estimator_says_that_it_is_vectorized(estimator):
    assert estimator.vectorized is True
    assert pickle.loads(pickle.dumps(estimator)) is estimator


@pytest.mark.parametrize(
    ("result", "text"),
    [
        (
            ge.true_only([1] * 30 + [None]),
            "1.000, 95% interval 0.886 to 1.000 "
            "(30 labels, taken to lie from 0 to 1; if not, give bounds=)",
        ),
        (
            ge.true_only([100] * 30, bounds=(0, 100)),
            "100.0, 95% interval 88.6 to 100.0 (30 labels, known to lie from 0 to 100)",
        ),
        (
            ge.true_only([0] * 30, bounds=(0, np.inf)),
            "0, 95% interval 0 to inf (30 labels, known to be at least 0; "
            "finite bounds= would close the interval)",
        ),
        (
            ge.true_only([0.001, 0.003] * 8, published=True),
            "0.00200, 95% interval 0.00149 to 0.00251 (16 labels)",
        ),
        (
            ge.true_only([0, 1], counts=[[0, 30], [5, 5], [1, 2]]),
            "3 datasets; the first: 1.000, 95% interval 0.886 to 1.000 "
            "(30 labels, taken to lie from 0 to 1; if not, give bounds=)",
        ),
        (ge.Estimate(np.nan, 1), "nan, 95% interval nan to nan"),
    ],
)
def test_a_result_prints_its_estimate_interval_labels_and_range(result, text):
    assert str(result) == repr(result) == text


UNKNOWN = "range unknown; if you know it, give bounds="
OPEN = "range unknown; finite bounds= would close the interval"


@pytest.mark.parametrize("estimator", [ge.true_only, ge.classical_sequence])
@pytest.mark.parametrize(
    ("labels", "bounds", "note"),
    [
        ([1] * 20, None, "taken to lie from 0 to 1; if not, give bounds="),
        ([0.3, 0.7, 0.7, 0.7] * 5, None, "taken to lie from 0 to 1; if not, give bounds="),
        ([5, 5, 4] * 10, None, "taken to lie from 1 to 5; if not, give bounds="),
        ([1, 2, 3, 4, 5, 5] * 5, None, UNKNOWN),
        ([100] * 18 + [0] * 2, None, UNKNOWN),
        ([1] * 19 + [-1], None, UNKNOWN),
        ([0.5, 1.3] * 10, None, UNKNOWN),
        (np.sqrt(range(30)), None, UNKNOWN),
        ([70] * 20, None, OPEN),
        ([1] * 19 + [-1], (-1, 1), "known to lie from -1 to 1"),
        ([1, 2] * 10, (0.25, 1234.5), "known to lie from 0.25 to 1234.5"),
        ([1, 2] * 10, (0, np.inf), "known to be at least 0"),
        ([1, 2] * 10, (-np.inf, 2), "known to be at most 2"),
        ([1, 2] * 10, (-np.inf, np.inf), "range unlimited"),
    ],
)
def test_only_a_given_range_or_a_recognised_scale_is_named(estimator, labels, bounds, note):
    assert str(estimator(labels, bounds=bounds)).endswith(f" labels, {note})")


def test_a_sequence_of_zeros_says_what_would_close_it():
    assert str(ge.classical_sequence([False] * 30)).endswith(f"0 to inf (30 labels, {OPEN})")


@given(st.lists(st.sampled_from([-1, 0, 0.5, 1, 2, 5, 100]), min_size=2, max_size=30))
def test_an_interval_lies_within_the_range_that_is_printed(labels):
    for result in (ge.true_only(labels), ge.paired_difference(labels, labels[::-1])):
        assert "bounds=" in str(result)
        if named := re.search(r"lie from (\S+) to (\S+);", str(result)):
            lower, upper = result.interval()
            assert float(named[1]) - 1e-12 <= lower <= upper <= float(named[2]) + 1e-12


def test_a_sequence_prints_its_last_step():
    sequence = ge.classical_sequence(np.random.default_rng(0).random((2, 1500)) < 0.5)
    estimate, lower, upper = (row[0, -1] for row in (sequence.estimate, *sequence.interval()))
    last = f"{estimate:.4f}, 95% sequence {lower:.4f} to {upper:.4f}"
    assert str(sequence).startswith(f"2 datasets; the first: {last} (1,500 labels")


def test_a_default_result_survives_pickling_and_holds_plain_numbers():
    result = ge.ppi_plus_plus([1, 0, 1, 1, None, None], [1, 0, 1, 0, 1, 1])
    assert pickle.loads(pickle.dumps(result)).interval() == result.interval()
    figures = (result.estimate, result.standard_error, result.lam, *result.interval())
    assert all(isinstance(figure, float) for figure in figures)
