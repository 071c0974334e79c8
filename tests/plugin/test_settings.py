"""Where options come from, and which tests are selected."""

import pytest

QUICK = "def test_it(coverage_check): coverage_check('ppi_plus_plus', Binary())"
WORKERS_LACK_THE_ENVIRONMENT = """
import os
register(ge.ppi_plus_plus, vectorized=True)

def pytest_addoption(parser):
    parser.addoption("--glide-later")

@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart():
    os.environ["PYTEST_ADDOPTS"] = "-p no:randomly"
"""


def test_workers_take_every_option_from_the_controller(project, monkeypatch):
    tests = f"{QUICK}\ndef test_later(request): assert request.config.option.glide_later == '7'"
    project.write(tests, f"import pytest{WORKERS_LACK_THE_ENVIRONMENT}")
    project.pytester.runpytest("--glide-report=out", "-k", "not later")
    options = "--glide-profile=published --glide-compare=out/results.json --glide-later=7"
    monkeypatch.setenv("PYTEST_ADDOPTS", f"-p no:randomly --glide-seed=4 {options}")
    project.run("-n", "1", report="new").assert_outcomes(passed=2)
    (cell,) = project.tested("new")
    assert (cell["replications"], cell["seed"], cell["change"]) == (1000, 4, "same")


@pytest.mark.parametrize("written", ["1", '"1"'])
def test_the_seed_in_a_toml_table(project, written):
    (project.path / "tox.ini").unlink()
    project.pytester.makepyprojecttoml(f"[tool.pytest]\nglide_seed = {written}")
    project.write(QUICK)
    project.run(report="out").assert_outcomes(passed=1)
    assert project.results()["seed"] == 1


def test_a_check_that_the_marker_would_not_select_is_refused(spread):
    spread.write("""
        def by_name(request):
            request.getfixturevalue("coverage" + "_check")("ppi_plus_plus", Binary())

        def test_unmarked(request): by_name(request)

        @pytest.mark.coverage
        def test_marked(request): by_name(request)
    """)
    result = spread.run()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*test_unmarked*", "*-m coverage would leave it out. Take the*"])
