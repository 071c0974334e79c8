"""log η against quadrature at 30 digits."""

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

import glide_estimators as ge
from glide_estimators.sequences.priors import as_prior

STEPS = np.array([2.0, 100, 1e4, 1e6])
ARGUMENTS = np.array([-50, -3, 0, 0.07, 0.6, 50])


def normal(scale):
    return lambda z: -((z / scale) ** 2) / 2 - mp.log(scale * mp.sqrt(2 * mp.pi))


def laplace(scale):
    return lambda z: -abs(z) / scale - mp.log(2 * mp.mpf(scale))


def student(scale, df):
    df = mp.mpf(df)
    constant = mp.loggamma((df + 1) / 2) - mp.loggamma(df / 2) - mp.log(scale * mp.sqrt(df * mp.pi))
    return lambda z: constant - (df + 1) / 2 * mp.log1p((z / scale) ** 2 / df)


def exact(log_density, x, t, support):
    """Integrate in pieces that double in length away from the peak and from zero."""
    x, t, (low, high) = mp.mpf(x), mp.mpf(t), support

    def height(z):
        return log_density(z) - t * (z - x) ** 2 / 2

    a, b = max(low, min(x, 0) - 1), min(high, max(x, 0) + 1)
    for _ in range(9):
        grid = mp.linspace(a, b, 41)
        best = max(range(41), key=lambda i: height(grid[i]))
        peak, a, b = grid[best], grid[max(best - 1, 0)], grid[min(best + 1, 40)]
    top = height(peak)
    reach = [mp.mpf(4) ** k for k in range(-14, 4)]
    cuts = {min(max(c + s * r, low), high) for c in (peak, 0) for s in (-1, 0, 1) for r in reach}
    cuts = sorted(cuts)
    total = sum(
        mp.quad(lambda z: mp.exp(height(z) - top), piece, method="gauss-legendre", maxdegree=3)
        for piece in zip(cuts, cuts[1:], strict=False)  # noqa: RUF007
        if max(map(height, piece)) > top - 60
    )
    return float(top + mp.log(total * mp.sqrt(t / (2 * mp.pi))))


LINE = (-mp.inf, mp.inf)
CASES = {
    "gaussian": ([ge.GaussianPrior(0.1), stats.norm(scale=0.1)], normal(0.1), LINE),
    "laplace": ([ge.LaplacePrior(0.1), stats.laplace(scale=0.1)], laplace(0.1), LINE),
    "narrow laplace": ([ge.LaplacePrior(0.002)], laplace(0.002), LINE),
    "student": ([ge.StudentPrior(0.1), stats.t(2, scale=0.1)], student(0.1, 2), LINE),
    "narrow cauchy": (
        [ge.StudentPrior(0.005, 1), stats.cauchy(scale=0.005)],
        student(0.005, 1),
        LINE,
    ),
    "wide student": ([ge.StudentPrior(2, 10)], student(2, 10), LINE),
    "light student": ([ge.StudentPrior(0.1, 40)], student(0.1, 40), LINE),
    "uniform": ([stats.uniform(-0.25, 0.5)], lambda z: mp.log(2), (-0.25, 0.25)),
    "exponential": ([stats.expon(scale=0.5)], lambda z: mp.log(2) - 2 * z, (0, mp.inf)),
}


@pytest.mark.parametrize(("priors", "log_density", "support"), CASES.values(), ids=CASES)
def test_log_eta_is_within_a_millionth(priors, log_density, support):
    with mp.workdps(30):
        expected = [[exact(log_density, x, t, support) for t in STEPS] for x in ARGUMENTS]
    for prior in priors:
        got = as_prior(prior).log_marginal(np.repeat(ARGUMENTS[:, None], len(STEPS), 1), STEPS)
        np.testing.assert_allclose(got, expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("df", [0.5, 1, 2, 3, 5, 10])
@pytest.mark.parametrize("scale", [0.001, 0.1, 3])
def test_the_student_mixture_agrees_with_the_general_quadrature_throughout(df, scale):
    t = np.geomspace(2, 1e6, 12)
    x = np.repeat(np.r_[0, np.geomspace(1e-3, 50, 80)][:, None], len(t), 1)
    general = as_prior(stats.t(df, scale=scale)).log_marginal(x, t)
    mixture = ge.StudentPrior(scale, df)
    np.testing.assert_allclose(mixture.log_marginal(x, t), general, rtol=0, atol=1e-6)
    # Alone, a point gets the shortest range of nodes.
    alone = [[mixture.log_marginal(np.array([a]), np.array([b]))[0] for b in t] for a in x[:, 0]]
    np.testing.assert_allclose(alone, general, rtol=0, atol=1e-6)


def test_interpolating_a_large_batch_loses_no_accuracy():
    t = np.arange(1.0, 301)
    x = 0.2 + np.random.default_rng(0).normal(size=(40, 300)) / np.sqrt(t)
    got = as_prior(stats.laplace(scale=0.1)).log_marginal(x, t)
    np.testing.assert_allclose(got, ge.LaplacePrior(0.1).log_marginal(x, t), rtol=0, atol=1e-6)


@pytest.mark.skipif(not hasattr(stats, "Normal"), reason="these came with SciPy 1.15")
def test_scipys_newer_distributions_serve_as_priors():
    x, t = np.array([0.3]), np.array([50.0])
    got = as_prior(stats.Normal(mu=0, sigma=0.1)).log_marginal(x, t)
    assert got == pytest.approx(ge.GaussianPrior(0.1).log_marginal(x, t), abs=1e-6)


@pytest.mark.skipif(not hasattr(stats, "Normal"), reason="these came with SciPy 1.15")
def test_scipys_transformed_distributions_serve_as_priors():
    x, t, normal = np.array([0.1, 0.5]), np.array([5.0, 50]), stats.Normal(mu=0, sigma=0.1)
    for new, old in [
        (stats.truncate(normal, -0.2, 0.3), stats.truncnorm(-2, 3, scale=0.1)),
        (stats.abs(normal), stats.halfnorm(scale=0.1)),
        (stats.exp(normal), stats.lognorm(0.1)),
    ]:
        expected = as_prior(old).log_marginal(x, t)
        assert as_prior(new).log_marginal(x, t) == pytest.approx(expected, abs=1e-6)


@pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="this came with SciPy 1.16")
def test_scipys_newer_discrete_distributions_are_refused():
    with pytest.raises(ValueError, match="continuous"):
        as_prior(stats.Binomial(n=3, p=0.5))


def test_a_density_may_be_infinite_at_a_point():
    # With t tiny the kernel is flat, so η is its height times the prior's whole mass.
    got = as_prior(stats.gamma(0.5, scale=0.1)).log_marginal(np.zeros(1), np.array([1e-8]))
    assert got == pytest.approx(np.log(1e-8 / (2 * np.pi)) / 2, abs=1e-6)


@pytest.mark.parametrize("prior", [stats.poisson(3), stats.norm(scale=-1)])
def test_other_distributions_are_refused(prior):
    with pytest.raises(ValueError, match="distribution"):
        as_prior(prior)
