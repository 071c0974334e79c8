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
        broken = (k for k, t in judged if t.broken_mass > self.allow_errors * t.mass)
        infinite = bool(self.ess and tallies[1].infinite)
        return so_far._replace(broken=next(broken, None), infinite_baseline=infinite)

    def outlook(self, so_far: Rulings, tallies: Cellmates) -> float:
        """About how many more replications will settle the cell."""
        waits = [0.0]
        if so_far.rate.verdict == "inconclusive":
            waits.append(self.rate.outlook(tallies[0]))
        if self.baseline_rate and so_far.baseline.verdict == "inconclusive":
            waits.append(self.baseline_rate.outlook(tallies[1]))
        if self.ess and so_far.ess.verdict == "inconclusive":
            waits.append((self.ess.needed(tallies[0]) or 0) - tallies[0].replications)
        return max(waits)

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
