"""Why intervals miss, where errors in units of their width have heavier tails than normal ones."""

from math import isfinite, log, sqrt

import numpy as np
from scipy.special import stdtrit

from . import slips
from .base import HINT, UNCLEAR, Cause, Evidence
from .kept import Kept, degrees_of_freedom, enough, enough_within, wider, z_of


def noisy(evidence: Evidence, kept: Kept) -> Cause | None:
    """Widths that vary for no reason in the estimates. With no label, that is still open."""
    level, usable = evidence.level, kept.finite & (kept.high > kept.low)
    widths, errors = (kept.high - kept.low)[usable], abs(kept.centre[usable])
    freedom = degrees_of_freedom(widths)
    if freedom > 40 or not errors.any():
        return None
    # Where a width is right to vary, the error grows in step with it, and the slope is 1.
    x, y = widths / widths.mean() - 1, errors / errors.mean() - 1
    slope = float(x @ y / (x @ x))
    slope_se = sqrt(np.sum((x * (y - slope * x)) ** 2) * len(x) / evidence.count) / (x @ x)

    def t_factor(df: float) -> float:
        return float(stdtrit(df, (1 + level) / 2)) / z_of(level)

    ends = min(evidence.by_level), max(evidence.by_level)
    normal_growth = z_of(ends[1]) / z_of(ends[0])
    has_t = (slips.growth(evidence) or 0) > normal_growth * (1 + 0.1 / freedom)
    factor = enough(kept.needs, level)
    least, most = enough_within(kept.needs, level, evidence.count, HINT)
    # Few units also shrink a plug-in variance, which takes about as much again.
    explained = 3 * log(t_factor(freedom))
    if has_t or slope - HINT * slope_se > 0.5 or log(max(least, 1)) > explained:
        return None
    covering = [df for df in range(round(freedom), 0, -1) if t_factor(df) >= factor]
    if not (covering and slope < min(0.5, 1 - 3 * slope_se) and log(max(factor, 1)) < explained):
        return UNCLEAR
    sentence = (
        f"Its standard error is itself noisy: it varies by {x.std():.0%} between datasets, as one "
        f"with {freedom:.0f} degrees of freedom does. A t quantile with {covering[0]} in place of "
        f"a normal one would cover, with intervals {wider(t_factor(covering[0]))}."
    )
    return Cause("noisy", sentence, settled=isfinite(most) and log(most) < explained)


def heavy_tails(evidence: Evidence, kept: Kept) -> str:
    """Whether the level needs clearly more widening than the middle half of the errors implies."""
    least, _ = enough_within(kept.needs, evidence.level, evidence.count, HINT)
    _, middle = enough_within(kept.needs, 0.5, evidence.count, HINT)
    is_heavy = least / z_of(evidence.level) > 1.15 * middle / z_of(0.5) > 0
    return " Its errors have heavier tails than a normal quantile allows for." * is_heavy
