"""Methods that look like a well-known slip and are something else. Each gets what was measured."""

import re

import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr

import glide_estimators as ge
from pytest_glide import Binary, Custom, Gaussian, Stream, evaluate

from .faults.intervals import UNIT, mean, normal
from .faults.planted import SLIPS, z
from .reading import amount, cell_of, number

SEEDS = range(10)


def names_a_slip(cell):
    return any(slip in cell.cause for slip in (*SLIPS, "quantile", "doubled", "fixed-time"))


def wilson_bounds(heads, n, level):
    q = z(level)
    margin = q * np.sqrt(heads * (n - heads) / n + q * q / 4)
    return (heads + q * q / 2 - margin) / (n + q * q), (heads + q * q / 2 + margin) / (n + q * q)


def wilson_until_precise(tosses, confidence_level):
    n = np.arange(1, tosses.shape[-1] + 1)
    lower, upper = wilson_bounds(tosses.cumsum(-1), n, confidence_level)
    stop = np.argmax(upper - lower <= 0.3, axis=-1)[..., None]
    return tuple(np.take_along_axis(side, stop, -1)[..., 0] for side in (lower, upper))


def two_groups(rng):
    scores = abs(np.r_[rng.normal(0, 1, 100), rng.normal(0, 1.35, 100)])
    return {"scores": scores, "truth": rng.normal()}


def pooled_conformal(scores, confidence_level):
    margin = np.sort(scores)[..., int(np.ceil(201 * confidence_level)) - 1]
    return -margin, margin


def stuck_at_zero(x, confidence_level):
    return 0 * x, np.maximum(x + 10 + z(confidence_level), 0)


@pytest.mark.parametrize(
    ("method", "scenario"),
    [
        (wilson_until_precise, Custom(lambda rng: {"tosses": rng.random(60) < 0.04}, truth=0.04)),
        (pooled_conformal, Custom(two_groups)),
        (stuck_at_zero, Custom(lambda rng: {"x": rng.normal()}, truth=10)),
    ],
    ids=["stopping on precision", "the quiet group", "a bound stuck at 0"],
)
def test_half_of_the_misses_at_one_level_is_not_alpha_halved_twice(method, scenario):
    for seed in SEEDS:
        cell = cell_of(method, scenario, seed=seed, replications=3000)
        assert (cell.diagnosis, names_a_slip(cell)) == ("conservative", False)
        assert number("about #% too wide", cell) > 0
        assert number("#% lie below", cell) == pytest.approx(100 * cell.miss_below, abs=0.06)
        assert number("#% above", cell) == pytest.approx(100 * cell.miss_above, abs=0.06)


VARIANCES = np.array([0.02, 0.05, 0.1, 0.2, 0.4])


def five_studies(rng, shape=()):
    return {"effects": rng.normal(0, np.sqrt(VARIANCES + 0.1), (*shape, 5))}


def hartung_knapp(effects, confidence_level):
    """With DerSimonian and Laird's estimate of the variance between studies."""
    fixed = 1 / VARIANCES
    q = (effects - (effects @ fixed / fixed.sum())[..., None]) ** 2 @ fixed
    between = np.maximum((q - 4) / (fixed.sum() - fixed @ fixed / fixed.sum()), 0)
    weights = 1 / (VARIANCES + between[..., None])
    centre = np.average(effects, -1, weights)
    se = np.sqrt(np.average((effects - centre[..., None]) ** 2, -1, weights) / 4)
    return stats.t.interval(confidence_level, 4, centre, se)


def assert_needs(factor, cells):
    assert not any(map(names_a_slip, cells))
    about, low, high = np.transpose([amount("need about", cell) for cell in cells])
    assert np.median(about) == pytest.approx(factor, abs=0.06)
    assert np.mean((low <= factor) & (factor <= high)) >= 0.8


def test_an_interval_that_uses_t_already_is_told_only_its_width():
    lower, upper = hartung_knapp(
        five_studies(np.random.default_rng(0), (200_000,))["effects"], 0.95
    )
    factor = np.quantile(abs(lower + upper) / (upper - lower), 0.95)
    studies = Custom(five_studies, truth=0)
    assert_needs(factor, [cell_of(hartung_knapp, studies, levels=0.95, seed=s) for s in range(20)])


def test_a_z_interval_on_five_values_needs_the_width_of_t_with_four():
    cells = [cell_of(mean(), normal(5, 0), levels=0.95, seed=seed) for seed in range(20)]
    assert_needs(stats.t.ppf(0.975, 4) / z(0.95), cells)


def test_p_values_that_end_at_a_half_get_a_cut_off():
    def combined(x):
        """The lesser of two one-sided tests, each of which combines three studies."""
        sides = (stats.chi2.sf(-2 * np.log(ndtr(sign * x)).sum(-1), 6) for sign in (1, -1))
        return np.minimum(np.minimum(*sides), 0.5)

    cell = cell_of(combined, normal(3, 0), levels=None, alpha=0.05, replications=20_000)
    assert (cell.diagnosis, names_a_slip(cell)) == ("liberal", False)
    assert number("p < #", cell) == pytest.approx(0.025, abs=0.003)


def test_a_sound_martingale_fed_unsmoothed_ranks_is_told_when_it_alarms():
    def martingale(x):
        """Ranks without the + 1 or a random share of the ties are too small."""
        n = np.arange(1, x.shape[-1] + 1)
        ranks = np.sum(np.tril(x[..., None, :] > x[..., None]), axis=-1) / n
        return np.minimum(1, 1 / np.cumprod(1 + 0.8 * (0.5 - ranks), axis=-1))

    stream = Stream(Custom(lambda rng: {"x": rng.poisson(0.5, 60)}), start=1)
    cell = cell_of(martingale, stream, levels=None, alpha=0.05)
    assert (cell.diagnosis, names_a_slip(cell)) == ("liberal", False)
    assert number("Half of its false alarms come by step #", cell) == cell.median_first_miss


@pytest.mark.parametrize("seed", range(4))
def test_credible_intervals_shifted_by_a_quarter_of_their_sd_are_biased(seed):
    def prior_predictive(rng):
        truth = rng.normal(size=2)
        return {"y": rng.normal(truth), "truth": truth}

    def shifted(y, confidence_level):
        sd = 0.5**0.5
        lower, upper = stats.norm.interval(confidence_level, y / 2 + sd / 4, sd)
        return {"lower": lower, "upper": upper}

    options = {"levels": 0.9, "tolerance": 0, "detect": 0.1, "vectorized": True, "seed": seed}
    table = evaluate(shifted, Custom(prior_predictive), **options)
    assert list(table.diagnosis) == ["biased"] * 2
    for cell in table.itertuples():
        assert number("# times their spread", cell) == pytest.approx(0.25, abs=0.07)


def test_a_sequence_three_times_too_wide_is_told_the_factor():
    steps = np.arange(1, 101)
    walks = np.random.default_rng(0).normal(size=(50_000, 100)).cumsum(-1)
    exact = np.quantile(abs(walks / steps**0.5).max(-1), 0.9)

    def wide(y_labeled, alpha):
        centre, margin = y_labeled.cumsum(-1) / steps, 3 * exact / steps**0.5
        return centre - margin, centre + margin

    stream = Stream(Gaussian(n_labeled=100, n_unlabeled=2), start=1)
    for seed in SEEDS:
        cell = cell_of(wide, stream, seed=seed)
        assert number("about # times as wide", cell) == pytest.approx(3, abs=0.4)


def test_a_liberal_test_that_returns_a_bool_is_told_its_rate():
    cell = cell_of(lambda x, alpha: abs(x) > z(1 - 3 * alpha), UNIT, levels=None, alpha=0.05)
    assert number("rejects #%", cell) == pytest.approx(100 * cell.rate, abs=0.06)
    assert number("about # times", cell) == pytest.approx(3, abs=1)


@pytest.mark.parametrize(("used", "slip"), [(2, "not halved"), (0.5, "halved twice")])
def test_a_misplaced_half_is_named_at_two_levels_and_not_at_one(used, slip):
    def slipped(x, alpha):
        return x - z(1 - used * alpha), x + z(1 - used * alpha)

    def alike_at_the_lower_level(x, alpha):
        margin = z(1 - alpha) * z(1 - used * 0.1) / z(0.9)
        return x - margin, x + margin

    two = {"levels": [0.9, 0.95], "replications": 3000}
    assert slip in cell_of(slipped, UNIT, **two).cause
    assert not names_a_slip(cell_of(slipped, UNIT, replications=3000))
    assert not names_a_slip(cell_of(alike_at_the_lower_level, UNIT, **two))


@pytest.mark.parametrize("n", [4, 5, 6, 7])
def test_a_t_quantile_that_grows_as_a_slip_does_is_not_taken_for_one(n):
    cell = cell_of(mean(0.73, student=True), normal(n, 0), levels=[0.9, 0.95])
    assert (cell.verdict, names_a_slip(cell)) == ("fail", False)


def test_an_interval_that_is_cautious_by_design_is_not_accused():
    few = Binary(correlation=0.9, n_labeled=30)
    cell = cell_of(ge.ppi_plus_plus, few, levels=[0.9, 0.95], replications=2000)
    assert re.search(r"\d% too wide", cell.cause)
    assert not names_a_slip(cell)
