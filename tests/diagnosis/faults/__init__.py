"""Planted faults, each with what is true of it. Every method takes one dataset or a batch."""

from . import intervals, others, rectified


def catalogue(variant=0):
    """The variants 1 and -1 move the faults' strengths and sample sizes either way."""
    return [fault for kind in (rectified, intervals, others) for fault in kind.faults(variant)]
