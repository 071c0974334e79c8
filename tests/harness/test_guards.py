"""Guards must stop replications that are not independent, and let honest ones through."""

import logging
import random
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import gammaincinv, ndtri

import glide_estimators as ge
from pytest_glide import Binary, Custom, Estimator, Scenario, evaluate

NORMAL = Custom(lambda rng: {"x": rng.normal(size=30)}, truth=0)


class OneNumber(Scenario):
    truth = 0

    def draw(self, rng, size):
        return {"x": rng.normal(size=size)}


def cell_of(method, scenario=NORMAL, **options):
    return evaluate(
        method, scenario, **options if "alpha" in options else {"levels": 0.9} | options
    ).iloc[0]


def t_interval(x):
    return ge.Estimate(np.mean(x), np.std(x, ddof=1) / len(x) ** 0.5, len(x) - 1)


OWN = np.random.default_rng(0)
SOURCES = {
    "rng": lambda rng, size: rng.normal(size=size),
    "NumPy's global": lambda rng, size: np.random.normal(size=size),
    "Python's global": lambda rng, size: np.array([random.gauss() for _ in range(size)]),
    "its own": lambda rng, size: OWN.normal(size=size),
}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("decides", [False, True])
def test_random_numbers_are_never_shared_across_a_batch(source, decides):
    sizes = []

    def monte_carlo(x, rng=None):
        sizes.append(len(x))
        p = (1 + np.sum(SOURCES[source](rng, 19) >= x[:, None], axis=1)) / 20
        return p <= 0.1 if decides else p

    method = monte_carlo if source == "rng" else lambda x: monte_carlo(x)
    cell = cell_of(method, OneNumber(), alpha=0.1, vectorized=True, replications=1500)
    assert sizes[-1500:] == [1] * 1500
    # One null sample for all would give a size anywhere from 0.01 to 0.25.
    assert cell.rate == pytest.approx(0.1, abs=4 * (0.09 / 1500) ** 0.5)


def test_a_shared_null_sample_cannot_pass_a_test_that_is_too_large():
    def liberal(x, rng):
        return np.sum(rng.normal(size=199) >= x[:, None], axis=1) < 26

    options = {"alpha": 0.1, "vectorized": True, "false_failure": 0.01}
    verdicts = [cell_of(liberal, OneNumber(), seed=seed, **options).verdict for seed in range(8)]
    assert verdicts.count("pass") <= 1


def test_a_global_generator_that_is_seldom_used_is_seeded_for_each_dataset():
    def seldom(x):
        return ge.Estimate(
            x + np.where(x > 2.5, np.random.normal() if np.any(x > 2.5) else 0, 0), 1
        )

    plain, batched = (
        cell_of(seldom, OneNumber(), vectorized=form, replications=2000) for form in (False, True)
    )
    assert plain.bias == pytest.approx(batched.bias, rel=1e-9)


def test_a_guide_gets_no_shared_random_numbers_either():
    sizes = set()

    def guide(x, rng):
        sizes.add(len(x))
        return ge.Estimate(x, 1 + 0.01 * rng.normal() + 0 * x)

    guiding = Estimator(guide, "guide", vectorized=True)
    cell = cell_of(lambda x: ge.Estimate(x, 1), OneNumber(), guide=guiding, replications=150)
    assert (cell.basis, sizes) == ("guided", {1})


def from_few_seeds(rng, seeds, values):
    own = np.random.default_rng(rng.integers(seeds))
    return {"x": own.normal(size=30) if values == "real" else own.integers(0, 2, 30) - 0.5}


@pytest.mark.parametrize("seeds", [5, 50])
@pytest.mark.parametrize("values", ["real", "coins"])
def test_a_draw_that_seeds_itself_from_a_few_values_is_an_error(seeds, values):
    cell = cell_of(t_interval, Custom(from_few_seeds, truth=0, seeds=seeds, values=values))
    assert (cell.verdict, cell.diagnosis) == ("error", "stuck")
    assert "answers of t_interval repeat" in cell.finding or seeds == 50


def test_data_that_seed_themselves_beside_a_fresh_number_are_an_error():
    def draw(rng):
        return {"x": np.random.default_rng(1).normal(size=30), "u": rng.random()}

    cell = cell_of(lambda x, u: t_interval(x), Custom(draw, truth=0))
    assert (cell.verdict, cell.diagnosis) == ("error", "stuck")
    assert cell.calls < 50


def test_few_outcomes_are_no_repetition():
    def wilson(x, alpha):
        return stats.binomtest(x.sum(), len(x)).proportion_ci(1 - alpha)

    in_order = Custom(lambda rng: {"x": np.sort(rng.random(40) < 0.1)}, truth=0.1)
    assert cell_of(wilson, in_order).verdict == "pass"


FIXED = np.random.default_rng(0).uniform(0.5, 1.5, 20)


def private_mean(x, rng, alpha):
    noisy, margin = x.mean() + rng.laplace(), -np.log(alpha)
    return noisy - margin, noisy + margin


@pytest.mark.parametrize(
    ("method", "draw"),
    [
        (private_mean, lambda rng: {"x": FIXED}),
        (lambda x, alpha: private_mean(x, np.random, alpha), lambda rng: {"x": FIXED}),
        (lambda x, alpha: private_mean(x, OWN, alpha), lambda rng: {"x": FIXED}),
        (lambda x, g, alpha: private_mean(x, g, alpha), lambda rng: {"x": FIXED, "g": rng}),
    ],
)
def test_a_fixed_input_with_a_random_method_is_checked_like_any_other(method, draw):
    assert cell_of(method, Custom(draw, truth=FIXED.mean())).verdict == "pass"
    assert cell_of(method, Custom(draw, truth=FIXED.mean() + 2)).verdict == "fail"


def garwood(events, exposure, alpha):
    lower = gammaincinv(events, alpha / 2) if events else 0.0
    return lower / exposure, gammaincinv(events + 1, 1 - alpha / 2) / exposure


@pytest.mark.parametrize(
    ("method", "draw"),
    [
        (
            lambda y, time, alpha: garwood(y.sum(), time.sum(), alpha),
            lambda rng: {"y": rng.poisson(1e-4 * FIXED), "time": FIXED},
        ),
        (
            lambda y, age, alpha: garwood(y.sum(), 20, alpha),
            lambda rng: {"y": rng.random(20) < 1e-4, "age": rng.normal(size=20)},
        ),
        (
            lambda table, alpha: garwood((table.outcome == "died").sum(), 20, alpha),
            lambda rng: {
                "table": pd.DataFrame(
                    {"outcome": np.where(rng.random(20) < 1e-4, "died", "well"), "dose": FIXED}
                )
            },
        ),
    ],
    ids=["a fixed covariate", "a random covariate", "text in a table"],
)
def test_very_rare_events_pass(method, draw):
    assert cell_of(method, Custom(draw, truth=1e-4)).verdict == "pass"


def test_an_oracle_that_ignores_its_data_passes():
    scenario = Custom(lambda rng: {"x": rng.normal(size=5), "truth": rng.normal()})
    assert (
        cell_of(lambda x, alpha: (ndtri(alpha / 2), -ndtri(alpha / 2)), scenario).verdict == "pass"
    )


def test_a_test_that_always_rejects_in_a_fixed_design_has_its_power():
    scenario = Custom(lambda rng: {"dose": FIXED, "y": 50 * FIXED + rng.normal(size=20)})
    table = evaluate(
        lambda dose, y: np.corrcoef(dose, y)[0, 1] > 0.4, scenario, alpha=0.05, power=0.9
    )
    assert table.verdict[0] == "pass"


@pytest.mark.parametrize("outcome", [pytest.skip, pytest.xfail])
def test_a_method_cannot_skip_its_check(outcome):
    cell = cell_of(lambda x: outcome("no") if x[0] > 2 else t_interval(x), replications=300)
    assert (cell.verdict, cell.diagnosis) == ("error", "raising")


def breaking(share):
    def method(x):
        return np.where(stats.norm.cdf(x) < share, np.nan, x - 9), x + 9

    return method


@pytest.mark.parametrize(("share", "verdict"), [(0.015, "pass"), (0.02, "pass"), (0.03, "error")])
def test_the_share_that_breaks_is_judged_as_a_rate(share, verdict):
    options = {"allow_errors": 0.02, "vectorized": True}
    cells = [cell_of(breaking(share), OneNumber(), seed=seed, **options) for seed in range(12)]
    assert {cell.verdict for cell in cells} == {verdict}
    assert cells[0].false_failure == 2e-6


def test_the_bar_holds_when_misses_are_few():
    def method(x):
        return x - ndtri(0.997), x + ndtri(0.997)

    cells = [cell_of(method, OneNumber(), seed=seed) for seed in range(80)]
    assert all(0 <= cell.coverage_low < cell.coverage_high <= 1 for cell in cells)
    assert np.mean([cell.coverage_low <= 0.994 <= cell.coverage_high for cell in cells]) >= 0.9


def test_too_few_replications_are_inconclusive_and_say_how_many_more():
    options = {"levels": 0.95, "vectorized": True}
    cell = evaluate(lambda x: ge.Estimate(x, 1), OneNumber(), replications=300, **options).iloc[0]
    assert cell.verdict == "inconclusive"
    assert "max_replications" not in cell.finding
    more = float(cell.finding.partition("need about ")[2].split()[0].replace(",", ""))
    assert 200 < more < 20_000


def test_a_failure_says_which_argument_got_the_level():
    cell = cell_of(lambda x, alpha: (x.mean() - 0.1, x.mean() + 0.1))
    assert "It got the level as alpha=0.1." in cell.finding


def test_threads_leave_the_streams_and_logging_as_they_were():
    before = sys.stdout, sys.stderr, logging.root.manager.disable
    with ThreadPoolExecutor(4) as pool:
        cells = list(pool.map(lambda seed: cell_of(t_interval, seed=seed), range(4)))
    assert (sys.stdout, sys.stderr, logging.root.manager.disable) == before
    assert cells[3].bias == cell_of(t_interval, seed=3).bias


def test_an_interrupt_keeps_the_scenarios_that_finished():
    def method(x):
        if len(x) == 7:
            raise KeyboardInterrupt
        return t_interval(x)

    sizes = [Custom(lambda rng, n: {"x": rng.normal(size=n)}, truth=0, n=n) for n in (5, 6, 7)]
    with pytest.raises(KeyboardInterrupt, match="2 scenarios had finished") as interrupt:
        evaluate(method, sizes, levels=0.9, replications=50)
    assert interrupt.value.table.n.tolist() == [5, 6]


def test_the_guards_hold_only_a_few_large_datasets_at_once():
    def middle(y_proxy):
        return y_proxy.mean(axis=-1) - 1, y_proxy.mean(axis=-1) + 1

    large, bytes_each = Binary(n_labeled=100_000, n_unlabeled=400_000), 500_000 * 2 * 8
    tracemalloc.start()
    try:
        evaluate(middle, large, levels=0.9, vectorized=True, replications=5)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 15 * bytes_each
