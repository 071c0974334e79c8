"""The difference between two models that were scored on the same questions."""

import numpy as np

from . import designs
from .inputs import FILL_PROXY, Array, Values, column, finite, refuse, same_order
from .means import corrected_mean
from .moments import Units, select
from .ranges import Bounds, Range, check_bounds
from .results import Estimate
from .rows import KEEP_ROWS, aligned, read
from .scales import Scale, scale_of
from .traits import vectorized


@vectorized
def paired_difference(
    y_true_a: Values,
    y_true_b: Values,
    y_proxy_a: Values | None = None,
    y_proxy_b: Values | None = None,
    *,
    pi: Values | None = None,
    groups: Values | None = None,
    clusters: Values | None = None,
    counts: Values | None = None,
    known_shares: bool = False,
    bounds: Bounds = None,
) -> Estimate:
    """The mean score of model A less that of model B, on the same rows.

    It takes the range of a difference from the scores. So two models that have agreed on every
    label so far are not taken to agree always, and either may still be the better one.

    Parameters
    ----------
    y_true_a, y_true_b : array_like of shape (..., rows)
        The two models' true scores. Both are NaN or None where a row is unlabelled.
    y_proxy_a, y_proxy_b : array_like of shape (..., rows), optional
        The judge's scores on every row. Without them the labels are used alone.
    pi, groups, clusters : array_like of shape (..., rows), optional
        At most one, for the design of `asi`, `stratified_ppi_plus_plus` or
        `clustered_ppi_plus_plus`.
    counts : array_like of shape (..., rows), optional
        How often each row occurs.
    known_shares : bool, default False
        Whether the shares of rows in the ``groups`` are exactly the population's.
    bounds : (float, float), optional
        The lowest and highest possible score of one model, not of the difference.

    Returns
    -------
    Estimate
        Of the mean of A − B.

    Examples
    --------
    >>> paired_difference([1] * 17 + [0] * 3, [1] * 16 + [0] * 4)
    0.050, 95% interval -0.119 to 0.278 (20 labels, taken to lie from -1 to 1; if not, give bounds=)
    """
    if (y_proxy_a is None) != (y_proxy_b is None):
        raise ValueError("Give both y_proxy_a and y_proxy_b, or neither.")
    offered = {"pi": pi, "groups": groups, "clusters": clusters}
    design = {name: values for name, values in offered.items() if values is not None}
    if len(design) > 1:
        raise ValueError(
            f"Give at most one of pi, groups and clusters, not {' and '.join(design)}."
        )
    labels = {"y_true_a": y_true_a, "y_true_b": y_true_b}
    proxies = {} if y_proxy_a is None else {"y_proxy_a": y_proxy_a, "y_proxy_b": y_proxy_b}
    given = same_order({**labels, **proxies, **design, "counts": counts})
    columns = [(name, column(name, given[name])) for name in labels]
    columns += [(name, finite(name, given[name], FILL_PROXY)) for name in proxies]
    (a, b, *judged), frequency = aligned(columns, given["counts"], KEEP_ROWS)
    _check_labels(a, b, frequency, bounds)

    others = {name: given[name] for name in design}
    if judged:
        others["y_proxy"] = judged[0] - judged[1]
    rows = read(a - b, frequency, **others)
    if pi is not None:
        sample = designs.weighted(rows)
    elif groups is not None:
        sample = designs.stratified(rows, known_shares)
    elif clusters is not None:
        sample = designs.clustered(rows)
    else:
        sample = designs.uniform(rows)
    if bounds is None:
        scale = _scale_of_differences(a, b, frequency)
        return corrected_mean(sample, None, power_tuning=True, scale=scale)
    span = bounds[1] - bounds[0]
    return corrected_mean(sample, (-span, span), power_tuning=True)


def _check_labels(a: Array, b: Array, counts: Array | None, bounds: Bounds) -> None:
    remedy = (
        "The bounds are those of one model's score, not of the difference: "
        "for ratings from 1 to 5, give (1, 5)."
    )
    for name, scores in (("y_true_a", a), ("y_true_b", b)):
        refuse(name, np.isinf(scores), "is infinite", "Mark an unlabelled row with NaN.")
        check_bounds(bounds, name, scores, counts, remedy)
    refuse(
        "Only one of y_true_a and y_true_b",
        np.isnan(a) != np.isnan(b),
        "is labelled",
        "Label both models on a row, or set both to NaN.",
    )


def _scale_of_differences(a: Array, b: Array, counts: Array | None) -> Scale:
    """± the span of the scores, trusted as far as scores or differences are tied."""
    pairs = select(~np.isnan(a), [a, b], counts)
    first, second = pairs.values
    twice = None if pairs.counts is None else np.tile(pairs.counts, 2)
    scores = Units(np.concatenate([first, second], axis=-1)[None], twice)
    of_scores = scale_of(scores)
    of_differences = scale_of(Units((first - second)[None], pairs.counts))
    trust = np.maximum(of_scores.trust, of_differences.trust)
    low, high = Range.of(scores, of_scores, None).limits
    return Scale(low - high, high - low, trust)
