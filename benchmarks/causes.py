"""How often a planted fault is given its right cause: ``python -m benchmarks.causes``.

Each fault is checked under the default settings, in plain and in vectorized form. Every cell that
does not pass is marked, and for a valid method every cell.
"""

from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterable
from itertools import product

from tabulate import tabulate

from .faults import VARIANTS, catalogue
from .faults.planted import Fault

MARKS = ("right", "neither", "wrong")


def marks(fault: Fault, seeds: Iterable[int]) -> Counter[tuple[str, str]]:
    """How many cells got each mark, with each diagnosis."""
    cells = (cell for form in product(seeds, (False, True)) for cell in fault.cells(*form))
    return Counter((fault.mark(cell), cell.diagnosis) for cell in cells)


def shares(found: Counter[tuple[str, str]]) -> list[str]:
    counts = (sum(n for (given, _), n in found.items() if given == mark) for mark in MARKS)
    return [f"{found.total():,}", *(f"{n / max(found.total(), 1):.1%}" for n in counts)]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--variant", type=int, default=0, choices=VARIANTS)
    parser.add_argument("-k", default="", help="only the faults with this in their name")
    asked = parser.parse_args()
    rows, total = [], Counter[tuple[str, str]]()
    for fault in catalogue(asked.variant):
        if asked.k in fault.name:
            found = marks(fault, range(asked.first_seed, asked.first_seed + asked.seeds))
            others = (f"{said or 'none'} ({n})" for (m, said), n in found.items() if m != "right")
            rows.append([fault.name, fault.labels, *shares(found), "; ".join(others)])
            total += found
    rows.append([f"all {len(rows)}", "", *shares(total), ""])
    print(tabulate(rows, ["fault", "cause", "cells", *MARKS, "else given"], tablefmt="github"))


if __name__ == "__main__":
    main()
