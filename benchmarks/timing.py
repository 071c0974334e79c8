"""What the speed benchmarks share."""

from collections.abc import Callable
from time import process_time
from timeit import Timer
from typing import NamedTuple


class Result(NamedTuple):
    what: str
    measured: float
    target: float
    detail: str
    at_most: bool = False

    def row(self) -> list[str]:
        met = self.measured <= self.target if self.at_most else self.measured >= self.target
        measured = f"{self.measured:,.0f}" if self.measured >= 100 else f"{self.measured:.3g}"
        target = f"{'≤' if self.at_most else '≥'} {self.target:,g}"
        return [self.what, target, measured, "yes" if met else "**no**", self.detail]


def seconds(work: Callable[[], object], repeat: int = 3) -> float:
    """The best of a few timings after a warm-up, each at least 20 ms long."""
    timer = Timer(work)
    number = max(1, int(0.02 / timer.timeit(1)))
    return min(timer.repeat(repeat, number)) / number


def processor_seconds(work: Callable[[], object]) -> float:
    start = process_time()
    work()
    return process_time() - start


def duration(value: float) -> str:
    scale, unit = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
    return f"{value * scale:.3g} {unit}" if value * scale < 999 else f"{value * scale:.0f} {unit}"


def speedup(what: str, theirs: float, ours: float, target: float) -> Result:
    return Result(what, theirs / ours, target, f"{duration(ours)} against {duration(theirs)}")


def cost(what: str, base: float, ours: float, target: float) -> Result:
    return speedup(what, base, ours, target)._replace(measured=ours / base, at_most=True)
