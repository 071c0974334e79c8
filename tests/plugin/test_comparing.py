"""``--glide-compare``."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from pytest_glide import Rule, load_results
from pytest_glide.checks.comparison import Comparison
from pytest_glide.checks.questions.coverage import Coverage
from pytest_glide.reports.stored import read_run, to_json

FORMAT_1 = Path(__file__).parent / "format-1.json"
COMPARE = "--glide-compare=out/results.json"
HALVED = """
@register(name="mine", vectorized=True)
def halved(y_true, y_proxy, counts):
    lam = ge.ppi_plus_plus(y_true, y_proxy, counts=counts).lam
    return ge.ppi(y_true, y_proxy * lam[:, None] / 2, counts=counts)
"""


def mine(factor):
    return f"register(scaled({factor}), name='mine', vectorized=True)"


@pytest.fixture
def stored(project):
    project.write(conftest=mine(1))
    project.pytester.runpytest("--glide-report=out").assert_outcomes(passed=2)
    return project.path / "out" / "results.json"


@pytest.mark.parametrize(
    ("conftest", "message"),
    [(HALVED, "*width rose by 1?.?%; ESS fell by 2?.?%*"), (mine(1.03), "*width rose by [23].?%*")],
)
def test_a_valid_but_worse_method_fails_and_the_baseline_is_kept(stored, spread, conftest, message):
    before = stored.read_bytes()
    spread.write(conftest=conftest)
    result = spread.run(COMPARE, "--glide-seed=7", "-k", "0.9", report="out")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(
        [message, "Reproduce:*--glide-compare=out/results.json *", "*was kept*"]
    )
    assert stored.read_bytes() == before
    cells = spread.results(name="results.new.json")["cells"]
    assert {(c["verdict"], c["change"]) for c in cells if c["role"] == "tested"} == {
        ("pass", "worse")
    }


def test_a_regression_inside_an_xfail_keeps_the_baseline(stored, spread):
    before = stored.read_bytes()
    spread.write(conftest=mine(1.1))
    spread.pytester.makepyfile(
        test_it=(spread.path / "test_it.py").read_text() + "\npytestmark = pytest.mark.xfail"
    )
    result = spread.run(COMPARE, report="out")
    result.assert_outcomes(xfailed=2)
    result.stdout.fnmatch_lines(["*was kept*"])
    assert stored.read_bytes() == before


def test_a_held_back_run_that_is_compared_with_is_kept(project, stored):
    held_back = stored.rename(stored.with_name("results.new.json"))
    before = held_back.read_bytes()
    assert project.run("--glide-compare=out/results.new.json", report="out").ret == 0
    assert held_back.read_bytes() == before


def test_a_path_after_a_space_that_moves_the_rootdir(project, stored, tmp_path):
    (project.path / "tox.ini").unlink()
    elsewhere = stored.rename(tmp_path / "stored.json")
    result = project.run("test_it.py", "--glide-compare", elsewhere)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stdout.fnmatch_lines(["ERROR: no cell*Write --glide-compare=PATH, with =*"])
    assert project.run("test_it.py", f"--glide-compare={elsewhere}").ret == 0


def test_an_unchanged_method_passes_under_another_seed_and_replaces_the_file(project, stored):
    result = project.run(COMPARE, "--glide-seed=1", report="out")
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(
        [
            "*0 worse, 0 better, 4 same, 0 new, 0 missing.",
            "Smallest change for the worse*a fall in coverage of *",
        ]
    )
    assert re.search(r"a rise in width of 1\.\d%", " ".join(result.outlines))
    assert project.results()["seed"] == 1


def test_improvements_new_cells_and_missing_cells_are_listed(project):
    project.write(conftest=f"{mine(1.1)}; register(ge.ppi, vectorized=True)")
    project.run(report="out")
    project.write(conftest=f"{mine(1)}; register(ge.true_only, vectorized=True)")
    result = project.run(COMPARE, report="out")
    assert result.ret == 0
    result.stdout.fnmatch_lines(
        ["Improvements:", "*mine*", "New cells:", "*true_only*", "Missing cells:", "*ppi*"]
    )
    assert {cell["estimator"] for cell in project.tested()} == {"mine", "ppi"}


@pytest.mark.parametrize(
    "tests",
    ["def test_other(coverage_check): coverage_check('mine', Binary())", "def test_none(): pass"],
)
def test_matching_nothing_is_an_error(stored, spread, tests):
    before = stored.read_bytes()
    spread.write(tests, mine(1))
    result = spread.run(COMPARE, report="out")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stdout.fnmatch_lines(["ERROR: no cell of this run matches*"])
    assert stored.read_bytes() == before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: len(text) // 2], "*is damaged*"),
        (lambda text: "", "*is damaged*"),
        (lambda text: "[]", "*is damaged*"),
        (lambda text: text.replace('"misses"', '"mosses"'), "*is damaged: it has no 'misses'*"),
        (lambda text: text.replace('"pass"', '"fine"'), "*is damaged: 'fine' is out of place*"),
        (lambda text: text.replace('"misses": ', '"misses": 99999'), "*is damaged*impossible*"),
        (
            lambda text: text.replace('"format": 1', '"format": 99'),
            "*format 99*Upgrade pytest-glide*",
        ),
        (None, "*Cannot read*"),
    ],
)
def test_an_unusable_file_is_refused(project, spoil, message):
    project.write()
    if spoil:
        (project.path / "old.json").write_text(spoil(FORMAT_1.read_text()))
    result = project.run("--glide-compare=old.json")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([message])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_format_1_opens_whole_even_as_windows_saves_it(tmp_path, encoding):
    document = json.loads(FORMAT_1.read_text())
    (tmp_path / "copy.json").write_text(json.dumps(document, indent=1), encoding, newline="\r\n")
    added = {"format": 3, "failed_tests": [], "stopped": "", "other_datasets": []}
    opened = json.loads(to_json(read_run(tmp_path / "copy.json")))
    for old, new in zip(document.pop("cells"), opened.pop("cells"), strict=True):
        assert old.pop("parameters").items() <= new["parameters"].items()
        assert old.items() <= new.items()
        assert (new["rate"], new["nominal"]) == (old["coverage"], old["level"])
    assert opened == document | added
    table = load_results(tmp_path / "copy.json")
    assert {"pass", "fail", "error"} <= set(table.verdict)
    assert np.isinf(table.width_mean).any()
    assert table.steps.map(len).any()


def compare(stored, cell, false_failure):
    criteria = [Coverage().criterion(Rule(), cell.level)]
    stored, cell = (replace(each, judged=each.replications) for each in (stored, cell))
    return Comparison(lambda _: stored).judged(cell, criteria, false_failure)


def cell_with(misses, replications):
    template = read_run(FORMAT_1).tested[0]
    return replace(
        template,
        level=0.9,
        ok=True,
        misses=misses,
        replications=replications,
        coverage=1 - misses / replications,
    )


def test_a_fall_in_coverage_is_seen_from_the_stated_size_on():
    stored = cell_with(1000, 20_000)
    least = round(
        1000 + 20_000 * compare(stored, cell_with(1000, 20_000), 1e-6).detectable["coverage"]
    )
    changes = [
        compare(stored, cell_with(misses, 20_000), 1e-6).change
        for misses in (600, least - 1, least)
    ]
    assert changes == ["better", "same", "worse"]


@pytest.mark.parametrize(("old", "new"), [(1000, 1000), (1000, 20_000), (20_000, 1000)])
@pytest.mark.parametrize("rate", [0.005, 0.1, 0.45])
def test_the_exact_chance_of_a_false_fall_in_coverage(old, new, rate):
    template = cell_with(0, new)
    before = stats.binom(old, rate)
    counts = np.arange(int(before.ppf(1e-13)), int(before.isf(1e-13)) + 1)
    chance = 0
    for misses in counts.tolist():
        stored = replace(template, misses=misses, replications=old)
        least = round(new * (misses / old + compare(stored, template, 1e-6).detectable["coverage"]))
        chance += before.pmf(misses) * stats.binom.sf(least - 1, new, rate)
    # The rest of the budget is for the two other measures, and for the looks of either run.
    assert chance <= 1e-6 / 3 / 144
