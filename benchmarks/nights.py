"""The fits of DoubleML's partially linear study in CI: ``python -m benchmarks.nights``.

It runs the example's four configurations with the two workflows' options, each time in a new
process. The fits are counted where DoubleML is called, and not taken from the report.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tabulate import tabulate

from pytest_glide import load_results

EXAMPLE = Path(__file__).parent.parent / "examples" / "libraries" / "test_doubleml.py"
CONFIGURATIONS, LOOP = 4, 1000
SUITE = """
import pytest
from glide_estimators import Estimate
from study import LEARNERS, PARTIALLY_LINEAR, SCORES, configuration

@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("learner", LEARNERS)
def test_coverage(learner, score, coverage_check):
    fit = configuration(LEARNERS[learner], score)

    def partially_linear(data):
        with open("fits", "a") as fits:
            fits.write(".")
        model = fit(data)
        if (learner, score) == ("lasso", "IV-type"):
            {edit}
        return model

    coverage_check(partially_linear, PARTIALLY_LINEAR, levels=0.95)
"""
NIGHT = [f"--glide-budget={LOOP}"]
PULL_REQUEST = ["--glide-budget=40", "--glide-compare=accepted.json", "--glide-allow-known"]
RUNS = [
    ("the first night", "pass", NIGHT),
    ("the second night", "pass", NIGHT),
    ("a pull request that changes no answer", "model.summary", PULL_REQUEST),
    (
        "one that returns a variance as the standard error",
        "return Estimate(model.coef[0], model.se[0] ** 2)",
        PULL_REQUEST,
    ),
    (
        "one that makes a standard error 10% smaller",
        "return Estimate(model.coef[0], 0.9 * model.se[0])",
        PULL_REQUEST,
    ),
]


def run(project: Path, edit: str, options: list[str]) -> list[object]:
    (project / "test_it.py").write_text(SUITE.format(edit=edit))
    (project / "fits").write_text("")
    command = [sys.executable, "-B", "-m", "pytest", "--glide-store=answers", *options]
    status = subprocess.run(command, cwd=project, stdout=subprocess.DEVNULL, check=False)
    results = project / "glide-report" / "results.json"
    if options is NIGHT:
        shutil.copy(results, project / "accepted.json")
    cells = load_results(results)
    named = cells.test[(cells.answers_note != "") | ~cells.ok].str.extract(r"\[(.*)\]")[0]
    verdicts = ", ".join(f"{count} {name}" for name, count in cells.verdict.value_counts().items())
    fits = (project / "fits").stat().st_size
    return [f"{fits:,}", "red" if status.returncode else "green", verdicts, ", ".join(named)]


def main() -> None:
    rows: list[list[object]] = [[f"a loop of {LOOP:,} replications", f"{CONFIGURATIONS * LOOP:,}"]]
    with TemporaryDirectory() as folder:
        shutil.copy(EXAMPLE, Path(folder, "study.py"))
        rows += [[name, *run(Path(folder), edit, options)] for name, edit, options in RUNS]
    print(tabulate(rows, ["run", "fits", "result", "cells", "named"], tablefmt="github"))


if __name__ == "__main__":
    main()
