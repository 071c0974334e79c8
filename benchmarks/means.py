"""The checks of bias, means and posteriors: ``python -m benchmarks.means [calls | promises]``.

``calls`` counts every call of a method through ``evaluate``, under many seeds. ``promises`` runs
the criteria on values at the edges of their promises, and looks after every ten replications,
which is as often as any check does.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from tabulate import tabulate

from pytest_glide import Criterion, Custom, Rule, Scores, Sums, evaluate
from pytest_glide.claims.posteriors import QUANTILES, ranks_below
from pytest_glide.claims.scores import Scored
from pytest_glide.criteria.bias import Bias
from pytest_glide.criteria.bounded_mean import mean_at_most
from pytest_glide.criteria.expected_loss import UnboundedLoss
from pytest_glide.criteria.uniform_ranks import UniformRanks

SEEDS, RUNS, LOOK = 60, 4000, 10
Draw = Callable[[np.random.Generator, tuple[int, int]], Scores]
SHAPES: dict[str, Any] = {
    "normal": stats.norm(),
    "exponential": stats.expon(),
    "t(3)": stats.t(3),
    "lognormal(1)": stats.lognorm(1),
    "lognormal(2)": stats.lognorm(2),
    "1 in 50": stats.bernoulli(0.02),
    "1 in 200": stats.bernoulli(0.005),
    "1 in 1,000": stats.bernoulli(0.001),
}


class Verdicts(NamedTuple):
    passed: float
    failed: float
    replications: float


def verdicts(criterion: Criterion, draw: Draw, runs: int, most: int = 20_000) -> Verdicts:
    """The shares of runs that pass and fail. Each run stands as one coordinate."""
    rng, sums, ends = np.random.default_rng(0), Sums(), []
    passed, failed, going = 0, 0, runs
    for count in range(LOOK, most + 1, LOOK):
        sums += criterion.summarise([Scored(draw(rng, (going, LOOK)), np.arange(LOOK), [], 0)])
        if count < 40:
            continue
        passes, fails = (np.broadcast_to(each, going) for each in criterion.rule(sums))
        passed, failed = passed + int((passes & ~fails).sum()), failed + int(fails.sum())
        is_open = ~(passes | fails)
        ends += [count] * int((~is_open).sum())
        sums = Sums({name: total[is_open] for name, total in sums.totals.items()})
        if not (going := int(is_open.sum())):
            break
    return Verdicts(passed / runs, failed / runs, float(np.mean(ends + [most] * going)))


def errors(shape: Any, bias: float) -> Draw:
    def draw(rng: np.random.Generator, size: tuple[int, int]) -> Scores:
        standard = (shape.rvs(size, random_state=rng) - shape.mean()) / shape.std()
        return Scores(np.zeros(size, bool), deviation=standard + bias)

    return draw


def losses(shape: Any, mean: float) -> Draw:
    """For a limit of 1. A shape with a mean of 0 is moved, and any other is scaled."""

    def draw(rng: np.random.Generator, size: tuple[int, int]) -> Scores:
        values = shape.rvs(size, random_state=rng)
        values = values * mean / shape.mean() if shape.mean() else values + mean
        return Scores(np.zeros(size, bool), deviation=values - 1)

    return draw


def shares(mean: float, concentration: float) -> Draw:
    """Beta values. The lower the concentration, the more are close to 0 or 1."""
    a, b = mean * concentration, (1 - mean) * concentration
    return lambda rng, size: Scores(rng.beta(a, b, size))


def ranks(shift: float, scale: float = 1) -> Draw:
    """Among 999 draws. They do not depend on the posterior's shape, but only on its quantiles."""

    def draw(rng: np.random.Generator, size: tuple[int, int]) -> Scores:
        below = np.floor(1000 * stats.norm.cdf((rng.normal(size=size) - shift) / scale))
        summed = {"ranks below": ranks_below(QUANTILES, below, 0 * below, np.full(size, 999))}
        return Scores(np.zeros(size, bool), summed=summed)

    return draw


def promises() -> Iterator[dict[str, str]]:
    def row(
        what: str, criterion: Callable[[Rule], Criterion], rule: Rule, edges: list[list[Draw]]
    ) -> dict[str, str]:
        loose = Rule(rule.tolerance, 0.01, rule.detect)
        tolerated, faulty = edges
        found = {
            "fails, for 0.01": max(verdicts(criterion(loose), d, RUNS).failed for d in tolerated),
            "fails, for 1e-6": max(verdicts(criterion(rule), d, RUNS).failed for d in tolerated),
            "passes, for 0.01": max(verdicts(criterion(rule), d, RUNS).passed for d in faulty),
        }
        return {"values": what} | {name: f"{share:.4f}" for name, share in found.items()}

    for name, shape in SHAPES.items():
        edges = [[errors(shape, sign * bias) for sign in (1, -1)] for bias in (0.1, 0.3)]
        yield row(f"bias, {name}", Bias, Rule(), edges)
    for name, shape in SHAPES.items():
        edges = [[losses(shape, mean)] for mean in (1.1, 1.3)]
        yield row(f"mean, {name}", partial(UnboundedLoss, limit=1), Rule(), edges)
    for concentration in (0.1, 2, 100):
        edges = [[shares(mean, concentration)] for mean in (0.11, 0.13)]
        bounded = partial(mean_at_most, nominal=0.1, unit=0.1, bold=True)
        yield row(f"shares, concentration {concentration}", bounded, Rule(), edges)
    edges = [[ranks(by), ranks(0, 1 / (1 + by / 1.6449))] for by in (0.05, 0.25)]
    yield row("ranks, shifted or narrow", UniformRanks, Rule(0.05, detect=0.25), edges)


def sample(rng: np.random.Generator) -> dict[str, Any]:
    return {"x": rng.normal(size=20)}


def residuals(rng: np.random.Generator) -> dict[str, Any]:
    return {"held_out": rng.normal(size=199), "truth": rng.normal(size=200)}


def split_conformal(held_out: Any, alpha: float) -> Any:
    reach = np.sort(abs(held_out))[round(200 * (1 - alpha)) - 1]
    return np.full(200, -reach), np.full(200, reach)


def hundred_tests(rng: np.random.Generator, nulls: int) -> dict[str, Any]:
    is_null = np.arange(100) < nulls
    return {"p": stats.norm.sf(rng.normal(size=100) + 3 * ~is_null), "is_null": is_null}


def false_share(p: Any, is_null: Any) -> float:
    found = stats.false_discovery_control(p) <= 0.1
    return float((found & is_null).sum() / max(found.sum(), 1))


def prior_predictive(rng: np.random.Generator) -> dict[str, Any]:
    truth = rng.normal()
    return {"y": truth + rng.normal(), "truth": truth}


def posterior(y: float, rng: np.random.Generator, shift: float = 0, scale: float = 1) -> Any:
    return y / 2 + sqrt(0.5) * rng.normal(shift, scale, 1000)


def calls() -> Iterator[dict[str, str]]:
    def row(what: str, target: str, method: Any, scenario: Any, **keywords: Any) -> dict[str, str]:
        tables = [evaluate(method, scenario, seed=seed, **keywords) for seed in range(SEEDS)]
        counts = [table.calls[0] for table in tables]
        mean = f"{np.mean(counts):,.0f} ± {stats.sem(counts):.0f}"
        passes = sum(table.verdict[0] == "pass" for table in tables)
        return {"check": what, "target": target, "calls": mean, "pass": f"{passes} of {SEEDS}"}

    normal, prior = Custom(sample, truth=0), Custom(prior_predictive)
    yield row("bias, none", "250", lambda x: x.mean(), normal, check="bias")
    yield row("bias of 0.3", "", lambda x: x.mean() + 0.3 / sqrt(20), normal, check="bias")
    for level, target in [(0.9, "250"), (0.95, "500")]:
        what = f"average coverage at {level}"
        yield row(what, target, split_conformal, Custom(residuals), average=True, levels=level)
    for nulls, target in [(80, "150"), (100, "")]:
        scenario = Custom(hundred_tests, nulls=nulls)
        yield row(f"FDR, {nulls} nulls", target, false_share, scenario, limit=0.1, bounds=(0, 1))
    yield row("calibration", "1,500", posterior, prior, check="calibration")
    for shift, scale, target in [(0.25, 1, "1,600"), (0, 0.8, ""), (0, 1.25, "")]:
        faulty = partial(posterior, shift=shift, scale=scale)
        yield row(
            f"calibration, shift {shift}, scale {scale}", target, faulty, prior, check="calibration"
        )


if __name__ == "__main__":
    for name in sys.argv[1:] or ["calls", "promises"]:
        rows = list({"calls": calls, "promises": promises}[name]())
        print(tabulate(rows, "keys", tablefmt="github", disable_numparse=True), end="\n\n")
