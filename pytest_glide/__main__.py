"""``python -m pytest_glide``: merge stored results and draw their reports, with no simulation."""

import argparse
import io
import sys
from pathlib import Path

from .errors import InputError
from .reports.folder import Folder, stored_names, write_run
from .reports.ownership import HELD_BACK, RESULTS, require_usable
from .reports.run import merged
from .reports.stored import read_run
from .reports.terminal import terminal_lines


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m pytest_glide",
        description="Merge the results.json files of a run's shards, or redraw the reports of one. "
        "Exits with 1 if a cell or a test failed, or if the run is incomplete.",
    )
    parser.add_argument("results", nargs="+", type=Path, help="one or more results.json files")
    parser.add_argument("--report", required=True, type=Path, metavar="DIR", help="where to write")
    options = parser.parse_args()
    try:
        require_usable(options.report)
        run = merged([read_run(path) for path in options.results])
        # Redrawing a run that was held back must not accept it.
        held_back = HELD_BACK in stored_names(options.report, options.results)
        faults = write_run(run, Folder(options.report, frozenset([RESULTS] * held_back)))
    except (InputError, OSError) as error:
        parser.error(str(error))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    print(*terminal_lines(run, verbose=False), *faults, sep="\n")
    return int(not run.ok)


if __name__ == "__main__":
    raise SystemExit(main())
