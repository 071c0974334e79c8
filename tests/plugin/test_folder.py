"""Only our own files are replaced, by one run at a time, and no oddity costs the user a report."""

import json
import os
import pickle
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import glide_estimators as ge
from pytest_glide import Binary, InputError, evaluate, load_results, write_reports
from pytest_glide.reports import plots
from pytest_glide.reports.folder import Folder, plain_pages
from pytest_glide.reports.ownership import foreign_files
from pytest_glide.reports.stored import encode_cells, read_run, to_json
from pytest_glide.reports.sweeps import sweeps
from pytest_glide.reports.tables import as_run
from pytest_glide.reports.unfinished import Journal

FORMAT_1 = Path(__file__).parent / "format-1.json"
USERS_FILES = {
    "results.csv": "test,estimator\n1,2\n",
    "report.md": "# Coverage report\n\n**Mine**\n",
    "steps.csv": "day,steps\n1,9000\n",
    "report.html": "<!doctype html><h1>Coverage report</h1>",
    "results.json": '{"format": 1, "accuracy": 0.9}',
}


@pytest.fixture(scope="module")
def table():
    grid = [Binary(correlation=0.5), Binary(correlation=0.9, n_labeled=400)]
    return evaluate(ge.ppi, grid, levels=0.9, vectorized=True)


def fill(folder, files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")


def texts(folder):
    return {path.name: path.read_text("utf-8") for path in folder.iterdir()}


def test_a_folder_with_the_users_files_is_refused_before_any_simulation(spread):
    fill(spread.path / "results", USERS_FILES)
    spread.write(conftest="register(lambda y_true: open('called', 'w').close(), name='spy')")
    result = spread.run(report="results")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*did not write its*steps.csv*Move them, or choose another*"])
    assert texts(spread.path / "results") == USERS_FILES
    assert not (spread.path / "called").exists()


@pytest.mark.parametrize("name", USERS_FILES)
def test_the_same_holds_without_pytest(tmp_path, table, name):
    fill(tmp_path, {name: USERS_FILES[name]})
    with pytest.raises(InputError, match=f"did not write its {name},"):
        write_reports(table, tmp_path)
    assert texts(tmp_path) == {name: USERS_FILES[name]}


def test_merging_refuses_them_too(project):
    fill(project.path / "results", USERS_FILES)
    result = project.pytester.run(
        sys.executable, "-m", "pytest_glide", FORMAT_1, "--report=results"
    )
    assert result.ret == 2
    assert texts(project.path / "results") == USERS_FILES


def test_a_file_that_the_user_adds_to_our_folder_is_theirs(tmp_path, table):
    write_reports(table[:3], tmp_path)
    fill(tmp_path, {"steps.csv": USERS_FILES["steps.csv"], "notes.txt": "mine"})
    table.to_csv(tmp_path / "results.csv", index=False)
    assert foreign_files(tmp_path) == ["results.csv", "steps.csv"]


def test_a_file_that_appears_during_the_run_is_spared_and_the_rest_is_written(project):
    project.write("""
        def test_it(coverage_check):
            coverage_check("ppi_plus_plus", Binary())
            with open("out/results.csv", "w") as file:
                file.write("mine")
    """)
    result = project.run(report="out")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stdout.fnmatch_lines(["ERROR:*did not write its results.csv*"])
    assert (project.csv("out"), len(project.tested())) == (b"mine", 2)


def test_files_of_the_first_release_are_ours_even_after_a_checkout(tmp_path):
    columns = "replications,coverage,coverage_low,change,change_note,first_bad"
    released = {
        "results.json": json.dumps(json.loads(FORMAT_1.read_text()), indent=2, sort_keys=True),
        "results.csv": f"test,estimator,scenario,correlation,level,{columns}\r\n",
        "steps.csv": "test,estimator,role,scenario,correlation,level,step,miscoverage,first_misses",
        "report.md": "# Coverage report\r\n\r\n**4 cells, all as expected.** Profile ci, seed 0.",
        "report.html": '<!doctype html>\n<body>\n<h1>Coverage report</h1>\n<p class="banner">',
    }
    fill(tmp_path, released)
    assert foreign_files(tmp_path) == []
    write_reports(load_results(FORMAT_1), tmp_path)
    assert foreign_files(tmp_path) == []
    assert texts(tmp_path).keys() >= released.keys()


def test_two_runs_at_once_leave_the_files_of_one(project):
    project.write("""
        import os, time

        def test_it(coverage_check, request):
            seed = request.config.getoption("glide_seed")
            open(seed, "w").close()
            while not (os.path.exists("1") and os.path.exists("2")):
                time.sleep(0.01)
            coverage_check(scaled(1 / int(seed)), Binary(), levels=0.9, vectorized=True)
    """)
    command = [sys.executable, "-m", "pytest", "--glide-report=out"]
    runs = [subprocess.Popen([*command, f"--glide-seed={seed}"]) for seed in (1, 2)]
    assert [run.wait(100) for run in runs] == [0, 1]
    write_reports(load_results(project.path / "out/results.json"), project.path / "again")
    assert texts(project.path / "out") == texts(project.path / "again")


def test_a_run_waits_while_another_puts_its_files_in_place(tmp_path, monkeypatch):
    stored, folder = read_run(FORMAT_1), Folder(tmp_path)
    first, second = (replace(stored, cells=[], stopped=name) for name in ("First.", "Second."))
    other = threading.Thread(target=folder.publish, args=[plain_pages(second)])
    move = Path.replace

    def move_and_let_the_other_in(draft, target):
        move(draft, target)
        if other.ident is None:
            other.start()
            other.join(0.5)

    monkeypatch.setattr(Path, "replace", move_and_let_the_other_in)
    folder.publish(plain_pages(first))
    other.join()
    assert all("Second." in texts(tmp_path)[name] for name in ("report.md", "report.html"))


def test_a_run_never_writes_into_the_journal_of_another(tmp_path):
    stored, folder = read_run(FORMAT_1), Folder(tmp_path)
    first = Journal(folder, replace(stored, cells=[], missing_tests=["a", "b"]), [])
    Journal(folder, replace(stored, cells=[], missing_tests=["c", "d"]), [])
    before, cells = texts(tmp_path), encode_cells(stored.cells[:1])
    assert first.add("a", cells, missing=False, failed=False)
    assert texts(tmp_path) == before
    # Once the other has ended, the first asks to start its journal again.
    folder.publish({"results.json": to_json(stored)} | plain_pages(stored))
    assert not first.add("b", cells, missing=False, failed=False)


@pytest.mark.parametrize("side", ["r.lower, np.inf + r.upper", "r.lower - np.inf, r.upper"])
def test_a_sequence_with_one_infinite_side_is_drawn(project, side):
    project.write(f"""
        def one_sided(y_labeled, confidence_level):
            mean = y_labeled.cumsum(-1) / (n := np.arange(1, y_labeled.shape[-1] + 1))
            r = type("Bounds", (), dict(lower=mean - 9 / n**0.5, upper=mean + 9 / n**0.5))
            return {side}

        def test_it(coverage_check):
            coverage_check(one_sided, Stream(Gaussian(n_labeled=100)), levels=0.9, vectorized=True)
    """)
    assert project.run(report="out").ret == 0
    assert "Mean width by step" in texts(project.path / "out")["report.html"]


def test_a_fault_in_drawing_costs_only_the_pictures(project, monkeypatch, table):
    monkeypatch.setattr(plots, "sweep_pictures", lambda sweep: 1 / 0)
    project.write()
    result = project.run(report="out")
    assert result.ret == 0
    said = "The pictures could not be drawn: ZeroDivisionError"
    result.stdout.fnmatch_lines([f"{said}*"])
    files = texts(project.path / "out")
    assert said in files["report.html"]
    assert all("ppi_plus_plus" in files[name] for name in USERS_FILES.keys() - {"steps.csv"})
    with pytest.warns(RuntimeWarning, match=said):
        write_reports(table, project.path / "out")


def test_a_lone_surrogate_in_a_message(spread):
    spread.write(
        conftest="""
        @register
        def raising(y_true):
            raise ValueError("no file caf" + chr(0xDCE9))
        """
    )
    spread.run(report="out").assert_outcomes(failed=2)
    for name in ("report.md", "report.html"):
        assert r"no file caf\udce9" in texts(spread.path / "out")[name]


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_merging_under_a_narrow_locale(tmp_path, table, encoding):
    run = as_run(table)
    cells = [replace(cell, estimator="θ̂ ≥ \udce9") for cell in run.cells]
    (tmp_path / "in.json").write_text(to_json(replace(run, cells=cells)))
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    result = subprocess.run(
        [sys.executable, "-m", "pytest_glide", tmp_path / "in.json", f"--report={tmp_path}/out"],
        env=os.environ | locale | {"PYTHONIOENCODING": encoding},
        capture_output=True,
    )
    assert (result.returncode, result.stderr) == (0, b"")
    assert b"2 cells, all as expected." in result.stdout
    assert "θ̂ ≥" in texts(tmp_path / "out")["results.csv"]


def through_parquet(frame, path):
    pytest.importorskip("pyarrow")
    frame.to_parquet(path)
    return pd.read_parquet(path)


@pytest.mark.parametrize(
    "trip",
    [
        through_parquet,
        lambda frame, _: pickle.loads(pickle.dumps(frame)),
        lambda frame, _: pd.concat([frame[:3], frame[3:]]),
        lambda frame, _: frame.query("level > 0").assign(mine=1),
    ],
    ids=["parquet", "pickle", "concat", "filter"],
)
def test_a_table_keeps_its_run(tmp_path, table, trip):
    for frame in (table, load_results(FORMAT_1)):
        run, again = as_run(frame), as_run(trip(frame, tmp_path / "table"))
        assert json.loads(to_json(again)) == json.loads(to_json(run))
    assert json.loads(table.attrs["run"])["seed"] == 0


def test_joined_and_sorted_tables_keep_each_method_beside_its_own_baselines(tmp_path, table):
    other = evaluate(ge.ppi_plus_plus, Binary(n_labeled=300), replications=500, vectorized=True)
    joined = pd.concat([table, other]).sort_values("coverage")
    entries = [entry for sweep in sweeps(as_run(joined).cells) for entry in sweep.entries]
    assert len(entries) == 4
    for _, cell, beside in entries:
        assert [c.scenario for c in beside.values()] == [cell.scenario] * 2
    write_reports(joined, tmp_path)
    assert len(load_results(tmp_path / "results.json")) == len(joined)
    with pytest.raises(InputError, match="not of one run"):
        write_reports(pd.concat([table, load_results(FORMAT_1)]), tmp_path)
