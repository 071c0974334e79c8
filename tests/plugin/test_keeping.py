"""A slow library's nights and pull requests: the store, budgets, known shortfalls and workers."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from pytest_glide import load_answers

LIBRARY = """
from scipy.special import ndtri

def normal(rng, case):
    return {"x": rng.normal(), "case": case}

def method(x, case, alpha):
    margin = -ndtri(alpha / 2) * SCALES[case]
    return x - margin, x + margin

NORMAL = Custom(normal, truth=0, case="sound")

@pytest.mark.coverage(scenario=NORMAL, case=["sound", "short"], levels=0.9)
def test_it(scenario, coverage_check):
    coverage_check(method, scenario)
"""
KEEP = "--glide-store=answers"
AGAINST = ["--glide-compare=accepted.json", "--glide-allow-known"]


def write(project, sound=1.0, short=0.8, more=""):
    project.write(
        f"SCALES = {{'sound': {sound}, 'short': {short}}}\n{more}\n{LIBRARY}", conftest=""
    )


def cells(project):
    return {cell["parameters"]["case"]: cell for cell in project.tested()}


def accept(project, *options):
    write(project)
    project.run(*options, report="out").assert_outcomes(passed=1, failed=1)
    shutil.copy(project.path / "out" / "results.json", project.path / "accepted.json")


def test_a_store_changes_no_result_and_saves_the_calls(spread):
    accept(spread)
    expected = spread.csv("out")
    for _ in range(2):
        run = spread.run(KEEP, report="out")
        assert spread.csv("out") == expected
    assert [cell["calls"] for cell in cells(spread).values()] == [15, 15]
    run.stdout.fnmatch_lines(["Made 30 calls, and reused * answers."])


def test_a_known_shortfall_passes_until_it_gets_worse(spread):
    accept(spread, KEEP)
    run = spread.run(KEEP, *AGAINST, report="out")
    run.assert_outcomes(passed=2)
    run.stdout.fnmatch_lines(["Known shortfalls:", "*short*method covers*", "2 cells: 1 known*"])
    spread.run(KEEP, AGAINST[0]).assert_outcomes(passed=1, failed=1)

    write(spread, short=0.72)
    run = spread.run(KEEP, *AGAINST, "--glide-budget=1500", report="out")
    run.assert_outcomes(passed=1, failed=1)
    run.stdout.fnmatch_lines(["*is worse*coverage fell from * on the same * datasets*"])
    assert "width -10.0%, estimate the same" in cells(spread)["short"]["answers_note"]
    assert cells(spread)["sound"]["answers_note"] == ""


@pytest.mark.parametrize("short", [0.6, 0.8, 0.88])
@pytest.mark.parametrize("seed", range(3))
def test_a_tenth_narrower_goes_red_within_1500_calls(project, short, seed):
    options = KEEP, f"--glide-seed={seed}", "-k", "short"
    write(project, short=short)
    project.run(*options, report="accepted").assert_outcomes(failed=1)
    options += "--glide-compare=accepted/results.json", AGAINST[1], "--glide-budget=1500"
    write(project, short=short, more="# An edit.")
    project.run(*options).assert_outcomes(passed=1)
    write(project, short=0.9 * short)
    project.run(*options, report="out").assert_outcomes(failed=1)
    assert project.tested()[0]["change"] == "worse"


def test_narrower_is_no_improvement_and_wider_may_mend_a_known_shortfall(project):
    accept(project, KEEP)
    write(project, sound=0.9, short=0.72)
    project.run(KEEP, *AGAINST, "--glide-budget=40", report="out")
    assert [cell["change"] for cell in project.tested()] == ["same", "same"]
    write(project, short=1.0)
    project.run(KEEP, *AGAINST, "--glide-budget=40").assert_outcomes(passed=2)
    project.run(KEEP, *AGAINST, report="out").assert_outcomes(passed=2)
    assert cells(project)["short"]["change"] == "better"


def test_two_workers_that_check_one_method_give_one_set_of_answers(project):
    project.write("""
        def method(x):
            return ge.Estimate(x, 1)

        @pytest.mark.parametrize("count", [3000, 4000])
        def test_it(count, coverage_check):
            scenario = Custom(lambda rng: {"x": rng.normal()}, truth=0)
            coverage_check(method, scenario, levels=0.8, replications=count)
    """)
    project.run(KEEP, "-n2").assert_outcomes(passed=2)
    assert load_answers(project.path / "answers").method.tolist() == ["method"] * 4000


def test_a_new_shortfall_or_another_kind_of_fault_is_not_known(project):
    accept(project, KEEP)
    write(project, sound=0.7)
    project.run(KEEP, *AGAINST).assert_outcomes(passed=1, failed=1)
    breaks = "class Breaks(float):\n  __rmul__ = __array_ufunc__ = None\n"
    write(project, more=f"{breaks}SCALES['short'] = Breaks()")
    project.run(KEEP, *AGAINST).assert_outcomes(passed=1, failed=1)


def test_a_pull_request_spends_its_budget_and_names_what_changed(spread):
    accept(spread, KEEP)
    options = KEEP, *AGAINST, "--glide-budget=40"
    write(spread, more="# A harmless edit.")
    run = spread.run(*options, report="out")
    run.assert_outcomes(passed=2)
    run.stdout.fnmatch_lines(
        ["Still open:", "*budget*", "Made 80 calls*", "2 cells: 2 still open*"]
    )
    run.stdout.no_fnmatch_line("*answers changed*")

    write(spread, sound=1.3)
    run = spread.run(*options, report="out")
    run.assert_outcomes(passed=1, failed=1)
    run.stdout.fnmatch_lines(["*width rose by 30.0%*", "*changed on 35 of 35 datasets*"])
    assert "case=sound" in (spread.path / "out" / "report.md").read_text("utf-8")


def test_changed_answers_are_not_called_the_same_until_that_is_decided(project):
    accept(project, KEEP)
    write(project, sound=0.7)
    run = project.run(KEEP, *AGAINST, "--glide-budget=40", report="out")
    run.assert_outcomes(passed=2)
    counts = "0 worse, 0 better, 1 changed but undecided, 1 same"
    run.stdout.fnmatch_lines([f"*{counts}*", "An undecided cell may be worse*"])
    run.stdout.no_fnmatch_line("*has no verdict*")
    report = (project.path / "out" / "report.md").read_text("utf-8")
    assert counts in report
    assert "a rise in width of" in report

    write(project, sound=1.0001)
    run = project.run(KEEP, *AGAINST, "-k", "sound")
    run.stdout.fnmatch_lines(["*0 worse, 0 better, 1 same*"])


def test_a_failure_leads_with_what_got_worse(project):
    accept(project, KEEP)
    write(project, sound=1.3)
    run = project.run(KEEP, *AGAINST, "--glide-budget=40", "-vv")
    run.stdout.fnmatch_lines(["FAILED *At level 0.9, method is worse*width rose by 30.0%*"])


def test_the_summary_says_if_the_accepted_run_has_open_cells(project):
    write(project)
    project.run("--glide-budget=40", report="out")
    shutil.copy(project.path / "out" / "results.json", project.path / "accepted.json")
    run = project.run(*AGAINST, "--glide-budget=40", report="out")
    said = "accepted.json has no verdict for 2 of these cells"
    run.stdout.fnmatch_lines([f"{said}*"])
    assert said in (project.path / "out" / "report.md").read_text("utf-8")
    assert "open_in_stored" not in project.results()


def test_a_small_budget_does_not_replace_the_run_that_it_compares_with(project):
    write(project, short=1.1)
    project.run(report="out").assert_outcomes(passed=2)
    before = project.results()
    options = "--glide-compare=out/results.json", "--glide-budget=40"
    project.run(*options, report="out").assert_outcomes(passed=2)
    assert project.results() == before


def test_the_accepted_answers_outlast_many_changes(project):
    accept(project, KEEP)
    for step in range(1, 6):
        write(project, short=0.8 + step / 1000)
        project.run(KEEP, *AGAINST, "--glide-budget=60", "-k", "short", report="out")
    assert "width +0.6%" in project.tested()[0]["answers_note"]


def test_another_checkout_reuses_the_answers(project, tmp_path):
    accept(project, KEEP)
    copy = shutil.copytree(
        project.path, tmp_path / "elsewhere", ignore=shutil.ignore_patterns("__*")
    )
    command = [sys.executable, "-m", "pytest", KEEP, "-k", "sound"]
    said = [
        subprocess.run(command, cwd=at, capture_output=True, text=True).stdout
        for at in (project.path, copy)
    ]
    assert "Made 15 calls" in said[1]


def test_workers_give_the_serial_results(project):
    accept(project)
    expected = project.csv("out")
    project.run("--glide-workers=2", "--import-mode=importlib", KEEP, report="out", process=True)
    assert project.csv("out") == expected


def test_a_kill_loses_only_the_last_seconds(project):
    slow = "import os, time\nclass Slow(dict):\n  def __getitem__(self, case):\n"
    slow += "    time.sleep(0.01); open('calls', 'a').write('.'); return 1.0\nSCALES = Slow()"
    write(project, more=slow)
    command = [sys.executable, "-m", "pytest", KEEP, "-k", "sound", "-W", "ignore"]
    calls = project.path / "calls"
    with subprocess.Popen(command, cwd=project.path, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not (calls.exists() and calls.stat().st_size > 450):
            time.sleep(0.05)
        os.kill(process.pid, signal.SIGKILL)
    kept = len(load_answers(project.path / "answers"))
    # A call takes a hundredth of a second or more.
    assert 0 < kept <= calls.stat().st_size < kept + 400
    project.run(KEEP, "-k", "sound", "--glide-budget=20", "-W", "ignore", report="out")
    assert project.tested()[0]["reused"] == kept


def test_an_interrupt_keeps_the_checks_that_its_test_had_made(project):
    project.write("""
        def test_two(coverage_check):
            coverage_check(ge.ppi, Binary(), levels=0.9)
            raise KeyboardInterrupt
    """)
    project.run(report="out", process=True)
    assert [cell["verdict"] for cell in project.tested()] == ["pass"]
    assert project.results()["missing_tests"] == ["test_it.py::test_two"]


def test_a_draw_cannot_skip_its_check(project):
    project.write("""
        def draw(rng):
            return {"x": x} if (x := rng.normal()) < 2.5 else pytest.skip("too large")

        def test_it(coverage_check):
            coverage_check(lambda x: ge.Estimate(x, 1), Custom(draw, truth=0))
    """)
    project.run().assert_outcomes(failed=1)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--glide-budget=0", "*--glide-budget must be a whole number*"),
        ("--glide-workers=many", "*--glide-workers must be a whole number*"),
        ("--glide-allow-known", "*Add --glide-compare=FILE*"),
    ],
)
def test_bad_options_are_refused(project, option, message):
    write(project)
    project.run(option).stderr.fnmatch_lines([message])
