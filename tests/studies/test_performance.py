"""The measures, against rsimsum's published table, direct sums, and their own sampling spread."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pytest_glide import Custom, InputError, evaluate, performance

# rsimsum's summary of its MIsim data, for CC, MI_LOGT and MI_T. Two measures are in percent.
PUBLISHED = {
    "bias": [(0.0168, 0.0048), (0.0009, 0.0042), (-0.0012, 0.0043)],
    "relative_bias": [(0.0335, 0.0096), (0.0018, 0.0083), (-0.0024, 0.0085)],
    "empirical_se": [(0.1511, 0.0034), (0.1320, 0.0030), (0.1344, 0.0030)],
    "precision_gain": [(31.0463, 3.9375), (26.3682, 3.8424)],
    "mse": [(0.0231, 0.0011), (0.0174, 0.0009), (0.0181, 0.0009)],
    "model_se": [(0.1471, 0.0005), (0.1349, 0.0006), (0.1338, 0.0006)],
    "model_se_error": [(-2.6594, 2.2055), (2.2233, 2.3323), (-0.4412, 2.2695)],
    "coverage": [(0.9430, 0.0073), (0.9490, 0.0070), (0.9430, 0.0073)],
    "bias_eliminated_coverage": [(0.9400, 0.0075), (0.9490, 0.0070), (0.9430, 0.0073)],
    "rejection": [(0.9460, 0.0071), (0.9690, 0.0055), (0.9630, 0.0060)],
}


def figures(table, name="value"):
    return table.set_index("measure")[name]


@pytest.mark.parametrize("shuffled", [False, True])
def test_the_published_table(real_data, shuffled):
    fits = pd.read_csv(real_data / "misim.csv")
    fits = fits.sample(frac=1, random_state=0) if shuffled else fits
    table = performance(fits, estimate="b", se="se", truth=0.5, reference="CC", null=0)
    for measure, published in PUBLISHED.items():
        scale = 100 if measure in ("precision_gain", "model_se_error") else 1
        found = scale * table[table.measure == measure][["value", "mc_se"]].to_numpy()
        assert found == pytest.approx(np.array(published), abs=0.5e-4), measure


def test_each_monte_carlo_error_is_the_spread_of_its_measure_over_many_studies():
    """The second method is biased, correlated with the first, and fails in a fifth of its fits."""
    rng, studies, count = np.random.default_rng(0), 1000, 300
    shape = studies, count
    shared, own = rng.normal(size=(2, *shape))
    errors = {"first": shared, "second": 0.3 + 0.8 * shared + 0.4 * own}
    index = pd.MultiIndex.from_product(map(range, shape), names=["study", "replication"])
    fits = pd.concat(
        pd.DataFrame({"method": name, "estimate": 2 + error.ravel()}, index)
        for name, error in errors.items()
    )
    fits["se"] = 0.9 * np.sqrt(rng.chisquare(20, len(fits)) / 20)
    fits.loc[(fits.method == "second") & (rng.random(len(fits)) < 0.2), "estimate"] = np.nan
    table = performance(fits, truth=2, by="study", reference="first", null=0)
    by_measure = table[table.method == "second"].groupby("measure")
    ratios = by_measure.mc_se.mean() / by_measure.value.std()
    assert len(ratios) == 12
    # A spread over 1,000 studies is itself known to 2.2%.
    assert ratios.between(0.92, 1.08).all(), ratios


@given(st.integers(0, 2**32 - 1), st.integers(3, 30), st.sampled_from([0.8, 0.95]))
def test_the_measures_are_their_definitions_with_a_truth_for_each_row(seed, count, level):
    rng = np.random.default_rng(seed)
    truth, se, df = rng.uniform(1, 9, count), rng.uniform(0.5, 2, count), rng.integers(2, 9, count)
    error = rng.normal(0.5, 1, count)
    fits = pd.DataFrame({"estimate": truth + error, "se": se, "truth": truth, "dof": df})
    failed = pd.DataFrame({"estimate": [np.nan, 1, np.inf], "se": [1, np.nan, 1]})
    table = performance(pd.concat([fits, failed]), df="dof", level=level, null=3, by=[])
    margin = stats.t.ppf((1 + level) / 2, df) * se
    expected = {
        "broken": 3 / (count + 3),
        "bias": error.mean(),
        "relative_bias": (error / truth).mean(),
        "empirical_se": error.std(ddof=1),
        "model_se": np.sqrt(np.mean(se**2)),
        "model_se_error": np.sqrt(np.mean(se**2)) / error.std(ddof=1) - 1,
        "mse": np.mean(error**2),
        "coverage": np.mean(abs(error) <= margin),
        "bias_eliminated_coverage": np.mean(abs(error - error.mean()) <= margin),
        "width": 2 * margin.mean(),
        "rejection": np.mean(abs(truth + error - 3) > margin),
    }
    assert figures(table).to_dict() == pytest.approx(expected)
    assert table.replications.tolist() == [count + 3] + [count] * 10


def test_each_method_gets_the_measures_that_its_answers_allow():
    kinds = {
        "bare": {"estimate": [1.0, 2.0]},
        "bounds": {"lower": [0.0, 2.0], "upper": [1.0, np.inf]},
        "test": {"pvalue": [0.05, 0.051]},
        "hopeless": {"estimate": [np.nan] * 2},
    }
    fits = pd.concat(pd.DataFrame(columns).assign(method=name) for name, columns in kinds.items())
    table = performance(fits, truth=0, null=0)
    found = {name: figures(rows).to_dict() for name, rows in table.groupby("method")}
    assert found == {
        "bare": {"broken": 0, "bias": 1.5, "empirical_se": pytest.approx(0.5**0.5), "mse": 2.5},
        "bounds": {"broken": 0, "coverage": 0.5, "width": np.inf, "rejection": 0.5},
        "test": {"broken": 0, "rejection": 0.5},
        "hopeless": {"broken": 1},
    }


def test_own_bounds_and_p_values_come_before_those_from_a_standard_error():
    fits = pd.DataFrame(
        {"estimate": [5, 6], "se": 0.1, "lower": 0, "upper": 9, "pvalue": [0.01, 1]}
    )
    found = figures(performance(fits, truth=1, null=0))
    assert found[["coverage", "width", "model_se", "rejection"]].tolist() == [1, 9, 0.1, 0.5]
    with pytest.raises(InputError, match="may not test null=2"):
        performance(fits, null=2)
    assert figures(performance(fits, null=2, pvalue="pvalue"))["rejection"] == 0.5


def test_a_spread_survives_a_large_offset_and_needs_no_truth():
    found = figures(performance(pd.DataFrame({"estimate": 1e9 + np.array([0, 1, 2])})))
    assert found.to_dict() == {"broken": 0, "empirical_se": 1}


def test_a_setting_without_the_reference_has_no_gain():
    fits = pd.DataFrame(
        {"method": list("aabbbb"), "n": [1, 1, 1, 1, 2, 2], "rep": [0, 1] * 3}
    ).assign(estimate=[0, 2, 0, 1, 0, 1])
    gains = performance(fits, by="n", reference="a").query("measure == 'precision_gain'")
    assert gains[["method", "n", "value"]].to_numpy().tolist() == [["b", 1, pytest.approx(3)]]


@pytest.mark.parametrize(
    ("count", "shrunk", "verdict"),
    [(8000, 1, "pass"), (8000, 0.85, "fail"), (100, 1, "inconclusive")],
)
def test_the_verdict_on_coverage_is_that_of_a_check_on_the_same_numbers(count, shrunk, verdict):
    seen = {}

    def method(x):
        seen[x] = x - 1.96 * shrunk, x + 1.96 * shrunk
        return seen[x]

    normal = Custom(lambda rng: {"x": rng.normal()}, truth=0)
    (cell,) = evaluate(method, normal, levels=0.95, replications=count).itertuples()
    fits = pd.DataFrame(seen.values(), columns=["lower", "upper"])
    row = performance(fits, truth=0).set_index("measure").loc["coverage"]
    assert (row.verdict, row.replications) == (cell.verdict, count) == (verdict, count)
    assert row.value == pytest.approx(cell.coverage)


def test_failing_where_it_would_miss_earns_no_pass():
    x = np.random.default_rng(0).normal(size=8000)
    fits = pd.DataFrame({"estimate": np.where(abs(x) > 1.5, np.nan, x), "se": 1.5 / 1.95})
    table = performance(fits, truth=0)
    assert figures(table)[["broken", "coverage"]].tolist() == [np.mean(abs(x) > 1.5), 1]
    assert figures(table, "verdict")["coverage"] == "fail"
