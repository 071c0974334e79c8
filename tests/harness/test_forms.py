"""Intervals in every form are read as the numbers that went into them, or are refused."""

import pickle
from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtri

from pytest_glide import Custom, InputError
from pytest_glide.methods.calling import Caller
from pytest_glide.methods.first_calls import FirstCalls
from pytest_glide.methods.reading.bounds import interval_reader
from pytest_glide.methods.reading.p_values import p_value_reader
from pytest_glide.methods.registry import Estimator
from pytest_glide.scenarios.datasets import Datasets

Pair = namedtuple("Pair", "high low")


def each(names, values):
    return dict(zip(names, values.T, strict=True))


def pairs(low, high, names):
    return dict(zip(names, zip(low.T, high.T, strict=True), strict=True))


def frame(low, high, names, columns):
    return pd.DataFrame(np.column_stack([low, high]), names, columns)


BARE = {
    "tuple": lambda low, high, _: (low, high),
    "lists": lambda low, high, _: [low.tolist(), high.tolist()],
    "bounds first": lambda low, high, _: np.stack([low, high]),
    "bounds second": lambda low, high, _: np.stack([low, high], 1),
    "bounds last": lambda low, high, _: np.stack([low, high], -1),
    "nested lists": lambda low, high, _: np.stack([low, high], -1).tolist(),
    "tuple of rows": lambda low, high, _: tuple(np.stack([low, high], -1)),
    "first, trailing": lambda low, high, _: np.stack([low, high])[..., None],
    "last, trailing": lambda low, high, _: np.stack([low, high], -1)[..., None],
    "tuple, trailing": lambda low, high, _: (low[..., None], high[..., None]),
}
BOUNDS_NAMED = {
    "dict": lambda low, high, _: {"upper": high, "lower": low},
    "attributes": lambda low, high, _: SimpleNamespace(ci_low=low, ci_high=high),
    "named tuple": lambda low, high, _: Pair(high, low),
}
COORDINATES_NAMED = {
    "dict of pairs": pairs,
    "two dicts": lambda low, high, names: (each(names, low), each(names, high)),
    "two series": lambda low, high, names: (pd.Series(low, names), pd.Series(high, names)),
    "frame": lambda *given: frame(*given, [0, 1]),
    "frame, turned": lambda *given: frame(*given, [0, 1]).T,
    "percent frame": lambda *given: frame(*given, ["5%", "95%"]),
    "percent frame, turned": lambda *given: frame(*given, ["5%", "95%"]).T,
}
BOTH_NAMED = {
    "dicts by bound": lambda low, high, names: {"hi": each(names, high), "lo": each(names, low)},
    "dicts by coordinate": lambda *given: {
        name: {"upper": high, "lower": low} for name, (low, high) in pairs(*given).items()
    },
    "wide frame": lambda *given: frame(*given, ["Lower", "Upper"]).assign(note="").iloc[:, ::-1],
    "wide frame, turned": lambda *given: frame(*given, ["lower", "upper"]).assign(t=0).T[::-1],
    "frame with a column of names": lambda *given: frame(*given, ["lo", "hi"]).reset_index(),
}
FORMS = BARE | BOUNDS_NAMED | COORDINATES_NAMED | BOTH_NAMED


def first_calls(method, scenario, vectorized=False, seed=0):
    estimator = Estimator(method, "method", vectorized=vectorized)
    return FirstCalls(Caller.of(estimator, Datasets(scenario, seed)), (0.9,))


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=60)
@given(
    truth=st.sampled_from([1, 2, 2, 2, 3, 4]).flatmap(
        lambda count: st.lists(st.sampled_from([-5, 0, 0.5, 5]), min_size=count, max_size=count)
    ),
    named=st.booleans(),
    route=st.sampled_from(["argument", "fit", "fixed"]),
    size=st.sampled_from([None, None, 1, 2, 3]),
    one_sided=st.booleans(),
    seed=st.integers(0, 99),
)
def test_every_form_is_read_rightly_or_refused(form, truth, named, route, size, one_sided, seed):
    names, count = list("abcd"[: len(truth)]), len(truth)
    has_names = form in COORDINATES_NAMED | BOTH_NAMED
    size = None if "frame" in form or "series" in form else size
    order = np.random.default_rng(seed).permutation(count) if named and has_names else range(count)

    def bounds(x, level):
        margin = ndtri((1 + level) / 2) * np.arange(1, count + 1)
        return x - margin, x + (np.inf if one_sided else margin)

    def given_back(x, level):
        low, high = (side[..., order] for side in bounds(x, level))
        return FORMS[form](low, high, [names[k] for k in order])

    method = {
        "argument": given_back,
        "fit": lambda x: SimpleNamespace(conf_int=lambda alpha: given_back(x, 1 - alpha)),
        "fixed": lambda x: given_back(x, 0.9),
    }[route]
    true = dict(zip(names, truth, strict=True)) if named else truth
    scenario = Custom(lambda rng: {"x": rng.normal(truth)}, truth=true)
    first = first_calls(method, scenario, size is not None, seed)
    try:
        reader = interval_reader(first, first.caller.datasets.truth)
    except InputError:
        unnamed = form in BARE or (form in COORDINATES_NAMED and not named)
        assert (count, route, unnamed) == (2, "fixed", True)
        return
    x = np.random.default_rng(seed).normal(truth, size=size and (size, count))
    returned = method(x, 0.9) if route == "argument" else method(x)
    lower, upper, *rest = pickle.loads(pickle.dumps(reader)).read(returned, 0.9, size, truth)
    np.testing.assert_allclose([lower, upper], bounds(x, 0.9))
    assert np.shape(rest) == (2, *x.shape)
    assert np.isnan(rest).all()


@pytest.mark.parametrize("form", BARE | BOUNDS_NAMED)
@pytest.mark.parametrize("size", [None, 1, 2, 3])
@pytest.mark.parametrize("steps", [None, 2, 5])
def test_so_is_every_form_for_one_number_and_for_a_stream(form, size, steps):
    def method(x, level):
        x = np.atleast_1d(x)
        return FORMS[form](x - level, x + level, None)

    scenario = Custom(lambda rng: {"x": rng.normal(size=steps)}, truth=0.5)
    first = first_calls(method, scenario, size is not None)
    reader = interval_reader(first, first.caller.datasets.truth, steps)
    x = np.random.default_rng(0).normal(size=[n for n in (size, steps) if n])
    lower, upper, *_ = reader.read(method(x, 0.9), 0.9, size, 0.5)
    np.testing.assert_allclose([lower, upper], [x - 0.9, x + 0.9])


def read_once(returned, truth):
    first = first_calls(lambda x: returned, Custom(lambda rng: {"x": rng.random()}, truth=truth))
    return interval_reader(first, first.caller.datasets.truth).read(returned, 0.9, None, truth)


@pytest.mark.parametrize("form", COORDINATES_NAMED | BOTH_NAMED)
def test_an_unlabelled_estimate_and_error_follow_the_labels_of_the_bounds(form):
    table = FORMS[form](np.array([1, 10, 100]), np.array([3, 30, 300]), ["a", "b", "c"])
    fit = SimpleNamespace(confint=lambda level: table, coef=[2, 20, 200], se=lambda: [4, 5, 6])
    answer = read_once(fit, {"c": 0, "a": 0})
    assert np.array(answer).tolist() == [[100, 1], [300, 3], [200, 2], [6, 4]]


def test_an_error_that_cannot_be_read_breaks_nothing():
    class Fit:
        interval, estimate = (1.0, 3.0), "about two"

        @property
        def bse(self):
            raise np.linalg.LinAlgError

    np.testing.assert_equal(read_once(Fit(), 0.5), (1, 3, np.nan, np.nan))


def test_coordinates_named_like_an_estimate_and_its_error_are_neither():
    answer = read_once({"mean": (1, 2), "se": (3, 4)}, {"mean": 0, "se": 0})
    np.testing.assert_equal(np.array(answer), [[1, 3], [2, 4], [np.nan] * 2, [np.nan] * 2])


@pytest.mark.parametrize(
    ("truth", "answer", "levels"),
    [
        (0.5, lambda x, level: (x - level, x + level), [0.9]),
        ([0, 1, 2], lambda x, level: (x - level, x + level), [0.9]),
        ([0, 1], lambda x, level: {"lower": x - level, "upper": x + level}, [0.9]),
        ([0, 1], lambda x, level: (x - level, x + level), [0.9, 0.95]),
        (None, lambda x, level: 0.3, [0.9]),
    ],
)
def test_a_second_call_is_made_only_to_settle_something(truth, answer, levels):
    calls = []

    def method(x, alpha=0.05):
        calls.append(round(1 - alpha, 9))
        return answer(x, 1 - alpha)

    first = first_calls(method, Custom(lambda rng: {"x": rng.normal(truth or 0)}, truth=truth))
    reader = interval_reader(first, first.caller.datasets.truth) if truth else p_value_reader(first)
    assert first.settle(reader, stated=False, stated_as="") == (first.caller, (0.9,))
    assert calls == levels
