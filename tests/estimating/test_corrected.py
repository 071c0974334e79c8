"""The default estimators: against regressions written out in full, and at the edges."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import glide_estimators as ge

nan, inf = np.nan, np.inf
LEVELS = [0.2, 0.55, 0.8, 0.9, 0.95, 0.999]
DESIGN = {"pi": np.tile([0.3, 0.7], 12), "groups": [0, 1] * 12, "clusters": np.arange(24) // 2}
MEANS = {
    "true_only": lambda y, f, **k: ge.true_only(y, **k),
    "ppi": ge.ppi,
    "ppi_plus_plus": ge.ppi_plus_plus,
    "multi": lambda y, f, **k: ge.multi_ppi_plus_plus(y, np.transpose([f, f[::-1]]), **k),
    "ptd": partial(ge.ptd, rng=0, n_bootstrap=200),
    "asi": partial(ge.asi, pi=DESIGN["pi"]),
    "weighted_ptd": partial(ge.weighted_ptd, pi=DESIGN["pi"], rng=0, n_bootstrap=200),
    "stratified": partial(ge.stratified_ppi_plus_plus, groups=DESIGN["groups"]),
    "stratified_ptd": partial(ge.stratified_ptd, groups=DESIGN["groups"], rng=0, n_bootstrap=200),
    "clustered": partial(ge.clustered_ppi_plus_plus, clusters=DESIGN["clusters"]),
    "classical_sequence": lambda y, f, **k: ge.classical_sequence(y[:12], **k),
    "sequence": lambda y, f, **k: ge.ppi_plus_plus_sequence(y[:12], f[:12], f[12:], **k),
    "assisted": lambda y, f, **k: ge.ppi_sequence(
        y[:12], f[:12], f[12:], prior=ge.LaplacePrior(0.1), **k
    ),
}
every_mean = pytest.mark.parametrize("mean", MEANS.values(), ids=MEANS)


def rows(values, size):
    mixed = st.lists(st.sampled_from(values), min_size=size, max_size=size)
    return mixed | st.sampled_from(values).map(lambda value: [value] * size)


def last(result):
    return np.array([np.ravel(bound)[-1] for bound in result.interval()])


@every_mean
@pytest.mark.parametrize(
    ("values", "bounds"), [([0, 1], None), ([1, 2, 5], (1, 5)), ([0.1, 0.7, 9.9], (0, 10))]
)
@given(data=st.data())
def test_intervals_have_width_hold_the_estimate_and_stay_in_range(mean, values, bounds, data):
    y, f = data.draw(rows(values, 12)) + [nan] * 12, data.draw(rows(values, 24))
    result = mean(y, f, bounds=bounds)
    low, high = bounds or (0, 1)
    if bounds is None and isinstance(result, ge.ConfidenceSequence):
        high = np.where(np.cumsum(y[:12]) == 0, inf, 1)
    for level in LEVELS:
        lower, upper = result.interval(level)
        assert np.all((low <= lower) & (lower <= result.estimate))
        assert np.all((result.estimate <= upper) & (upper <= high))
        assert np.all(upper - lower > 1e-3)


@pytest.mark.parametrize("name", [name for name in MEANS if "ptd" not in name])
@given(y=rows([0, 1], 12), f=rows([0, 1], 24))
def test_a_higher_level_gives_an_interval_around_a_lower_ones(name, y, f):
    result = MEANS[name](y + [nan] * 12, f)
    lower, upper = np.swapaxes([result.interval(level) for level in LEVELS], 0, 1)
    assert np.all(lower[1:] <= lower[:-1] + 1e-12)
    assert np.all(upper[1:] >= upper[:-1] - 1e-12)


@every_mean
@given(y=rows([1, 2, 5], 12), f=rows([1, 4, 5], 24))
def test_changing_the_units_changes_nothing(mean, y, f):
    y, f = np.array(y + [nan] * 12), np.array(f)
    expected = last(mean(y, f, bounds=(1, 5)))
    flipped = last(mean(7 - 20 * y, 7 - 20 * f, bounds=(-93, -13)))
    slack = 0.3 * np.ptp(expected) if "rng" in getattr(mean, "keywords", ()) else 1e-6
    assert (7 - flipped[::-1]) / 20 == pytest.approx(expected, abs=slack)


@every_mean
def test_labels_that_are_all_alike_say_nothing_beyond_a_range(mean):
    y, f = [70] * 12 + [nan] * 12, np.linspace(0, 1, 24)
    assert last(mean(y, f))[1] == inf
    assert last(mean(np.negative(y), f))[0] == -inf
    assert last(mean(y, f, bounds=(0, inf)))[1] == inf
    assert last(mean(y, f, bounds=(-inf, inf))).tolist() == [-inf, inf]
    assert 0 < np.ptp(last(mean(y, f, bounds=(0, 100)))) <= 100


def test_a_variance_that_is_only_rounding_is_not_believed():
    equal_means = ge.clustered_true_only([0.1, 0.5, 0.2, 0.4, 0, 0.6], [0, 0, 1, 1, 2, 2])
    assert equal_means.interval() == (-inf, inf)
    constant_errors = ge.ppi([0.1, 0.5, 0.2, nan, nan], [0.2, 0.6, 0.3, 0.4, 0.4])
    assert np.ptp(constant_errors.interval()) > 0.4


def test_a_sequence_of_zeros_has_no_ceiling_until_a_label_shows_the_unit():
    assert ge.classical_sequence([0, 0, 0, 1]).interval()[1].tolist()[2:] == [inf, 1]
    assert np.all(ge.classical_sequence([0, 0, 0, 1], bounds=(0, 1)).interval()[1] <= 1)


def test_slopes_that_use_up_the_labels_say_nothing():
    assert ge.ppi_plus_plus([15, -3, nan, nan], [1, 0, 1, 0]).interval() == (-inf, inf)
    assert ge.ppi_plus_plus([1, 0, nan, nan], [1, 0, 1, 0]).interval() == (0, 1)


@pytest.mark.parametrize("estimator", [ge.stratified_ppi_plus_plus, ge.stratified_ptd])
def test_a_dataset_of_a_batch_may_lack_a_stratum(estimator):
    y, f, groups = [1, 0, 1, nan, nan] * 3, [1, 0, 0, 1, 0] * 3, np.repeat([0, 1, 2], 5)
    together = estimator(y, f, groups, counts=[[30] * 15, [30] * 10 + [0] * 5])
    alone = estimator(y[:10], f[:10], groups[:10], counts=[30] * 10)
    assert together.standard_error[1] == pytest.approx(alone.standard_error)
    assert last(together) == pytest.approx(last(alone), abs=0.02)


def test_one_path_of_labels_may_meet_several_pools():
    y, f, *pools = np.random.default_rng(0).normal(size=(4, 30))
    together, alone = (ge.ppi_plus_plus_sequence(y, f, pool) for pool in (pools, pools[1]))
    assert last(together) == pytest.approx(last(alone))


def test_agreeing_labels_give_wilsons_interval():
    expected = stats.binomtest(30, 30).proportion_ci(method="wilson")
    assert ge.true_only([1] * 30).interval() == (pytest.approx(expected.low), 1)
    assert ge.true_only([5] * 30).interval() == (pytest.approx(1 + 4 * expected.low), 5)


@pytest.mark.parametrize("n", [20, 30, 50, 100, 500])
@pytest.mark.parametrize("level", [0.9, 0.95])
def test_the_exact_coverage_of_a_proportion(n, level, request):
    """Coverage jumps from one count to the next, as it does for Wilson's interval."""
    ones, rates = np.arange(n + 1), np.linspace(0.001, 0.999, 999)[:, None]

    def misses(lower, upper):
        missed = (lower > rates) | (upper < rates)
        return np.sum(stats.binom.pmf(ones, n, rates) * missed, axis=1) / (1 - level)

    lower, upper = ge.true_only([0, 1], counts=np.transpose([n - ones, ones])).interval(level)
    ours = misses(lower, upper)
    wilson = [stats.binomtest(k, n).proportion_ci(level, "wilson") for k in ones]
    assert ours.max() <= min(1.3, misses(*np.transpose(wilson)).max())
    assert ours.mean() <= 1
    if n < 500:
        reason = "A known limit: it misses up to 1.3α, or is 7% wider than Clopper and Pearson's."
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True, raises=AssertionError))
    assert ours.max() < 1.15
    exact = [stats.binomtest(k, n).proportion_ci(level) for k in ones[:: n // 10]]
    assert np.mean((upper - lower)[:: n // 10]) < 1.03 * np.mean(np.diff(exact))


def test_symmetric_continuous_labels_get_students_interval():
    y = np.r_[1:21, -20:0]
    assert ge.true_only(y).interval(0.9) == pytest.approx(
        stats.ttest_1samp(y, 0).confidence_interval(0.9)
    )


@given(st.integers(0, 999), st.integers(1, 3))
def test_the_estimate_is_a_ridge_regressions_mean_prediction(seed, proxies):
    rng = np.random.default_rng(seed)
    f = rng.normal(size=(100, proxies))
    y = f[:30].sum(axis=1) + rng.normal(size=30)
    f[30:] = f[30:].clip(f[:30].min(axis=0), f[:30].max(axis=0))
    # For each proxy, three more rows' worth whose label is the mean.
    prior = np.linalg.cholesky(3 * proxies * np.atleast_2d(np.cov(f.T))).T
    design = np.block([[np.ones((30, 1)), f[:30]], [np.zeros((proxies, 1)), prior]])
    coefficients = np.linalg.lstsq(design, np.r_[y, np.zeros(proxies)])[0]
    result = ge.multi_ppi_plus_plus(np.r_[y, [nan] * 70], f)
    assert result.estimate == pytest.approx(coefficients @ np.r_[1, f.mean(axis=0)])
    assert result.degrees_of_freedom == 29 - proxies


def test_the_variance_before_any_imagined_rows_is_close_to_the_jackknifes():
    rng = np.random.default_rng(0)
    f = rng.normal(size=200)
    y = np.where(np.arange(200) < 60, f + f * rng.normal(size=200), nan)
    left_out = ge.ppi_plus_plus(y, f, counts=1 - np.eye(200, dtype=int)).estimate
    jackknife = np.sqrt(59 * left_out[:60].var() + 139 * left_out[60:].var())
    seen = ge.ppi_plus_plus(y, f).correction
    assert np.sqrt(seen.variance + seen.pool_variance) == pytest.approx(jackknife, rel=0.03)


def test_one_stratum_equal_chances_and_clusters_of_one_are_the_uniform_design(monkeypatch):
    rng = np.random.default_rng(0)
    f = rng.normal(size=100)
    y = np.where(np.arange(100) < 40, f + rng.normal(size=100), nan)
    expected = ge.ppi_plus_plus(y, f).interval()
    assert ge.asi(y, f, [0.4] * 100).interval() == pytest.approx(expected)
    assert ge.clustered_ppi_plus_plus(y, f, range(100)).interval() == pytest.approx(expected)
    # A stratum's ridge draws its slope towards the common one, and not towards 0.
    monkeypatch.setattr("glide_estimators.slopes.RIDGE", 0)
    stratified = ge.stratified_ppi_plus_plus(y, f, [0] * 100)
    assert stratified.interval() == pytest.approx(ge.ppi_plus_plus(y, f).interval())


def test_a_stratum_with_many_labels_has_its_own_slope():
    rng = np.random.default_rng(0)
    f, groups = rng.normal(size=20_000), np.arange(20_000) % 2
    y = np.where(np.arange(20_000) < 2000, f * groups + rng.normal(0, 0.1, 20_000), nan)
    assert ge.stratified_ppi_plus_plus(y, f, groups).lam == pytest.approx([0, 0.9], abs=0.02)


@pytest.mark.parametrize("known", [False, True])
def test_sampled_shares_add_the_variance_between_strata(known):
    rng = np.random.default_rng(0)
    groups = np.arange(4000) % 2
    y = np.where(np.arange(4000) < 2000, 4 * groups + rng.normal(size=4000), nan)
    variance = ge.stratified_true_only(y, groups, known_shares=known).standard_error ** 2
    assert variance == pytest.approx(1 / 2000 + (0 if known else 4 / 4000), rel=0.05)


def test_a_proxy_on_another_scale_leaves_a_rate_between_0_and_1():
    y, f = [0] * 19 + [1] + [nan] * 80, np.array([0] * 19 + [0.9] + [0] * 78 + [0.5, 1])
    assert ge.ppi_plus_plus(y, 100 * f).interval() == pytest.approx(
        ge.ppi_plus_plus(y, f).interval()
    )


@pytest.mark.parametrize("bounds", [None, (0, 1)])
def test_rows_whose_count_is_zero_play_no_part(bounds):
    y, f = [70, 0, 1, 1, nan, nan, nan], [0, 0, 1, 0, 0, 1, -9]
    counts = [0, 20, 2, 1, 50, 5, 0]
    expected = ge.ppi_plus_plus(np.repeat(y, counts), np.repeat(f, counts)).interval()
    assert ge.ppi_plus_plus(y, f, counts=counts, bounds=bounds).interval() == pytest.approx(
        expected
    )


@pytest.mark.parametrize("prior", [None, ge.GaussianPrior(0.1)])
@pytest.mark.parametrize("scale", ["binary", "ratings", "continuous"])
def test_a_step_owes_nothing_to_later_labels_or_to_other_paths(prior, scale):
    rng = np.random.default_rng(0)
    y = {
        "binary": rng.random((2, 260)) < 0.8,
        "ratings": np.minimum(rng.geometric(0.7, (2, 260)), 5),
        "continuous": rng.lognormal(size=(2, 260)),
    }[scale].astype(float)
    f = np.where(rng.random(y.shape) < 0.8, y, y[:, ::-1])
    y[1, 59] = 40
    whole = ge.ppi_plus_plus_sequence(y[:, :60], f[:, :60], f[:, 60:], prior=prior).interval()
    for n in (2, 5, 17, 59):
        alone = ge.ppi_plus_plus_sequence(y[1, :n], f[1, :n], f[1, 60:], prior=prior)
        assert last(alone) == pytest.approx(np.array(whole)[:, 1, n - 1])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"prior": ge.GaussianPrior(0.1), "pool_share": 0.3},
        {"prior": ge.GaussianPrior(0.1), "pool_sizes": 3 * np.arange(1, 10_001)},
        {"prior": ge.GaussianPrior(0.1), "proxy_mean_known": True},
    ],
    ids=["plain", "the paper's sum", "growing pool", "known mean"],
)
@pytest.mark.parametrize("sequence", [ge.ppi_sequence, ge.ppi_plus_plus_sequence])
def test_with_many_labels_a_sequence_is_the_papers(sequence, options):
    rng = np.random.default_rng(0)
    y = rng.normal(size=40_000)
    f = y + rng.normal(size=40_000)
    call = partial(sequence, y[:10_000], f[:10_000], f[10_000:], **options)
    expected = last(call(published=True))
    assert last(call()) == pytest.approx(expected, abs=0.005 * np.ptp(expected))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bounds": (0, 4)}, r"outside bounds=\(0, 4\) at position 2"),
        ({"bounds": (5, 1)}, "the lowest and the highest"),
        ({"bounds": 5}, "the lowest and the highest"),
        ({"bounds": (0, None)}, "np.inf"),
        ({"bounds": (0, nan)}, "np.inf"),
        ({"bounds": (1, 5), "published": True}, "no use of bounds"),
    ],
)
@every_mean
def test_bad_bounds_are_refused(mean, options, message):
    with pytest.raises(ValueError, match=message):
        mean([1, 2, 5] + [3] * 9 + [nan] * 12, [1, 2, 3] * 8, **options)
