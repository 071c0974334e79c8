"""What runs is what was written. Each case reports the scenarios that its checks measured."""

import json
import random
from itertools import product
from textwrap import dedent, indent

import pytest

WALD = """
def wald(y_labeled):
    return ge.Estimate(y_labeled.mean(-1), y_labeled.std(-1) / y_labeled.shape[-1] ** 0.5)
"""


def run(project, tests, conftest="", *arguments):
    project.write(WALD + dedent(tests), dedent(conftest))
    return project.run(*arguments, report="out")


def test_the_wrong_scenario_no_longer_hides_a_fault(spread):
    result = run(
        spread,
        """
        register(wald, scenario=Clustered(), vectorized=True)
        pytestmark = pytest.mark.coverage(levels=0.9)

        class TestOwn:
            @pytest.fixture
            def scenario(self):
                return Binary(true_mean=0.02, proxy_mean=0.02, n_labeled=30)

            def test_fixture(self, scenario, coverage_check):
                coverage_check(wald, scenario)

        @pytest.mark.coverage(correlation=0.5)
        def test_registered(scenario, coverage_check):
            coverage_check("wald", scenario)

        @pytest.mark.coverage(n_labeled=[4, 6])
        def test_passed(coverage_check):
            coverage_check(wald, Gaussian())

        @pytest.mark.coverage(n_labeled=[4, 6])
        @pytest.mark.parametrize("scenario", [Gaussian()])
        def test_by_hand(scenario, coverage_check):
            coverage_check(wald, scenario)
        """,
    )
    result.assert_outcomes(failed=4)
    result.stdout.fnmatch_lines(["wald is registered with Clustered(*is the default Binary()*"])
    found = sorted((cell["n_labeled"], cell["coverage"]) for cell in spread.tested())
    assert [n for n, _ in found] == [4, 4, 6, 6, 30]
    # Student's t, with the standard deviation short by √((n − 1)/n); and 1 − 0.98³⁰.
    assert [c for _, c in found] == pytest.approx([0.75, 0.75, 0.807, 0.807, 0.454], abs=0.05)


# A check under these settings is quick, and `ran` says what it measured.
HELPERS = """
import unittest
from dataclasses import dataclass
from functools import partial

def wide(y_labeled):
    return np.full(y_labeled.shape[:-1], -99.0), np.full(y_labeled.shape[:-1], 99.0)

def G(**fields):
    return Gaussian(n_unlabeled=2, **fields)

def ran(result, field="n_labeled"):
    return [cell.parameters[field] for cell in result.cells]

@pytest.fixture
def check(coverage_check):
    return partial(coverage_check, levels=0.5, replications=200, vectorized=True)

mark = pytest.mark.coverage
"""

USED = """
def twice(y_labeled): return wide(y_labeled)
def home(y_labeled): return wide(y_labeled)
register(twice, name="a", scenario=G(correlation=0.1))
register(twice, name="b", scenario=G(correlation=0.1))
register(home, scenario=Stream(G(correlation=0.5, n_labeled=50)).scenario)

@mark(scenario=G(correlation=0.99))
def test_written_correlation(scenario, check):
    assert ran(check(wide, scenario), "correlation") == [0.99]

@mark(scenario=Custom(lambda rng, correlation: {"y_labeled": rng.random(2)}, 0, correlation=7))
def test_custom_parameter(check):
    assert ran(check(wide), "correlation") == [7]

@dataclass(frozen=True)
class Strong(Gaussian):
    correlation: float = 0.99

@mark(scenario=Strong(n_labeled=5, n_unlabeled=2))
def test_a_subclass_keeps_its_default(check):
    assert ran(check(wide), "correlation") == [i / 10 for i in range(10)] + [0.99]

def test_registered_twice_alike(check):
    assert ran(check(twice), "correlation") == [0.1]

def test_partial(check):
    assert ran(check(partial(home))) == [50]

@mark(estimators="home")
def test_wrapped(estimator, check):
    assert ran(check(lambda y_labeled: estimator(y_labeled))) == [50]

@mark(scenario=G(), n_labeled=[10])
def test_varied(scenario, check):
    assert ran(check(wide, [scenario.vary(n_labeled=20), scenario, G()])) == [20, 10, 10]

@mark(n_labeled=[10, 20])
def test_list(check):
    assert ran(check(wide, [G(), G(n_labeled=30)])) == [10, 20, 10, 20]

@pytest.mark.parametrize("n", [pytest.param(7, marks=mark(n_labeled=7)), 500])
def test_param(n, check):
    assert ran(check(wide, G())) == [n]

@mark(scenario=G(correlation=0), n_labeled=10)
class Base:
    def test_inherited(self, scenario, check):
        assert ran(check(wide, scenario)) == [20]

@mark(n_labeled=20)
class TestChild(Base):
    @mark(scenario=None)
    def test_undone(self, check):
        assert ran(check(wide, G())) == [20]

class TestOwn:
    @pytest.fixture
    def scenario(self, request):
        return G(n_labeled=getattr(request, "param", 9))

    @pytest.fixture(params=[home])
    def estimator(self, request):
        return request.param

    @mark
    @pytest.mark.parametrize("scenario", [11], indirect=True)
    def test_indirect(self, estimator, scenario, check):
        assert estimator is home
        assert ran(check(estimator)) == [11]

    @mark
    def test_late(self, request):
        request.getfixturevalue("scenario")
        assert ran(request.getfixturevalue("check")(wide)) == [9]

@mark(n_labeled=[10, 20])
class TestUnit(unittest.TestCase):
    @pytest.fixture(autouse=True)
    def _check(self, check):
        self.check = check

    def test_it(self):
        assert ran(self.check(wide, G())) == [10, 20]
"""


def test_what_was_written_is_used(spread):
    spread.write(HELPERS + USED, "")
    spread.run("-m", "coverage").assert_outcomes(passed=15)


REFUSED = {
    "unused": ("@mark(scenario=G())", "check", "check(wide, G(n_labeled=9))", "names Gaussian("),
    "unused_filled": (
        "@mark(scenario=G(correlation=0))",
        "scenario, check",
        "check(wide, G())",
        "ran another scenario",
    ),
    "half_used": ("@mark(scenario=[G(), Binary()])", "check", "check(wide, G())", "names Binary("),
    "lacking": ("@mark(icc=[0.1])", "check", "check(wide, G())", "field of Gaussian 'icc'"),
    "clash": ("@mark(n_labeled=9)", "check", "check(wide, G(n_labeled=5))", "the n_labeled=5"),
    "clash_at_point": (
        "@mark(n_labeled=[9])",
        "scenario, check",
        "check(wide, G(n_labeled=5))",
        "the n_labeled=5",
    ),
    "ambiguous": ("", "check", "check(twice)", "different scenarios, as a and b"),
    "stand_in": (
        "@mark(correlation=0)\n@pytest.mark.parametrize('estimator', ['a'])",
        "estimator, scenario, check",
        "check(estimator, scenario.vary(n_labeled=9))",
        "is the default Binary()",
    ),
    "late": (
        "@mark(correlation=0)\n"
        "@pytest.mark.parametrize('x', [pytest.param(0, marks=mark(n_labeled=9))])",
        "x, scenario, check",
        "check(wide, scenario)",
        "n_labeled is set by a marker on a pytest.param",
    ),
    "no_scenario": (
        "@pytest.mark.parametrize('scenario', ['rare'])",
        "scenario, check",
        "check(wide)",
        "not 'rare'",
    ),
    "split": (
        "",
        "check",
        "check(wide, Empirical(np.arange(1600), np.arange(1600), replace=False))",
        "takes 93.8% of the data",
    ),
    "no_check": ("@mark", "", "pass", "made no check"),
    "not_called": ("@mark(correlation=0)", "scenario, check", "check", "made no check"),
}


def test_what_cannot_be_used_is_refused(spread):
    tests = [
        f"{marks}\ndef test_{name}({arguments}):\n    {body}\n"
        for name, (marks, arguments, body, _) in REFUSED.items()
    ]
    twice = """
        def twice(y_labeled): pass
        register(twice, name="a", scenario=G())
        register(twice, name="b", scenario=Binary())
    """
    spread.write(HELPERS + dedent(twice) + "".join(tests), "")
    result = spread.run()
    result.assert_outcomes(failed=len(REFUSED))
    for name, (*_, message) in REFUSED.items():
        assert message in result.stdout.str().partition(f"_ test_{name}")[2].partition("_ test_")[0]


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("@mark(n_labeled=5)\n@mark(n_labeled=6)\ndef test_a(): pass", "*both give n_labeled*"),
        (
            "pytestmark = mark(correlation=[0.1])\n"
            "@mark(scenario=G(correlation=0.99))\ndef test_a(scenario): pass",
            "*would replace the correlation=0.99*",
        ),
        (
            "@pytest.fixture\ndef estimator(): pass\n"
            "@mark(estimators=[wide])\ndef test_a(estimator): pass",
            "*estimators= has no effect*",
        ),
    ],
)
def test_markers_that_contradict_stop_collection(project, test, message):
    project.write(HELPERS + test)
    result = project.run()
    assert result.ret == pytest.ExitCode.INTERRUPTED
    result.stdout.fnmatch_lines([message])


def test_skips_and_xfails_stay_what_they_are(spread):
    spread.write("""
        import unittest
        pytestmark = pytest.mark.coverage

        def test_skip(): pytest.skip()
        def test_xfail(): pytest.xfail()
        @pytest.mark.xfail
        def test_xpass(): pass
        @pytest.mark.xfail(strict=True)
        def test_strict(): pass

        class TestUnit(unittest.TestCase):
            def test_skip(self): self.skipTest("")
            def test_nothing(self): pass
    """)
    spread.run().assert_outcomes(skipped=2, xfailed=1, xpassed=1, failed=2)


def test_the_marker_selects_every_test_that_uses_a_fixture(spread):
    tests = """
        def test_direct(ess_at_least): ess_at_least(wide, G(), ratio=1)
        def test_through_own(check): check(wide, G())
        @pytest.mark.coverage
        def test_by_name(request): request.getfixturevalue("check")(wide, G())
        def test_not_filled(scenario, check): pass
        def test_other(): pass
    """
    spread.write(HELPERS + dedent(tests))
    result = spread.run("-m", "coverage")
    outcomes = result.parseoutcomes()
    assert [outcomes[name] for name in ("passed", "failed", "errors")] == [2, 1, 1]
    result.stdout.fnmatch_lines(["*fixture 'scenario' not found*"])


# The property test. Each source of a scenario has its own true_mean, so that the estimator can
# tell from its data alone which source ran, with how many labels, and at which correlation.
MEANS = {"passed": 100, "own": 200, "function": 300, "class": 400, "module": 500, "registered": 600}
PLACES = ("function", "class", "module")
SPY = """
import json
seen = set()

def spy(y_labeled, proxy_labeled):
    y, f = y_labeled.ravel(), proxy_labeled.ravel()
    if len(y_labeled) >= 50:
        seen.add((round(y.mean(), -2), y_labeled.shape[-1], round(np.corrcoef(y, f)[0, 1], 1)))
    return wide(y_labeled)[0] * 99, wide(y_labeled)[1] * 99

@pytest.fixture(autouse=True)
def record(request):
    seen.clear()
    yield
    with open(request.path.with_suffix(f".{request.node.name}.seen"), "w") as file:
        json.dump(sorted(seen), file)
"""


def random_case(rng):
    def fields():
        options = {"n_labeled": [None, None, 100, 120], "correlation": [None, 0.3, 0.5, 0.5]}
        return {k: v for k, values in options.items() if (v := rng.choice(values)) is not None}

    def marked():
        options = [{}] * 5 + [{"n_labeled": 120}, {"n_labeled": [100, 140]}]
        return rng.choice([*options, {"correlation": 0.3}, {"correlation": [0.2, 0.7]}])

    chances = dict.fromkeys(MEANS, 0.15) | {"passed": 0.3, "own": 0.3, "registered": 0.7}
    return {
        "sources": {name: fields() for name in MEANS if rng.random() < chances[name]},
        "fields": {place: marked() for place in PLACES},
        "own": rng.choice(["fixture", "params", "parametrize", "indirect", "hook"]),
        "arguments": rng.choice([[], ["scenario"], ["estimator"], ["estimator", "scenario"]]),
        "hands_on": rng.random() < 0.5,
    }


def source_code(case, name):
    sources, arguments = case["sources"], list(case["arguments"])
    made = {k: f"G(true_mean={MEANS[k]}, **{fields})" for k, fields in sources.items()}
    marks = {
        place: f"mark(**{fields}" + (f", scenario={made[place]})" if place in made else ")")
        for place, fields in case["fields"].items()
    }
    lines = [f"register(spy, name={name!r}, scenario={made.get('registered')})"]
    lines += [f"pytestmark = [{marks['module']}]"]
    decorators = [f"@{marks['function']}"]
    if "estimator" in arguments:
        decorators += [f"@mark(estimators={name!r})"]
    if own := made.get("own"):
        arguments = sorted({*arguments, "scenario"})
        by_hand = f"parametrize('scenario', [{own}]"
        from_param = "def scenario(request): return request.param"
        lines += {
            "fixture": ["@pytest.fixture", f"def scenario(): return {own}"],
            "params": [f"@pytest.fixture(params=[{own}])", from_param],
            "indirect": ["@pytest.fixture", from_param],
            "hook": [f"def pytest_generate_tests(metafunc): metafunc.{by_hand})"],
        }.get(case["own"], [])
        if case["own"] in ("parametrize", "indirect"):
            decorators += [f"@pytest.mark.{by_hand}, indirect={case['own'] == 'indirect'})"]
    handed = "scenario" if "scenario" in arguments and case["hands_on"] else None
    estimator = "estimator" if "estimator" in arguments else repr(name)
    test = [*decorators, f"def test_it(self, check, {', '.join(arguments)}):"]
    test += [f"    check({estimator}, {made.get('passed', handed)})"]
    lines += [f"@{marks['class']}", "class TestIt:", indent("\n".join(test), "    ")]
    return "\n".join(lines)


def promised(case):
    """The table in docs/checks.md: what the estimator sees, and whether it may be refused."""
    sources, fields = case["sources"], {}
    for place in reversed(PLACES):
        fields |= case["fields"][place]
    first = next((name for name in MEANS if name in sources), None)
    written = sources.get(first, {})
    values = {"n_labeled": 500, "correlation": 0.5} | written | fields
    swept = any(isinstance(value, list) for value in fields.values())
    if first not in ("passed", "own") and not swept and "correlation" not in written | fields:
        values["correlation"] = [tenth / 10 for tenth in range(10)]
    axes = [value if isinstance(value, list) else [value] for value in values.values()]
    idle = first in ("passed", "own") and any(place in sources for place in PLACES)
    stand_in = first == "registered" and case["arguments"] == ["scenario"]
    clash = any(name in fields for each in sources.values() for name in each)
    return set(product([MEANS.get(first, 0)], *axes)), idle or stand_in, clash


def test_any_combination_runs_what_the_table_promises_or_is_refused(spread):
    rng = random.Random(len(spread.workers))
    cases = {f"case{number}": random_case(rng) for number in range(100)}
    spread.write("", "")
    head = "import pytest\nimport numpy as np\nfrom pytest_glide import *\n" + HELPERS + SPY
    head = head.replace("replications=200", "replications=600")
    for name, case in cases.items():
        (spread.path / f"test_{name}.py").write_text(head + source_code(case, name))
    lines = spread.run("--continue-on-collection-errors", "-rfE", "--tb=no").outlines
    ran = 0
    for name, case in cases.items():
        expected, must_refuse, may_refuse = promised(case)
        if any(line.startswith(("FAILED", "ERROR")) and f"_{name}.py" in line for line in lines):
            assert must_refuse or may_refuse, source_code(case, name)
            continue
        files = spread.path.glob(f"test_{name}.*.seen")
        seen = {tuple(entry) for file in files for entry in json.loads(file.read_text())}
        assert (seen, must_refuse) == (expected, False), source_code(case, name)
        ran += 1
    assert ran >= 50
