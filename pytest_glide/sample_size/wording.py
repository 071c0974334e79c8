"""The answer, or why there is none, in a few sentences."""

from dataclasses import dataclass
from math import inf, isfinite

from .gauge import Gauge
from .least import Counts, Found, narrowest
from .pilot import LEVEL

LARGER = 4
"""The multiple of the pool that is tried, to see whether a larger one would help."""
RANDOM_LABELS = (
    "This plan takes the labels to have been drawn at random. "
    "It does not hold if some rows, such as disputed ones, were labelled more often."
)


@dataclass(frozen=True)
class Wording:
    gauge: Gauge
    span: Counts
    whole_pool: bool
    """Whether the span ends where the pool does, rather than where the user said."""

    def answer(self, found: Found) -> str:
        count, passed, checks = found.passed[0], found.passed, self.gauge.checks
        said = [f"{self._name} needs {self._labels(count)}{self._of_pool} for {self._goal}."]
        if len(passed) > 1:
            said += [
                f"It is valid at all {len(passed)} counts checked, from there to {passed[-1]:,}."
            ]
        else:
            said += ["It is valid there, and no higher count could be checked."]
        if count == self.span.first:
            said += ["No fewer were tried."]
        if failed := [n for n in checks if n < count and checks[n].verdict != "pass"]:
            said += [f"Fewer would be narrow enough, but {self._failure(max(failed))}"]
        if drained := [n for n in checks if n > passed[-1]]:
            said += [f"By {min(drained):,} it is too wide again."]
        return " ".join(said)

    def pilot(self, units: int, low: float, high: float) -> str:
        ends = f"{low:,} to {high:,}"
        if high == inf:
            ends = f"{low:,} to more than {self.span.last:,}" if low < inf else "all out of reach"
        return (
            f"A pilot of {units:,} {self._units} leaves that uncertain: "
            f"the {LEVEL:.0%} range is {ends}."
        )

    def no_answer(self, rest: Counts) -> str:
        """``rest`` holds the counts above the last that failed, all of which are too wide."""
        gauge, said = self.gauge, [self._none]
        if failed := [count for count, found in gauge.checks.items() if found.verdict != "pass"]:
            said += [
                f"Where it is narrow enough it does not stay valid: {self._failure(max(failed))}"
            ]
        if rest.is_empty:
            return " ".join(said)
        count = narrowest(gauge, rest)
        if not isfinite(width := gauge.precise_width(count)):
            return " ".join(said if failed else [*said, "Its mean width is infinite throughout."])
        its = "Above that, its" if failed else "Its"
        said += [f"{its} narrowest is ±{width:.3g}, with {self._labels(count)}."]
        if (reading := gauge.check(count)) and reading.verdict != "pass":
            said += [f"Nor is it valid: {self._failure(count)}"]
        return " ".join([*said, self._remedy(count, width)])

    def _remedy(self, count: int, width: float) -> str:
        gauge, size = self.gauge, self.gauge.pool.size
        if size is None or not self.whole_pool:
            return "Widen the range with between=, or ask for less precision."
        needed = size * (width / gauge.target) ** 2
        if larger := gauge.pool.labeled(LARGER * count, times=LARGER):
            there = gauge.candidate.width(larger, 200).half_width
            if there > 0.75 * width:
                return f"A larger pool does little: {LARGER} times the data give ±{there:.3g}."
            if there > gauge.target:
                needed = LARGER * size * (there / gauge.target) ** 2
        return (
            f"The pool is too small: it would take about {_rounded_up(needed):,} {self._units}, "
            f"with {count / size:.0%} of them labelled, or more {self._units} and fewer labels."
        )

    def _failure(self, count: int) -> str:
        return f"with {self._labels(count)}, {self.gauge.checks[count].finding}"

    def _labels(self, count: int) -> str:
        return f"{count:,} {'labelled clusters' if self.gauge.pool.in_clusters else 'labels'}"

    @property
    def _name(self) -> str:
        return self.gauge.candidate.estimator.name

    @property
    def _units(self) -> str:
        return "clusters" if self.gauge.pool.in_clusters else "rows"

    @property
    def _of_pool(self) -> str:
        size = self.gauge.pool.size
        return "" if size is None else f" in a pool of {size:,}"

    @property
    def _goal(self) -> str:
        return f"±{self.gauge.target:g} at the {100 * self.gauge.candidate.level:g}% level"

    @property
    def _none(self) -> str:
        counts = f"{self.span.first:,} to {self._labels(self.span.last)}{self._of_pool}"
        return f"{self._name} does not reach {self._goal} with {counts}."


def _rounded_up(count: float) -> int:
    """To two figures."""
    step = 10 ** max(len(str(int(count))) - 2, 0)
    return int(-(-count // step) * step)
