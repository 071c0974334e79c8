"""However a run ends, the folder describes that run or says that it is unfinished."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import glide_estimators as ge
from pytest_glide import Binary, evaluate, load_results, write_reports
from pytest_glide.reports.folder import Folder
from pytest_glide.reports.stored import encode_cells, read_run
from pytest_glide.reports.unfinished import Journal

STORED = read_run(Path(__file__).parent / "format-1.json")
THREE_FAILURES = """
import ctypes, os, signal, time

@pytest.mark.parametrize("n", range(3))
def test_narrow(n, coverage_check):
    coverage_check(scaled(0.5), Binary(), levels=0.9, vectorized=True)

def test_the_end(coverage_check):
    while not all(os.path.exists(f"{{n}} reported") for n in range(3)):
        time.sleep(0.05)
    main = os.getppid() if "PYTEST_XDIST_WORKER" in os.environ else os.getpid()
    {}
    os._exit(1)
"""
MARK_PROGRESS = """
import os

def pytest_runtest_logfinish(nodeid):
    if "PYTEST_XDIST_WORKER" not in os.environ:
        open(nodeid[-2] + " reported", "w").close()
"""


@pytest.fixture(scope="module")
def green_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("green")
    write_reports(evaluate(ge.ppi, Binary(), levels=0.9, vectorized=True), folder)
    return folder


@pytest.fixture
def out(project, green_folder):
    """A report folder that holds an earlier, green run."""
    return shutil.copytree(green_folder, project.path / "out")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def assert_unfinished(folder, results="results.json"):
    assert not (folder / "results.csv").exists()
    assert json.loads((folder / results).read_text())["complete"] is False
    for name in ("report.md", "report.html"):
        text = (folder / name).read_text(encoding="utf-8")
        assert "INCOMPLETE" in text
        assert "as expected" not in text


def run_in_own_group(project, *arguments):
    command = [sys.executable, "-m", "pytest", "--glide-report=out", *project.workers, *arguments]
    return subprocess.run(command, start_new_session=True, capture_output=True, timeout=100)


def redraw(project, path="out/results.json"):
    return project.pytester.run(sys.executable, "-m", "pytest_glide", path, "--report=out")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("ending", "workers"),
    [
        ("os.kill(main, signal.SIGTERM)", []),
        ("os.kill(main, signal.SIGTERM)", ["-n", "2"]),
        ("os.killpg(0, signal.SIGTERM)", ["-n", "2"]),
        ("os.kill(main, signal.SIGKILL)", ["-n", "2"]),
        ("ctypes.string_at(0)", []),
        ("os._exit(0)", []),
    ],
)
def test_finished_tests_outlive_the_main_process(project, out, ending, workers):
    project.write(THREE_FAILURES.format(ending), MARK_PROGRESS)
    run_in_own_group(project, *workers)
    assert_unfinished(out)
    assert [cell["verdict"] for cell in project.tested()] == ["fail"] * 3
    assert project.results()["missing_tests"] == ["test_it.py::test_the_end"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_killed_run_can_be_drawn_and_spares_what_it_is_compared_with(project, out):
    before = (out / "results.json").read_bytes()
    project.write(THREE_FAILURES.format("os.kill(main, signal.SIGKILL)"), MARK_PROGRESS)
    run_in_own_group(project, "--glide-compare=out/results.json")
    assert_unfinished(out, "results.new.json")
    assert "python -m pytest_glide results.new.json" in (out / "report.md").read_text()
    drawn = redraw(project, "out/results.new.json")
    assert drawn.ret == 1
    drawn.stdout.fnmatch_lines(["INCOMPLETE: 3 of 3 cells failed, and 1 test has no full result*"])
    assert "Zip plot" in (out / "report.html").read_text(encoding="utf-8")
    assert project.csv("out").splitlines()[-1].startswith(b"test_it.py::test_the_end,")
    assert (out / "results.json").read_bytes() == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_kill_in_the_first_fixture_leaves_no_old_report(spread, out):
    spread.write("""
        import os, signal, time

        @pytest.fixture
        def slow():
            deadline = time.time() + 20
            while "INCOMPLETE" not in open("out/report.md").read() and time.time() < deadline:
                time.sleep(0.05)
            time.sleep(0.5)
            os.killpg(0, signal.SIGTERM)

        def test_it(slow, coverage_check): pass
    """)
    run_in_own_group(spread)
    assert_unfinished(out)
    assert spread.results()["missing_tests"] == ["test_it.py::test_it"]


def test_a_collection_error_leaves_no_old_report_and_loses_no_results(spread, out):
    before = (out / "results.json").read_bytes()
    spread.write("import absent")
    for _ in range(2):
        assert spread.run(report="out").ret != 0
    assert_unfinished(out)
    assert spread.results()["missing_tests"] == ["test_it.py"]
    assert (out / ".results.previous.json").read_bytes() == before
    refused = spread.run("--glide-compare=out/results.json")
    refused.stderr.fnmatch_lines(["*no results to compare with*.results.previous.json*"])


def test_a_file_that_cannot_be_collected_is_named_beside_the_tests_that_ran(spread):
    spread.write()
    spread.pytester.makepyfile(test_broken="import absent")
    result = spread.run("--continue-on-collection-errors", report="out")
    result.stdout.fnmatch_lines(["INCOMPLETE: 4 cells finished, and 1 test has no full result."])
    assert spread.results()["missing_tests"] == ["test_broken.py"]


@pytest.mark.parametrize(
    ("conftest", "argument"),
    [
        ("import absent", "-q"),
        ("def pytest_configure(): 1 / 0", "-q"),
        ("", "--no-such-option"),
        ("", "--glide-seed=x"),
        ("", "test_absent.py"),
    ],
)
@pytest.mark.parametrize("comparing", [False, True])
def test_an_error_before_the_first_test(project, out, conftest, argument, comparing):
    before = (out / "results.json").read_bytes()
    project.write(conftest=conftest)
    compare = ["--glide-compare=out/results.json"] * comparing
    assert project.run(argument, *compare, report="out").ret != 0
    assert_unfinished(out, "results.new.json" if comparing else "results.json")
    assert (
        out / ("results.json" if comparing else ".results.previous.json")
    ).read_bytes() == before
    project.run(argument, report="absent")
    assert not (project.path / "absent").exists()


def test_a_worker_that_crashes_while_collecting(project, out):
    project.write("import os; os._exit(1)")
    project.run("-n", "1", "--max-worker-restart=0", report="out")
    assert_unfinished(out)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--collect-only"],
        ["--collect-only", "test_absent.py"],
        ["--glide-replay=0"],
        ["--fixtures"],
        ["--setup-plan"],
        ["--help"],
        ["-k", "nothing"],
    ],
    ids=" ".join,
)
def test_looking_touches_nothing(project, out, arguments):
    before = contents(out)
    project.write()
    project.run(*arguments, report="out")
    assert contents(out) == before


def test_a_session_without_checks_touches_nothing_and_loads_nothing(spread, out):
    before = contents(out)
    spread.pytester.makepyfile("def test_good(): pass\ndef test_bad(): assert False")
    spread.pytester.makeconftest("""
        import sys

        def pytest_unconfigure():
            print("loaded:", [m for m in ("numpy", "pytest_glide.reports") if m in sys.modules])
    """)
    result = spread.run(report="out", process=True)
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["loaded: [[][]]"])
    assert contents(out) == before


def test_a_run_that_skips_every_check_is_not_green(project, out):
    project.write("@pytest.mark.skip\ndef test_it(coverage_check): pass")
    assert project.run(report="out").ret == 0
    assert "No check was made." in (out / "report.md").read_text()
    assert redraw(project).ret == 1


def test_a_test_that_fails_after_its_check_makes_every_report_red(spread):
    spread.write("""
        @pytest.fixture
        def leaky():
            yield
            raise OSError

        def test_assertion(coverage_check):
            assert coverage_check("ppi_plus_plus", Binary(), levels=0.9).cells[0].ess > 1e6

        @pytest.mark.coverage
        def test_teardown(request, leaky):
            request.getfixturevalue("coverage_check")("ppi_plus_plus", Binary(), levels=0.9)
    """)
    ran, merged = spread.run(report="out"), redraw(spread)
    assert merged.ret == 1
    pages = [(spread.path / "out" / n).read_text("utf-8") for n in ("report.md", "report.html")]
    for text in [ran.stdout.str().partition("statistical checks")[2], merged.stdout.str(), *pages]:
        assert "2 cells passed, but 2 tests failed for another reason." in text
        assert "test_it.py::test_assertion" in text
        assert "test_it.py::test_teardown" in text
    assert 'class="banner bad"' in pages[1]
    assert spread.csv("out").count(b"False,failed for another reason") == 2


NAMES = st.lists(st.text(min_size=1), unique=True, min_size=1, max_size=8)


@given(NAMES, st.data())
def test_the_journal_is_true_after_every_test(tmp_path_factory, names, data):
    folder = Folder(tmp_path_factory.mktemp("journal"))
    expected = replace(STORED, cells=[], missing_tests=names)
    journal = Journal(folder, expected, [])
    for name in data.draw(st.permutations(names)):
        count, missing, failed = data.draw(st.tuples(st.integers(0, 2), *[st.booleans()] * 2))
        cells = [replace(STORED.cells[0], test=name)] * count
        assert journal.add(name, encode_cells(cells), missing=missing, failed=failed)
        expected = replace(
            expected,
            cells=expected.cells + cells,
            missing_tests=[test for test in expected.missing_tests if missing or test != name],
            failed_tests=expected.failed_tests + [name] * failed,
        )
        found = json.loads(folder.results.read_text())
        assert found["cells"] == encode_cells(expected.cells)
        assert found["missing_tests"] == expected.missing_tests
        assert found["failed_tests"] == expected.failed_tests
        assert found["complete"] is False


def test_a_write_that_was_cut_short_costs_only_its_own_test(tmp_path):
    folder, names = Folder(tmp_path), ["first", "second"]
    journal = Journal(folder, replace(STORED, cells=[], missing_tests=names), [])
    for name in names:
        cells = encode_cells([replace(STORED.cells[0], test=name)])
        journal.add(name, cells, missing=name == "second", failed=False)
    folder.results.write_bytes(folder.results.read_bytes()[:-100])
    assert list(load_results(folder.results).test) == ["first"]


def test_the_journal_is_written_once_however_many_tests_there_are(spread, monkeypatch):
    published, publish = [], Folder.publish
    monkeypatch.setattr(Folder, "publish", lambda *both: published.append(1) or publish(*both))
    spread.write("""
        @pytest.mark.parametrize("n", range(30))
        def test_it(n, coverage_check):
            coverage_check("ppi_plus_plus", Binary(), levels=0.9)
            assert n % 2
    """)
    spread.run("--tb=no", report="out").assert_outcomes(passed=15, failed=15)
    # At the start, and at the end before and after drawing.
    assert len(published) == 3
