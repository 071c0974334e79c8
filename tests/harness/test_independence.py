"""Replications that are not independent, comparisons that are empty, and their honest doubles."""

import random
from collections import deque
from dataclasses import dataclass
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from scipy.special import betaincinv, ndtri

import glide_estimators as ge
from pytest_glide import Binary, Custom, Gaussian, Rule, Scenario, Scores, Stream, evaluate
from pytest_glide.claims.scores import Scored
from pytest_glide.claims.sums import Pairs
from pytest_glide.criteria.ratio_of_means import RatioOfMeans
from pytest_glide.engine.repetition import chance_of_so_few_runs

NORMAL = Custom(lambda rng: {"x": rng.normal(size=30)}, truth=0)


def cell_of(estimator, scenario=NORMAL, **options):
    return evaluate(estimator, scenario, **{"levels": 0.9} | options).iloc[0]


def t_interval(x):
    return ge.Estimate(np.mean(x), np.std(x, ddof=1) / len(x) ** 0.5, len(x) - 1)


def clopper_pearson(x, alpha):
    k, n = x.sum(), len(x)
    return betaincinv(k, n - k + 1, alpha / 2) if k else 0, betaincinv(k + 1, n - k, 1 - alpha / 2)


def seeds_numpy(rng):
    np.random.seed(3)
    return {"x": np.random.normal(size=30)}


def seeds_python(rng):
    random.seed(3)
    return {"x": np.array([random.random() < 0.5 for _ in range(30)]) - 0.5}


@dataclass(frozen=True)
class SeedsEachBlock(Scenario):
    truth = 0

    def draw(self, rng, size):
        return {"x": np.random.default_rng(1).normal(size=(size, 30))}


@pytest.mark.parametrize(
    "scenario",
    [
        Custom(lambda rng: {"x": np.random.default_rng(1).normal(size=30)}, truth=0),
        Custom(lambda rng: {"x": np.random.default_rng(1).integers(-1, 2, 30)}, truth=0),
        Custom(lambda rng: {"x": stats.norm.rvs(size=30, random_state=1), "u": rng.random()}, 0),
        Custom(seeds_numpy, truth=0),
        Custom(seeds_python, truth=0),
        SeedsEachBlock(),
    ],
)
def test_a_draw_that_seeds_itself_is_an_error(scenario):
    cell = cell_of(t_interval, scenario)
    assert (cell.verdict, cell.diagnosis) == ("error", "stuck")
    assert "rng" in cell.finding


@pytest.mark.parametrize(
    "uniforms",
    [
        lambda rng: rng.random(20),
        lambda rng: np.random.rand(20),
        lambda rng: rng.spawn(1)[0].random(20),
    ],
)
def test_rare_events_make_identical_datasets_and_answers_honestly(uniforms):
    rare = Custom(lambda rng: {"x": 1 * (uniforms(rng) < 1e-9)}, truth=1e-9)
    assert cell_of(clopper_pearson, rare).verdict == "pass"


def test_rare_events_in_a_built_in_scenario():
    rare = Binary(1e-7, 1e-7, n_labeled=20)
    assert (
        cell_of(lambda y_labeled, alpha: clopper_pearson(y_labeled, alpha), rare).verdict == "pass"
    )


def test_a_fixed_design_beside_fresh_noise_is_honest():
    design = np.random.default_rng(0).normal(size=30)
    scenario = Custom(lambda rng: {"design": design, "y": design + rng.normal(size=30)}, truth=0)
    assert cell_of(lambda design, y: t_interval(y - design), scenario).verdict == "pass"


@pytest.mark.parametrize("bounds", [(0, 1), (-np.inf, np.inf), (-2.5, 0.125)])
def test_a_round_constant_answer_may_be_meant(bounds):
    assert cell_of(lambda x: bounds).verdict == "pass"


def caching():
    cache = {}
    return lambda x: cache.setdefault(len(x), t_interval(x))


def pooling(window):
    pool = deque(maxlen=window)
    return lambda x: pool.append(x) or t_interval(np.concatenate(pool))


def smoothing():
    state = SimpleNamespace(mean=0.0)

    def estimator(x):
        state.mean = 0.8 * state.mean + 0.2 * x.mean()
        return ge.Estimate(state.mean, 0.1)

    return estimator


@pytest.mark.parametrize(
    "make", [caching, lambda: pooling(None), lambda: pooling(2), lambda: pooling(10), smoothing]
)
def test_an_estimator_with_memory_is_an_error_at_every_point_of_a_sweep(make):
    table = evaluate(make(), [NORMAL] * 4, levels=0.9)
    assert set(table.verdict) == {"error"}
    assert set(table.diagnosis) <= {"memory", "dependent"}


@pytest.mark.parametrize("seed", range(20))
def test_a_generator_of_its_own_is_no_memory(seed):
    own = np.random.default_rng(seed)

    def bootstrap(x, alpha):
        return np.quantile(own.choice(x, (40, 30)).mean(axis=1), [alpha / 2, 1 - alpha / 2])

    assert cell_of(bootstrap, replications=2).replications == 2


def test_draws_that_follow_from_each_other_are_an_error():
    chain = np.zeros(30)

    def draw(rng):
        chain[rng.integers(30, size=5)] = rng.normal(size=5)
        return {"x": chain}

    cell = cell_of(t_interval, Custom(draw, truth=0))
    assert (cell.verdict, cell.diagnosis) == ("error", "dependent")


@pytest.mark.parametrize(("size", "ones"), [(6, 3), (9, 2), (8, 7)])
def test_the_chance_of_so_few_runs(size, ones):
    orders = [np.isin(range(size), chosen) for chosen in combinations(range(size), ones)]
    chances = [chance_of_so_few_runs(order) for order in orders]
    for chance in chances:
        assert np.mean(np.less_equal(chances, chance + 1e-12)) == pytest.approx(chance)


def test_a_warm_start_and_a_cache_by_content_are_no_memory():
    state, cache = SimpleNamespace(mean=0.0), {}

    def warm(x):
        state.mean = x.mean() + 1e-7 * (state.mean - x.mean())
        return ge.Estimate(state.mean, 30**-0.5)

    assert cell_of(warm).verdict == "pass"
    assert cell_of(lambda x: cache.setdefault(x.tobytes(), t_interval(x))).verdict == "pass"


def useless(y_labeled):
    return (np.full(150, -99), np.full(150, 99)) if y_labeled.size == 150 else (-99, 99)


@pytest.mark.parametrize(
    ("scenario", "options", "said"),
    [
        (Gaussian(quantile=0.99, n_labeled=200), {}, "True only, is infinite in"),
        (Stream(Binary(0.05, 0.05, n_labeled=150)), {"step": 100}, "True only, is"),
        (Gaussian(n_labeled=200), {"baseline": ge.proxy_only}, "proxy_only, is itself rejected"),
    ],
)
def test_there_is_no_ess_against_a_baseline_that_is_infinite_or_rejected(scenario, options, said):
    cell = cell_of(useless, scenario, ratio=100, **options)
    assert (cell.verdict, cell.diagnosis) == ("error", "no baseline")
    assert said in cell.finding
    assert "Pass baseline=" in cell.finding


def test_an_ess_at_its_minimum_does_not_fail_for_its_heavy_tails():
    """The false failures are counted at a looser rate, with the plain margin for comparison."""
    rng, risk = np.random.default_rng(0), 1e-3
    widths = rng.lognormal(0, 2, (400_000, 30)).std(axis=1, ddof=1)
    criterion, shape = RatioOfMeans(Rule(false_failure=50 * risk), 1.0, 30), (4000, 1000)
    # Each of the runs stands as a coordinate.
    sizes = np.full(shape, widths.mean()), rng.choice(widths, shape)
    scored = [Scored(Scores(np.zeros(shape, bool), s), np.arange(1000), [], 0) for s in sizes]
    sums = criterion.summarise(scored)
    root, se = np.transpose([Pairs(*row).ratio() for row in sums["sizes"].tolist()])
    plain = np.sum(root**2 - ndtri(risk) * 2 * root * se < 1)
    assert criterion.rule(sums).fails.sum() <= 4000 * risk < plain / 10
