"""Whole paths against a refit at each step, written straight from the paper's formulas."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

import glide_estimators as ge
from glide_estimators.sequences.boundaries import assisted_radius, plain_radius

SEQUENCES = [ge.ppi_sequence, ge.ppi_plus_plus_sequence]
both_ways = pytest.mark.parametrize("published", [True, False], ids=["published", "default"])
PRIORS = [
    None,
    ge.GaussianPrior(0.1),
    ge.LaplacePrior(0.1),
    ge.StudentPrior(0.1),
    stats.logistic(0, 0.1),
]


def stream(seed, n=120, N=600):
    rng = np.random.default_rng(seed)
    y = rng.normal(size=n + N)
    proxy = 0.7 * y + rng.normal(0.1, 0.5, n + N)
    return y[:n], proxy[:n], proxy[n:]


def s2(values):
    return np.var(values, ddof=1)


def plain(t, variance, alpha, tightest_at):
    r2 = (-special.lambertw(-(alpha**2) / np.e, -1).real - 1) / tightest_at
    return np.sqrt(variance / t * (1 + 1 / (t * r2)) * np.log((t * r2 + 1) / alpha**2))


def refit(y, fl, fu, tuned, tau, tightest_pool):
    n, N, alpha = len(y), len(fu), 0.1
    lam = np.cov(y, fl)[0, 1] / s2(fl) if tuned else 1
    theta = y.mean() + lam * (fu.mean() - fl.mean())
    if tau is None:
        tuned_variance = (1 - n / N) * s2(y - lam * fl) + n / N * s2(y)
        half = plain(n, tuned_variance if tuned else s2(y - fl) + n / N * s2(fu), alpha, 100)
    else:
        variance = (1 - n / N) * s2(y - lam * fl) + n / N * s2(y - fl)
        surprise = (theta - fu.mean()) ** 2 / variance / (tau**2 + 1 / n)
        half = np.sqrt(variance / n * (np.log((1 + n * tau**2) / (0.9 * alpha) ** 2) + surprise))
        half += plain(N, s2(fu), alpha / 10, tightest_pool)
    return theta - half, theta + half


@given(st.integers(0, 999), st.booleans(), st.sampled_from([None, 0.1, 2.0]), st.booleans())
def test_a_path_equals_refitting_at_each_step(seed, tuned, tau, growing):
    y, fl, fu = stream(seed)
    sizes = 5 * np.arange(1, 121) if growing else np.full(120, 600)
    options = {"prior": tau and ge.GaussianPrior(tau), "pool_sizes": sizes if growing else None}
    path = np.transpose(SEQUENCES[tuned](y, fl, fu, **options, published=True).interval(0.9))
    for n in (3, 10, 57, 120):
        expected = refit(y[:n], fl[:n], fu[: sizes[n - 1]], tuned, tau, sizes[99])
        assert path[n - 1] == pytest.approx(expected)


def test_the_classical_sequence_is_tightest_where_it_was_tuned():
    y = stream(0)[0]
    lower, upper = ge.classical_sequence(y, tightest_at=70, published=True).interval(0.9)
    assert (upper - lower)[49] / 2 == pytest.approx(plain(50, s2(y[:50]), 0.1, 70))
    best = optimize.minimize_scalar(lambda tuning: plain_radius(70, 0.1, tuning), bounds=(5, 900))
    assert best.x == pytest.approx(70, rel=1e-3)


@pytest.mark.parametrize("prior", PRIORS[1:4])
def test_the_assisted_boundary_is_where_the_mixture_martingale_reaches_one_over_alpha(prior):
    """This holds only with the square on η."""
    t, x = np.array([50.0]), np.array([0.4])
    log_eta = prior.log_marginal(x, t)
    boundary = x + assisted_radius(t, 0.1, log_eta)
    assert np.exp(log_eta) / stats.norm.pdf(x, boundary, t**-0.5) == pytest.approx(1 / 0.1)


@pytest.mark.parametrize("sequence", SEQUENCES)
@pytest.mark.parametrize("prior", PRIORS[:2])
@both_ways
def test_a_mean_of_1e8_spreads_costs_no_accuracy(sequence, prior, published, request):
    if sequence is ge.ppi_sequence and prior is None and not published:
        reason = "Its upper bound at the sixth step is off by 1.06e-6."
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True, raises=AssertionError))
    sequence = partial(sequence, published=published)
    arrays = stream(1, n=20_000, N=20_000)
    near = np.array(sequence(*arrays, prior=prior).interval(0.9))
    far = np.array(sequence(*(array + 1e8 for array in arrays), prior=prior).interval(0.9))
    np.testing.assert_allclose(far[:, 5:] - 1e8, near[:, 5:], rtol=0, atol=1e-6)


@pytest.mark.parametrize("sequence", SEQUENCES)
@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("known", [False, True])
@both_ways
@given(rows=st.lists(st.tuples(*[st.sampled_from([0.1, 0.7])] * 3), min_size=1, max_size=8))
def test_no_step_is_nan_or_of_zero_width(sequence, prior, known, published, rows):
    sequence = partial(sequence, published=published)
    lower, upper = sequence(*np.transpose(rows), prior=prior, proxy_mean_known=known).interval(0.9)
    assert (lower[0], upper[0]) == (-np.inf, np.inf)
    assert np.all(upper - lower > 1e-3)


@both_ways
def test_constant_labels_give_an_open_interval_until_they_vary(published):
    _, upper = ge.classical_sequence([10, 10, 10, 30], published=published).interval()
    assert np.isinf(upper).tolist() == [True, True, True, False]


@both_ways
def test_the_proxy_mean_is_not_known_by_default(published):
    prior = ge.GaussianPrior(0.1)
    assisted = partial(ge.ppi_sequence, *stream(2), prior=prior, published=published)
    # By default the pool's part is added in squares, and shows only once there are some labels.
    steps = slice(2 if published else 40, None)
    wider = assisted().interval()[1] > assisted(proxy_mean_known=True).interval()[1]
    assert np.all(wider[steps])


@pytest.mark.parametrize("prior", PRIORS)
def test_a_batch_agrees_with_its_paths_alone(prior):
    paths = [stream(seed) for seed in range(3)]
    together = ge.ppi_plus_plus_sequence(*map(np.array, zip(*paths, strict=True)), prior=prior)
    alone = [ge.ppi_plus_plus_sequence(*path, prior=prior).interval()[0] for path in paths]
    np.testing.assert_allclose(together.interval()[0], alone, atol=1e-6)


@pytest.mark.parametrize(
    "sequence", [*SEQUENCES, partial(ge.ppi_plus_plus_sequence, prior=PRIORS[2])]
)
@both_ways
def test_squared_loss_gives_the_closed_form(sequence, published):
    bounds = None if published else ge.squared_loss.bounds
    sequence = partial(sequence, published=published, bounds=bounds)
    arrays = stream(3)
    general = ge.loss_sequence(ge.squared_loss, *arrays, search=(-30, 30), sequence=sequence)
    closed = sequence(*arrays)
    np.testing.assert_allclose(
        np.array(general.interval(0.9))[:, 5:], np.array(closed.interval(0.9))[:, 5:], atol=1e-9
    )
    np.testing.assert_allclose(general.estimate[5:], closed.estimate[5:], atol=1e-9)


def test_a_loss_that_is_not_declared_smooth_is_rounded_outwards():
    y = stream(4)[0]
    lower, upper = ge.loss_sequence(lambda theta, y: theta - y, y, search=(-10, 10)).interval()
    exact_lower, exact_upper = ge.classical_sequence(y).interval()
    slack = np.array([exact_lower[20:] - lower[20:], upper[20:] - exact_upper[20:]])
    assert 0 <= slack.min() <= slack.max() <= 0.1


@pytest.mark.parametrize("loss", [ge.squared_loss, ge.quantile_loss(0.5)])
@pytest.mark.parametrize(
    ("search", "open_ends"),
    [
        ((0, 3), [1, 0]),
        ((-3, 0), [0, 1]),
        ((-0.01, 0.01), [1, 1]),
        ((1, 2), [1, 0]),
        ((-2, -1), [0, 1]),
    ],
)
def test_a_set_that_reaches_the_edge_is_not_cut(loss, search, open_ends):
    y = stream(5)[0]
    centred = np.r_[y, -y]
    lower, upper = np.array(ge.loss_sequence(loss, centred, search=search).interval())[:, -1]
    assert np.isinf([lower, upper]).tolist() == open_ends
    assert lower < 0 < upper


def test_the_median_of_ratings_is_kept_although_no_grid_point_has_a_zero_mean():
    ratings = np.random.default_rng(0).integers(1, 6, 3000)
    lower, upper = ge.loss_sequence(ge.quantile_loss(0.5), ratings, search=(0.05, 6)).interval()
    assert lower[-1] <= 3 <= upper[-1] < lower[-1] + 0.1


@pytest.mark.parametrize("loss", [ge.quantile_loss(0.5), lambda theta, y: np.sign(theta - y)])
def test_the_extreme_labels_do_not_widen_the_sequence_of_a_median(loss):
    y = stream(6, n=400)[0]
    ours, paper = (
        np.array(ge.loss_sequence(loss, y, search=(-4, 4), published=published).interval())[:, -1]
        for published in (False, True)
    )
    assert ours == pytest.approx(paper, abs=0.1 * np.ptp(paper))
