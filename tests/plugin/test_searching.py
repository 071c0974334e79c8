"""``search=`` as a user of the fixtures meets it."""

import re
import shlex

import pytest

FAULTY = """
def few_labels(y_true, y_proxy, counts):
    n = (counts * ~np.isnan(y_true)).sum(axis=-1)
    return scaled(np.where(n < 350, 0.6, 1.05))(y_true, y_proxy, counts)

QUICK = dict(vectorized=True, levels=0.9, search_settings=16)
"""


def write(project, tests):
    project.write(FAULTY + tests, conftest="")


def test_a_failure_can_be_pasted_reproduced_and_replayed(spread):
    tests = """
def normal(rng, n, name):
    return {"x": rng.normal(), "n": n}

def small_n(x, n):
    return (x - 0.5, x + 0.5) if n < 35 else (x - 9, x + 9)

scenario = Custom(normal, truth=0, n=100, name="it's")

def test_binary(coverage_check):
    coverage_check(few_labels, Binary(), search={"n_labeled": (200, 900)}, **QUICK)

def test_custom(coverage_check):
    coverage_check(small_n, scenario, search={"n": (5, 900)}, levels=0.9, search_settings=16)
"""
    write(spread, tests)
    result = spread.run()
    result.assert_outcomes(failed=2)
    output = result.stdout.str()
    binary, custom = sorted(set(re.findall(r"(?m)^Simplest failing scenario: (.*)$", output)))
    assert binary == "Binary(correlation=0.5, n_labeled=300, n_unlabeled=1000)"
    assert custom == """scenario.vary(n=30, name="it's")"""
    if spread.workers:
        return
    reproduce, replay = (
        shlex.split(re.search(rf"(?m)^{name}: pytest (.*test_binary.*)$", output)[1])
        for name in ("Reproduce", "Replay")
    )
    spread.run(*reproduce).stdout.fnmatch_lines([f"Simplest failing scenario: {binary}"])
    spread.run(*replay).stdout.fnmatch_lines([f"*BadReplication: In replication * of {binary}*"])
    pasted = f"""
def test_pasted_binary(coverage_check):
    coverage_check(few_labels, {binary}, vectorized=True, seed=5)

def test_pasted_custom(coverage_check):
    coverage_check(small_n, {custom}, levels=0.9)
"""
    write(spread, tests + pasted)
    result = spread.run("-k", "pasted")
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["few_labels covers * clearly below*", "small_n covers * clearly*"])


def test_a_pass_says_what_was_tried_and_compares_across_seeds(project):
    write(
        project,
        """
def test_valid(coverage_check):
    coverage_check(few_labels, Binary(), search={"true_mean": (0.1, 0.9)}, **QUICK)

def test_control(coverage_check):
    box = {"n_labeled": (200, 900), "true_mean": (0.3, 0.7)}
    coverage_check(few_labels, Binary(), search=box, expect="invalid", **QUICK)

def test_size(size_check):
    null = Custom(lambda rng, n: {"p": rng.random()}, n=5)
    size_check(lambda p: p, null, search={"n": (1, 4)}, alpha=0.3)
""",
    )
    result = project.run(report="out")
    result.assert_outcomes(passed=3)
    said = r"few_labels: no failure in \d+ settings tried \([1-9]\d* skipped as impossible\)"
    assert re.search(said, result.stdout.str())
    assert "Chance of any false failure: at most 2e-06" in result.stdout.str()
    for name in ("report.md", "report.html"):
        assert re.search(said, (project.path / "out" / name).read_text().replace("\\", ""))
    result = project.run("--glide-seed=1", "--glide-compare=out/results.json")
    result.assert_outcomes(passed=3)
    result.stdout.fnmatch_lines(["Against *: 0 worse, 0 better, 3 same, 0 new, 0 missing."])


@pytest.mark.parametrize(
    ("marker", "argument", "field", "expected"),
    [
        ("", "", "correlation", [0.5]),
        ("", "", "proxy_mean", [0.5]),
        ("n_unlabeled=[900, 2000]", "", "correlation", [0.5, 0.5]),
        ("correlation=[0.1, 0.2]", "scenario", "proxy_mean", [0.1, 0.2]),
        ("scenario=Binary(correlation=0.45)", "scenario", "correlation", [0.45]),
        ("", "scenario", "correlation", "default sweep has made a test for each"),
        ("correlation=0.5", "", "correlation", "both searched and set by the marker"),
        ("proxy_mean=[0.4, 0.5]", "scenario", "proxy_mean", "both searched and set by the marker"),
    ],
)
def test_beside_the_marker(project, marker, argument, field, expected):
    write(
        project,
        f"""
@pytest.mark.coverage({marker})
def test_it(coverage_check, {argument}):
    result = coverage_check(few_labels, search={{"{field}": [0.4, 0.45, 0.5]}}, **QUICK)
    with open("starts", "a") as file:
        print(*(cell.correlation for cell in result.cells), file=file)
""",
    )
    if isinstance(expected, str):
        result = project.run("-x")
        result.assert_outcomes(failed=1)
        assert expected in result.stdout.str()
    else:
        result = project.run()
        assert result.ret == 0
        assert sorted(map(float, (project.path / "starts").read_text().split())) == expected
