"""Which question the keywords of ``evaluate`` ask."""

from dataclasses import dataclass
from typing import Any, get_args

from ...cells import Check
from ...claims.base import Claim
from ...errors import InputError, one_of
from ...methods.registry import EstimatorLike
from ...scenarios.base import Scenario
from ..settings import Levels
from .base import Question
from .coverage import Coverage, Efficiency
from .means import Calibration, LimitOnMean, Unbiasedness
from .rejection import Rejection

__tracebackhide__ = True

OF_COVERAGE = ("joint", "average", "claim", "step", "baseline", "baseline_scenario")
KEYWORDS: dict[Check, tuple[str, ...]] = {
    "coverage": OF_COVERAGE,
    "ess": (*OF_COVERAGE, "labels", "ratio"),
    "size": ("alpha", "null", "claim", "step"),
    "power": ("alpha", "null", "claim", "step", "power"),
    "bias": (),
    "mean": ("limit", "bounds"),
    "calibration": (),
}


@dataclass(frozen=True, kw_only=True)
class Choice:
    """The keywords of all questions. None stands for one that was not given."""

    joint: bool | None
    average: bool | None
    claim: Claim | None
    labels: float | None
    ratio: float | None
    baseline: EstimatorLike | None
    baseline_scenario: Scenario | None
    step: int | None
    alpha: Levels | None
    power: float | None
    null: Any
    limit: float | None
    bounds: tuple[float, float] | None

    def question(self, check: Check | None) -> Question:
        """With no ``check``, the keywords say which."""
        check = self._implied() if check is None else check
        one_of("check", check, get_args(Check))
        for name, value in vars(self).items():
            if value is not None and name not in KEYWORDS[check]:
                beside = "alpha or power" if "alpha" in KEYWORDS[check] else f"a check of {check}"
                raise InputError(f"{name}= has no meaning beside {beside}. Leave it out.")
        if check in ("bias", "calibration"):
            return Unbiasedness() if check == "bias" else Calibration()
        if check == "mean":
            if self.limit is None:
                raise InputError("A check of a mean needs its limit, as in limit=0.1.")
            return LimitOnMean(self.limit, self.bounds)
        if check in ("size", "power"):
            if check == "power" and self.power is None:
                raise InputError("A check of power needs the least one, as in power=0.8.")
            return Rejection(
                alpha=self.alpha,
                power=self.power,
                null=self.null,
                step=self.step,
                given_claim=self.claim,
            )
        coverage = Coverage(
            joint=bool(self.joint),
            average=bool(self.average),
            given_claim=self.claim,
            step=self.step,
            baseline=self.baseline,
            baseline_scenario=self.baseline_scenario,
        )
        if check == "ess":
            return Efficiency(**vars(coverage), least_labels=self.labels, ratio=self.ratio)
        return coverage

    def _implied(self) -> Check:
        implied: list[tuple[Any, Check]] = [
            (self.power, "power"),
            (self.alpha, "size"),
            (self.labels, "ess"),
            (self.ratio, "ess"),
            (self.limit, "mean"),
        ]
        return next((check for value, check in implied if value is not None), "coverage")
