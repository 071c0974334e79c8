import pytest


def collected(project, *arguments):
    lines = project.run("--collect-only", "-q", *arguments).outlines
    return [line.partition("::")[2] for line in lines if "::" in line]


def test_the_default_is_each_estimator_at_each_correlation(project):
    project.write(
        "@pytest.mark.coverage\ndef test_a(estimator, scenario): pass",
        "register(ge.ppi); register(ge.multi_ptd, name='multi', scenario=MultiProxy())",
    )
    expected = [f"test_a[multi-correlation=0.{i}]" for i in range(9)]
    assert collected(project) == expected + [f"test_a[ppi-correlation=0.{i}]" for i in range(10)]


def test_any_field_can_be_swept(project):
    project.write("""
        def anything(y_true, alpha):
            return -9, 9

        @pytest.mark.coverage(scenario=Gaussian(), correlation=np.arange(0.2, 0.35, 0.1),
                              n_labeled=[30, 60])
        def test_a(scenario, coverage_check):
            assert coverage_check(anything, scenario).cells[0].family == "Gaussian"

        @pytest.mark.coverage(estimators="ppi_plus_plus")
        def test_b(estimator, coverage_check):
            coverage_check(estimator, Binary())
            assert estimator([0, 1, None, None], [0, 1, 1, 0]).estimate == 0.5

        @pytest.mark.coverage(scenario=[Binary(), Active()], correlation=0)
        def test_c(scenario, coverage_check):
            coverage_check(anything, scenario)
    """)
    grid = [f"test_a[correlation={r}-n_labeled={n}]" for r in (0.2, 0.3) for n in (30, 60)]
    rest = [
        "test_b[ppi_plus_plus]",
        "test_c[Binary-correlation=0.0]",
        "test_c[Active-correlation=0.0]",
    ]
    assert collected(project) == grid + rest
    project.run().assert_outcomes(passed=7)


def test_other_uses_of_the_two_names_are_left_alone(project):
    project.write("""
        @pytest.fixture
        def scenario():
            return "theirs"

        def test_unmarked(scenario):
            assert scenario == "theirs"

        @pytest.mark.coverage
        @pytest.mark.parametrize("estimator", [ge.true_only])
        def test_own_list(estimator, scenario, coverage_check):
            assert (estimator, scenario) == (ge.true_only, "theirs")
            coverage_check(estimator, Binary(), vectorized=True)
    """)
    project.run().assert_outcomes(passed=2)


@pytest.mark.parametrize(
    ("marker", "message"),
    [
        ("correlation=[0.5, 0.95]", "*correlation=0.95 is impossible*range is -0.9045 to 0.9045*"),
        ("levels=[90]", "*For 90%, write 0.9*"),
        ("corelation=[0.5]", "*'corelation'. Did you mean 'correlation'?*"),
        ("level=0.9", "*Did you mean 'levels'?*"),
        ("replications=5", "*pass it to the check*"),
        ("correlation=[]", "*values in a sweep must be at least 1*"),
        ("correlation=iter([0.5])", "*as a list or an array*"),
        ("estimators=['ppi_plus']", "*Did you mean 'ppi_plus_plus'?*"),
        ("estimators=[]", "*no estimator to check*"),
        ("Binary()", "*keywords only*"),
    ],
)
def test_a_bad_marker_stops_collection(project, marker, message):
    project.write(f"@pytest.mark.coverage({marker})\ndef test_a(estimator, scenario): pass")
    result = project.run()
    assert result.ret == pytest.ExitCode.INTERRUPTED
    result.stdout.fnmatch_lines([message])
    result.stdout.no_fnmatch_line("*pytest_glide/*")


def test_a_misspelt_keyword_is_noticed_when_the_test_brings_its_own_scenario(project):
    project.write("""
        @pytest.mark.coverage(levles=0.8)
        def test_a(coverage_check):
            coverage_check(ge.ppi, Binary())
    """)
    project.run().stdout.fnmatch_lines(["*Did you mean 'levels'?*", "*1 failed*"])


def test_an_empty_registry_is_an_error(spread):
    spread.write(conftest="")
    result = spread.run()
    assert result.ret != 0
    result.stdout.fnmatch_lines(["*no estimator to check*conftest.py*"])


@pytest.mark.parametrize(
    ("conftest", "message"),
    [
        ("register(ge.ppi); register(ge.ptd, name='ppi')", "*'ppi' is already registered*name=*"),
        ("register(ge.ppi, vectorised=True)", "*Did you mean 'vectorized'?*"),
        ("register(ge.ppi, expect='fail')", "*valid, invalid*"),
        ("register('ppi')", "*must be callable*"),
    ],
)
def test_a_bad_registration_is_an_error(project, conftest, message):
    project.write(conftest=conftest)
    project.run().stderr.fnmatch_lines([message])


def test_an_estimator_that_is_registered_late_is_not_left_unchecked(spread):
    spread.write()
    spread.pytester.makepyfile(test_later="import pytest_glide\npytest_glide.register(abs)")
    result = spread.run()
    result.assert_outcomes(errors=2)
    result.stdout.fnmatch_lines(["*collected before abs had been registered*"])


def test_an_estimator_that_does_not_fit_the_scenario_is_not_skipped(project):
    project.write(conftest="register(ge.asi)")
    result = project.run()
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["asi cannot be called in Binary*Unknown argument 'pi'*"])
