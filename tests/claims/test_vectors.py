"""Several coordinates from one fit, apart and jointly."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr, ndtri

from pytest_glide import Custom, Gaussian, InputError, Stream, evaluate


def around(truth, spread=0.1):
    centre = np.array(list(truth.values()) if isinstance(truth, dict) else truth, float)
    return Custom(lambda rng: {"x": rng.normal(centre, spread)}, truth=truth)


def sides(x, alpha, scale=1):
    margin = -ndtri(alpha / 2) * 0.1 * np.asarray(scale)
    return x - margin, x + margin


def cells(estimator, scenario, **options):
    return evaluate(estimator, scenario, **{"levels": 0.9} | options)


FORMS = {
    "two arrays": lambda low, high: (low, high),
    "two lists": lambda low, high: [list(low), list(high)],
    "a row each": lambda low, high: np.column_stack([low, high]),
    "a column each": lambda low, high: np.array([low, high]),
    "a list of pairs": lambda low, high: list(zip(low, high, strict=True)),
    "a tuple of pairs": lambda low, high: tuple(np.column_stack([low, high])),
    "a frame": lambda low, high: pd.DataFrame({0: low, 1: high}),
    "a frame by name": lambda low, high: pd.DataFrame({"upper": high, "se": 0, "lower": low}),
    "a frame on its side": lambda low, high: pd.DataFrame([low, high], index=[0.05, 0.95]),
    "a dict": lambda low, high: {"lower": low, "upper": high},
}


@given(
    st.sampled_from(list(FORMS)),
    st.lists(st.sampled_from([-2, 0, 0.1, 1, 2]), min_size=1, max_size=3),
    st.sampled_from([0.9, [0.9, 0.95]]),
)
def test_no_layout_is_read_the_wrong_way_round(form, truth, levels):
    scales = np.arange(1, len(truth) + 1)

    def estimator(x, alpha):
        return FORMS[form](*sides(x, alpha, scales))

    table = cells(estimator, around(truth), replications=5, levels=levels).query("level == 0.9")
    assert table.width_mean.tolist() == pytest.approx(0.2 * ndtri(0.95) * scales)


@pytest.mark.parametrize(
    "form", ["two arrays", "a row each", "a column each", "a list of pairs", "a tuple of pairs"]
)
def test_a_square_that_shows_no_way_round_is_refused(form):
    def fixed(x):
        return FORMS[form](*sides(x, 0.1))

    with pytest.raises(InputError, match="either way round"):
        cells(fixed, around([1, 2]))
    assert set(cells(fixed, around([1, -2]), replications=50).width_mean.round(3)) == {0.329}


@pytest.mark.parametrize("axis", [0, 1, 2])
@pytest.mark.parametrize("truth", [[1, 2], [1, 2, 3]])
def test_a_vectorized_estimator_gives_the_same_cells(truth, axis):
    plain = cells(sides, around(truth), replications=300)
    stacked = cells(
        lambda x, alpha: np.stack(sides(x, alpha), axis),
        around(truth),
        replications=300,
        vectorized=True,
    )
    assert stacked.misses.tolist() == plain.misses.tolist()


@pytest.mark.parametrize("kind", [dict, pd.Series])
@pytest.mark.parametrize(
    "form",
    [
        lambda low, high: pd.DataFrame({0: low, 1: high}, ["a", "b"])[::-1],
        lambda low, high: tuple(pd.Series(side, ["a", "b"])[::-1] for side in (low, high)),
        lambda low, high: {"c": (0, 0), "b": (low[1], high[1]), "a": (low[0], high[0])},
        lambda low, high: SimpleNamespace(conf_int=lambda: np.column_stack([low, high])),
    ],
)
def test_names_are_kept_and_matched_and_a_failure_names_its_coordinate(kind, form):
    scenario = around(kind({"a": 1.0, "b": -2.0}))
    table = cells(lambda x, alpha: form(*sides(x, alpha, [1, 0.5])), scenario, replications=1000)
    assert table.coordinate.tolist() == ["a", "b"]
    assert table.coverage.tolist() == pytest.approx([0.9, 2 * ndtr(1.645 / 2) - 1], abs=0.06)
    assert (table.verdict[1], table.diagnosis[1]) == ("fail", "too narrow")
    assert table.finding[1].startswith("Coordinate b of")


def test_other_names_than_the_truths_are_an_error():
    table = cells(lambda x, alpha: {"p": (0, 9), "q": (0, 9)}, around({"a": 1, "b": 2}))
    assert set(table.verdict) == {"error"}
    assert "no coordinate named 'a': it has p, q" in table.finding[0]


def test_every_coordinate_comes_from_one_set_of_fits():
    calls = []
    cells(lambda x, alpha: calls.append(0) or sides(x, alpha), around([0] * 20), replications=200)
    assert 200 <= len(calls) < 210


def test_a_broken_coordinate_is_named():
    def estimator(x, alpha):
        return sides(np.where([0, 0, x[2] > 3.1], np.nan, x), alpha)

    table = cells(estimator, around({"a": 1, "b": 2, "c": 3}))
    assert set(table.verdict) == {"error"}
    assert "returns NaN: coordinate c" in table.finding[0]


def test_a_truth_may_be_drawn_in_any_order_of_names():
    def draw(rng):
        truth = rng.normal(0, 5, 2)
        named = list(zip("ab", truth, strict=True))
        return {"x": rng.normal(truth, 0.1), "truth": dict(named[:: rng.choice([1, -1])])}

    def named(x, alpha):
        return dict(zip("ab", zip(*sides(x, alpha), strict=True), strict=True))

    assert set(cells(named, Custom(draw)).verdict) == {"pass"}


TEN = around(list(range(10)))


def test_ten_pointwise_intervals_are_no_joint_band():
    cell = cells(sides, TEN, levels=0.95, joint=True, replications=20_000, vectorized=True).iloc[0]
    assert (cell.verdict, cell.claim, cell.diagnosis) == ("fail", "band", "pointwise")
    assert cell.coverage == pytest.approx(0.95**10, abs=4 * cell.coverage_se)
    assert round(0.95**10, 3) == 0.599


def sidak(x, alpha, scale=1):
    return sides(x, 1 - (1 - alpha) ** 0.1, scale)


@pytest.mark.parametrize(
    ("scale", "calibrated", "verdict"),
    [(1, True, "pass"), (1.15, False, "pass"), (1.15, True, "fail")],
)
def test_only_calibrated_fails_a_critical_value_that_is_too_large(scale, calibrated, verdict):
    options = {"joint": True, "vectorized": True, "calibrated": calibrated}
    assert cells(lambda x, alpha: sidak(x, alpha, scale), TEN, **options).verdict[0] == verdict


def test_a_band_names_the_coordinate_that_breaks_it():
    scale = np.where(np.arange(10) == 7, 0.5, 1)
    cell = cells(lambda x, alpha: sidak(x, alpha, scale), TEN, joint=True).iloc[0]
    assert (cell.verdict, cell.diagnosis) == ("fail", "some coordinates")
    assert "Coordinate 7 misses most" in cell.cause


def test_each_coordinate_has_its_own_ess():
    def wide(x, alpha):
        return sides(x, alpha, [2, 1])

    table = cells(sides, around([1, 2]), ratio=2, baseline=wide).query("role == 'tested'")
    assert table.ess_ratio.tolist() == pytest.approx([4, 1])
    assert table.verdict.tolist() == ["pass", "fail"]


@pytest.mark.parametrize(
    ("scenario", "options", "message"),
    [
        (Gaussian(), {"joint": True}, "several coordinates"),
        (Stream(Custom(lambda rng: {"y_labeled": rng.random(50)}, [0, 1])), {}, "one number"),
        (Custom(lambda rng: {"y_labeled": rng.random()}, np.eye(2)), {}, "list, Series or dict"),
        (Custom(lambda rng: {"y_labeled": rng.random()}), {}, "needs one truth"),
        (
            Custom(lambda rng: {"y_labeled": 0, "truth": rng.random(rng.integers(1, 9))}),
            {},
            "first",
        ),
    ],
)
def test_truths_that_cannot_be_judged_are_refused(scenario, options, message):
    with pytest.raises(InputError, match=message):
        cells(lambda y_labeled: (0.0, 1.0), scenario, **options)
