import pytest


def test_a_failure_reads_like_a_note(spread):
    spread.write(conftest="register(scaled(0.8), name='mine', vectorized=True); register(ge.ppi)")
    result = spread.run("-m", "coverage")
    result.assert_outcomes(passed=2, failed=2)
    result.stdout.fnmatch_lines(
        [
            "mine covers 8?.?% of the time at the 90% level, clearly below its target of 89.0%*",
            "Its intervals are too narrow: * They need about *% more width (*).",
            "Binary(correlation=0.9, n_labeled=500, n_unlabeled=1000), seed 0",
            "Reproduce: pytest 'test_it.py::test_valid?mine-correlation=0.9?' --glide-seed=0 *",
        ]
    )


def test_a_control_passes_only_when_it_is_rejected(project):
    project.write(
        conftest="""
        register(ge.proxy_only, vectorized=True, expect="invalid")
        register(ge.ppi, vectorized=True, expect="invalid")
        register(lambda y_true: 1 / 0, name="raises", expect="invalid")
        """
    )
    result = project.run("-rA", "-k", "0.5")
    result.assert_outcomes(passed=1, failed=2)
    result.stdout.fnmatch_lines(
        ["ppi covers*must be rejected*", "raises breaks*", "PASSED*proxy_only*"]
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("ess_at_least('ppi_plus_plus', HIGH, ratio=2.1)", None),
        ("ess_at_least(ge.ppi_plus_plus, HIGH, labels=np.int64(1050))", None),
        ("ess_at_least(lambda y_true: ge.true_only(y_true, published=True), HIGH, ratio=1)", None),
        ("ess_at_least(ge.ppi_plus_plus, HIGH, labels=1150)", "*worth 1,0?? labels*needs 1,150*"),
        ("ess_at_least(ge.ppi_plus_plus, HIGH, ratio=1.5, baseline=ge.ppi)", None),
        (
            "ess_at_least(ge.ppi_plus_plus, HIGH, ratio=1.6, baseline=ge.ppi)",
            "*1.5? times the 500*",
        ),
        (
            "ess_at_least(ge.ppi, HIGH, ratio=1, baseline=lambda y_true: None)",
            "The baseline breaks*",
        ),
        ("ess_at_least(ge.proxy_only, HIGH, ratio=1.5)", "It is biased downward*"),
        ("ess_at_least(ge.proxy_only, HIGH, ratio=9)", "It is biased downward*"),
        (
            "ess_at_least(lambda y_true, alpha: (0, np.inf), HIGH, ratio=0.1)",
            "*intervals are infinite*",
        ),
        (
            "ess_at_least(inverted, Binary(correlation=0.8, n_unlabeled=5000), ratio=2)",
            "*worth 5?? labels*",
        ),
        ("ess_at_least(ge.ppi_sequence, STREAM, step=100, labels=250, vectorized=True)", None),
        (
            "ess_at_least(ge.ppi_sequence, STREAM, step=100, labels=400, vectorized=True)",
            "*the 100 it has*",
        ),
        (
            "ess_at_least(ge.ppi, HIGH, ratio=9, baseline=lambda y_true, alpha: (0, np.inf))",
            "*has no ESS*is infinite in ?,??? of ?,???*Pass baseline=*",
        ),
        (
            "coverage_check(coin(0, errors=0.36), COIN, allow_errors=0.5, expect='invalid')",
            "*must be rejected for its answers*",
        ),
        ("ess_at_least(ge.ppi, HIGH)", "*one of labels= and ratio=*"),
        ("ess_at_least(ge.ppi, HIGH, ratio=1, step=5)", "step= needs a Stream*"),
        ("ess_at_least(coin(0.1), COIN, ratio=1)", "*no True only*baseline=*"),
        ("ess_at_least(coin(0), COIN, ratio=1, baseline=coin(0))", None),
        ("coverage_check(scaled(1.2), HIGH, vectorized=True)", None),
        (
            "coverage_check(scaled(1.2), HIGH, vectorized=True, calibrated=True)",
            "*about *% too wide*",
        ),
        ("coverage_check(ge.ppi_plus_plus, HIGH, calibrated=True)", None),
        (
            "coverage_check(coin(0.12), COIN, levels=0.9, max_replications=200)",
            "Inconclusive*max_replications=200*need about ?,??? more*",
        ),
        (
            "coverage_check(slow, COIN, time_budget=0.05)",
            "Inconclusive*time_budget=0.05*need about * more*",
        ),
        ("coverage_check(coin(0, errors=0.02), COIN, replications=1000)", "*breaks in * of 1,000*"),
        ("coverage_check(coin(0, errors=0.02), COIN, allow_errors=0.06)", None),
        (
            "coverage_check(coin(0, errors=0.36), COIN, allow_errors=0.5)",
            "*broke, and count as misses*",
        ),
        (
            "coverage_check(coin(0, errors=0.36), COIN, allow_errors=0.1)",
            "*breaks in * replications (*%, where 10% may)*",
        ),
        ("coverage_check(ge.ppi, HIGH, replicatons=5)", "*Did you mean 'replications'?*"),
        ("coverage_check(ge.ppi, HIGH, detect=0.05)", "detect, which must exceed tolerance*"),
    ],
)
def test_calls(project, call, message):
    project.write(f"""
        import time

        HIGH = Binary(correlation=0.9)
        STREAM = Stream(Gaussian(correlation=0.9, n_labeled=200))
        COIN = Custom(lambda rng: dict(u=rng.random()), truth=0)

        def coin(misses, errors=0):
            return lambda u, alpha: None if u > 1 - errors else (1, 3) if u < misses else (-1, 1)

        def slow(u, alpha):
            time.sleep(0.01)
            return -1, 1

        def inverted(y_true, y_proxy):
            lam = ge.ppi_plus_plus(y_true, y_proxy).lam * 1.1 / 11
            return ge.ppi(y_true, lam * y_proxy)

        def test_it(coverage_check, ess_at_least):
            {call}
    """)
    result = project.run()
    result.assert_outcomes(**{"failed" if message else "passed": 1})
    result.stdout.fnmatch_lines([message or "*as expected*"])


def test_checks_return_their_results_and_sweep_when_given_no_scenario(project):
    project.write("""
        def test_default(coverage_check):
            result = coverage_check(ge.ppi_plus_plus, levels=0.9)
            assert [cell.correlation for cell in result.cells] == [i / 10 for i in range(10)]
            assert len(result.comparisons) == 20
            assert set(result.table.estimator) == {"ppi_plus_plus", "True only", "Proxy only"}

        @pytest.mark.coverage(n_labeled=[300, 400], levels=0.8)
        def test_marked(estimator, coverage_check):
            cells = coverage_check(estimator).cells
            assert [(cell.n_labeled, cell.level) for cell in cells] == [(300, 0.8), (400, 0.8)]
    """)
    project.run().assert_outcomes(passed=2)


def test_the_nearest_setting_wins(project):
    project.write("""
        def test_a(coverage_check):
            coverage_check("ppi_plus_plus", Binary())

        @pytest.mark.coverage(levels=0.8)
        def test_b(coverage_check):
            coverage_check("ppi_plus_plus", Binary())
            coverage_check("ppi_plus_plus", Binary(), levels=0.7, seed=9)
    """)
    project.pytester.makeini(
        "[pytest]\nglide_profile = nightly\nglide_seed = 4\nglide_report = out"
    )
    project.pytester.runpytest()
    assert [cell["seed"] for cell in project.tested()] == [4] * 10 + [9]
    project.run("--glide-profile=published", "--glide-seed=5", report="out")
    found = [(cell["level"], cell["seed"], cell["replications"]) for cell in project.tested()]
    assert found == [(0.9, 5, 1000), (0.8, 5, 1000), (0.7, 9, 1000)]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--glide-profile=nigthly", "*Did you mean 'nightly'?*"),
        ("--glide-seed=-1", "*whole number from 0 up, or random*"),
        ("--glide-replay=last", "*a replication's number*"),
        ("--glide-report=conftest.py/out", "*Cannot write reports to*"),
    ],
)
def test_bad_options_are_refused_before_the_run(project, option, message):
    project.write()
    result = project.run(option)
    assert (result.ret, result.outlines) == (pytest.ExitCode.USAGE_ERROR, [])
    result.stderr.fnmatch_lines([message])


def test_a_session_that_uses_none_of_it_is_untouched(pytester):
    pytester.makepyfile("""
        import sys
        import pytest_glide

        def test_it():
            assert not {"numpy", "scipy", "pandas", "matplotlib"} & set(sys.modules)
    """)
    before = {path.name for path in pytester.path.iterdir()}
    result = pytester.runpytest_subprocess("-p", "no:randomly", "-p", "no:cacheprovider")
    result.assert_outcomes(passed=1)
    assert [line[:8] for line in result.outlines if "glide" in line or "coverage" in line] == [
        "plugins:"
    ]
    made = {path.name for path in pytester.path.iterdir()} - before
    assert made <= {"__pycache__", "stdout", "stderr", "runpytest-0", "runpytest-current"}
