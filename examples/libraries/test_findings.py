"""Where released libraries fall short. A failure here means that a library has changed.

``pytest -rP examples/libraries/test_findings.py`` prints the figures that the manual quotes.
"""

from dataclasses import dataclass

import glide.estimators as glide
import numpy as np
import pytest
from ppi_py import ppi_mean_ci, ppi_quantile_ci
from scipy import stats

import glide_estimators as reference
from pytest_glide import Binary, Clustered, Custom, Gaussian, evaluate

FIGURES = ["coverage", "zero_width", "errors", "ess_ratio", "miss_below", "miss_above", "verdict"]


def measure(estimator, scenario, replications=4000, level=0.9):
    cell = evaluate(estimator, scenario, levels=level, replications=replications).iloc[0]
    print(cell.estimator, cell.scenario, cell[FIGURES].to_dict())
    return cell


def near(share, replications=4000):
    """Four standard errors from a share that was measured on 2,000 replications and rounded."""
    return pytest.approx(
        share, abs=0.005 + 4 * np.sqrt(share * (1 - share) * (1 / 2000 + 1 / replications))
    )


def ppi_python(y_labeled, proxy_labeled, proxy_unlabeled, alpha):
    return ppi_mean_ci(y_labeled, proxy_labeled, proxy_unlabeled, alpha=alpha)


@pytest.mark.parametrize(("n", "coverage"), [(20, 0.31), (50, 0.61), (200, 0.81)])
def test_ppi_python_on_a_rare_outcome(n, coverage):
    cell = measure(ppi_python, Binary(0.02, 0.02, 0.8, n_labeled=n))
    assert (cell.verdict, cell.coverage) == ("fail", near(coverage))
    assert n != 50 or cell.zero_width == near(0.19)


@pytest.mark.parametrize(("n", "coverage"), [(10, 0.82), (20, 0.85), (50, 0.88)])
def test_ppi_python_with_few_labels(n, coverage):
    assert measure(ppi_python, Gaussian(correlation=0.8, n_labeled=n)).coverage == near(coverage)


@pytest.mark.parametrize(("mean", "coverage"), [(10, 0.996), (0, 0.901)])
def test_ppi_python_weights_make_the_width_depend_on_the_mean(mean, coverage):
    def draw(rng, mean):
        y, f = mean + rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 2200).T
        w = rng.uniform(0.5, 1.5, 2200)
        return {"data": (y[:200], f[:200], f[200:]), "w": w[:200], "w_unlabeled": w[200:]}

    def weighted(data, w, w_unlabeled, alpha):
        return ppi_mean_ci(*data, alpha=alpha, w=w, w_unlabeled=w_unlabeled)

    assert measure(weighted, Custom(draw, truth=mean, mean=mean)).coverage == near(coverage)


def test_ppi_python_gains_nothing_from_a_negative_correlation():
    scenario = Gaussian(correlation=-0.8, n_labeled=200, n_unlabeled=2000)
    assert measure(ppi_python, scenario).ess_ratio == pytest.approx(1, abs=0.01)
    assert measure(glide.PPIMeanEstimator().estimate, scenario).ess_ratio == pytest.approx(
        2.37, abs=0.05
    )


def test_ppi_python_ignores_the_alternative_when_it_tunes():
    def larger(y_labeled, proxy_labeled, proxy_unlabeled, alpha):
        return ppi_mean_ci(y_labeled, proxy_labeled, proxy_unlabeled, alpha, alternative="larger")

    cell = measure(larger, Gaussian())
    assert (cell.infinite_width, cell.miss_below, cell.miss_above) == (0, near(0.05), near(0.05))


def test_ppi_python_quantile_raises_on_ratings():
    def ratings(rng):
        y = rng.choice([1.0, 2, 3, 4, 5], 1200, p=[0.1, 0.2, 0.4, 0.2, 0.1])
        f = np.clip(y + rng.choice([-1, 0, 1], 1200, p=[0.15, 0.7, 0.15]), 1, 5)
        return {"data": (y[:200], f[:200], f[200:])}

    def median(data, alpha):
        return ppi_quantile_ci(*data, q=0.5, alpha=alpha)

    cell = measure(median, Custom(ratings, truth=3), replications=100)
    assert (cell.verdict, cell.diagnosis) == ("error", "raising")
    assert cell.errors > 0.85 * cell.replications


def test_glide_raises_on_a_constant_sample():
    cell = measure(glide.PPIMeanEstimator().estimate, Binary(0.02, 0.02, 0.8, n_labeled=50))
    assert (cell.verdict, cell.errors / 4000) == ("error", near(0.36))


@dataclass(frozen=True)
class PerCluster(Clustered):
    @property
    def truth(self):
        return (0.4 + 0.7) / 2


def test_glide_clustered_estimates_the_mean_per_cluster():
    fields = {"true_mean": 0.65, "proxy_mean": 0.65, "correlation": 0.8, "icc": 0}
    fields |= {"n_labeled_clusters": 50, "cluster_sizes": (2, 10), "size_effect": 0.3}
    theirs = glide.ClusteredPPIMeanEstimator().estimate
    per_row = measure(theirs, Clustered(**fields))
    assert (per_row.verdict, per_row.diagnosis.split(",")[0]) == ("fail", "biased")
    assert per_row.coverage == near(0.03)
    assert measure(theirs, PerCluster(**fields)).coverage == near(0.87)
    assert measure(reference.clustered_ppi_plus_plus, Clustered(**fields)).coverage > 0.86


def test_scipy_bca_is_nan_on_a_constant_sample():
    def bca(x, confidence_level, rng):
        return stats.bootstrap(
            (x,), np.mean, confidence_level=confidence_level, n_resamples=999, rng=rng
        )

    scenario = Custom(lambda rng: {"x": 1.0 * (rng.random(50) < 0.02)}, truth=0.02)
    cell = measure(bca, scenario, replications=2000, level=0.95)
    assert (cell.verdict, cell.errors / 2000) == ("error", near(0.37, 2000))
