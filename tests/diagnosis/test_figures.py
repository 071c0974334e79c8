"""The figures in a cause agree with theory, though a check stops as soon as it has a verdict."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr

from pytest_glide import Custom, evaluate
from pytest_glide.diagnosis.swapped import hint_for_swapped

from .faults.intervals import UNIT, lower_bound, mean, normal, variance
from .faults.planted import z
from .reading import FAULTS, amount, cell_of, number, planted

SEEDS = range(40)


def scaled(factor, shift=0):
    return lambda x, alpha: (x + shift - factor * z(1 - alpha), x + shift + factor * z(1 - alpha))


def checked(method, scenario=UNIT, **options):
    return lambda seed: cell_of(method, scenario, seed=seed, **options)


def fault(name, **options):
    return lambda seed: planted(name, seed=seed, **options)


CASES = {
    "a fifth of the width": (checked(scaled(0.2)), "need about", 5),
    "half of the width": (checked(scaled(0.5)), "need about", 2),
    "10% short, at 0.95": (checked(scaled(0.9), levels=0.95), "need about", 1 / 0.9),
    "z for t(4)": (checked(mean(), normal(5, 0)), "need about", stats.t.ppf(0.95, 4) / z(0.9)),
    "three times the width": (checked(scaled(3)), "are about", 3),
    "guided": (fault("standard error too small by 30%"), "need about", 1 / 0.7),
    "a bound": (checked(lower_bound(0.5)), "out by about", 0.5 * z(0.8)),
    "a band": (fault("band, pointwise"), "need about", z(0.9**0.1) / z(0.9)),
    "a cut-off": (fault("test, inflated", levels=None), "p <", 2 * ndtr(-1.25 * z(0.95))),
    "an α with power": (fault("test, some power", levels=None), "α =", 2 * ndtr(z(0.6) - 2.2)),
}


@pytest.mark.parametrize(("check", "lead", "truth"), CASES.values(), ids=CASES)
def test_a_range_holds_the_true_amount(check, lead, truth):
    about, low, high = np.transpose([amount(lead, check(seed)) for seed in SEEDS])
    assert np.mean((low <= truth) & (truth <= high)) >= 0.8
    assert np.median(about) == pytest.approx(truth, rel=0.12)


def test_a_bias_is_sized_and_signed():
    cells = [cell_of(scaled(1, shift=-1.5), UNIT, seed=seed) for seed in SEEDS]
    assert {cell.diagnosis.split(",")[0] for cell in cells} == {"biased"}
    sizes = [number("about # too low", cell) for cell in cells]
    assert np.median(sizes) == pytest.approx(1.5, rel=0.1)
    assert sizes == pytest.approx([1.5] * len(SEEDS), abs=0.6)


def test_a_narrow_interval_is_seldom_blamed_on_anything_else():
    labels = [cell_of(scaled(0.4), UNIT, seed=seed).diagnosis for seed in range(200)]
    assert labels.count("too narrow") >= 196


def test_an_exact_method_is_not_called_conservative():
    many = Custom(lambda rng: {"x": rng.normal(size=200)}, truth=[0.0] * 200)
    table = evaluate(scaled(1), many, levels=[0.6, 0.9], vectorized=True)
    assert (len(table), set(table.cause)) == (400, {""})


def test_the_later_start_that_is_offered_would_cover():
    narrow = FAULTS["sequence, narrow at first"]
    start = int(number("start=#", planted(narrow.name, replications=3000)))
    assert cell_of(narrow.method, narrow.scenario.vary(start=start)).verdict == "pass"


def test_the_step_that_is_offered_would_have_the_power():
    step = number("by about step #", planted("monitor, slow", levels=None, replications=1000))
    mended = planted("monitor, slow", levels=None, step=int(step), replications=1000)
    assert 0.9 <= mended.rate < 0.91


@pytest.mark.parametrize("truth", [5, 0.3, 0])
def test_a_standard_error_is_recognised_from_the_swapped_answers_alone(truth):
    def hinted(seed):
        sample = np.random.default_rng(seed).normal(truth, 1, size=(100, 25))
        first, second = sample.mean(axis=1), stats.sem(sample, axis=1)
        swapped = first > second
        return bool(hint_for_swapped(first[swapped], second[swapped], np.full(100, truth)[swapped]))

    assert np.mean([hinted(seed) for seed in SEEDS]) >= 0.9


@pytest.mark.parametrize("count", [5, 40])
@pytest.mark.parametrize("level", [0.55, 0.95])
@pytest.mark.parametrize("truth", [50, 3, 1, 0])
def test_bounds_that_are_really_swapped_get_no_hint(truth, level, count):
    for seed in SEEDS:
        x = np.random.default_rng(seed).normal(truth, 1, count)
        assert not hint_for_swapped(x + z(level), x - z(level), np.full(count, truth))


def test_swapped_bounds_that_vary_unequally_get_no_hint():
    for seed in SEEDS:
        lower, upper = variance()(np.random.default_rng(seed).normal(size=(20, 15)), 0.1)
        assert not hint_for_swapped(upper, lower, np.ones(20))
