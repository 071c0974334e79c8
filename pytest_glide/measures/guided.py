"""How a method's misses compare with those that a guide predicts."""

from dataclasses import dataclass, replace
from math import sqrt

from ..claims.sums import share


@dataclass(frozen=True)
class Guided:
    """Counts over the replications that came after the guide was fitted. They add up with ``+``."""

    fitted_on: int
    fitted_misses: int
    further_per_call: int
    """For each call, the guide alone is run on this many further datasets."""
    calls: int = 0
    both: int = 0
    method_alone: int = 0
    guide_alone: int = 0
    further_misses: int = 0

    def __add__(self, later: "Guided") -> "Guided":
        return replace(
            self,
            calls=self.calls + later.calls,
            both=self.both + later.both,
            method_alone=self.method_alone + later.method_alone,
            guide_alone=self.guide_alone + later.guide_alone,
            further_misses=self.further_misses + later.further_misses,
        )

    @property
    def disagreements(self) -> int:
        return self.method_alone + self.guide_alone

    def miss_rate(self) -> tuple[float, float]:
        """The guide's own rate plus the mean correction, and the standard error of that sum."""
        own, own_se = share(self.further_misses, self.calls * self.further_per_call)
        correction = (self.method_alone - self.guide_alone) / self.calls
        # One more disagreement is counted, since seeing none does not show that there are none.
        variance = (self.disagreements + 1) / self.calls - correction**2
        return min(max(own + correction, 0), 1), sqrt(own_se**2 + variance / self.calls)
