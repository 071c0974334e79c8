"""Large-sample effective sample sizes, as multiples of the label count. None uses a simulation."""

import numpy as np


def _spread(p):
    return np.sqrt(np.multiply(p, np.subtract(1, p)))


def _tuned(r_squared, n, N):
    return 1 / (1 - r_squared * N / (n + N))


def tuned(s):
    return _tuned(s.correlation**2, s.n_labeled, s.n_unlabeled)


def untuned(s):
    y, f = _spread(s.true_mean), _spread(s.proxy_mean)
    errors = y**2 + f**2 - 2 * s.correlation * y * f
    return y**2 / (errors + f**2 * s.n_labeled / s.n_unlabeled)


def several_proxies(s):
    r = s.correlation + np.array(s.correlation_offsets)
    # Given a binary outcome the proxies are independent, so their correlations multiply.
    between = np.outer(r, r) + np.diag(1 - r**2)
    return _tuned(r @ np.linalg.solve(between, r), s.n_labeled, s.n_unlabeled)


def stratified(s):
    parts = np.array(s.sizes) * _spread(s.true_means) ** 2
    r = s.correlation + np.array(s.correlation_offsets)
    return parts.sum() / (parts / _tuned(r**2, s.n_labeled, sum(s.sizes) - s.n_labeled)).sum()


def clustered(s):
    return _tuned(s.correlation**2, s.n_labeled_clusters, s.n_clusters - s.n_labeled_clusters)


def _active_cells(s):
    """Y, f and π in each kind of row, a function for expectations, and the baseline's variance."""
    p, q = s.true_mean, s.proxy_mean
    both = p * q + s.correlation * _spread(p) * _spread(q)
    y, f = np.array([[0], [0], [1], [1]]), np.array([[0], [1], [0], [1]])
    cells = np.array([[1 - p - q + both], [q - both], [p - both], [both]])
    odds = np.exp((s.error_tilt * (y != f) + s.outcome_tilt * (y - 0.5)) * np.array([-1, 0, 1]))
    joint = cells * odds / odds.sum(axis=1, keepdims=True)

    def mean(values):
        return (joint * values).sum()

    levels = np.array(s.uncertainty_levels)
    pi = levels / mean(levels) * s.n_labeled / (s.n_labeled + s.n_unlabeled)
    return y, f, pi, mean, mean((y - p) ** 2 / pi)


def asi(s):
    y, f, pi, mean, baseline = _active_cells(s)
    explained = mean(y * f * (1 / pi - 1)) ** 2 / mean(f * f * (1 / pi - 1))
    return baseline / (mean(y * y / pi) - s.true_mean**2 - explained)


def weighted(s):
    y, f, pi, mean, baseline = _active_cells(s)
    centred = f - mean((1 - pi) * f) / mean(1 - pi)
    explained = mean((y - s.true_mean) * centred * (1 / pi - 1)) ** 2 / mean(
        centred**2 * (1 / pi - 1)
    )
    return baseline / (baseline - explained)


def tuned_sequence(stream):
    s = stream.scenario
    # A sequence's λ is not shrunk by 1 + n/N, which costs a little when the pool is small.
    return 1 / (1 - s.correlation**2 * (1 - s.n_labeled / s.n_unlabeled))


ESS = {
    "ppi": untuned,
    "ppi_plus_plus": tuned,
    "ptd": tuned,
    "multi_ppi_plus_plus": several_proxies,
    "multi_ptd": several_proxies,
    "asi": asi,
    "weighted_ptd": weighted,
    "stratified_ppi_plus_plus": stratified,
    "stratified_ptd": stratified,
    "clustered_ppi_plus_plus": clustered,
    "clustered_ptd": clustered,
    "ppi_sequence": lambda stream: untuned(stream.scenario),
    "ppi_plus_plus_sequence": tuned_sequence,
}
