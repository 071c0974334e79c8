"""The names under which functions ask for the level, and what each of them means by it."""

from collections.abc import Mapping
from enum import Enum
from inspect import Parameter
from numbers import Real

CONFIDENCE = ("confidence_level", "confidence", "conf_level", "conf", "ci_level", "conf_lvl")
SIGNIFICANCE = ("alpha", "significance_level", "significance", "sig_level", "miscoverage")
VAGUE = ("level", "ci", "cl", "coverage")
"""These may mean other things too, so they come last and must have no default or a likely one."""


class Scale(Enum):
    CONFIDENCE = "confidence"
    PERCENT = "percent"
    ALPHA = "alpha"

    def of(self, level: float) -> float:
        if self is Scale.CONFIDENCE:
            return level
        return round(100 * level if self is Scale.PERCENT else 1 - level, 12)

    def level(self, value: float) -> float:
        return round(value / 100, 12) if self is Scale.PERCENT else self.of(value)


def level_arguments(parameters: Mapping[str, Parameter]) -> dict[str, Scale]:
    """The parameters that are to be told the level: the required ones, and the plainest name."""
    found = {
        name: scale
        for name in (*CONFIDENCE, *SIGNIFICANCE, *VAGUE)
        if name in parameters and (scale := scale_of(name, parameters[name].default))
    }
    # Beside confidence_level, an alpha with a default may well be a ridge penalty.
    return {
        name: scale
        for position, (name, scale) in enumerate(found.items())
        if position == 0 or parameters[name].default is Parameter.empty
    }


def scale_of(name: str, default: object) -> Scale | None:
    """What a parameter means, going by its name and its default. None if it is not the level."""
    if isinstance(default, Real) and not isinstance(default, bool):
        value = float(default)
        if 0 < value < 0.5 and name in (*SIGNIFICANCE, "level"):
            return Scale.ALPHA
        if 50 < value < 100 and name in (*CONFIDENCE, *VAGUE):
            return Scale.PERCENT
        likely = name in (*CONFIDENCE, *VAGUE) and 0.5 < value < 1
        return Scale.CONFIDENCE if likely or name == "confidence_level" else None
    if name in SIGNIFICANCE:
        return Scale.ALPHA
    is_level = name in CONFIDENCE or (name in VAGUE and default is Parameter.empty)
    return Scale.CONFIDENCE if is_level else None
