"""Why intervals miss, where a few unlike the rest are to blame."""

import numpy as np

from ..scenarios.base import Array
from .base import Cause, Evidence
from .kept import Kept, enough, widening_remedy, z_of

FAR = 5
"""An outlier lies this many robust standard deviations from the median estimate."""


def degenerate(evidence: Evidence, kept: Kept) -> Cause | None:
    points = kept.low == kept.high
    if not _are_to_blame(evidence, kept, points):
        return None
    sentence = f"It is degenerate: {points.mean():.1%} of its intervals have zero width."
    if not points.all():
        sentence += f" The rest cover {1 - kept.missed[~points].mean():.1%}."
    return Cause("degenerate", sentence)


def collapsing(evidence: Evidence, kept: Kept) -> Cause | None:
    """A noisy standard error has many widths between the smallest and the usual. This has few."""
    widths = kept.high - kept.low
    usual = np.median(widths[kept.finite]) if kept.finite.any() else 0
    small, between = widths < usual / 4, (usual / 4 <= widths) & (widths < usual / 2)
    if small.sum() < max(5, 2 * between.sum()) or not _are_to_blame(evidence, kept, small):
        return None
    first = int(evidence.tally.kept("row")[small].min())
    sentence = (
        f"{small.mean():.1%} of its intervals have under a quarter of the usual width. The first "
        f"is in replication {first}. The rest cover {1 - kept.missed[~small].mean():.1%}."
    )
    return Cause("collapsing", sentence)


def _are_to_blame(evidence: Evidence, kept: Kept, short: Array) -> bool:
    """Short intervals that are only the far end of one heavy tail are not the cause."""
    share, (below, above) = float(np.mean(short & kept.missed)), kept.tails
    even = max(below, above) - share < 3 * min(below, above)
    most_of_shortfall = share >= 0.6 * (kept.rate - evidence.nominal) > 0
    return share > 0 and (share >= kept.rate / 2 or (even and most_of_shortfall))


def outliers(evidence: Evidence, kept: Kept) -> Cause | None:
    if not kept.finite.any():
        return None
    distance = np.where(kept.finite, abs(kept.centre - np.median(kept.centre[kept.finite])), 0)
    usual = np.median(distance[kept.finite]) / z_of(0.5)
    # A rare value of a discrete estimate is far out when most of the others are equal.
    far = (distance > FAR * usual) & (kept.needs > 2) & (usual > 0)
    if far.sum() < 4 or far.mean() < 0.15 * kept.rate:
        return None
    rest = float(kept.missed[~far].mean())
    # The end of a long tail has most of that tail just inside it.
    near = kept.missed & ~far & (distance > 0.6 * FAR * usual)
    if far.mean() < (kept.rate - evidence.nominal) / 2 or near.sum() > far.sum():
        return None
    first = int(evidence.tally.kept("row")[far].min())
    sentence = (
        f"{far.mean():.1%} of its estimates are outliers, typically "
        f"{np.median(distance[far]) / usual:,.0f} times as far out as the spread of the rest. "
        f"The first is in replication {first}. The rest cover {1 - rest:.1%}."
    )
    # Intervals that are stretched to reach the outliers are no remedy.
    factor = enough(kept.needs, evidence.level)
    return Cause("outliers", sentence + widening_remedy(factor) * (factor < 2))


def discrete(evidence: Evidence, kept: Kept, seems_biased: bool) -> Cause | None:
    """The whole shortfall is one outcome, which only just misses or has an off-centre midpoint."""
    factor = enough(kept.needs, evidence.level)
    off_centre = seems_biased and evidence.figures.point_estimate == "midpoint"
    if not 1 < factor < (2 if off_centre else 1.1):
        return None
    nearest = np.isclose(kept.needs, factor, rtol=1e-9)
    if nearest.sum() < 10 or not kept.rate - evidence.nominal <= nearest.mean() < kept.rate * 0.99:
        return None
    sentence = (
        f"Its intervals take few values, and the shortfall is due to one that comes "
        f"{nearest.mean():.1%} of the time.{widening_remedy(factor)}"
    )
    return Cause("discrete", sentence)
