"""The checks of bias, means and posteriors, as a user runs them."""

import shlex

import pytest

METHODS = """
def sample(rng, n):
    return {"x": rng.normal(2, 1, n)}

def prior(rng):
    truth = rng.normal()
    return {"y": truth + rng.normal(), "truth": truth}

NORMAL = Custom(sample, truth=2.0, n=10)
GRID = 0.5 ** 0.5 * np.sort(np.random.default_rng(0).normal(size=4000))[10::20]
"""
ALL = (
    METHODS
    + """
def mean(x):
    return x.mean() + OFF

def error(x):
    return min(abs(mean(x) - 2), 1)

def draws(y):
    return y / 2 + GRID + OFF

@pytest.mark.coverage(scenario=NORMAL, n=[10, 20])
def test_bias(scenario, bias_check):
    bias_check(mean, scenario)

def test_mean(mean_at_most):
    mean_at_most(error, NORMAL, 0.3, bounds=(0, 1), replications=600)

def test_draws(calibration_check):
    calibration_check(draws, Custom(prior))
"""
)


def test_they_pass_and_report_in_their_own_terms(spread):
    spread.write(ALL + "OFF = 0")
    result = spread.run("--junitxml=junit.xml", report="out")
    result.assert_outcomes(passed=4)
    for words in ("standardised", "limit", "contraction", "normal approximation"):
        assert words in result.stdout.str()
    assert "level" not in result.stdout.str()
    assert [cell["check"] for cell in spread.tested()].count("bias") == 2
    page = (spread.path / "out" / "report.html").read_text("utf-8")
    assert "Rank ECDF" in page
    assert "Standardised bias at tolerance 0.1" in page
    assert "glide.0.verdict" in (spread.path / "junit.xml").read_text()


def test_they_fail_with_a_cause_and_a_replay_that_runs(project):
    project.write(ALL + "OFF = 0.6")
    result = project.run(report="out")
    result.assert_outcomes(failed=4)
    result.stdout.fnmatch_lines_random(
        ["*of its estimates are too high*", "*times the limit*", "*Its draws lie too high*"]
    )
    (command,) = [cell["replay"] for cell in project.tested() if cell["replay"]]
    project.run(*shlex.split(command)[1:]).stdout.fnmatch_lines(["*error returns 1, where*"])
    replayed = project.run("-rs", "-k", "draws or bias", "--glide-replay=3")
    replayed.stdout.fnmatch_lines_random(["*mean estimates *", "*draws returns 200 draws*"])


@pytest.mark.parametrize("store", [[], ["--glide-store=answers"]])
def test_a_known_shortfall_passes_until_it_gets_worse(project, store):
    project.write(ALL + "OFF = 0.2")
    project.run(*store, report="old")
    compare = [*store, "--glide-compare=old/results.json", "--glide-allow-known"]
    project.run(*compare, report="out").assert_outcomes(passed=4)
    assert {cell["change"] for cell in project.tested()} == {"same"}
    project.write(ALL + "OFF = 3.25")
    project.run(*compare, report="out").assert_outcomes(failed=4)
    assert {cell["change"] for cell in project.tested()} == {"worse"}


def test_a_store_shows_a_change_that_two_separate_runs_would_not(project):
    project.write(ALL + "OFF = 0.2")
    project.run("--glide-store=answers", "-k", "not draws", report="old")
    project.write(ALL + "OFF = 0.27")
    compare = ["--glide-compare=old/results.json", "--glide-allow-known", "-k", "not draws"]
    project.run(*compare).assert_outcomes(passed=3)
    project.run(*compare, "--glide-store=answers").assert_outcomes(failed=3)


def test_a_sampler_that_falls_back_to_the_prior_is_listed_and_is_worse(project):
    project.write(ALL + "OFF = 0")
    project.run("-k", "draws", report="old")
    project.write(ALL.replace("y / 2 + GRID", "2 ** 0.5 * GRID") + "OFF = 0")
    result = project.run("-k", "draws", "--glide-compare=old/results.json")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(
        ["*posterior sd rose*", "Passes that say little:", "*uninformative*"]
    )


def test_another_seed_is_no_change(project):
    project.write(ALL + "OFF = 0")
    project.run(report="old")
    project.run("--glide-seed=1", "--glide-compare=old/results.json").assert_outcomes(passed=4)


@pytest.mark.parametrize("profile", ["published", "nightly"])
def test_other_profiles_make_one_cell_each(project, profile):
    project.write(ALL + "OFF = 0.6")
    project.run(f"--glide-profile={profile}", report="out").assert_outcomes(failed=4)
    assert [cell["verdict"] for cell in project.tested()] == ["fail"] * 4


def test_a_search_finds_where_a_bias_matters(project):
    project.write(
        METHODS
        + """
def test_it(bias_check):
    scenario = Custom(sample, truth=1.0, n=400)
    variance = lambda x: x.var(axis=-1)
    bias_check(variance, scenario, vectorized=True, search={"n": (2, 400)}, search_settings=16)
"""
    )
    result = project.run(report="out")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*Simplest failing scenario*"])
    assert project.tested()[0]["parameters"]["n"] < 30
