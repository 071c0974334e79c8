"""The suite whose run the second release stored in format-2.json."""

from functools import partial

import numpy as np
from scipy import stats

import glide_estimators as ge
from pytest_glide import Binary, Custom, Exact, Gaussian, Stream

FACTOR = 1
QUICK = {"levels": 0.9, "replications": 2000, "vectorized": True}


def t_interval(x):
    return ge.Estimate(x.mean(-1), FACTOR * x.std(-1, ddof=1) / x.shape[-1] ** 0.5, x.shape[-1] - 1)


def normal(rng, mean=0, n=20, shift=None):
    x = rng.normal(mean, size=n)
    return {"x": shift(x) if shift else x}


def moved(x, by):
    return x + by


def with_spread(spread):
    def draw(rng):
        return {"x": rng.normal(0, spread, 20)}

    return draw


class Model:
    def __init__(self, spread):
        self.spread = spread

    def draw(self, rng):
        return {"x": rng.normal(0, self.spread, 20)}


def test_lambdas(coverage_check):
    narrow = Custom(lambda rng: {"x": rng.normal(0, 1, 20)}, truth=0)
    wide = Custom(lambda rng: {"x": rng.normal(0, 5, 20)}, truth=0)
    coverage_check(t_interval, [narrow, wide], **QUICK)


def test_closures(coverage_check):
    for draw in (with_spread(3), with_spread(1), Model(2).draw):
        coverage_check(t_interval, Custom(draw, truth=0), **QUICK)


def test_partials(coverage_check):
    coverage_check(t_interval, Custom(partial(normal, n=30), truth=1, mean=1.0), **QUICK)
    coverage_check(t_interval, Custom(normal, truth=1, shift=partial(moved, by=1)), **QUICK)
    coverage_check(t_interval, Custom(normal, truth=1, shift=lambda x: x + 1), **QUICK)


def test_vectors(coverage_check):
    def pair(rng, means):
        return {"x": rng.normal(np.array(means)[:, None], size=(2, 20))}

    def bounds(x, alpha):
        half = FACTOR * stats.norm.isf(alpha / 2) / 20**0.5
        return {"lower": x.mean(-1) - half, "upper": x.mean(-1) + half}

    coverage_check(bounds, Custom(pair, truth={"a": 0, "b": 1.5}, means=[0.0, 1.5]), levels=0.9)


def test_size(size_check):
    def z_test(x):
        return 2 * stats.norm.sf(abs(x.mean(-1)) * 20**0.5)

    size_check(z_test, Custom(normal), alpha=0.1, vectorized=True)


def test_exact(coverage_check):
    def flips(n, p):
        return [(stats.binom.pmf(k, n, p), {"k": k}) for k in range(n + 1)]

    def hoeffding(k, alpha):
        half = FACTOR * (np.log(2 / alpha) / 40) ** 0.5
        return k / 20 - half, k / 20 + half

    coverage_check(hoeffding, Exact(flips, truth=lambda p: p, n=20, p=0.3), levels=0.9)


def test_streams(coverage_check):
    def sequence(x, alpha):
        n = np.arange(1, 11)
        half = FACTOR * stats.norm.isf(alpha / 20) / n**0.5
        return x.cumsum(-1) / n - half, x.cumsum(-1) / n + half

    coverage_check(sequence, Stream(Custom(normal, truth=0, n=10), start=1), **QUICK)


def test_built_in(coverage_check):
    def labels_only(y_labeled):
        return t_interval(y_labeled)

    coverage_check(labels_only, [Binary(), Gaussian(n_labeled=50, n_unlabeled=50)], **QUICK)


def test_search(coverage_check):
    box = {"search": {"n": (10, 40)}, "search_settings": 16}
    coverage_check(t_interval, Custom(normal, truth=0, n=20), **box, **QUICK)
