"""A run that is cut short keeps what it finished."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_glide import load_results, write_reports

THREE_TESTS = """
import os, signal, time

def wait_for_test_1():
    while not os.path.exists("test_1 reported"):
        time.sleep(0.05)

def doomed(y_true):
    {}

def test_1(coverage_check):
    coverage_check("ppi_plus_plus", Binary())

def test_2(coverage_check):
    coverage_check(doomed, Binary())

def test_3(coverage_check):
    coverage_check("ppi_plus_plus", Binary())
"""
MARK_PROGRESS = """
import os
import signal

register(ge.ppi_plus_plus, vectorized=True)
# A suite that was started in the background inherits an ignored SIGINT.
if os.environ.get("PYTEST_XDIST_WORKER") is None:
    signal.signal(signal.SIGINT, signal.default_int_handler)

def pytest_runtest_logfinish(nodeid):
    if os.environ.get("PYTEST_XDIST_WORKER") is None:
        open(nodeid[-6:] + " reported", "w").close()
"""


@pytest.mark.parametrize(
    ("doom", "arguments", "missing"),
    [
        ("os._exit(1)", ["-n", "2"], [2]),
        ("os.kill(os.getpid(), signal.SIGINT); time.sleep(9)", [], [2, 3]),
        (
            "wait_for_test_1(); os.kill(os.getppid(), signal.SIGINT); time.sleep(2); os._exit(1)",
            ["-n", "2", "-k", "not 3"],
            [2],
        ),
        ("return None", ["-x"], [3]),
        ("time.sleep(60)", ["--timeout=3"], [2]),
        ("time.sleep(60)", ["--timeout=3", "-n", "2"], [2]),
    ],
    ids=[
        "killed worker",
        "ctrl-c",
        "ctrl-c xdist",
        "-x",
        "timeout",
        "timeout xdist",
    ],
)
def test_what_finished_is_reported(project, doom, arguments, missing):
    project.write(THREE_TESTS.format(doom), MARK_PROGRESS)
    assert project.run(*arguments, report="out", process=True).ret != 0
    results = project.results()
    assert results["complete"] is False
    assert results["missing_tests"] == [f"test_it.py::test_{number}" for number in missing]
    assert project.tested()[0]["test"] == "test_it.py::test_1"
    for name in ("report.md", "report.html"):
        text = (project.path / "out" / name).read_text(encoding="utf-8")
        assert "INCOMPLETE" in text
        assert f"test_{missing[0]}" in text


def test_a_timeout_that_ends_the_process(project):
    project.write(THREE_TESTS.format("time.sleep(60)"), MARK_PROGRESS)
    project.run("--timeout=5", "--timeout-method=thread", report="out", process=True)
    assert project.results()["missing_tests"] == ["test_it.py::test_2", "test_it.py::test_3"]
    assert project.tested()[0]["test"] == "test_it.py::test_1"
    assert "INCOMPLETE" in (project.path / "out/report.html").read_text(encoding="utf-8")


def test_stopping_at_the_first_failure_on_workers(project):
    project.write(
        conftest="for i in range(20): register(scaled(0.5), name=f'bad{i}', vectorized=True)"
    )
    project.run("-x", "-n", "2", report="out")
    done, missing = {cell["test"] for cell in project.tested()}, project.results()["missing_tests"]
    assert done
    assert missing
    assert len(done) + len(missing) == 40


def test_a_check_that_is_cut_short_keeps_the_earlier_ones(project):
    project.write("""
        def test_it(coverage_check):
            coverage_check("ppi_plus_plus", Binary())
            coverage_check(lambda y_true: pytest.fail("stop"), Binary())

        @pytest.mark.skip
        def test_skipped(coverage_check): pass
    """)
    project.run(report="out")
    assert (len(project.tested()), project.results()["missing_tests"]) == (
        2,
        ["test_it.py::test_it"],
    )


def test_subtests_send_each_cell_once(spread):
    if not hasattr(pytest, "Subtests"):
        pytest.skip("subtests came with pytest 9")
    spread.write("""
        def test_it(coverage_check, subtests):
            for n in (300, 400):
                with subtests.test(n=n):
                    coverage_check("ppi_plus_plus", Binary(n_labeled=n), levels=0.9)
    """)
    spread.run(report="out")
    assert [cell["n_labeled"] for cell in spread.tested()] == [300, 400]


def test_a_noisy_estimator_floods_no_log_and_changes_no_verdict(spread):
    spread.write(
        conftest="""
        import logging, warnings

        register(ge.ppi, vectorized=True)

        @register
        def noisy(y_true):
            print("chatter"); warnings.warn("chatter"); logging.warning("chatter")
            result = ge.true_only(y_true)
            y_true[:] = 0; np.random.seed(0)
            return result
        """
    )
    result = spread.run("-W", "error", "-rA")
    result.assert_outcomes(passed=4, warnings=0)
    assert 1 <= result.stdout.str().count("chatter") <= 3


def test_an_unwritable_default_folder_is_refused_before_any_check(spread):
    spread.write(conftest="register(ge.ppi)")
    (spread.path / "glide-report").write_text("a file")
    result = spread.pytester.runpytest(*spread.workers)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert "Cannot write reports" in result.stdout.str() + result.stderr.str()
    assert "passed" not in result.outlines[-1]


def test_a_failed_write_leaves_the_old_files_whole(project, monkeypatch):
    project.write()
    project.run(report="out")
    folder = project.path / "out"
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    write = Path.write_bytes

    def disk_fills(path, data):
        write(path, data[:10])
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", disk_fills)
    with pytest.raises(OSError, match="No space"):
        write_reports(load_results(folder / "results.json")[:3], folder)
    result = project.run(report="out")
    assert result.ret != 0
    result.stdout.fnmatch_lines(["*as expected*", "ERROR: the reports could not be written*"])
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before


def test_a_slow_check_shows_progress_only_on_a_terminal(spread, monkeypatch):
    pty = pytest.importorskip("pty")
    spread.write(
        conftest="import pytest_glide.checks.progress as p; p.QUIET_SECONDS = 0; register(ge.ppi)"
    )
    monkeypatch.setenv("TERM", "xterm")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "pytest", "--glide-report=", "-k", "0.9", *spread.workers]
    piped = spread.pytester.run(*command)
    with spread.pytester.popen(command, stdout=subprocess.DEVNULL, stderr=theirs):
        pass
    os.write(theirs, b"\n")
    shown = os.read(ours, 4096)
    os.close(ours), os.close(theirs)
    assert re.search(rb"1,000 of about [\d,]+ replications, \S+ left: ppi in Binary", shown)
    assert "replications," not in piped.stdout.str() + piped.stderr.str()
