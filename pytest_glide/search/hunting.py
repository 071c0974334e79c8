"""Choosing the settings that deserve a full check."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from ..methods.calling import Caller
from ..scenarios.base import Array
from .box import Setting, Spot, Survey
from .trials import BROKEN, Trial, Trials

__tracebackhide__ = True

BATCH = 32
"""After so many probes, one that has failed outright is checked at once."""
MOST_ALARMS = 20
POPULATION = 16
THINNING = 4
"""Each round keeps one setting in so many, and runs it so many times as long."""
ROUNDS = 2
FINALISTS = 4


def first_replications(caller: Caller) -> int | None:
    """What each setting gets, by the usual cost of a calling form. Outcomes are run in full."""
    if caller.datasets.listing is not None:
        return None
    if not caller.estimator.vectorized or caller.is_random:
        return 40
    return 1000 if caller.on_counts else 200


def suspects(
    trials: Trials, survey: Survey, spread: Mapping[Setting, Spot], replications: int | None
) -> Iterator[Trial]:
    """Probes that failed outright, as they come, and at the end the worst of all."""
    alarms = 0
    for probes in _stages(trials, survey, dict(spread), replications):
        for trial in _worst(probes, 1):
            if trial.broke or (trial.verdict in ("fail", "error") and alarms < MOST_ALARMS):
                alarms += 1
                yield trial
    yield from _worst(probes, FINALISTS)


def _stages(
    trials: Trials, survey: Survey, spots: dict[Setting, Spot], replications: int | None
) -> Iterator[list[Trial]]:
    settings = list(spots)
    for first in range(0, len(settings), BATCH):
        yield trials.probe(settings[first : first + BATCH], replications)
    if len(spots) >= POPULATION:
        # With no noise to average out, the budget goes on coming closer to the worst setting.
        further = len(spots) if replications is None else len(spots) // THINNING
        _refine(trials, survey, spots, replications, further // POPULATION)
    yield (kept := list(trials.probed.values()))
    for _ in range(ROUNDS):
        if replications is not None:
            replications *= THINNING
            kept = _worst(kept, max(len(kept) // THINNING, 2 * FINALISTS))
            yield (kept := trials.probe([trial.setting for trial in kept], replications))


def _refine(
    trials: Trials,
    survey: Survey,
    spots: Mapping[Setting, Spot],
    replications: int | None,
    generations: int,
) -> None:
    """Probe further settings, bred from the worst so far."""
    from scipy.optimize import differential_evolution

    errors: list[Exception] = []

    def safety(population: Array) -> list[float]:
        settings = [survey.box.setting(spot) for spot in population.T.tolist()]
        new = (s for s in dict.fromkeys(settings) if s not in trials.probed and survey.allows(s))
        try:
            trials.probe(list(new), replications)
        except Exception as error:
            # SciPy would reword it as a fault of this function.
            errors.append(error)
        return [-trials.probed[s].score if s in trials.probed else BROKEN for s in settings]

    parents = [spots[trial.setting] for trial in _worst(trials.probed.values(), POPULATION)]
    # SciPy's type stubs do not know the vectorized form.
    minimise: Any = differential_evolution
    minimise(
        safety,
        [(0, 1)] * len(parents[0]),
        init=np.array(parents),
        maxiter=generations,
        tol=0,
        polish=False,
        vectorized=True,
        updating="deferred",
        callback=lambda *_, **__: bool(errors),
        seed=np.random.default_rng([1, trials.subject.settings.seed]),
    )
    if errors:
        raise errors[0]


def _worst(trials: Iterable[Trial], count: int) -> list[Trial]:
    return sorted(trials, key=lambda trial: -trial.score)[:count]
