"""Chooses between the default estimate of a mean and its paper's formula."""

from .designs import Sample
from .ranges import Bounds, refuse_bounds
from .rectifier import by_proxy, labels_only, rectified
from .regression import corrected
from .results import CorrectedEstimate, Estimate
from .scales import Scale


def mean_of(sample: Sample, bounds: Bounds, published: bool, power_tuning: bool = True) -> Estimate:
    if not published:
        return corrected_mean(sample, bounds, power_tuning)
    refuse_bounds(bounds)
    return labels_only(sample) if sample.unlabeled is None else rectified(sample, power_tuning)


def corrected_mean(
    sample: Sample, bounds: Bounds, power_tuning: bool, scale: Scale | None = None
) -> CorrectedEstimate:
    correction, lam = corrected(sample, bounds, power_tuning, scale)
    return CorrectedEstimate(correction, by_proxy(lam), sample.n_labeled)
