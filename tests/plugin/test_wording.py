"""Reports say what was run, once, and keep it."""

import io
import json
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from pytest_glide import Custom, InputError, evaluate, load_results, write_reports
from pytest_glide.checks import progress
from pytest_glide.reports.stored import read_run
from pytest_glide.reports.summary import headline
from pytest_glide.reports.terminal import terminal_lines

STORED = Path(__file__).parent / "format-2.json"


@pytest.mark.parametrize("options", [["-q"], ["-vv"], ["--tb=no", "-rN"], ["-vv", "-n", "1"]])
def test_a_failure_is_printed_once(project, options):
    project.write("def test_it(coverage_check): coverage_check(scaled(0.5), Binary(), levels=0.9)")
    result = project.run(*options)
    result.assert_outcomes(failed=1)
    assert " ".join(result.stdout.str().split()).count("too narrow") == 1
    assert result.stdout.str().count("Reproduce:") == ("--tb=no" not in options)


def test_a_table_that_is_open_in_a_spreadsheet_costs_no_results(project, monkeypatch):
    project.write()
    project.run(report="out")
    old = project.csv("out")

    def as_on_windows(operation):
        def refusing(*paths, **options):
            if Path(paths[-1]).name == "results.csv":
                raise PermissionError(13, "The file is being used by another process")
            return operation(*paths, **options)

        return refusing

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows(Path.replace))
        patch.setattr(Path, "unlink", as_on_windows(Path.unlink))
        result = project.run("--glide-seed=7", report="out")
    assert result.ret == 0
    result.stdout.fnmatch_lines(["results.csv is open in another*This run's is results.new.csv."])
    folder = project.path / "out"
    assert (project.results()["seed"], project.results()["complete"]) == (7, True)
    assert "seed 7" in (folder / "report.html").read_text("utf-8")
    assert (project.csv("out"), set(pd.read_csv(folder / "results.new.csv").seed)) == (old, {7})
    project.run(report="out")
    assert not (folder / "results.new.csv").exists()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"levels": [0.9', '"levels": [NaN'),
        ('"level": 0.9', '"level": NaN'),
        ('"level": 0.9', '"level": null'),
    ],
)
def test_a_level_that_is_no_number_is_damage(tmp_path, old, new):
    (tmp_path / "stored.json").write_text(STORED.read_text().replace(old, new))
    with pytest.raises(InputError, match=r"(?i)stored.json is damaged: .*nan"):
        load_results(tmp_path / "stored.json")


def test_a_parameter_that_is_a_number_or_a_word_goes_through_parquet(tmp_path):
    def draw(rng, k, n):
        return {"x": rng.normal()}

    grid = [Custom(draw, truth=0, k=k, n=n) for k, n in [(1, 1), ("auto", 2.5), (True, 3)]]
    table = evaluate(lambda x: (x - 2, x + 2), grid, levels=0.9, replications=50)
    table.to_parquet(tmp_path / "table.parquet")
    back = pd.read_parquet(tmp_path / "table.parquet")
    assert (list(back.k), list(back.n)) == (["1", "auto", "True"], [1, 2.5, 3])
    write_reports(back, tmp_path)
    assert len(json.loads((tmp_path / "results.json").read_text())["cells"]) == 3


def test_one_valid_size_says_nothing_of_larger_ones(tmp_path):
    def draw(rng, n):
        return {"x": rng.normal(0, 2 if n == 10 else 1)}

    grid = [Custom(draw, truth=0, n=n) for n in (10, 100)]
    table = evaluate(lambda x: (x - 1.7, x + 1.7), grid, levels=0.9, vectorized=True)
    write_reports(table, tmp_path)
    page = (tmp_path / "report.md").read_text("utf-8")
    assert "Valid at n = 100, the largest that was run." in page


@pytest.mark.parametrize(
    ("verdicts", "said"),
    [
        (["inconclusive"] * 2, "2 of 16 cells are inconclusive."),
        (["inconclusive", "fail", "error"], "2 of 16 cells failed, and 1 is inconclusive."),
        (["fail"], "1 of 16 cells failed."),
    ],
)
def test_an_inconclusive_cell_has_not_failed(verdicts, said):
    run = read_run(STORED)
    bad = [replace(run.tested[0], verdict=verdict, ok=False) for verdict in verdicts]
    assert headline(replace(run, cells=bad + run.tested[len(bad) :])) == said


def test_a_large_run_is_summed_up_by_estimator_with_its_failure_first():
    run = read_run(STORED)
    cells = [
        replace(run.tested[0], test=f"test_{k}", estimator=f"method_{k % 40}", family=f"F{k}")
        for k in range(400)
    ]
    cells[39] = replace(cells[39], verdict="fail", ok=False)
    lines = terminal_lines(replace(run, cells=cells), verbose=False)
    rows = [line.split() for line in lines if line.startswith("method_")]
    assert len(lines) < 60
    assert (len(rows), rows[0][:2], rows[0][-1]) == (40, ["method_39", "10"], "FAIL")


def test_progress_is_quiet_at_first_and_then_returns_to_the_line_that_it_left(monkeypatch):
    terminal = io.StringIO()
    progress.Progress(terminal).tick(1, 10)
    assert not terminal.getvalue()
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "REFRESH_SECONDS", 0)
    monkeypatch.setenv("COLUMNS", "70")
    line = progress.Progress(terminal)
    line.begin("my\nmethod {in} " + "Scenario" * 20)
    for done, expected in [(0, 0), (1000, 2000), (3000, 2500)]:
        line.tick(done, expected)
    line.close()
    below = re.compile("\x1bD\x1b7(.*?)\x1b8\x1bM", re.DOTALL)
    written = [text.strip("\r") for text in below.findall(terminal.getvalue())]
    assert not below.sub("", terminal.getvalue())
    assert "\n" not in terminal.getvalue()
    assert max(map(len, written)) < 70
    assert any(re.match(r"1,000 of about 2,000 .* left: mymethod {in} S", text) for text in written)
    assert [text for text in written if text][-1].isspace()


def test_a_heading_has_no_empty_brackets_and_a_ratio_of_one_has_its_digits(project):
    project.write("""
        def draw(rng):
            return {"x": rng.normal()}

        def test_plain(coverage_check):
            coverage_check(lambda x: ge.Estimate(x, 1), Custom(draw, truth=0), levels=0.8)

        def test_no_gain(ess_at_least):
            same = ge.true_only
            ess_at_least(same, Binary(), ratio=1.5, baseline=same, levels=0.8, vectorized=True)
    """)
    lines = project.run().stdout
    lines.fnmatch_lines(["* 1.00 times the 500 it has*", "* in Custom?draw?"])
