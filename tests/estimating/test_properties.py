"""What must hold of every default estimator, whatever the design and the outcome."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glide_estimators as ge

nan = np.nan
ROWS, LABELS = 200, 20
OUTCOMES = {
    "rate": lambda rng, shape: 1.0 * (rng.random(shape) < 0.7),
    "ratings": lambda rng, shape: rng.choice([1.0, 2, 3, 4, 5], shape, p=[0.1, 0.1, 0.1, 0.3, 0.4]),
    "mostly fours": lambda rng, shape: 4.0 + (rng.random(shape) < 0.1),
    "scores": lambda rng, shape: rng.beta(16, 4, shape),
    "normal": lambda rng, shape: rng.normal(size=shape),
    "costs": lambda rng, shape: rng.exponential(size=shape) * (rng.random(shape) < 0.6),
}
JUDGES = {
    "useless": lambda rng, y: rng.permuted(y, axis=-1),
    "useless and skewed": lambda rng, y: rng.lognormal(size=y.shape),
    "nearly constant": lambda rng, y: 1.0 * (rng.random(y.shape) < 0.05),
    "fair": lambda rng, y: y + rng.normal(0, y.std(), y.shape),
    "perfect": lambda rng, y: y,
    "sometimes wild": lambda rng, y: np.where(rng.random(y.shape) < 0.02, -100, y),
}
DESIGNS = {
    "uniform": (None, ge.true_only, [ge.ppi_plus_plus, ge.ptd]),
    "several": (None, ge.true_only, [ge.multi_ppi_plus_plus, ge.multi_ptd]),
    "active": ("pi", ge.weighted_true_only, [ge.asi, ge.weighted_ptd]),
    "strata": ("groups", ge.stratified_true_only, [ge.stratified_ppi_plus_plus, ge.stratified_ptd]),
    "clusters": (
        "clusters",
        ge.clustered_true_only,
        [ge.clustered_ppi_plus_plus, ge.clustered_ptd],
    ),
    "sequence": (None, ge.classical_sequence, [ge.ppi_plus_plus_sequence]),
}
POWERED = [(design, method) for design, (_, _, methods) in DESIGNS.items() for method in methods]
ALONE = [(design, alone) for design, (_, alone, _) in DESIGNS.items() if design != "several"]
UNTUNED = [("uniform", ge.ppi), ("sequence", ge.ppi_sequence)]


def each(pairs):
    return pytest.mark.parametrize(("design", "method"), pairs, ids=[m.__name__ for _, m in pairs])


def columns(design, outcome, judge, seed, batch=()):
    """Twenty labels, or twenty labelled clusters."""
    rng, position = np.random.default_rng(seed), np.arange(ROWS)
    y = OUTCOMES[outcome](rng, (*batch, ROWS))
    f = JUDGES[judge](rng, y)
    clusters = np.repeat(position, 1 + position % 2)[:ROWS]
    labeled = (clusters if design == "clusters" else position) < LABELS
    pi = np.where(position % 4 == 0, 0.16, 0.08)
    if design == "active":
        labeled = np.isin(position % 20, [0, 1]) & (position < 160) | (position % 10 == 2) & (
            position >= 160
        )
    table = {"y_true": np.where(labeled, y, nan), "y_proxy": f, "other": rng.permuted(f, axis=-1)}
    return table | {"pi": pi, "groups": position % 4, "clusters": clusters}


def interval(design, method, table, **options):
    column, alone, _ = DESIGNS[design]
    y, f = table["y_true"], table["y_proxy"]
    if design == "sequence":
        proxies = [] if method is alone else [f[..., :LABELS], f[..., LABELS:]]
        return np.array(method(y[..., :LABELS], *proxies, **options).interval())[..., -1]
    if design == "several":
        f = np.stack([f, table["other"]], axis=-1)
    if "ptd" in method.__name__:
        options |= {"rng": 0, "n_bootstrap": 200 if y.ndim > 1 else 2000}
    arguments = [y] + [f] * (method is not alone) + ([table[column]] if column else [])
    return np.array(method(*arguments, **options).interval())


def slack(method, bounds):
    """Other resamples move a bound by a few percent of the width."""
    return np.ptp(bounds) * (0.05 if "ptd" in method.__name__ else 1e-6)


seeds = st.integers(0, 2**32)
outcomes, judges = st.sampled_from(list(OUTCOMES)), st.sampled_from(list(JUDGES))
quick = settings(max_examples=20)


@each(POWERED)
@quick
@given(outcomes, judges, seeds, st.sampled_from([1e-4, -1, 100]), st.floats(-10, 10))
def test_the_proxys_units_change_nothing(design, method, outcome, judge, seed, factor, shift):
    table = columns(design, outcome, judge, seed)
    expected = interval(design, method, table)
    rescaled = table | {"y_proxy": factor * (table["y_proxy"] + shift)}
    assert interval(design, method, rescaled) == pytest.approx(
        expected, abs=slack(method, expected)
    )


@each(POWERED + ALONE + UNTUNED)
@quick
@given(outcomes, judges, seeds)
def test_the_order_of_rows_changes_nothing(design, method, outcome, judge, seed):
    table, rng = columns(design, outcome, judge, seed), np.random.default_rng(seed)
    order = rng.permutation(ROWS)
    if design == "sequence":
        # A sequence last read the scale at its sixteenth label.
        blocks = np.split(np.arange(ROWS), [16, LABELS])
        order = np.concatenate([rng.permutation(block) for block in blocks])
    expected = interval(design, method, table)
    shuffled = {name: column[order] for name, column in table.items()}
    assert interval(design, method, shuffled) == pytest.approx(
        expected, abs=slack(method, expected)
    )


@each(POWERED + ALONE + UNTUNED)
@quick
@given(
    outcomes, judges, seeds, st.integers(0, LABELS - 1), st.sampled_from([1e-9, -1e-9, 1e-4, -1e-4])
)
def test_a_small_change_in_one_label_moves_the_bounds_little(
    design, method, outcome, judge, seed, which, change
):
    table = columns(design, outcome, judge, seed)
    before = interval(design, method, table)
    y = table["y_true"].copy()
    y[np.flatnonzero(~np.isnan(y))[which]] += change
    after = interval(design, method, table | {"y_true": y})
    assert after == pytest.approx(
        before, abs=slack(method, before) + 200 * abs(change) * np.ptp(before)
    )


@each(POWERED)
@pytest.mark.parametrize(
    ("outcome", "bounds"),
    [*((name, None) for name in OUTCOMES), ("scores", (0, 1)), ("mostly fours", (0, 10))],
)
def test_a_judge_costs_at_most_8_percent_of_the_mean_width(design, method, outcome, bounds):
    datasets = 100 if "ptd" in method.__name__ else 400
    for judge in JUDGES:
        table = columns(design, outcome, judge, seed=0, batch=(datasets,))
        judged, alone = (
            np.ptp(interval(design, m, table, bounds=bounds), axis=0)
            for m in (method, DESIGNS[design][1])
        )
        assert judged.mean() <= 1.08 * alone.mean(), judge


def test_thirty_ones_and_one_changed_to_099_give_about_the_same_interval():
    before, after = (ge.true_only([1] * 29 + [last]).interval() for last in (1, 0.99))
    assert after == pytest.approx(before, abs=0.001)


@given(seeds)
def test_a_zero_changed_to_1e_minus_9_changes_nothing_that_shows(seed):
    costs = list(np.random.default_rng(seed).exponential(size=9))
    before, after = (ge.true_only([first] + [0] * 10 + costs).interval() for first in (0, 1e-9))
    assert after == pytest.approx(before, rel=1e-4, abs=1e-6)


def test_a_perfect_judge_narrows_the_interval_of_bounded_scores():
    y = np.random.default_rng(0).beta(16, 4, (500, 650))
    for n in (20, 50):
        labels = np.where(np.arange(650) < n, y, nan)
        judged = ge.ppi_plus_plus(labels, y, bounds=(0, 1)).interval()
        alone = ge.true_only(labels, bounds=(0, 1)).interval()
        assert np.ptp(judged, axis=0).mean() < np.ptp(alone, axis=0).mean()
