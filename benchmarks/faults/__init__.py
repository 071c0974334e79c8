"""Planted faults, each with its right cause. Every method takes one dataset or a batch."""

from . import intervals, others, rectified
from .planted import Fault

VARIANTS = (0, 1, -1)
"""The usual faults, and those with their sizes, strengths and sample counts moved either way."""


def catalogue(variant: int = 0) -> list[Fault]:
    return [fault for kind in (rectified, intervals, others) for fault in kind.faults(variant)]
