"""Every speed target beside its measured ratio: ``python -m benchmarks [GROUP ...]``."""

import argparse
import sys

from tabulate import tabulate
from threadpoolctl import threadpool_limits

from .by_hand import by_hand
from .claims import claims, coordinates
from .keeping import keeping
from .processes import processes, suite
from .simulation import simulation
from .studies import designs, overhead, published, scaling, sequences

GROUPS = {
    group.__name__: group
    for group in (
        published,
        designs,
        overhead,
        claims,
        coordinates,
        sequences,
        scaling,
        processes,
        suite,
        by_hand,
        simulation,
        keeping,
    )
}

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("groups", nargs="*", choices=list(GROUPS), help="all of them by default")
rows = []
with threadpool_limits(1):
    for name in parser.parse_args().groups or GROUPS:
        print(f"Measuring {name} ...", file=sys.stderr)
        rows += [result.row() for result in GROUPS[name]()]
headers = ["what", "target", "measured", "met", "detail"]
print(tabulate(rows, headers, tablefmt="github", disable_numparse=True))
