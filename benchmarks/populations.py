"""Random populations of labels and proxies: outcome types, skew, ties, rare values and judges."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import special, stats

from glide_estimators.inputs import Array

SIZE = 50_000


class Outcome(NamedTuple):
    name: str
    y: Array
    low: float = -np.inf
    high: float = np.inf


class Population(NamedTuple):
    kind: str
    description: str
    y: Array
    proxies: Array
    """Three judges, on the last axis."""
    bounds: tuple[float, float] | None


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def rate(rng: Generator) -> Outcome:
    p = log_uniform(rng, 0.01, 0.5)
    p = rng.choice([p, 1 - p])
    return Outcome(f"rate {p:.2f}", 1.0 * (rng.random(SIZE) < p), 0, 1)


def ratings(rng: Generator) -> Outcome:
    top = rng.choice([3, 5, 5, 7, 10])
    centre, spread = rng.uniform(1, top + 0.5), top * rng.uniform(0.1, 0.35)
    y = np.clip(np.round(rng.normal(centre, spread, SIZE)), 1, top)
    return Outcome(f"ratings to {top} of mean {y.mean():.1f}", y, 1, top)


def scores(rng: Generator) -> Outcome:
    a, b = log_uniform(rng, 0.3, 20), log_uniform(rng, 0.3, 8)
    top, steps = rng.choice([1, 1, 100]), rng.choice([4, 10, 100, 10**9])
    y = top * np.round(steps * rng.beta(a, b, SIZE)) / steps
    rounded = f" in {steps} steps" if steps <= 100 else ""
    return Outcome(f"Beta({a:.1f}, {b:.1f}) scores to {top}{rounded}", y, 0, top)


def measurements(rng: Generator) -> Outcome:
    df, unit = log_uniform(rng, 4, 100), log_uniform(rng, 0.01, 100)
    y = unit * (rng.uniform(-10, 10) + rng.standard_t(df, SIZE))
    return Outcome(f"t({df:.0f}) measurements", y)


def durations(rng: Generator) -> Outcome:
    sigma, unit = rng.uniform(0.2, 1.1), log_uniform(rng, 0.01, 100)
    return Outcome(f"lognormal({sigma:.1f}) durations", unit * rng.lognormal(0, sigma, SIZE), 0)


def counts(rng: Generator) -> Outcome:
    mean, shape = log_uniform(rng, 0.1, 20), log_uniform(rng, 0.5, 20)
    y = 1.0 * rng.poisson(rng.gamma(shape, mean / shape, SIZE))
    return Outcome(f"counts of mean {mean:.1f}", y, 0)


def costs(rng: Generator) -> Outcome:
    zeros, unit = rng.uniform(0.2, 0.9), log_uniform(rng, 0.01, 100)
    y = unit * rng.gamma(log_uniform(rng, 0.5, 4), size=SIZE) * (rng.random(SIZE) > zeros)
    return Outcome(f"costs of about {unit:.2g}, {zeros:.0%} zero", y, 0)


OUTCOMES: list[Callable[[Generator], Outcome]] = [
    *(rate, rate, rate, ratings, ratings, scores, scores),
    *(measurements, durations, counts, costs),
]


def population(rng: Generator) -> Population:
    draw = OUTCOMES[rng.integers(len(OUTCOMES))]
    outcome = draw(rng)
    y, seen_by_judge, notes = outcome.y, outcome.y, [outcome.name]
    if draw is not rate and rng.random() < 0.25:
        share = log_uniform(rng, 0.005, 0.05)
        y = np.where(rng.random(SIZE) < share, _rare_value(rng, outcome), y)
        noticed = rng.random() < 0.5
        seen_by_judge = y if noticed else outcome.y
        notes.append(f"{share:.1%} {'rare' if noticed else 'rare, unnoticed'} values")
    judges = [_judge(rng, seen_by_judge) for _ in range(3)]
    if rng.random() < 1 / 3:
        share, (name, value) = log_uniform(rng, 0.005, 0.05), _gross_error(rng, judges[0])
        judges[0] = np.where(rng.random(SIZE) < share, value, judges[0])
        notes.append(f"a judge that is {name} on {share:.1%}")
    bounds = None
    if np.isfinite(outcome.low) and rng.random() < 1 / 3:
        bounds = (outcome.low, outcome.high)
        notes.append("bounds given")
    return Population(draw.__name__, "; ".join(notes), y, np.stack(judges, axis=-1), bounds)


def _rare_value(rng: Generator, outcome: Outcome) -> float:
    """The far end of a scale, or else an outlier."""
    mean = outcome.y.mean()
    if np.isfinite(outcome.high):
        return outcome.low if mean > (outcome.low + outcome.high) / 2 else outcome.high
    return float(mean + rng.uniform(3, 6) * outcome.y.std())


def _judge(rng: Generator, y: Array) -> Array:
    """From useless to nearly perfect, and biased."""
    noise = log_uniform(rng, 0.05, 5)
    style = rng.integers(4)
    if style == 0:  # the label itself, or else another row's
        return np.where(rng.random(SIZE) < noise / (1 + noise), rng.permutation(y), y)
    noisy = y + y.std() * rng.normal(rng.normal(0, 0.3), noise, SIZE)
    if style == 1:  # a regression model
        return np.asarray(noisy)
    if style == 2:  # a probability
        return np.asarray(special.expit(2 * (noisy - y.mean()) / y.std()))
    # A grader on the labels' own scale, which is lenient or harsh.
    ranks = (stats.rankdata(noisy) / (SIZE + 1)) ** log_uniform(rng, 0.7, 1.4)
    return np.asarray(np.sort(y)[(SIZE * ranks).astype(int)])


def _gross_error(rng: Generator, proxy: Array) -> tuple[str, Array | float]:
    errors: list[tuple[str, Array | float]] = [
        ("0", 0.0),
        ("at its top", float(proxy.max())),
        ("random", rng.permutation(proxy)),
        ("wild", proxy.mean() + rng.choice([-1, 1]) * log_uniform(rng, 5, 100) * proxy.std()),
    ]
    return errors[rng.integers(len(errors))]
