"""The difference between two models on the same rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import glide_estimators as ge

nan = np.nan
RNG = np.random.default_rng(0)
TRUE = RNG.choice([1.0, 2, 3, 4, 5], (2, 120))
PROXY = TRUE + RNG.normal(size=TRUE.shape)
A, B = np.where(np.arange(120) < 40, TRUE, nan)


@pytest.mark.parametrize("n", [20, 50, 100])
@pytest.mark.parametrize("level", [0.9, 0.95])
def test_the_exact_coverage_for_0_1_scores(n, level):
    """Summed over every count of wins and losses. 3% of each is a mean of 0 with 6% discordant."""
    tables = np.array([(w, l, n - w - l) for w in range(n + 1) for l in range(n + 1 - w)])  # noqa: E741
    lower, upper = ge.paired_difference([1, 0, 1], [0, 1, 1], counts=tables).interval(level)
    for wins in (0.01, 0.03, 0.1, 0.3):
        for losses in (0.001, 0.03, 0.1, 0.3):
            chance = stats.multinomial.pmf(tables, n, [wins, losses, 1 - wins - losses])
            missed = (lower > wins - losses) | (upper < wins - losses)
            assert chance @ missed <= 1.3 * (1 - level)


def test_models_that_have_always_agreed_may_still_differ_either_way():
    reach = stats.binomtest(0, 20).proportion_ci(method="wilson").high
    for scores, span in [([1] * 20, 1), ([0, 1] * 10, 1), ([4, 5, 5, 5] * 5, 4)]:
        expected = (-span * reach, span * reach)
        assert ge.paired_difference(scores, scores).interval() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("design", "alone", "powered"),
    [
        ({}, ge.true_only, ge.ppi_plus_plus),
        ({"pi": np.tile([0.2, 0.45], 60)}, ge.weighted_true_only, ge.asi),
        ({"groups": np.arange(120) % 3}, ge.stratified_true_only, ge.stratified_ppi_plus_plus),
        ({"clusters": np.arange(120) // 2}, ge.clustered_true_only, ge.clustered_ppi_plus_plus),
    ],
)
def test_it_is_the_designs_estimator_on_the_differences(design, alone, powered):
    assert ge.paired_difference(A, B, **design, bounds=(1, 5)).interval() == pytest.approx(
        alone(A - B, **design, bounds=(-4, 4)).interval()
    )
    assert ge.paired_difference(A, B, *PROXY, **design, bounds=(1, 5)).interval() == pytest.approx(
        powered(A - B, PROXY[0] - PROXY[1], **design, bounds=(-4, 4)).interval()
    )


def test_swapping_the_models_mirrors_the_interval():
    lower, upper = ge.paired_difference(A, B, *PROXY).interval()
    assert ge.paired_difference(B, A, *PROXY[::-1]).interval() == pytest.approx((-upper, -lower))


def test_a_batch_agrees_with_its_datasets_alone():
    a, b = np.array([A, A % 2, A + PROXY[0]]), np.array([B, B % 2, B])
    alone = [ge.paired_difference(*pair, *PROXY).interval() for pair in zip(a, b, strict=True)]
    np.testing.assert_allclose(np.transpose(ge.paired_difference(a, b, *PROXY).interval()), alone)


def test_series_are_matched_by_their_index():
    frame = pd.DataFrame({"a": A, "b": B, "topic": ["x", "y"] * 60}, index=range(5, 125))
    mixed = frame.sample(frac=1, random_state=0)
    expected = ge.paired_difference(A, B, groups=np.arange(120) % 2).interval()
    assert ge.paired_difference(frame.a, mixed.b, groups=mixed.topic).interval() == expected


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((A, TRUE[1]), {}, "Only one of y_true_a and y_true_b is labelled at positions 40, 41"),
        ((A, B[1:]), {}, "y_true_a and y_true_b have unequal lengths"),
        ((A, B, PROXY[0]), {}, "both y_proxy_a and y_proxy_b"),
        ((A, B, PROXY[0], B), {}, "y_proxy_b is missing"),
        ((A, B), {"bounds": (-4, 4)}, r"y_true_a is outside bounds=\(-4, 4\)"),
        ((A, B), {"bounds": (-4, 4)}, "those of one model's score, not of the difference"),
        ((A[:40], B[:40], *PROXY), {}, "Keep every row, with NaN"),
        ((A, B), {"pi": [0.3] * 120, "groups": [0] * 120}, "not pi and groups"),
    ],
)
def test_bad_input_names_its_cause(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        ge.paired_difference(*arguments, **options)


@pytest.mark.parametrize("labels", [20, 50])
@pytest.mark.parametrize("slips", [0, 0.05, 0.5])
def test_a_judge_costs_at_most_8_percent_of_the_mean_width(labels, slips):
    rng = np.random.default_rng(0)
    a = rng.random((500, 400)) < 0.7
    scores = np.array([a, a ^ (rng.random(a.shape) < 0.06)])
    judged = scores ^ (rng.random(scores.shape) < slips)
    true = np.where(np.arange(400) < labels, scores, nan)
    powered, alone = (
        np.ptp(ge.paired_difference(*true, *proxies).interval(), axis=0).mean()
        for proxies in (judged, [])
    )
    assert powered <= 1.08 * alone
