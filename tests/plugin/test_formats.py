"""Runs that earlier releases stored still compare and redraw."""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import glide_estimators as ge
from pytest_glide import Gaussian, Stream, evaluate
from pytest_glide.reports.matching import StoredRun
from pytest_glide.reports.stored import read_run, to_json

STORED = Path(__file__).parent / "format-1-compared.json"
FORMAT_2 = STORED.with_name("format-2.json")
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


def test_format_2_opens_whole():
    document = json.loads(FORMAT_2.read_text())
    opened = json.loads(to_json(read_run(FORMAT_2)))
    for old, new in zip(document.pop("cells"), opened.pop("cells"), strict=True):
        box = new["searched"] and f", searching {new['searched']}"
        assert old.items() <= (new | {"scenario": new["scenario"] + box}).items()
        assert new["searched"] == ("n=(10, 40)" if "search" in new["test"] else "")
        assert (new["judged"], new["datasets"]) == (old["replications"], "")
    assert opened == document | {"format": 3, "other_datasets": []}


@pytest.mark.parametrize(
    ("factor", "changes"),
    [
        (1, "0 worse, 0 better, 16 same, 0 new, 0 missing"),
        # A test ends at its first check that fails.
        (1.2, "11 worse, 0 better, 1 same, 0 new, 4 missing"),
    ],
)
def test_every_kind_of_cell_in_format_2_is_matched(project, factor, changes):
    suite = FORMAT_2.with_name("format_2_suite.py").read_text()
    project.pytester.makepyfile(test_it=suite.replace("FACTOR = 1", f"FACTOR = {factor}"))
    result = project.run(f"--glide-compare={FORMAT_2}")
    result.stdout.fnmatch_lines([f"Against format-2.json: {changes}."])
    assert result.ret == (factor != 1)


def test_a_stream_of_format_1_is_matched():
    old = read_run(STORED.with_name("format-1.json"))
    stream = next(cell for cell in old.tested if cell.claim == "sequence")
    table = evaluate(ge.classical_sequence, Stream(Gaussian(n_labeled=60)), replications=2)
    assert StoredRun(old.cells).match(replace(stream, parameters=table.parameters[0])) is stream
