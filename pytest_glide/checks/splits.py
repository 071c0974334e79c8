"""Checks on data that are split, not resampled.

Drawing a share s of a population without replacement takes up to s of an estimate's variance away:
for a prediction-powered mean, its effective sample size over the population's size. That is at
most the labelled and the unlabelled rows together. Every interval then looks better than it is.
"""

from math import floor, sqrt

from scipy.special import ndtr, ndtri

from ..criteria.rule import Rule
from ..errors import InputError
from ..scenarios.base import Scenario
from .settings import Settings

USUAL_DETECT = Rule().detect or 0.0


def allowing_for_split(settings: Settings, scenario: Scenario) -> Settings:
    """Look for the fault that the rule promises to find, at the size to which the split shrinks it.

    A split that closes over half of the gap between ``tolerance`` and ``detect`` is refused.
    """
    share, rule = scenario.share_drawn, settings.rule
    if share == 0:
        return settings
    detect = rule.detect or rule.tolerance + USUAL_DETECT
    halfway = (rule.tolerance + detect) / 2
    alphas = [1 - level for level in settings.levels if (1 - level) * (1 + detect) < 1]
    limit = min((1 - (_z(a, detect) / _z(a, halfway)) ** 2 for a in alphas), default=1)
    if share > limit or share == 1:
        raise InputError(
            f"{scenario} takes {share:.1%} of the data without replacement. That makes every "
            f"interval overcover, and could hide one that misses {1 + detect:g} times too often. "
            "Resample with replace=True, or lower n_labeled + n_unlabeled to "
            f"{floor(1000 * limit) / 1000:.1%} of the data. evaluate() measures any split."
        )
    if rule.detect is None or not alphas:
        return settings
    shrunk = min(2 * float(ndtr(-_z(a, detect) / sqrt(1 - share))) / a - 1 for a in alphas)
    return settings.changed({"detect": shrunk})


def _z(alpha: float, excess: float) -> float:
    """The half-width, in standard errors, of an interval that misses (1 + excess)·α."""
    return -float(ndtri((1 + excess) * alpha / 2))
