"""Every kind of claim gets sweeps, workers, reports, replay and comparison."""

import re
import shlex

import pandas as pd
import pytest

METHODS = """
from scipy.special import ndtr, ndtri

def normal(rng, effect):
    return {"z": rng.normal(effect, 1, 3)}

def pointwise(z, alpha):
    margin = -ndtri(alpha / 2) * np.array([1, 1, 1 / SCALE])
    return z - margin, z + margin

def band(z, alpha):
    return pointwise(z, alpha / 3)

def labels(z, alpha):
    return {"no effect"} if abs(SCALE * z[0]) < -ndtri(alpha / 2) else {"some", "much"}

def z_test(z):
    return 2 * ndtr(-abs(SCALE * z[..., 0]))

def weak_test(z):
    return 2 * ndtr(-abs(z[..., 0] / SCALE))

def alarms(y_labeled, null, alpha):
    return SCALE * (y_labeled - null) > -ndtri(alpha / 50)

def late_alarms(y_labeled, null, alpha):
    return (y_labeled - null) / SCALE > -ndtri(alpha / 50)

STEPS = Stream(Gaussian(n_labeled=50, n_unlabeled=2))
NAMED = Custom(normal, lambda effect: dict.fromkeys("abc", effect), effect=0)

@pytest.mark.coverage(scenario=NAMED, effect=[0, 1], levels=0.9)
def test_vector(scenario, coverage_check):
    coverage_check(pointwise, scenario)

def test_band(coverage_check):
    coverage_check(band, NAMED, joint=True, levels=0.9, vectorized=True)

def test_set(coverage_check):
    coverage_check(labels, Custom(normal, "no effect", effect=0), levels=0.9)

def test_size(size_check):
    size_check(z_test, Custom(normal, effect=0), alpha=[0.05, 0.1, 0.2], vectorized=True)

@pytest.mark.coverage(scenario=Custom(normal, effect=0), effect=[3, 3.2])
def test_power(scenario, power_at_least):
    power_at_least(weak_test, scenario, power=0.8, replications=400)

def test_quiet(size_check):
    size_check(alarms, STEPS, alpha=0.1, vectorized=True)

@pytest.mark.coverage(correlation=0, change_at=[10, 20])
def test_detects(power_at_least):
    drift = STEPS.vary(change_at=10, after={"true_mean": 2.5})
    power_at_least(late_alarms, drift, power=0.9, vectorized=True)
"""


def write(project, scale):
    project.write(f"SCALE = {scale}\n{METHODS}", conftest="")


def test_right_methods_pass_and_wrong_ones_fail_in_their_own_terms(spread):
    write(spread, 1)
    spread.run("-m", "coverage", report="out").assert_outcomes(passed=9)
    write(spread, 2)
    result = spread.run("-m", "coverage", "--glide-compare=out/results.json", report="again")
    result.assert_outcomes(failed=9)
    for line in [
        "Coordinate c of pointwise covers ??.?% of the time at the 90% level, clearly below*",
        "band covers all coordinates at once ??.?% of the time*",
        "labels covers ??.?% of the time*",
        "z_test rejects a true null ??.?% of the time at α = 0.05, clearly above * 5.5%*",
        "weak_test rejects ??.?% of the time at α = 0.05, clearly below its target of 80.0%*",
        "alarms raises a false alarm on *% of paths at α = 0.1*",
        "late_alarms detects the change by step 50 on *% of paths*",
        "*z_test is worse than in the stored run: false rejections rose from*",
        "*late_alarms is worse than in the stored run: detection fell from*; delay rose by*",
    ]:
        result.stdout.fnmatch_lines([line])
    table = pd.read_csv(spread.path / "again/results.csv")
    assert set(table.claim) == {"interval", "band", "set", "test", "monitor"}
    assert table.query("estimator == 'pointwise'").ok.tolist() == [True, True, False] * 2
    assert table.query("check in ('size', 'power')").width_mean.isna().all()


def test_reports_and_replays(project):
    write(project, 2)
    result = project.run(report="out")
    page = (project.path / "out/report.html").read_text("utf-8")
    for caption in (
        "share of p-values",
        "Paths that have alarmed",
        "Power at α = 0.05",
        "set size",
    ):
        assert caption in page
    assert "could not be drawn" not in page
    assert {"alarmed", "first_alarms"} < set(pd.read_csv(project.path / "out/steps.csv"))
    listed = (project.path / "out/report.md").read_text("utf-8")
    counts = re.findall(r"<summary>(\d+) cells?</summary>", listed)
    assert sum(map(int, counts)) == len(project.tested())

    replays = [line.removeprefix("Replay: ") for line in result.outlines if line[:8] == "Replay: "]
    said = ""
    for command in replays:
        replayed = project.pytester.runpytest(*shlex.split(command)[1:])
        replayed.assert_outcomes(failed=1)
        said += replayed.stdout.str()
    for text in (
        "for c at level",
        "a set of size 2",
        "so rejects at",
        "does not reject",
        "first alarms at",
    ):
        assert text in said


def test_workers_give_the_serial_table(project):
    write(project, 1)
    project.run(report="serial")
    project.run("-n", "2", report="spread")
    assert project.csv("serial") == project.csv("spread")


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (
            "coverage_check(lambda y_labeled: ge.true_only(y_labeled).interval(), Gaussian())",
            "*never told the level*",
        ),
        ("coverage_check(narrow, Gaussian(), levels=0.9)", "*clearly below*"),
        ("coverage_check(lambda y_labeled: stats.wilcoxon(y_labeled), Gaussian())", "*size_check*"),
        (
            "coverage_check(lambda y_labeled, alpha: np.ma.masked_all(2), Gaussian())",
            "*returns NaN*",
        ),
        (
            "coverage_check(ge.true_only, Custom(stuck, truth=0))",
            "*the same data in each of 200 datasets*",
        ),
        ("coverage_check(cached, Gaussian())", "*same answer whatever data*"),
        (
            "ess_at_least(wide, Gaussian(quantile=0.99, n_labeled=200), ratio=100)",
            "*Pass baseline=*",
        ),
        ("size_check(lambda y_labeled: y_labeled[0] > 9, Gaussian())", "*never told*alpha=0.05*"),
        ("size_check(stats.wilcoxon, Gaussian(), levels=0.9)", "A test has no levels=*"),
    ],
)
def test_what_is_not_checked_is_not_green(spread, test, message):
    spread.write(f"""
        from scipy import stats

        def narrow(y_labeled, confidence=0.95):
            return stats.norm.interval(confidence, y_labeled.mean(), 0.88 * 500**-0.5)

        def stuck(rng):
            return dict(y_true=np.random.default_rng(0).normal(size=30))

        def cached(y_true, cache={{}}):
            return cache.setdefault(0, ge.true_only(y_true))

        def wide(y_true, alpha):
            return -99, 99

        def test_it(coverage_check, ess_at_least, size_check):
            {test}
    """)
    result = spread.run()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines([message])
    result.stdout.no_fnmatch_line("*all as expected*")


def test_nightly_runs_at_least_a_thousand_and_compares_with_a_guided_run(project):
    project.write("def test_it(coverage_check): coverage_check(scaled(1), Binary(), levels=0.9)")
    project.run(report="out")
    (guided,) = project.tested()
    assert (guided["basis"], guided["replications"] < 400) == ("guided", True)
    options = "--glide-profile=nightly", "--glide-compare=out/results.json", "--glide-seed=3"
    project.run(*options, report="night").assert_outcomes(passed=1)
    (night,) = project.tested("night")
    assert (night["replications"], night["change"]) == (1000, "same")
