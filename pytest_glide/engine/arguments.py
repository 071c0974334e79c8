"""Filling an estimator's arguments by name."""

from collections.abc import Collection
from dataclasses import dataclass
from inspect import Parameter, signature

from ..errors import InputError, unknown
from ..registry import Estimator
from .batch import SPLITS
from .datasets import Datasets

LEVEL_NAMES = ("confidence_level", "alpha")
RANDOM_NAMES = ("rng", "random_seed")


@dataclass(frozen=True)
class Arguments:
    """The names that will be filled, by where their values come from."""

    data: tuple[str, ...]
    constants: tuple[str, ...]
    level: tuple[str, ...]
    random: tuple[str, ...]
    counts: Parameter | None
    positional: tuple[str, ...]
    """Those that cannot be passed by keyword, in order."""


def match_arguments(estimator: Estimator, datasets: Datasets) -> Arguments:
    parameters = signature(estimator.function).parameters.values()
    bound = getattr(estimator.function, "keywords", {})
    variadic = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    named = {p.name: p for p in parameters if p.kind not in variadic and p.name not in bound}
    required = [name for name, p in named.items() if p.default is p.empty]
    data = tuple(name for name in named if name in datasets.names)
    constants = tuple(name for name in named if name in datasets.constants)

    def among(synonyms: Collection[str]) -> tuple[str, ...]:
        # Beside confidence_level, an alpha with a default may well be a ridge penalty.
        present = [name for name in synonyms if name in named and name not in data]
        return tuple(name for name in present if name == present[0] or name in required)

    takes_counts = estimator.vectorized and "counts" not in data and SPLITS.keys().isdisjoint(data)
    counts = named.get("counts") if takes_counts else None
    level, random = among(LEVEL_NAMES), among(RANDOM_NAMES)
    filled = [*data, *constants, *level, *random, *([counts.name] if counts else [])]
    offered = [*datasets.names, *datasets.constants, *LEVEL_NAMES, *RANDOM_NAMES]
    problem = f"{estimator.name} cannot be called in {datasets.scenario}."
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
    return Arguments(data, constants, level, random, counts, tuple(positional))
