"""Figures from exact sums and from an independent implementation."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import glide_estimators as ge
from examples import galaxies, synthetic
from pytest_glide import Binary, Custom, Empirical, Stream, evaluate


def published(estimator):
    return partial(estimator, published=True)


def measured(estimator, scenario, replications, **options):
    table = evaluate(estimator, scenario, replications=replications, vectorized=True, **options)
    return table[table.role == "tested"]


def columns(path):
    if path.suffix == ".csv":
        frame = pd.read_csv(path)
        return frame.human, frame.llm
    with np.load(path) as arrays:
        return arrays["Y"], arrays["Yhat"]


def assert_close(cells, expected, their_error):
    """Within five standard errors of the difference."""
    errors = np.hypot(cells.coverage_se, their_error)
    assert np.all(abs(cells.coverage - expected) < 5 * errors), cells.coverage.tolist()


def exact_coverage(n, rate, truth, level):
    share = np.arange(n + 1) / n
    covers = abs(share - truth) <= stats.norm.ppf((1 + level) / 2) * np.sqrt(
        share * (1 - share) / (n - 1)
    )
    return stats.binom.pmf(np.arange(n + 1), n, rate) @ covers


@pytest.mark.parametrize(
    ("estimator", "scenario", "n", "rate", "stated"),
    [
        (ge.true_only, Binary(), 500, 0.55, [0.9038, 0.9468]),
        (ge.proxy_only, Binary(), 1500, 0.5, [0.0123]),
        (ge.true_only, Binary(0.05, 0.05, n_labeled=30), 30, 0.05, [0.7697, 0.7821]),
    ],
)
def test_exact_rows(estimator, scenario, n, rate, stated):
    levels = [0.9, 0.95][: len(stated)]
    exact = [exact_coverage(n, rate, scenario.truth, level) for level in levels]
    assert exact == pytest.approx(stated, abs=5e-5)
    cells = measured(published(estimator), scenario, 1_000_000, levels=levels)
    assert_close(cells, exact, 0)
    if estimator is ge.true_only:
        assert cells.ess.tolist() == pytest.approx([n, n])


@pytest.mark.parametrize(
    ("correlation", "n", "coverage", "ess"),
    [
        (0, 500, [0.9006, 0.9485], 500.7),
        (0.5, 500, [0.8988, 0.9490], 600.9),
        (0.9, 500, [0.8989, 0.9492], 1088),
        (0.9, 50, [0.8552, 0.9017], None),
    ],
)
def test_ppi_plus_plus_rows(correlation, n, coverage, ess):
    cells = measured(
        published(ge.ppi_plus_plus), Binary(correlation=correlation, n_labeled=n), 1_000_000
    )
    assert_close(cells, coverage, 0.0002)
    assert ess is None or cells.ess.tolist() == pytest.approx([ess, ess], rel=1e-3)


@pytest.mark.parametrize(
    ("name", "coverage", "ess"),
    [
        ("galaxies.npz", 0.897, 789),
        ("forest.npz", 0.895, 620),
        ("gene_expression.npz", 0.901, 1311),
        ("politeness.csv", 0.898, 576),
    ],
)
def test_real_data_rows(real_data, name, coverage, ess):
    scenario = Empirical(*columns(real_data / name))
    table = evaluate(
        published(ge.ppi_plus_plus), scenario, levels=0.9, replications=40_000, vectorized=True
    )
    assert_close(table[:1], coverage, 0.0015)
    assert table.ess[0] == pytest.approx(ess, rel=0.004)
    if name == "galaxies.npz":
        assert_close(table[table.estimator == "Proxy only"], 0.896, 0.0015)


def test_the_galaxies_sequences(real_data):
    expected = {
        "fixed-time": [0.599, 0.228, 0.144, 0.0456],
        "classical": [0.082, 0.395, 0.242, 0.0829],
        "PPI": [0.069, 0.261, 0.162, 0.0579],
        "PPI++": [0.081, 0.258, 0.162, 0.0577],
        "Gaussian prior, δ = 0": [0.052, 0.216, 0.140, 0.0495],
        "Laplace prior, δ = 0": [0.044, 0.216, 0.140, 0.0480],
        "Gaussian prior, δ = α/10": [0.005, 0.239, 0.162, 0.0691],
    }
    table = galaxies.table(galaxies.study(real_data / "galaxies.npz", repetitions=4000))
    for name, (missed, *widths) in expected.items():
        error = np.sqrt(missed * (1 - missed) * (1 / 4000 + 1 / 8000))
        assert table.loc[name].iloc[0] == pytest.approx(missed, abs=4.5 * error), name
        assert table.loc[name].iloc[1:].tolist() == pytest.approx(widths, rel=0.015), name


def test_a_prior_pays_on_galaxies(real_data):
    table = galaxies.table(galaxies.study(real_data / "galaxies.npz", methods=galaxies.DEFAULTS))
    assert (table["miscoverage by 1000"] < 0.1).all()
    widths = table.drop("default PPI++") / table.loc["default PPI++"]
    assert (widths["width at 100"] <= 0.92).all()
    assert (widths["width at 1000"] <= 1).all()


@pytest.mark.parametrize(
    "name", ["galaxies.npz", "forest.npz", "gene_expression.npz", "politeness.csv"]
)
@pytest.mark.parametrize("labels", [30, 50])
def test_the_default_holds_on_real_data_with_few_labels(real_data, name, labels, coverage_check):
    scenario = Empirical(*columns(real_data / name), n_labeled=labels)
    coverage_check(ge.ppi_plus_plus, scenario, vectorized=True)


@pytest.mark.parametrize(("start", "missed"), [(40, 0.20), (100, 0.097), (200, 0.051)])
def test_an_early_start_undercovers_when_the_proxy_seldom_errs(start, missed):
    stream = Stream(Binary(correlation=0.9, n_labeled=1000, n_unlabeled=15_000), start=start)
    assert_close(
        measured(published(ge.ppi_plus_plus_sequence), stream, 4000, levels=0.9), 1 - missed, 0.004
    )


def test_noisy_predictions_hurt_ppi_but_not_ppi_plus_plus():
    table = synthetic.noisy_study()
    widths = table.pivot(index="noise", columns="method", values="width_mean")
    noise = widths.index.to_numpy()
    assert (widths["PPI"] / widths.classical).tolist() == pytest.approx(noise, rel=0.01)
    assert (widths["PPI++"] / widths.classical).tolist() == pytest.approx(
        noise / np.hypot(1, noise), rel=0.01
    )
    assert "fail" not in set(table.verdict)


def test_biased_predictions_cost_a_light_tailed_prior_most():
    table = synthetic.biased_study([0, 1.2], tails=[np.inf])
    widths = table.groupby("method").width_mean.agg(list)
    expected = {
        "classical": [0.78, 0.78],
        "PPI": [0.55, 0.55],
        "Gaussian prior": [0.48, 1.76],
        "Laplace prior": [0.48, 1.19],
    }
    for name, values in expected.items():
        assert widths[name] == pytest.approx(values, rel=0.02), name
    assert widths["Student-t prior"][1] < widths["Laplace prior"][1]
    assert set(table.verdict) == {"pass"}


@pytest.mark.parametrize("link", [lambda z: z, special.expit], ids=["linear", "logistic"])
def test_a_regression_coefficient_is_covered_at_every_step(link):
    def draw(rng):
        x = rng.normal(size=450)
        noise = rng.normal(size=450)
        if link is special.expit:
            y, proxy = (1.0 * (stats.norm.cdf(noise) < link(slope * x)) for slope in (0.8, 1.1))
        else:
            y, proxy = 0.8 * x + noise, 1.1 * x + noise + rng.normal(0, 0.3, 450)
        return {
            "y": y[:150],
            "f": proxy[:150],
            "pool": proxy[150:],
            "x": x[:150],
            "pool_x": x[150:],
        }

    loss = ge.Loss(lambda theta, y, x: x * (link(theta * x) - y), smooth=True)

    def powered(y, f, pool, x, pool_x):
        return ge.loss_sequence(
            loss, y, f, pool, x_labeled=x, x_unlabeled=pool_x, search=(-1, 4), resolution=26
        )

    def classical(y, x):
        return ge.loss_sequence(loss, y, x_labeled=x, search=(-1, 4), resolution=26)

    stream = Stream(Custom(draw, truth=0.8), start=60)
    cells = [measured(method, stream, None, levels=0.9).iloc[0] for method in (powered, classical)]
    assert [cell.verdict for cell in cells] == ["pass", "pass"]
    assert cells[0].width_low < cells[1].width_low
