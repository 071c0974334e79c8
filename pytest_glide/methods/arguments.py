"""Filling an estimator's arguments by name."""

from collections.abc import Mapping
from dataclasses import dataclass
from inspect import Parameter, signature
from numbers import Real

from ..errors import InputError, unknown
from ..scenarios.batch import SPLITS
from ..scenarios.datasets import Datasets
from .levels import VAGUE, Scale, level_arguments, scale_of
from .registry import Estimator

RANDOM_NAMES = ("rng", "random_seed")


@dataclass(frozen=True)
class Arguments:
    """The names that will be filled, by where their values come from."""

    data: tuple[str, ...]
    constants: tuple[str, ...]
    level: Mapping[str, Scale]
    bound_level: float | None
    """The level that a ``partial`` has fixed."""
    random: tuple[str, ...]
    counts: Parameter | None
    positional: tuple[str, ...]
    """Those that cannot be passed by keyword, in order."""
    optional_alpha: bool = False
    """Whether the level goes to an ``alpha`` that has a default, and so might be something else."""

    def told(self, level: float) -> str:
        """A sentence on which arguments get this level, or "" if none does."""
        given = [f"{name}={scale.of(level):.12g}" for name, scale in self.level.items()]
        return f"It got the level as {' and '.join(given)}." if given else ""


def match_arguments(estimator: Estimator, datasets: Datasets) -> Arguments:
    parameters = signature(estimator.function).parameters.values()
    bound = getattr(estimator.function, "keywords", {})
    variadic = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    named = {p.name: p for p in parameters if p.kind not in variadic and p.name not in bound}
    required = [name for name, p in named.items() if p.default is p.empty]
    data = tuple(name for name in named if name in datasets.names)
    constants = tuple(n for n in named if n in datasets.constants and n not in data)

    takes_counts = estimator.vectorized and "counts" not in data and SPLITS.keys().isdisjoint(data)
    counts = named.get("counts") if takes_counts else None
    level = level_arguments({n: p for n, p in named.items() if n not in (*data, *constants)})
    seeds = [name for name in RANDOM_NAMES if name in named and name not in data]
    random = tuple(name for name in seeds if name == seeds[0] or name in required)
    filled = [*data, *constants, *level, *random, *([counts.name] if counts else [])]
    offered = [*datasets.names, *datasets.constants, "confidence_level", "alpha", *RANDOM_NAMES]
    problem = f"{estimator.name} cannot be called in {datasets.scenario}."
    if "alpha" in level and (rival := _rival_of_alpha(named, level)):
        raise InputError(
            f"{problem} Both alpha and {rival} could be its level. Bind the other one with "
            "functools.partial."
        )
    for name in required:
        if name == "counts" and name not in filled:
            raise InputError(
                f"{problem} counts is filled only with vectorized=True, "
                "and not beside the split arrays."
            )
        if name not in filled:
            raise InputError(
                f"{problem} {unknown('argument', name, offered)} "
                "Rename it, give it a default, or use a scenario that has it."
            )
    if not data and (len(named) + len(bound) < len(parameters) or len(filled) < len(named)):
        raise InputError(f"{problem} It names none of the data: {', '.join(datasets.names)}.")
    positional = [name for name, p in named.items() if p.kind is p.POSITIONAL_ONLY]
    while positional and positional[-1] not in filled:
        positional.pop()
    if not set(positional) <= set(filled):
        raise InputError(
            f"{problem} Its positional-only arguments have a gap: wrap it in a lambda."
        )
    fixed = None if level else _bound_level(bound)
    optional_alpha = list(level) == ["alpha"] and "alpha" not in (*required, *positional)
    return Arguments(
        data, constants, level, fixed, random, counts, tuple(positional), optional_alpha
    )


def _rival_of_alpha(named: Mapping[str, Parameter], filled: Mapping[str, Scale]) -> str | None:
    unfilled = (name for name in VAGUE if name in named and name not in filled)
    return next((name for name in unfilled if scale_of(name, named[name].default)), None)


def _bound_level(bound: Mapping[str, object]) -> float | None:
    for name, value in bound.items():
        if isinstance(value, Real) and (scale := scale_of(name, value)):
            level = scale.level(float(value))
            if 0 < level < 1:
                return level
    return None
