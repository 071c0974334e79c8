"""Changes between runs, each of which spoils only the 3% of datasets near x = 0."""

import os
import subprocess
import sys

import pytest

from pytest_glide import load_answers

SUITE = """
import importlib, os, pathlib

def shift():
    return {shift}

def method(x):
    return ge.Estimate(x + shift() if abs(x) < 0.04 else x, 1)

def test_it(coverage_check):
    scenario = Custom(lambda rng: {{"x": rng.normal()}}, truth=0)
    coverage_check(method, scenario, levels=0.9, replications=3000)
"""
KEEP = "--glide-store=answers"
SHIFTS = """(
    importlib.import_module("late").SHIFT
    + float(os.environ["SHIFT"])
    + float(pathlib.Path("shift").with_suffix(".txt").read_text())
)"""


def night(project, *options, process=False):
    project.run(KEEP, *options, report="out", process=process)
    (cell,) = project.tested()
    return cell


@pytest.mark.parametrize("options", [[], ["--glide-workers=2"]], ids=["here", "on workers"])
def test_what_only_a_rare_branch_reads_is_watched(project, monkeypatch, options):
    def write(module=0, variable=0, file=0):
        (project.path / "late.py").write_text(f"SHIFT = {module}")
        monkeypatch.setenv("SHIFT", str(variable))
        (project.path / "shift.txt").write_text(str(file))

    project.write(SUITE.format(shift=SHIFTS), conftest="")
    write()
    assert night(project, *options, process=True)["verdict"] == "pass"
    # A rerun does not take that branch, and must not forget what it reads.
    assert night(project)["calls"] <= 20
    for way in ("module", "variable", "file"):
        write(**{way: 99})
        assert "changed" in night(project, "--glide-budget=200")["answers_note"], way
        write()
        assert night(project)["calls"] <= 20, way


def test_a_file_that_is_edited_during_a_run_is_not_credited_with_its_answers(project):
    (project.path / "late.py").write_text("SHIFT = 0")
    edits = """
        import late, pathlib

        def draw(rng):
            if (x := rng.normal()) > 3:
                pathlib.Path(late.__file__).write_text("SHIFT = 99")
            return {"x": x}
    """
    suite = SUITE.format(shift='importlib.import_module("late").SHIFT')
    suite = suite.replace('lambda rng: {"x": rng.normal()}', "conftest.draw")
    project.write(f"import conftest{suite}", conftest=edits)
    assert night(project, process=True)["verdict"] == "pass"
    assert night(project, process=True)["verdict"] == "fail"


def test_two_closures_of_one_name_at_once_keep_their_own_answers(project):
    project.write(
        """
        import time

        def making(shift):
            def method(x):
                time.sleep(0.0003)
                return ge.Estimate(x + shift * (abs(x) < 0.04), 1)
            return method

        @pytest.mark.parametrize("shift", [0, 99])
        def test_it(shift, coverage_check):
            scenario = Custom(lambda rng: {"x": rng.normal()}, truth=0)
            options = {"replications": 1000, "max_replications": 1000}
            coverage_check(making(shift), scenario, levels=0.9, **options)
        """,
        conftest="",
    )
    project.run(report="plain")
    assert len({cell["misses"] for cell in project.tested("plain")}) == 2
    project.run("-n2", KEEP, "--glide-budget=20")
    for _ in range(2):
        project.run("-n2", KEEP, report="out")
        assert project.csv("out") == project.csv("plain")
    assert [cell["calls"] for cell in project.tested()] == [15, 15]
    assert set(load_answers(project.path / "answers").method) == {"method", "method (2)"}


def test_a_difference_that_shows_after_the_verdicts_has_them_made_again(project):
    """Level 0.95 fails at once. Its stored answers are confirmed only as more are banked."""
    suite = """
        NORMAL = Custom(lambda rng: {{"x": rng.normal()}}, truth=0)
        LATER = [dataset(NORMAL, index)["x"] for index in range(120, 450)]

        def method(x, alpha):
            margin = 0.1 if alpha < 0.1 else 1.2816
            centre = x + {shift} * (x in LATER and abs(x) < 0.8)
            return centre - margin, centre + margin

        def test_it(coverage_check):
            coverage_check(method, NORMAL, levels=[0.8, 0.95])
    """
    project.write(suite.format(shift=0), conftest="")
    project.run(KEEP)
    project.write(suite.format(shift=99), conftest="")
    project.run(report="plain")
    project.run(KEEP, report="out")
    assert project.csv("out") == project.csv("plain")


CELLS = """
import glide_estimators as ge, pytest_glide as glide
normal = glide.Custom(lambda rng: {"x": rng.normal()}, truth=0)
def shift(): return 0
def method(x): return ge.Estimate(x + shift() * (abs(x) < 0.04), 1)
def show(): print("CELL", *glide.evaluate(method, normal, levels=0.9, store="kept").iloc[0][NAMES])
NAMES = ["verdict", "calls"]
show()
show()
def shift(): return 99
show()
"""


def test_a_function_that_is_redefined_in_ipython(tmp_path):
    session = "import sys, IPython; shell = IPython.InteractiveShell.instance()\n"
    session += "for cell in sys.stdin: shell.run_cell(cell, store_history=True).raise_error()"

    def shown():
        environment = os.environ | {"IPYTHONDIR": str(tmp_path / "profile")}
        command = [sys.executable, "-c", session]
        said = subprocess.check_output(
            command, input=CELLS, text=True, cwd=tmp_path, env=environment
        )
        return [line.split()[1:] for line in said.splitlines() if line.startswith("CELL")]

    (first, _), again, (changed, _) = shown()
    assert (first, again, changed) == ("pass", ["pass", "15"], "fail")
    assert shown() == [["pass", "15"], ["pass", "15"], ["fail", "15"]]
