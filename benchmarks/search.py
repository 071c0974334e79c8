"""How often a search finds a planted fault: ``python -m benchmarks.search [SEEDS [FIRST]]``.

Each method is exact, except in a region that takes up 5% of its box. The scenario tells it whether
it is in that region. A fault counts as found only if the reported scenario lies there.
"""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import pi
from statistics import median
from time import process_time
from typing import Any

import numpy as np
from scipy import special, stats
from tabulate import tabulate

from pytest_glide import Exact, Judge, Scenario, evaluate

BOX: dict[str, tuple[float, float]] = {
    "pass_rate": (0.05, 0.95),
    "n_labeled": (200, 2000),
    "sensitivity": (0.6, 0.99),
    "specificity": (0.6, 0.99),
}
Region = Callable[[Any], Any]


def corner(shares: Any) -> Any:
    return np.all(abs(shares - [1, 0, 1, 0][: len(shares)]) < 0.05 ** (1 / len(shares)))


def block(shares: Any) -> Any:
    centre = [0.27, 0.71, 0.33, 0.74][: len(shares)]
    return np.all(abs(shares - centre) < 0.05 ** (1 / len(shares)) / 2)


def slab(shares: Any) -> Any:
    return 0.36 < shares[0] < 0.41


def diagonal(shares: Any) -> Any:
    return abs(shares[0] - shares[1]) < 1 - 0.95**0.5


def disc(shares: Any) -> Any:
    return np.hypot(shares[0] - 0.3, shares[1] - 0.8) < (0.05 / pi) ** 0.5


def nowhere(shares: Any) -> Any:
    return False


def lies_in(region: Region, fields: int, values: Mapping[str, Any]) -> bool:
    ranges = list(BOX.items())[:fields]
    return bool(region(np.array([(values[k] - low) / (high - low) for k, (low, high) in ranges])))


@dataclass(frozen=True)
class Counted(Judge):
    n_labeled: int = 500
    region: Region = nowhere
    fields: int = 2

    @property
    def constants(self) -> Mapping[str, Any]:
        return {"inside": lies_in(self.region, self.fields, self.parameters)}


@dataclass(frozen=True)
class Normal(Scenario):
    """One standard normal value, whatever the fields."""

    pass_rate: float = 0.8
    n_labeled: int = 500
    sensitivity: float = 0.95
    specificity: float = 0.7
    region: Region = nowhere
    fields: int = 2
    truth = 0.0

    def draw(self, rng: np.random.Generator, size: int) -> Mapping[str, Any]:
        return {"x": rng.normal(size=size)}

    @property
    def constants(self) -> Mapping[str, Any]:
        return {"inside": lies_in(self.region, self.fields, self.parameters)}


def listed(region: Region, fields: int) -> Scenario:
    def outcomes(pass_rate: float, n_labeled: int) -> Any:
        inside = lies_in(region, fields, {"pass_rate": pass_rate, "n_labeled": n_labeled})
        chances = stats.binom.pmf(np.arange(n_labeled + 1), n_labeled, pass_rate)
        for k in np.flatnonzero(chances > 1e-13):
            yield chances[k], {"k": k, "n": n_labeled, "inside": inside}

    return Exact(outcomes, truth=lambda pass_rate: pass_rate, pass_rate=0.8, n_labeled=500)


def clopper_pearson(k: Any, n: int, alpha: float) -> Any:
    distinct, where = np.unique(k, return_inverse=True)
    lower = np.nan_to_num(special.betaincinv(distinct, n - distinct + 1, alpha / 2), nan=0)
    upper = np.nan_to_num(special.betaincinv(distinct + 1, n - distinct, 1 - alpha / 2), nan=1)
    return np.where(k == 0, 0, lower[where]), np.where(k == n, 1, upper[where])


def on_counts(fault: str) -> Callable[..., Any]:
    def method(y_true: Any, counts: Any, alpha: float, inside: bool) -> Any:
        k = (counts * (y_true == 1)).sum(axis=-1)
        n, has = (counts * ~np.isnan(y_true)).sum(axis=-1)[0], fault if inside else ""
        if has == "raising":
            raise ZeroDivisionError
        lower, upper = clopper_pearson(k, n, 0.1 if has == "level" else alpha)
        half = (upper - lower) / 2
        if has == "narrow":
            return lower + 0.2 * half, upper - 0.2 * half
        if has == "biased":
            return lower + 0.5 * half, upper + 0.5 * half
        if has == "collapsing":
            return np.where(k % 12 == 0, upper, lower), upper
        return np.where((has == "nan") & (k % 10 == 0), np.nan, lower), upper

    return method


def on_outcomes(k: Any, n: Any, inside: Any, alpha: float) -> Any:
    return clopper_pearson(k, n[0], alpha * (2 if inside[0] else 1))


def z_interval(misses: float) -> Callable[..., Any]:
    def method(x: Any, alpha: float, inside: bool) -> Any:
        margin = -special.ndtri(alpha * (misses if inside else 1) / 2)
        return x - margin, x + margin

    return method


def one_tail(x: Any, inside: bool) -> Any:
    return special.ndtr(-abs(x)) * (1 if inside else 2)


@dataclass(frozen=True)
class Case:
    name: str
    form: str
    method: Callable[..., Any]
    region: Region
    fields: int
    options: tuple[tuple[str, Any], ...] = ()

    def verdict(self, seed: int, **options: Any) -> str:
        """One of found, passed and wrong."""
        kinds: dict[str, Any] = {"counts": Counted, "Exact": listed}
        table = evaluate(
            self.method,
            kinds.get(self.form, Normal)(region=self.region, fields=self.fields),
            search=dict(list(BOX.items())[: self.fields]),
            vectorized=self.form != "plain",
            seed=seed,
            **dict(self.options) | options,
        ).query("role == 'tested'")
        if table.ok.all():
            return "passed"
        is_there = lies_in(self.region, self.fields, table.parameters.iloc[0])
        return "found" if is_there and table.verdict.isin(["fail", "error"]).any() else "wrong"


CALIBRATED = (("calibrated", True),)
FAULTS = [
    Case("20% too narrow", "counts", on_counts("narrow"), corner, 2),
    Case("biased by a quarter of its width", "counts", on_counts("biased"), block, 3),
    Case("ignores the level", "counts", on_counts("level"), diagonal, 2),
    Case("no width in one dataset of 12", "counts", on_counts("collapsing"), disc, 4),
    Case("NaN in one dataset of 10", "counts", on_counts("nan"), slab, 4),
    Case("raises", "counts", on_counts("raising"), block, 4),
    Case(
        "misses 0.5α, with `calibrated=True`", "vectorized", z_interval(0.5), block, 3, CALIBRATED
    ),
    Case("a p-value from one tail", "vectorized", one_tail, corner, 4, (("alpha", 0.05),)),
    Case("α where α/2 belongs", "Exact", on_outcomes, disc, 2),
    Case("misses 2α", "plain", z_interval(2), block, 3),
]
FAINT = [
    Case("misses 1.3α", "vectorized", z_interval(1.3), block, 3),
    Case("misses 1.5α", "plain", z_interval(1.5), block, 3),
    Case("misses 1.3α", "plain", z_interval(1.3), block, 3),
]
EXACT = [
    Case("none: Clopper-Pearson", "counts", on_counts(""), nowhere, 4),
    Case("none: z, with `calibrated=True`", "vectorized", z_interval(1), nowhere, 3, CALIBRATED),
    Case("none: z", "plain", z_interval(1), nowhere, 2),
]


def main() -> None:
    count, first = [*map(int, sys.argv[1:]), *(20, 100)[len(sys.argv) - 1 :]]
    rows = []
    for case in [*FAULTS, *EXACT, *FAINT]:
        verdicts, seconds = [], []
        for seed in range(first, first + count):
            began = process_time()
            verdicts.append(case.verdict(seed))
            seconds.append(process_time() - began)
        place = "" if case.region is nowhere else case.region.__name__
        counts = [verdicts.count(verdict) for verdict in ("found", "passed", "wrong")]
        rows.append([case.name, case.form, place, case.fields, *counts, round(median(seconds), 1)])
        print(*rows[-1], file=sys.stderr)
    headers = ["fault", "form", "region", "fields", "found", "passed", "wrong", "CPU seconds"]
    print(tabulate(rows, headers, tablefmt="github"))


if __name__ == "__main__":
    main()
