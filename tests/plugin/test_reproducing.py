"""The same seed gives the same results however a run is arranged, and a failure can be rerun."""

import re
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from pytest_glide import Binary, dataset
from pytest_glide.plugin.commands import command

MIXED = """
register(ge.ppi_plus_plus, vectorized=True)
register(lambda y_true, y_proxy, rng: ge.ptd(y_true, y_proxy, rng=rng, n_bootstrap=400), name="ptd",
         scenario=Gaussian(n_labeled=200, n_unlabeled=200), vectorized=True)
register(ge.true_only, name="plain")
"""


def test_results_do_not_depend_on_workers_order_selection_or_hash_seed(project, monkeypatch):
    project.write(conftest=MIXED)
    project.run(report="serial").assert_outcomes(passed=6)
    monkeypatch.setenv("PYTHONHASHSEED", "4321")
    monkeypatch.delenv("PYTEST_ADDOPTS")
    arrangements = {
        "workers": ["-n", "2", "-p", "no:randomly"],
        "alone": ["-p", "no:xdist", "-p", "no:randomly"],
        "strict": [
            "-W",
            "error",
            "--strict-markers",
            "--import-mode=importlib",
            "--cov=.",
            "-p",
            "randomly",
        ],
    }
    for name, arguments in arrangements.items():
        project.run(*arguments, report=name, process=True).assert_outcomes(passed=6)
        assert project.csv(name) == project.csv("serial"), name
    project.run("-k", "ptd and 0.9", report="picked")
    picked = project.csv("picked").splitlines()
    assert len(picked) == 7
    assert set(picked) <= set(project.csv("serial").splitlines())


@pytest.mark.parametrize("mode", ["each", "loadgroup"])
def test_other_ways_to_spread_tests_give_the_serial_result(project, mode):
    project.write("""
        @pytest.mark.xdist_group("slow")
        @pytest.mark.parametrize("n", [300, 400])
        def test_it(n, coverage_check):
            coverage_check("ppi_plus_plus", Binary(n_labeled=n))
    """)
    project.run(report="serial")
    assert project.run("-n", "2", f"--dist={mode}", report="spread").ret == 0
    assert project.csv("spread") == project.csv("serial")


def test_a_test_that_every_worker_runs_is_as_bad_as_its_worst_run(project):
    project.write("""
        def test_it(coverage_check, worker_id):
            coverage_check(scaled(0.5 if worker_id == "gw1" else 1), Binary(), vectorized=True)
    """)
    project.run("-n", "2", "--dist=each", report="out").assert_outcomes(passed=1, failed=1)
    assert [cell["verdict"] for cell in project.tested()] == ["fail", "fail"]


def test_workers_share_one_random_seed_which_is_printed(project):
    project.write()
    result = project.run("-n", "2", "--glide-seed=random", report="first")
    (seed,) = re.findall(r"Profile ci, seed (\d+)", result.stdout.str())
    project.run(f"--glide-seed={seed}", report="again")
    project.run(report="zero")
    assert project.csv("first") == project.csv("again") != project.csv("zero")


def test_shards_merge_into_the_serial_result(project):
    project.write(conftest=MIXED)
    for name, arguments in {
        "all": [],
        "a": ["-k", "0.5"],
        "b": ["-k", "not 0.5"],
        "odd": ["--glide-seed=1", "-k", "plus"],
    }.items():
        project.run(*arguments, report=name)

    def merge(*names):
        files = [f"{name}/results.json" for name in names]
        return project.pytester.run(sys.executable, "-m", "pytest_glide", *files, "--report=merged")

    assert merge("b", "a", "b").ret == 0
    assert project.csv("merged") == project.csv("all")
    refused = merge("a", "odd")
    assert refused.ret == 2
    refused.stderr.fnmatch_lines(["*clash in their seed: 0 and 1*"])


def test_socket_workers_need_no_shared_folder(project, tmp_path):
    project.write(conftest=MIXED)
    project.run("--glide-seed=1", report="stored")
    compare = "--glide-compare=stored/results.json"
    project.run(compare, report="serial")
    with ExitStack() as stack:
        gateways = []
        for name in ("first", "second"):
            folder = tmp_path / name
            shutil.copytree(
                project.path,
                folder,
                ignore=shutil.ignore_patterns("stored", "serial", "__pycache__"),
            )
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", 0))
                address = f"127.0.0.1:{probe.getsockname()[1]}"
            command = [sys.executable, "-u", "-m", "execnet.script.socketserver", address]
            server = stack.enter_context(
                subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE)
            )
            stack.callback(server.kill)
            assert b"Entering Accept loop" in server.stdout.readline()
            gateways += ["--tx", f"socket={address}//chdir={folder}"]
        result = project.run("--dist=load", *gateways, compare, report="remote", process=True)
    result.assert_outcomes(passed=6)
    result.stdout.fnmatch_lines(["*0 worse, 0 better, 12 same*"])
    assert project.csv("remote") == project.csv("serial")
    assert not list(tmp_path.rglob("results.*"))


def printed(result, label):
    return next(line for line in result.outlines if line.startswith(f"{label}: "))[len(label) + 2 :]


def rerun(project, command, *more, stdin=b""):
    return project.pytester.run(sys.executable, "-m", *shlex.split(command), *more, stdin=stdin)


def test_the_printed_commands_give_the_same_miss(project, monkeypatch):
    project.write(conftest="""register(scaled(0.7), name="it's a|b")""")
    monkeypatch.chdir(project.pytester.mkdir("elsewhere"))
    first = project.run("..", "-k", "0.9", "--glide-seed=random", "--glide-profile=published")
    again = rerun(project, printed(first, "Reproduce"))
    again.assert_outcomes(failed=1)
    again.stdout.fnmatch_lines([next(line for line in first.outlines if " covers " in line)])
    replayed = rerun(
        project, printed(first, "Replay"), "--pdb", stdin=b"p factor, len(y_true)\nc\n"
    )
    replayed.assert_outcomes(failed=1)
    replayed.stdout.fnmatch_lines(["*which misses the truth, 0.55.", "*(0.7, 1500)*"])


@pytest.mark.parametrize("ini", ["", "glide_report = out", "addopts = --glide-report=out"])
def test_reproducing_a_failure_leaves_the_full_report(project, ini):
    project.write(conftest="register(scaled(0.7), vectorized=True)")
    project.pytester.makeini(f"[pytest]\n{ini}")
    first, folder = project.pytester.runpytest(), project.path / ("out" if ini else "glide-report")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    rerun(project, printed(first, "Reproduce")).assert_outcomes(failed=1)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_commands_are_quoted_for_cmd_on_windows(monkeypatch):
    mslex = pytest.importorskip("mslex")
    words = ["pytest", "tests\\test_it.py::test[it's a|b]", "test[a&b-100%]", "--glide-seed=0"]
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        line = command(words)
    assert line.startswith(f'pytest "{words[1]}" ')
    assert mslex.split(line) == words


@pytest.mark.parametrize("vectorized", [False, True])
def test_replay_stops_where_the_estimator_raises(project, vectorized):
    project.write(
        f"""
        def fragile(y_true):
            total = np.nansum(y_true, axis=-1)
            if np.any(total > 300):
                raise OverflowError(f"{{total.max():.0f}} ones")
            return ge.true_only(y_true)

        def test_two_checks(coverage_check):
            coverage_check("ppi_plus_plus", Binary())
            coverage_check(fragile, Binary(), vectorized={vectorized})
        """
    )
    first = project.run()
    index, ones = re.search(
        r"replication (\d+), it raises OverflowError: (\d+)", first.stdout.str()
    ).groups()
    assert dataset(Binary(), int(index))["y_labeled"].sum() == int(ones)
    replayed = rerun(
        project, printed(first, "Replay"), "--pdb", stdin=b"p int(total.max()) + 1000\nc\n"
    )
    replayed.stdout.fnmatch_lines(
        [f"E*OverflowError: {ones} ones", "> *test_it.py(*)fragile()", f"*1{ones}"]
    )
    for result in (first, replayed):
        result.stdout.no_fnmatch_line("*pytest_glide/*")
    assert not (project.path / "glide-report").exists()


def test_replaying_a_good_replication_is_not_a_pass(project):
    project.write(conftest="register(scaled(9))")
    result = project.run("--glide-replay=3", "-rs")
    result.assert_outcomes(skipped=2)
    result.stdout.fnmatch_lines(["*In replication 3 of*holds the truth*"])
