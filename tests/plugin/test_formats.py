"""A run that the first release stored still compares and redraws."""

import json
import shutil
import sys
from pathlib import Path

STORED = Path(__file__).parent / "format-1-compared.json"
TESTS = """
from functools import partial

def sample(rng, shift):
    return {"x": shift(rng.normal(size=20))}

def moved(x, by):
    return x + by

def t_interval(x):
    return ge.Estimate(x.mean(-1), FACTOR * x.std(-1, ddof=1) / 20**0.5, 19)

SCENARIOS = [
    Custom(sample, truth=1, shift=partial(moved, by=1)),
    Custom(lambda rng: {"x": rng.normal(size=20)}, truth=0),
]

def test_own(coverage_check):
    coverage_check(t_interval, SCENARIOS, levels=0.9, replications=2000, vectorized=True)

def test_built_in(coverage_check):
    coverage_check(scaled(FACTOR), Binary(), levels=0.9, vectorized=True)
"""


def test_it_compares(spread):
    shutil.copy(STORED, spread.path / "old.json")
    assert json.loads(STORED.read_text())["format"] == 1
    for factor, changes in [(1, "0 worse, 0 better, 3 same"), (1.2, "3 worse, 0 better, 0 same")]:
        spread.write(f"FACTOR = {factor}\n{TESTS}")
        result = spread.run("--glide-compare=old.json", "--glide-seed=5")
        result.stdout.fnmatch_lines([f"Against old.json: {changes}, 0 new, 0 missing."])


def test_it_redraws(project):
    old = STORED.with_name("format-1.json")
    result = project.pytester.run(sys.executable, "-m", "pytest_glide", old, "--report=out")
    result.stdout.fnmatch_lines(["*ppi_plus_plus*", "INCOMPLETE*"])
    assert project.results()["format"] == 3
    page = (project.path / "out/report.html").read_text("utf-8")
    assert "Cumulative miscoverage" in page
    assert "could not be drawn" not in page
