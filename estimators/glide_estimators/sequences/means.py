"""Confidence sequences for a mean. Labelled rows come in arrival order, on the last axis."""

from typing import Unpack

import numpy as np

from ..inputs import Values, finite, same_order
from ..ranges import Bounds
from ..rows import aligned
from . import corrected
from . import published as paper
from .arrivals import read_pool, running_range
from .running import running_moments, running_third_moment
from .settings import ConfidenceSequence, SequenceOptions, Settings


def classical_sequence(
    y_labeled: Values, *, tightest_at: float = 100, bounds: Bounds = None, published: bool = False
) -> ConfidenceSequence:
    """From the labels alone."""
    asked = Settings(tightest_at, bounds=bounds, published=published)
    rows = finite("y_labeled", y_labeled)[None]
    labeled = running_moments(rows)
    if asked.published:
        return paper.plain(labeled, tightest_at)
    outcome = running_range(rows, labeled, None, bounds)
    return corrected.plain(labeled, running_third_moment(rows, labeled), outcome, tightest_at)


def proxy_only_sequence(
    proxy_labeled: Values,
    proxy_unlabeled: Values,
    *,
    pool_sizes: Values | None = None,
    bounds: Bounds = None,
    published: bool = False,
) -> ConfidenceSequence:
    """From every proxy seen so far, as if it were the truth. Invalid when the proxy is biased."""
    rows = finite("proxy_labeled", proxy_labeled)[None]
    pool = read_pool(proxy_unlabeled, pool_sizes, rows.shape[-1])
    labeled = running_moments(rows)
    seen = labeled.pooled_with(pool.moments())
    asked = Settings(seen.size[-1], bounds=bounds, published=published)
    if published:
        return paper.plain(seen, asked.tightest_at)
    # The labelled proxies are a sample of all of them, and stand in for their skewness.
    third_moment = running_third_moment(rows, labeled)
    outcome = running_range(rows, labeled, pool, bounds)
    return corrected.plain(seen, third_moment, outcome, asked.tightest_at)


def ppi_sequence(
    y_labeled: Values,
    proxy_labeled: Values,
    proxy_unlabeled: Values,
    *,
    pool_sizes: Values | None = None,
    **options: Unpack[SequenceOptions],
) -> ConfidenceSequence:
    """Anytime-valid PPI. If the pool grows, ``pool_sizes`` says how much of it each step has."""
    asked = Settings(**options)
    return _powered(y_labeled, proxy_labeled, proxy_unlabeled, pool_sizes, asked, tuned=False)


def ppi_plus_plus_sequence(
    y_labeled: Values,
    proxy_labeled: Values,
    proxy_unlabeled: Values,
    *,
    pool_sizes: Values | None = None,
    **options: Unpack[SequenceOptions],
) -> ConfidenceSequence:
    """Anytime-valid PPI++, with λ = cov(Y, f)/s²(f) refitted at every step."""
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
    pairs, _ = aligned([(name, finite(name, values)) for name, values in given.items()], None)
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
    outcome = running_range(rows, labeled, pool, asked.bounds)
    return corrected.powered(rows, labeled, unlabeled, outcome, tuned, asked)
