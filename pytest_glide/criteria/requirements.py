"""All that is required of one cell."""

from dataclasses import dataclass

from .efficiency import RatioAtLeast
from .rates import RateAtMost
from .rulings import Cellmates, Ruling, Rulings


@dataclass(frozen=True)
class Requirements:
    rate: RateAtMost
    allow_errors: float
    ess: RatioAtLeast | None = None
    baseline_rate: RateAtMost | None = None

    def opening(self) -> Rulings:
        return Rulings(Ruling(), Ruling(), Ruling()) if self.ess else Rulings()

    def breakage(self, so_far: Rulings, tallies: Cellmates) -> Rulings:
        """What needs no look to be plain."""
        judged = enumerate(tallies[: 2 if self.ess else 1])
        broken = (k for k, t in judged if t.errors > self.allow_errors * t.replications)
        infinite = bool(self.ess and tallies[1].infinite)
        return so_far._replace(broken=next(broken, None), infinite_baseline=infinite)

    def look(self, so_far: Rulings, tallies: Cellmates) -> Rulings:
        """A ruling, once reached, stands while the others are being settled."""

        def standing(
            ruling: Ruling, rule: RateAtMost | RatioAtLeast | None, on: Cellmates
        ) -> Ruling:
            return rule.judge(on) if rule and ruling.verdict == "inconclusive" else ruling

        return self.breakage(so_far, tallies)._replace(
            rate=standing(so_far.rate, self.rate, tallies),
            ess=standing(so_far.ess, self.ess, tallies),
            baseline=standing(so_far.baseline, self.baseline_rate, tallies[1:]),
        )
