"""Moving a failure towards the scenario's own values, and to round numbers, while it fails."""

from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress

from .axes import DIGITS, Axis, round_positions
from .box import Survey
from .trials import MOST_CHECKS, OutOfTime, Trial, Trials

__tracebackhide__ = True

CLEAR = 1.5
"""A failure is kept at this many times ``detect``, so that it fails under other seeds too."""
PASSES = 2


def simplest(found: Trial, trials: Trials, survey: Survey) -> Trial:
    rule, axes, best = trials.subject.settings.rule, list(survey.box.axes.values()), found
    clear = 0 if found.is_exact else min(found.excess, CLEAR * (rule.detect or 0.3))

    def moves(field: int) -> Callable[[float], bool]:
        def moves_to(position: float) -> bool:
            nonlocal best
            setting = (*best.setting[:field], position, *best.setting[field + 1 :])
            if setting == best.setting:
                return True
            if len(trials.checked) >= MOST_CHECKS or not survey.allows(setting):
                return False
            trials.require_time()
            trial = trials.check(setting)
            if trial.verdict == found.verdict and (
                found.verdict == "error" or trial.excess >= clear
            ):
                best = trial
            return best is trial

        return moves_to

    with suppress(OutOfTime):
        for _ in range(PASSES):
            # Fields that have no part in the failure go first, before the rest are at its edge.
            for field, axis in enumerate(axes):
                moves(field)(axis.home)
            for field, axis in enumerate(axes):
                _move_homewards(axis, best.setting[field], moves(field))
    return best


def _move_homewards(axis: Axis, position: float, moves_to: Callable[[float], bool]) -> None:
    """Step to the roundest number next to it that fails, and bisect those between it and home."""
    side = 1 if position > axis.home else -1
    for digits in range(1, DIGITS) if position != axis.home else ():
        outwards = [p for p in round_positions(axis, digits)[::side] if side * (p - axis.home) > 0]
        beyond = bisect_left(outwards, side * position, key=lambda p: side * p)
        inner = beyond if position in outwards else max(beyond - 1, 0)
        for start in range(inner, min(beyond + 1, len(outwards))):
            if moves_to(outwards[start]):
                bisect_left(outwards[:start], True, key=moves_to)
                return
