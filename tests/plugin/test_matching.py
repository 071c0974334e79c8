"""Which stored cell a cell is compared with, and what happens when a test loses one."""

import json
from dataclasses import replace
from pathlib import Path

from pytest_glide.reports.matching import StoredRun
from pytest_glide.reports.run import merged
from pytest_glide.reports.stored import read_run

COMPARE = "--glide-compare=out/results.json"
HELPERS = """
def normal(rng, beta=1):
    return {"x": rng.normal(0, beta, 20)}

def t(x):
    return ge.Estimate(x.mean(-1), FACTOR * x.std(-1, ddof=1) / 20**0.5, 19)

def other(x):
    return t(x)

@pytest.fixture
def check(coverage_check):
    def check(scenario=Custom(normal, truth=0), method=t, **options):
        coverage_check(method, scenario, vectorized=True, **{"levels": 0.9} | options)
    return check
"""


def write(project, tests, factor=1):
    project.write(f"FACTOR = {factor}\n{HELPERS}\n{tests}", conftest="")


def store(project, tests, *arguments):
    write(project, tests)
    assert project.pytester.runpytest("--glide-report=out", *arguments).ret == 0


def compared(project, tests, *arguments, factor=1):
    write(project, tests, factor)
    return project.run(COMPARE, *arguments)


def test_a_draw_that_closes_over_tmp_path_is_the_same_cell(spread):
    tests = """
def test_it(check, tmp_path):
    check(Custom(lambda rng: normal(rng, tmp_path.exists()), truth=0))
"""
    store(spread, tests)
    result = compared(spread, tests, factor=3)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*width rose by [12]??.?%*", "*1 worse, * 0 new, 0 missing."])
    assert "differ" not in result.stdout.str()


def test_a_simulated_truth_and_one_for_one_point_zero_keep_their_cells(project):
    tests = """
@pytest.mark.coverage(scenario=Custom(normal, truth={truth}, beta=2), beta=[{beta}])
def test_it(check, scenario): check(scenario)
"""
    store(project, tests.format(truth=1e-9, beta=1))
    write(project, tests.format(truth=2e-9, beta=1.0))
    result = project.run(COMPARE, report="new")
    result.stdout.fnmatch_lines(["*1 same, 0 new, 0 missing."])
    (old,), (new,) = project.tested(), project.tested("new")
    assert old["datasets"]
    assert (old["datasets"], old["width_mean"]) == (new["datasets"], new["width_mean"])


def test_other_datasets_under_the_same_seed_are_named(spread):
    tests = "def test_it(check): check(Custom(lambda rng: normal(rng, {}), truth=0))"
    store(spread, tests.format(1))
    compared(spread, tests.format(2)).stdout.fnmatch_lines(
        [
            "*width rose by *. Its datasets differ from the stored ones*",
            "Tests whose datasets differ from the stored ones, under the same seed:",
            "  test_it.py::test_it",
        ]
    )
    assert "differ" not in compared(spread, tests.format(1), "--glide-seed=1").stdout.str()


def test_a_test_that_ran_fails_if_it_lost_cells_and_one_that_did_not_run_is_listed(spread):
    twin = "check(Custom(lambda rng: normal(rng, {}), truth=0))".format
    changes = {
        "parameter": ("check()", "check(Custom(normal, truth=0, beta=2))"),
        "renamed": ("check()", "check(method=other)"),
        "level": ("check(levels=[0.8, 0.9])", "check()"),
        "removed": ("check(); check(method=other)", "check()"),
        "twin_inserted": (twin(2), f"{twin(1)}; {twin(2)}"),
        "twin_removed": (f"{twin(2)}; {twin(1)}", twin(1)),
        "ok_inserted": ("check()", "check(method=other); check()"),
        "ok_twins": (f"{twin(1)}; {twin(2)}", f"check(); {twin(1)}; {twin(2)}"),
        "ok_more_levels": ("check()", "check(levels=[0.8, 0.9])"),
        "skipped": ("check(); check(method=other)", "check(); pytest.skip()"),
        "deselected": ("check()", "check()"),
    }
    before, after = (
        "".join(f"def test_{name}(check): {bodies[k]}\n" for name, bodies in changes.items())
        for k in (0, 1)
    )
    store(spread, before + "def test_gutted(check): check()")
    result = compared(spread, after + "def test_gutted(): pass", "-k", "not deselected", "-rp")
    result.assert_outcomes(passed=3, failed=7, skipped=1, deselected=None if spread.workers else 1)
    assert all("test_ok_" in line for line in result.outlines if line.startswith("PASSED"))
    result.stdout.fnmatch_lines(
        [
            "*_ test_parameter _*",
            "This test no longer matches these cells of the stored run*",
            "  study 0, coverage: t at level 0.9 in Custom?normal?(truth=0.0)",
            "Its checks now give:",
            "  study 0, coverage: t at level 0.9 in Custom?normal?(beta=2, truth=0.0)",
            "Undo the change*store a new run*",
        ]
    )
    result.stdout.fnmatch_lines(["Missing cells:", "*test_deselected*", "*test_skipped: other*"])


def test_another_profile_may_have_fewer_levels_but_must_share_one(project):
    store(project, "def test_it(check): check(levels=None)")
    result = compared(
        project, "def test_it(check): check(levels=None)", "--glide-profile=published"
    )
    result.stdout.fnmatch_lines(["*1 same, 0 new, 1 missing."])
    assert result.ret == 0
    result = compared(project, "def test_it(check): check(levels=0.8)", "--glide-profile=published")
    result.assert_outcomes(failed=1)


def test_a_search_that_was_mended_passes_and_one_in_another_box_does_not(project):
    tests = """
def draw(rng, n):
    return dict(x=rng.normal(), n=n)

def method(x, n):
    return (x - 0.5, x + 0.5) if n < {valid_from} else (x - 9, x + 9)

def test_it(coverage_check):
    box = dict(search=dict(n=(5, {top})), search_settings=16)
    coverage_check(method, Custom(draw, truth=0, n=100), levels=0.9, **box)
"""
    write(project, tests.format(valid_from=35, top=900))
    project.run(report="out").assert_outcomes(failed=1)
    compared(project, tests.format(valid_from=0, top=900)).assert_outcomes(passed=1)
    store(project, tests.format(valid_from=0, top=900))
    result = compared(project, tests.format(valid_from=0, top=500))
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(
        ["  study 0*searching n=(5, 900)", "  study 0*searching n=(5, 500)"]
    )


def test_twin_scenarios_in_a_marker_or_the_registry_are_not_taken_for_one(project):
    tests = """
one, two = (Custom(lambda rng, s=s: normal(rng, s), truth=0) for s in (1, 2))
register(t, name="a", scenario=one)
register(t, name="b", scenario=two)

@pytest.mark.coverage(scenario=[one, two])
def test_both(check, scenario): check(scenario)

@pytest.mark.coverage(scenario=Custom(normal, truth=lambda: 0, beta=1))
def test_written_twice(check): check(Custom(normal, truth=lambda: 0, beta=1.0))

@pytest.mark.coverage(scenario=one)
def test_unused(check): check(two)

def test_ambiguous(check): check(None)
"""
    write(project, tests)
    result = project.run(report="out")
    result.assert_outcomes(passed=3, failed=2)
    result.stdout.fnmatch_lines(["The marker names*", "t is registered with different scenarios*"])
    assert len({cell["datasets"] for cell in project.tested() if "both" in cell["test"]}) == 2


def test_a_cell_is_missing_from_merged_shards_only_if_each_lacks_it(project):
    tests = "".join(f"def test_{k}(check): check(Custom(normal, truth={{0}}))\n" for k in "abc")
    store(project, tests.format(0))
    write(project, tests.format(1e-9))
    for shard in "ab":
        project.run(COMPARE, "-k", f"test_{shard}", report=shard)
    run = merged([read_run(project.path / shard / "results.json") for shard in "ab"])
    assert [name.partition(": ")[0] for name in run.missing_cells] == ["test_it.py::test_c"]


def test_each_of_many_coordinates_finds_its_own_cell():
    template = read_run(Path(__file__).parent / "format-2.json").tested[0]
    cells = [replace(template, coordinate=str(k)) for k in range(5000)]
    stored = StoredRun(cells)
    assert all(stored.match(cell) is cell for cell in reversed(cells))
    assert stored.missing(cells[1:]) == cells[:1]
    assert stored.complaint(template.test, cells) is None
    assert "and 4,994 more" in stored.complaint(template.test, cells[:1])


def test_ids_that_held_digests_match_if_they_can_and_fail_if_they_cannot(project):
    tests = """
@pytest.mark.coverage(scenario=[Custom(lambda rng: normal(rng), truth=0) for _ in range({})])
def test_{}(check, scenario): check(scenario)
""".format
    tests = tests(1, "single") + tests(2, "twins")
    store(project, tests)
    document = project.results()
    for k, cell in enumerate(document["cells"]):
        cell["test"] = f"{cell['sweep']}[Custom[<lambda>#{k:08}]]"
    (project.path / "out/results.json").write_text(json.dumps(document))
    result = compared(project, tests)
    result.assert_outcomes(passed=1, failed=2)
    result.stdout.fnmatch_lines(["This test no longer matches*", "*1 same, 2 new, 2 missing."])
