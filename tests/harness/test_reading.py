"""The level reaches the estimator, and its answer is read as it was meant or not at all."""

import subprocess
import sys
from collections import namedtuple
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import ndtri

import glide_estimators as ge
from pytest_glide import Custom, InputError, evaluate


def normal(rng, mean):
    return {"x": rng.normal(mean, 1, 25)}


NORMAL = Custom(normal, truth=lambda mean: mean, mean=0.55)


def known_variance(x, level, shrink=1):
    margin = shrink * ndtri((1 + level) / 2) / 5
    return x.mean() - margin, x.mean() + margin


def cells(estimator, scenario=NORMAL, **options):
    return evaluate(estimator, scenario, **{"replications": 200} | options)


def widths(estimator, **options):
    return cells(estimator, **options).width_mean.tolist()


EXPECTED = pytest.approx([2 * ndtri(0.95) / 5, 2 * ndtri(0.975) / 5])


@pytest.mark.parametrize(
    "estimator",
    [
        lambda x, confidence=0.95: known_variance(x, confidence),
        lambda x, conf_level=0.95: known_variance(x, conf_level),
        lambda x, level=0.95: known_variance(x, level),
        lambda x, level: known_variance(x, level),
        lambda x, level=95: known_variance(x, level / 100),
        lambda x, level=0.05: known_variance(x, 1 - level),
        lambda x, ci=95: known_variance(x, ci / 100),
        lambda x, significance_level=0.05: known_variance(x, 1 - significance_level),
        lambda x, *, confidence=None: known_variance(x, confidence),
        lambda x, confidence=0.95, alpha=1.0: known_variance(x, confidence * alpha),
        lambda x, alpha=0.05, level=2: known_variance(x, 1 - alpha * level / 2),
        lambda x, alpha=10.0, level=0.95: known_variance(x, level * alpha / 10),
        lambda x, level=3: ge.Estimate(x.mean(), 0.6 / level),
    ],
)
def test_the_usual_names_for_the_level_are_filled(estimator):
    assert widths(estimator) == EXPECTED


def test_a_default_level_does_not_hide_a_small_standard_error():
    def shrunk(x, confidence=0.95):
        return known_variance(x, confidence, 0.88)

    assert evaluate(shrunk, NORMAL, levels=0.9).verdict[0] == "fail"


@pytest.mark.parametrize(
    "estimator",
    [
        lambda x: known_variance(x, 0.95),
        lambda x, alpha=5: known_variance(x, 1 - alpha / 100),
        lambda x, gamma=0.95: known_variance(x, gamma),
        lambda x, **options: known_variance(x, options.get("confidence_level", 0.95)),
        lambda x: SimpleNamespace(confidence_interval=known_variance(x, 0.95)),
        lambda x: SimpleNamespace(interval=lambda: known_variance(x, 0.95)),
        lambda x: known_variance(x, 0.95) if x[0] > 1 else 1 / 0,
    ],
)
def test_bounds_that_were_never_told_the_level_need_it_stated(estimator):
    with pytest.raises(InputError, match=r"never told the level.*levels=0\.95"):
        cells(estimator)
    assert widths(estimator, levels=0.95) == pytest.approx([2 * ndtri(0.975) / 5])


def test_two_arguments_that_could_be_the_level_and_one_that_is_drawn_are_refused():
    with pytest.raises(InputError, match="Both alpha and level"):
        cells(lambda x, alpha=0.1, level=0.95: known_variance(x, level))
    shadowing = Custom(lambda rng: normal(rng, 0) | {"alpha": 0.001}, truth=0)
    with pytest.raises(InputError, match="draws a value named alpha"):
        cells(lambda x, alpha: known_variance(x, 1 - alpha), shadowing)


def test_a_level_that_is_bound_is_the_one_that_is_checked():
    bound = partial(known_variance, level=0.8)
    assert cells(bound).level.tolist() == [0.8]
    with pytest.raises(InputError, match=r"bound to 0\.8 .* asks for 0\.9"):
        cells(bound, levels=0.9)


class ByAlpha:
    """Shaped like a statsmodels fit."""

    def __init__(self, x):
        self.x = x

    def conf_int(self, obs=False, alpha=0.05):
        return np.array([known_variance(self.x, 1 - alpha)])


class ByLevel(ByAlpha):
    """Shaped like a linearmodels fit."""

    def conf_int(self, level=0.95):
        return pd.DataFrame([known_variance(self.x, level)], columns=["lower", "upper"])


def as_pair(convert):
    return lambda x, confidence_level: convert(*known_variance(x, confidence_level))


@pytest.mark.parametrize(
    "estimator",
    [
        ByAlpha,
        ByLevel,
        lambda x: SimpleNamespace(interval=lambda alpha: known_variance(x, 1 - alpha)),
        lambda x: SimpleNamespace(interval=lambda q: known_variance(x, q)),
        as_pair(lambda low, high: {"upper": high, "lower": low}),
        as_pair(lambda low, high: {"estimate": 0, "CI_low": low, "CI_high": high}),
        as_pair(lambda low, high: pd.Series({"upper": high, "lower": low})),
        as_pair(lambda low, high: namedtuple("Pair", "high low")(high, low)),
        as_pair(lambda low, high: namedtuple("Pair", "a b")(low, high)),
        as_pair(lambda low, high: namedtuple("Fit", "estimate lower upper")(0, low, high)),
        as_pair(lambda low, high: SimpleNamespace(low=low, high=high)),
        as_pair(lambda low, high: np.ma.array([low, high])),
        as_pair(pd.Interval),
    ],
)
def test_what_libraries_return_is_read(estimator):
    assert widths(estimator) == EXPECTED


@pytest.mark.skipif(not hasattr(stats, "Normal"), reason="SciPy 1.15 brought it")
def test_a_scipy_random_variable_is_read():
    table = cells(lambda x: stats.Normal(mu=x.mean(), sigma=0.2), replications=20)
    assert (table.width_mean.tolist(), table.point_estimate[0]) == (EXPECTED, "given")


@pytest.mark.parametrize("vectorized", [False, True])
def test_masked_bounds_are_broken_replications(vectorized):
    def masked(x, alpha):
        hidden, mean = x[..., 0] > 0.55 + ndtri(2 / 3), x.mean(axis=-1)
        return np.ma.array(mean - 1, mask=hidden), np.ma.array(mean + 1, mask=hidden)

    cell = cells(masked, replications=900, vectorized=vectorized).iloc[0]
    assert (cell.verdict, cell.errors) == ("error", pytest.approx(300, abs=60))


@pytest.mark.parametrize(
    "test",
    [lambda x: stats.spearmanr(x[:12], x[13:]), stats.wilcoxon],
    ids=["spearmanr", "wilcoxon"],
)
def test_the_result_of_a_test_is_no_interval(test):
    cell = cells(lambda x: test(x), Custom(normal, truth=0, mean=0), levels=0.9).iloc[0]
    assert cell.verdict == "error"
    assert "size_check" in cell.finding


@pytest.mark.parametrize("mean", [0.55, 0, -2])
def test_an_estimate_and_its_standard_error_are_recognised(mean):
    cell = cells(lambda x, alpha: (x.mean(), stats.sem(x)), NORMAL.vary(mean=mean)).iloc[0]
    assert not cell.ok
    assert "an estimate and its standard error" in cell.finding + cell.cause


def test_swapped_bounds_are_not_taken_for_an_estimate_and_its_error():
    cell = cells(lambda x, level: known_variance(x, level)[::-1]).iloc[0]
    assert "swapped" in cell.finding
    assert "standard error" not in cell.finding


@pytest.mark.parametrize(
    "convert",
    [
        lambda low, high: SimpleNamespace(lcl=low, ucl=high),
        lambda low, high: {"q_lo": low, "q_hi": high},
        lambda low, high: ((low + high) / 2, low, high),
    ],
)
def test_the_wrapper_that_is_shown_works(convert):
    def theirs(x, confidence_level):
        return convert(*known_variance(x, confidence_level))

    cell = cells(theirs).iloc[0]
    assert cell.verdict == "error"
    assert widths(eval(cell.trace.partition("as in: ")[2], {"theirs": theirs})) == EXPECTED


def test_a_named_estimate_and_error_are_refused():
    cell = cells(lambda x, alpha: namedtuple("Fit", "estimate se")(-9, 9)).iloc[0]
    assert "returns (estimate, se) in place of (lower, upper)" in cell.finding


def test_an_estimator_may_use_the_standard_streams_as_real_ones(capfd):
    calls = []

    def chatty(x, level):
        sys.stdout.buffer.write(b"bytes \xff\n")
        sys.stdout.flush(), sys.stderr.isatty(), print("\ud800")
        if not calls:
            calls.append(subprocess.run([sys.executable, "-c", "print(1)"], stdout=sys.stdout))
        return known_variance(x, level)

    cell = cells(chatty).iloc[0]
    assert (cell.errors, calls[0].returncode, capfd.readouterr().out) == (0, 0, "")
    assert "bytes" in cell.notes
