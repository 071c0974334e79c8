"""``python -m pytest_glide``: merge stored results and draw their reports, with no simulation."""

import argparse
from pathlib import Path

from .errors import InputError
from .reports.folder import write_run
from .reports.run import merged
from .reports.stored import read_run
from .reports.terminal import terminal_lines


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m pytest_glide",
        description="Merge the results.json files of a run's shards, or redraw the reports of one. "
        "Exits with 1 if a cell failed or a test is missing.",
    )
    parser.add_argument("results", nargs="+", type=Path, help="one or more results.json files")
    parser.add_argument("--report", required=True, type=Path, metavar="DIR", help="where to write")
    options = parser.parse_args()
    try:
        run = merged([read_run(path) for path in options.results])
        write_run(run, options.report)
    except (InputError, OSError) as error:
        parser.error(str(error))
    print(*terminal_lines(run, verbose=False), sep="\n")
    return int(bool(run.missing_tests) or not all(cell.ok for cell in run.cells))


if __name__ == "__main__":
    raise SystemExit(main())
