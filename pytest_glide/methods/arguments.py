"""Filling an estimator's arguments by name."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from inspect import Parameter, signature
from itertools import product, zip_longest
from numbers import Real

from ..errors import InputError, unknown
from ..scenarios.batch import SPLITS
from ..scenarios.datasets import Datasets
from .levels import VAGUE, Scale, level_arguments, scale_of
from .registry import Estimator, is_shipped

RANDOM_NAMES = ("rng", "random_seed")
NEARLY_THE_SAME = 0.9
"""By difflib's ratio, "group" is this near to "groups", and "labeled" is not to "unlabeled"."""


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

    @property
    def filled(self) -> tuple[str, ...]:
        counts = [self.counts.name] if self.counts else []
        return *self.data, *counts, *self.constants, *self.level, *self.random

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
    unfilled = [name for name in named if name not in filled]
    if missing := [name for name in unfilled if name in required]:
        raise InputError(f"{problem} {_cannot_fill(estimator, missing, filled, offered)}")
    # The baselines are shipped estimators, whose arguments a user could not bind.
    if not is_shipped(estimator.function):
        unused = [name for name in datasets.names if name not in (*data, *bound)]
        _refuse_misspellings(problem, unfilled, unused)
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


def as_lambda(
    estimator: Estimator,
    filled: Collection[str],
    expression: str = "{call}",
    missing: Collection[str] = (),
) -> str:
    """The source of a lambda that passes its arguments on, and evaluates the expression.

    The level keeps its default, which shows its scale. A ``missing`` argument gets a placeholder.
    """
    plain, with_default, passed = ["<choices>"] if missing else [], [], []
    for name, parameter in signature(estimator.function).parameters.items():
        if name not in (*filled, *missing):
            continue
        value, default = name if name in filled else "<choice>", parameter.default
        passed.append(value if parameter.kind is parameter.POSITIONAL_ONLY else f"{name}={value}")
        if isinstance(default, Real) and scale_of(name, default):
            with_default.append(f"{name}={default}")
        elif name in filled:
            plain.append(name)
    # The name of a partial's function would lose the arguments that it has bound.
    own_name = getattr(estimator.function, "__name__", "")
    call = f"{own_name if own_name.isidentifier() else '<your method>'}({', '.join(passed)})"
    return f"lambda {', '.join(plain + with_default)}: {expression.replace('{call}', call)}"


def _cannot_fill(
    estimator: Estimator, missing: Sequence[str], filled: Collection[str], offered: Sequence[str]
) -> str:
    if "counts" in missing:
        return "counts is filled only with vectorized=True, and not beside the split arrays."
    if len(missing) == 1:
        said, them = unknown("argument", missing[0], offered), "it"
    else:
        names = ", ".join(map(repr, missing))
        said, them = f"Unknown arguments {names}. The choices are: {', '.join(offered)}.", "them"
    return (
        f"{said} Rename {them}, use a scenario that has {them}, or wrap the method, as in: "
        f"{as_lambda(estimator, filled, missing=missing)}"
    )


def _refuse_misspellings(problem: str, optional: Sequence[str], unused: Sequence[str]) -> None:
    """An argument that kept its default by mistake would have another method checked."""
    for name, drawn in product(optional, unused):
        if _are_nearly_the_same(name, drawn):
            raise InputError(
                f"{problem} Its argument {name} would keep its default, while the drawn value "
                f"{drawn} goes unused. If they are the same thing, rename one. If not, bind the "
                f"argument, as in functools.partial(<your method>, {name}=<value>)."
            )


def _are_nearly_the_same(first: str, second: str) -> bool:
    """Word by word, since one letter is all that tells x_unlabeled from y_unlabeled."""
    pairs = zip_longest(first.split("_"), second.split("_"), fillvalue="")
    return all(SequenceMatcher(None, *pair).ratio() >= NEARLY_THE_SAME for pair in pairs)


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
