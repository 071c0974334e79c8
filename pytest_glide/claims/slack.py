"""Why intervals miss too seldom. A sentence is left empty where nothing specific can be said."""

from collections.abc import Sequence
from math import inf, log, nan, sqrt

import numpy as np

from ..scenarios.base import Array
from . import slips
from .base import CLEAR, UNCLEAR, Cause, Evidence
from .kept import Kept, enough, enough_within, times, z_of
from .tally import Tally

WORTH_A_LOOK = 2.5
"""Standard errors of slack. Less would too often make a correct method run on."""


def too_wide(evidence: Evidence) -> Cause:
    kept = _kept(evidence.tally)
    if kept.is_one_sided:
        return Cause("conservative", _too_loose(evidence, kept))
    said = [infinite_in_words(evidence.tally, "intervals")]
    if kept.finite.mean() > 0.5 and 0 < (factor := widening(evidence, kept)) < 0.98:
        said.append(f"Its intervals are about {how_much(factor)}.")
        if slips.ignores_level(evidence):
            said.append("Their width is the same at every level, so it ignores the level.")
        elif _as_if_halved(evidence, kept):
            said.append("Using α/2 in place of α would give this: α may be halved twice.")
    return Cause("conservative", " ".join(filter(None, said)))


def signs(evidence: Evidence) -> Sequence[Cause]:
    """Distances show slack sooner than a count of misses does."""
    level, longest = max(evidence.by_level.items(), key=lambda item: item[1].replications)
    if _slack(evidence.tally, evidence.level) > CLEAR + 0.5:
        return [too_wide(evidence)]
    return [UNCLEAR] if _slack(longest, level) > WORTH_A_LOOK else []


def widening(evidence: Evidence, kept: Kept) -> float:
    """The factor on the widths that would give the level.

    A guided rate gives it more precisely by the normal law, where the kept intervals agree.
    """
    level = evidence.level
    if evidence.guided and 0.1 * evidence.nominal < evidence.rate < 0.5:
        least, most = enough_within(kept.needs, level, evidence.count, CLEAR - 1)
        if least <= (implied := z_of(level) / z_of(1 - evidence.rate)) <= most:
            return implied
    return enough(kept.needs, level)


def how_much(factor: float) -> str:
    if factor > 0.5:
        return f"{1 / factor - 1:.0%} too wide"
    return f"{times(1 / factor)} times as wide as they need be"


def infinite_in_words(tally: Tally, what: str) -> str:
    if not tally.infinite:
        return ""
    if tally.is_exact:
        return f"Its {what} are infinite with probability {tally.infinite / tally.mass:.2g}."
    verb = "is" if tally.infinite == 1 else "are"
    return f"{tally.infinite:,.0f} of its {tally.usable:,.0f} {what} {verb} infinite."


def _kept(tally: Tally) -> Kept:
    kept = Kept.of(tally)
    return kept.recentred() if tally.total("midpoints") else kept


def _as_if_halved(evidence: Evidence, kept: Kept) -> bool:
    """Widths across levels tell it from a standard error that is too large, if it has one."""
    low, high, centre = (part[kept.finite] for part in (kept.low, kept.high, kept.centre))
    is_symmetric = np.allclose(high - centre, centre - low, rtol=0.01, atol=0)
    follows = slips.widths_follow(evidence, slips.halved_twice)
    if follows is False and not is_symmetric:
        follows = bool(slips.widths_follow(evidence, slips.halved_twice, slips.log_size))
    if follows is None:
        # A rate that is clearly above 0 rules out intervals that are simply far too wide.
        follows = evidence.rate > evidence.nominal / 8
    return follows and slips.rate_fits(evidence, slips.halved_twice)


def _too_loose(evidence: Evidence, kept: Kept) -> str:
    clearance: Array = kept.clearance
    if not 0 < (spare := -enough(-clearance, evidence.level)) < inf:
        return ""
    return (
        f"Its finite bound is loose: it typically lies {np.median(clearance):.3g} from the truth, "
        f"and would still cover if moved in by {spare:.3g}."
    )


def _slack(tally: Tally, level: float) -> float:
    """By how many standard errors the truth lies further inside than a normal law would put it."""
    if not len(tally.kept("truth")):
        return 0
    kept = _kept(tally)
    if kept.is_one_sided:
        distances = kept.clearance[np.isfinite(kept.clearance)]
        z, spread = z_of(2 * level - 1), float(distances.std())
        ratio = float(distances.mean()) / spread if spread else 0
        return (ratio - z) * sqrt(len(distances) / (1 + z * z / 2))
    excess, error = excess_width(kept, level)
    return excess / error


def excess_width(kept: Kept, level: float) -> tuple[float, float]:
    """The log of their width over what normal errors would call for, and its standard error."""
    needs = np.minimum(kept.needs[kept.finite], 3)
    if not needs.any():
        return nan, nan
    return -log(sqrt(np.mean(needs**2)) * z_of(level)), 1 / sqrt(2 * len(needs))
