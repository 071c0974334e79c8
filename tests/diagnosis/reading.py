"""Running one cell, and reading the figures in its cause."""

import re
from math import inf

from pytest_glide import evaluate

from .faults import catalogue

FAULTS = {fault.name: fault for fault in catalogue()}
NUMBER = r"([\d.,]*\d(?:e-\d+)?)"


def cell_of(method, scenario, **options):
    """A plain method is judged on as few as 40 answers, and a vectorized one on 1,000."""
    vectorized = "replications" in options
    return evaluate(method, scenario, **{"levels": 0.9, "vectorized": vectorized} | options).iloc[0]


def planted(name, **options):
    return cell_of(FAULTS[name].method, FAULTS[name].scenario, **FAULTS[name].options | options)


def number(pattern, cell):
    """The number that stands where the pattern has #."""
    return float(re.search(pattern.replace("#", NUMBER), cell.cause)[1].replace(",", ""))


def amount(lead, cell):
    """The figure after these words, and the ends of its range. 20% stands for a factor of 1.2."""
    text = cell.cause.partition(lead)[2].partition(")")[0]
    figures = [
        1 + float(digits) / 100 if percent else float(digits.replace(",", ""))
        for digits, percent in re.findall(f"{NUMBER}(%?)", text)
    ]
    if "at least" in text:
        return *figures, inf
    return (figures[0], 0, figures[1]) if "at most" in text else tuple(figures)
