"""How gross a fault each budget of a pull request catches: ``python -m benchmarks.budgets``."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from scipy.special import ndtr, ndtri

from pytest_glide import load_results

from .comparing import show

LEVEL, SEEDS = 0.9, 40
FACTORS = 0.25, 0.5, 0.7, 0.9
BUDGETS = 40, 100, 200, 400, 1500
SUITE = """
import pytest
from glide_estimators import Estimate
from pytest_glide import Custom

@pytest.mark.parametrize("seed", range({seeds}))
def test_it(seed, coverage_check):
    normal = Custom(lambda rng: {{"x": rng.normal()}}, truth=0)
    coverage_check(lambda x: Estimate(x, {factor}), normal, levels={level}, seed=seed)
"""


def red_tests(project: Path, factor: float, *options: str) -> int:
    """Of a z interval whose standard error is multiplied by the factor."""
    (project / "test_it.py").write_text(SUITE.format(seeds=SEEDS, factor=factor, level=LEVEL))
    command = [sys.executable, "-B", "-m", "pytest", "--glide-store=answers", "-pno:randomly"]
    subprocess.run([*command, *options], cwd=project, stdout=subprocess.DEVNULL, check=False)
    return int((~load_results(project / "glide-report" / "results.json").ok).sum())


def pull_request(night: Path, factor: float, budget: int) -> int:
    with TemporaryDirectory() as folder:
        shutil.copytree(night / "answers", Path(folder, "answers"))
        accepted = night / "glide-report" / "results.json"
        options = f"--glide-budget={budget}", f"--glide-compare={accepted}", "--glide-allow-known"
        return red_tests(Path(folder), factor, *options)


def main() -> None:
    rows = []
    with TemporaryDirectory() as night:
        assert not red_tests(Path(night), 1)
        for factor in FACTORS:
            coverage = 2 * ndtr(factor * ndtri((1 + LEVEL) / 2)) - 1
            red = [str(pull_request(Path(night), factor, budget)) for budget in BUDGETS]
            rows.append([f"× {factor}", f"{coverage:.0%}", *red])
    show(rows, ["standard error", "coverage", *(f"{budget:,}" for budget in BUDGETS)])
    print(f"Under each budget: the tests that go red, of {SEEDS}.")


if __name__ == "__main__":
    main()
