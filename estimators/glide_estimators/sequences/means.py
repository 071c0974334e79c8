"""Confidence sequences for a mean. Labelled rows come in arrival order, on the last axis."""

from typing import Unpack

import numpy as np

from ..inputs import FILL_PROXY, LABELS_ONLY, Values, finite, same_order
from ..ranges import Bounds
from ..rows import aligned
from ..traits import vectorized
from . import corrected
from . import published as paper
from .arrivals import read_pool, running_range
from .running import running_moments, running_third_moment
from .settings import ConfidenceSequence, SequenceOptions, Settings


@vectorized
def classical_sequence(
    y_labeled: Values, *, tightest_at: float = 100, bounds: Bounds = None, published: bool = False
) -> ConfidenceSequence:
    """A confidence sequence for the mean, from the labels alone.

    Parameters
    ----------
    y_labeled : array_like of shape (..., steps)
        The labels, in order of arrival. Leading axes hold separate paths.
    tightest_at : float, default 100
        The label count at which the sequence is tightest. Choose it before you look.
    bounds : (float, float), optional
        The lowest and highest possible label. One side may be infinite.
    published : bool, default False
        Whether to use the plain formula, with no correction for few labels.

    Returns
    -------
    ConfidenceSequence

    References
    ----------
    Kilian, Cortinovis and Caron (2025), arXiv:2505.18000.

    Examples
    --------
    >>> classical_sequence([1, 1, 0, 1] * 25)
    0.750, 95% sequence 0.606 to 0.886 (100 labels, taken to lie from 0 to 1; if not, give bounds=)
    """
    asked = Settings(tightest_at, bounds=bounds, published=published)
    rows = finite("y_labeled", y_labeled, LABELS_ONLY)[None]
    labeled = running_moments(rows)
    if asked.published:
        return paper.plain(labeled, tightest_at)
    outcome = running_range(rows[0], labeled, bounds)
    return corrected.plain(labeled, running_third_moment(rows, labeled), outcome, tightest_at)


@vectorized
def proxy_only_sequence(
    proxy_labeled: Values,
    proxy_unlabeled: Values,
    *,
    pool_sizes: Values | None = None,
    bounds: Bounds = None,
    published: bool = False,
) -> ConfidenceSequence:
    """From every proxy seen so far, as if it were the truth. Invalid when the proxy is biased.

    Parameters
    ----------
    proxy_labeled : array_like of shape (..., steps)
        The proxy on each labelled row.
    proxy_unlabeled : array_like of shape (..., pool)
        The proxy on the unlabelled rows.
    pool_sizes, bounds, published
        As for `ppi_plus_plus_sequence`.

    Returns
    -------
    ConfidenceSequence

    Examples
    --------
    >>> proxy_only_sequence([1, 1, 0, 1] * 25, [1, 0, 0, 1] * 100)
    0.550, 95% sequence 0.482 to 0.618 (100 labels, taken to lie from 0 to 1; if not, give bounds=)
    """
    rows = finite("proxy_labeled", proxy_labeled, FILL_PROXY)[None]
    pool = read_pool(proxy_unlabeled, pool_sizes, rows.shape[-1])
    labeled = running_moments(rows)
    seen = labeled.pooled_with(pool.moments())
    asked = Settings(seen.size[-1], bounds=bounds, published=published)
    if published:
        return paper.plain(seen, asked.tightest_at)
    # The labelled proxies are a sample of all of them, and stand in for their skewness.
    third_moment = running_third_moment(rows, labeled)
    outcome = running_range(rows[0], seen, bounds, pool)
    return corrected.plain(seen, third_moment, outcome, asked.tightest_at)


@vectorized
def ppi_sequence(
    y_labeled: Values,
    proxy_labeled: Values,
    proxy_unlabeled: Values,
    *,
    pool_sizes: Values | None = None,
    **options: Unpack[SequenceOptions],
) -> ConfidenceSequence:
    """Anytime-valid PPI, with λ = 1.

    Parameters
    ----------
    y_labeled : array_like of shape (..., steps)
        The labels, in order of arrival. Leading axes hold separate paths.
    proxy_labeled : array_like of shape (..., steps)
        The proxy on each labelled row.
    proxy_unlabeled : array_like of shape (..., pool)
        The proxy on the unlabelled rows.
    pool_sizes, tightest_at, prior, pool_share, proxy_mean_known, bounds, published
        As for `ppi_plus_plus_sequence`.

    Returns
    -------
    ConfidenceSequence

    References
    ----------
    Kilian, Cortinovis and Caron (2025), arXiv:2505.18000.

    Examples
    --------
    >>> y, f = [1, 1, 0, 1] * 25, [1, 1, 0, 1, 1, 0, 0, 1] * 125
    >>> ppi_sequence(y, f[:100], f[100:])
    0.744, 95% sequence 0.632 to 0.872 (100 labels, taken to lie from 0 to 1; if not, give bounds=)
    """
    asked = Settings(**options)
    return _powered(y_labeled, proxy_labeled, proxy_unlabeled, pool_sizes, asked, tuned=False)


@vectorized
def ppi_plus_plus_sequence(
    y_labeled: Values,
    proxy_labeled: Values,
    proxy_unlabeled: Values,
    *,
    pool_sizes: Values | None = None,
    **options: Unpack[SequenceOptions],
) -> ConfidenceSequence:
    """Anytime-valid PPI++, with λ = cov(Y, f)/s²(f) refitted at every step.

    Parameters
    ----------
    y_labeled : array_like of shape (..., steps)
        The labels, in order of arrival. Leading axes hold separate paths.
    proxy_labeled : array_like of shape (..., steps)
        The proxy on each labelled row.
    proxy_unlabeled : array_like of shape (..., pool)
        The proxy on the unlabelled rows.
    pool_sizes : array_like of shape (steps,), optional
        For a pool that grows: how many of its first rows each step may use.
    tightest_at : float, default 100
        The label count at which the sequence is tightest. Choose it before you look.
    prior : GaussianPrior, LaplacePrior, StudentPrior or a SciPy distribution, optional
        A prior on the proxy's bias, in standard deviations of its errors.
    pool_share : float, optional
        With a prior, asks for the paper's sum, with this share δ/α spent on the proxy mean.
    proxy_mean_known : bool, default False
        Whether to treat the pool's mean as exact. Valid only if the pool dwarfs the labels.
    bounds : (float, float), optional
        The lowest and highest possible label. One side may be infinite.
    published : bool, default False
        Whether to use the plain formula, with no correction for few labels.

    Returns
    -------
    ConfidenceSequence

    References
    ----------
    Kilian, Cortinovis and Caron (2025), arXiv:2505.18000.

    Examples
    --------
    >>> y, f = [1, 1, 0, 1] * 25, [1, 1, 0, 1, 1, 0, 0, 1] * 125
    >>> ppi_plus_plus_sequence(y, f[:100], f[100:])
    0.746, 95% sequence 0.651 to 0.845 (100 labels, taken to lie from 0 to 1; if not, give bounds=)
    """
    asked = Settings(**options)
    return _powered(y_labeled, proxy_labeled, proxy_unlabeled, pool_sizes, asked, tuned=True)


def _powered(
    y_labeled: Values,
    proxy_labeled: Values,
    proxy_unlabeled: Values,
    pool_sizes: Values | None,
    asked: Settings,
    tuned: bool,
) -> ConfidenceSequence:
    given = same_order({"y_labeled": y_labeled, "proxy_labeled": proxy_labeled})
    y = finite("y_labeled", given["y_labeled"], LABELS_ONLY)
    proxy = finite("proxy_labeled", given["proxy_labeled"], FILL_PROXY)
    pairs, _ = aligned([("y_labeled", y), ("proxy_labeled", proxy)], None)
    rows = np.array(pairs)
    pool = read_pool(proxy_unlabeled, pool_sizes, rows.shape[-1])
    labeled, unlabeled = running_moments(rows), pool.moments()
    if not asked.proxy_mean_known and np.any(short := unlabeled.size < labeled.size):
        raise ValueError(
            f"At step {np.argmax(short) + 1} there are more labels than unlabelled rows, "
            "which the theory does not cover. Stop before it, or use classical_sequence."
        )
    if asked.published:
        return paper.powered(labeled, unlabeled, tuned, asked)
    return corrected.powered(rows, labeled, pool, unlabeled, tuned, asked)
