"""A cause is true, and every cell that fails or is conservative has one with a figure in it."""

import re
from collections import Counter
from math import inf

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from pytest_glide import (
    Cause,
    Claim,
    Custom,
    Exact,
    Gaussian,
    Scores,
    Stream,
    Terms,
    dataset,
    evaluate,
    write_reports,
)

from .faults import catalogue
from .faults.intervals import UNIT, heads, lower_bound, spoiled, wald
from .faults.planted import z
from .reading import FAULTS, cell_of, number, planted

NOT_A_FIGURE = r"\b(nan|inf)\b|-\d+%"


@pytest.mark.parametrize("variant", [0, 1, -1])
def test_the_catalogue(variant):
    marks = Counter()
    for seed, fault in enumerate(catalogue(variant)):
        cells = list(fault.cells(seed, vectorized=bool((seed + variant) % 2)))
        assert cells, fault.name
        for cell in cells:
            marks[fault.mark(cell), fault.name] += 1
            if cell.verdict != "pass" or cell.diagnosis:
                assert cell.diagnosis, fault.name
                assert re.search(r"\d", cell.cause), fault.name
                assert not re.search(NOT_A_FIGURE, cell.cause), fault.name
    counts = Counter(mark for mark, _ in marks.elements())
    assert counts["right"] >= 0.95 * marks.total(), [key for key in marks if key[0] != "right"]
    assert counts["wrong"] <= 0.01 * marks.total(), [key for key in marks if key[0] == "wrong"]


class Below(Claim):
    terms = Terms("upper limit")

    def read(self, returned, level, size, truth):
        return (returned,)

    def score(self, answers, truth, level):
        return [Scores(missed=answers[0] < truth)]


class Labelled(Below):
    def explain(self, evidence):
        return [Cause("mine", "")]


@pytest.mark.parametrize(
    ("claim", "margin", "label"),
    [(Below(), 0, "unexplained"), (Below(), 2, "conservative"), (Labelled(), 0, "mine")],
)
def test_a_claim_with_no_sentence_of_its_own_is_given_its_rate(claim, margin, label):
    cell = cell_of(lambda x, alpha: x + margin, UNIT, claim=claim, replications=2000)
    assert cell.diagnosis == label
    assert number("misses #%", cell) == pytest.approx(100 * stats.norm.sf(margin), rel=0.3)


def test_a_power_to_spare_is_not_conservative():
    cell = cell_of(lambda x: stats.norm.sf(x + 9), UNIT, levels=None, power=0.8, replications=500)
    assert (cell.verdict, cell.diagnosis, cell.cause) == ("pass", "", "")


def test_far_misses_are_counted_and_the_first_is_named():
    cell = planted("outliers", replications=50_000)
    assert cell.diagnosis == "far misses"
    assert number("#% of its intervals", cell) == pytest.approx(4, abs=0.4)
    assert number("rest cover #%", cell) == pytest.approx(90, abs=0.6)
    first = next(index for index in range(1000) if dataset(UNIT, index)["u"] < 0.04)
    assert number("replication #", cell) == first


def test_the_midpoint_of_an_asymmetric_interval_is_no_estimate():
    cell = planted("χ², α not halved", replications=5000)
    assert cell.bias > 10 * cell.bias_se
    assert (cell.diagnosis, round(cell.coverage, 1)) == ("too narrow", 0.8)
    assert number("#% lie below", cell) == pytest.approx(10, abs=1.5)
    assert number("#% above", cell) == pytest.approx(10, abs=1.5)


@pytest.mark.parametrize("vectorized", [False, True])
def test_alpha_halved_twice_passes_and_the_summary_says_so(vectorized, tmp_path):
    fault = FAULTS["α halved twice"]
    table = evaluate(
        fault.method, fault.scenario, levels=[0.9, 0.95], vectorized=vectorized, replications=2000
    )
    assert (table.verdict[0], table.diagnosis[0]) == ("pass", "conservative")
    write_reports(table, tmp_path)
    summary = (tmp_path / "report.md").read_text("utf-8")
    assert "α is halved twice" in summary.partition("but conservative")[2]


def test_a_loose_bound_is_given_its_distance():
    cell = cell_of(lower_bound(4), UNIT, replications=20_000)
    assert "infinite" not in cell.cause
    assert number("moved in by about #", cell) == pytest.approx(3 * z(0.8), abs=0.1)


@pytest.mark.parametrize("ess", [False, True])
def test_a_few_infinite_paths_are_counted(ess):
    def wide(y_labeled, alpha):
        return y_labeled - 9, y_labeled + 9

    stream = Stream(Gaussian(n_labeled=5, n_unlabeled=2), start=1)
    two = [dataset(stream, index)["y_labeled"][0] for index in (3, 7000)]

    def sometimes_infinite(y_labeled, alpha):
        return y_labeled - np.where(np.isin(y_labeled[:, :1], two), inf, 9), y_labeled + 9

    options = {"ratio": 0.5, "baseline": wide} if ess else {}
    cell = cell_of(sometimes_infinite, stream, replications=10_000, **options)
    said = cell.finding if ess else cell.cause
    assert re.search(r"\b2 of its 10,000 \w+ are infinite", said)


def test_infinite_listed_outcomes_are_given_their_probability():
    rare = Exact(lambda: [(0.9998, {"x": 0.1}), (0.0002, {"x": inf})], truth=0)
    cell = cell_of(lambda x: (-x, x), rare, vectorized=False)
    assert "infinite with probability 0.0002" in cell.cause


@pytest.mark.parametrize(("share", "verdict"), [(0.005, "pass"), (0.1, "fail")])
def test_coverage_among_the_rest_stands_beside_the_coverage(share, verdict):
    method = spoiled(share, lambda x, margin: (x * np.nan, x * np.nan))
    cell = cell_of(method, UNIT, allow_errors=0.2, replications=30_000)
    assert (cell.verdict, cell.coverage) == (verdict, pytest.approx(0.9 * (1 - share), abs=0.008))
    assert cell.unbroken_rate == pytest.approx(cell.coverage / (1 - cell.errors / 30_000))
    assert f"the {cell.errors:,} that broke, it covers {cell.unbroken_rate:.1%}" in cell.finding


@pytest.mark.parametrize(("field", "said"), [("n", True), ("gap", False)])
def test_only_a_size_is_valid_from_somewhere_on(field, said, tmp_path):
    def draw(rng, **swept):
        return {"x": rng.normal(0, 2 if swept[field] == 1 else 1)}

    grid = [Custom(draw, truth=0, **{field: value}) for value in (1, 2, 3)]
    write_reports(
        evaluate(lambda x: (x - 1.7, x + 1.7), grid, levels=0.9, vectorized=True), tmp_path
    )
    assert ("Valid at each" in (tmp_path / "report.md").read_text("utf-8")) == said


def test_zero_widths_at_the_end_of_a_heavy_tail_are_given_with_the_tail():
    cell = cell_of(wald, heads(45, 0.1), levels=0.95)
    assert number("#% of its intervals have zero", cell) == round(100 * 0.9**45, 1)
    assert number("#% lie below", cell) == round(100 * stats.binom.cdf(1, 45, 0.1), 1)


def test_the_midpoint_of_wilsons_interval_is_no_bias():
    def wilson(k, n, confidence_level):
        return stats.binomtest(k, n).proportion_ci(confidence_level, "wilson")

    cell = cell_of(wilson, heads(40, 0.1), levels=0.95, tolerance=0, vectorized=False)
    assert (cell.verdict, cell.diagnosis) == ("fail", "lopsided")
    assert number("#% above", cell) == round(100 * stats.binom.sf(7, 40, 0.1), 1)


@pytest.mark.parametrize("seed", range(5))
def test_a_band_that_fails_at_once_still_names_its_coordinate(seed):
    cell = planted("band, one very narrow", vectorized=False, seed=seed)
    assert (cell.diagnosis, cell.cause[:13]) == ("some coordinates", "Coordinate 1 ")


BOUND = st.sampled_from([-inf, -3.0, -1.0, -1e-9, 0.0, 0.5, 1.0, 2.0, 1e9, inf])


@pytest.mark.filterwarnings("error")
@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 30), BOUND, BOUND), min_size=1, max_size=6))
def test_any_intervals_get_a_cause_whose_widening_would_cover(listed):
    listed = [(k, *sorted(ends)) for k, *ends in listed if ends not in ([inf] * 2, [-inf] * 2)]
    listed = listed or [(1, 0.0, 0.0)]
    total = sum(weight for weight, *_ in listed)
    scenario = Exact(lambda: [(k / total, {"low": a, "high": b}) for k, a, b in listed], truth=0)
    cell = cell_of(lambda low, high: (low, high), scenario, vectorized=False)
    assert cell.diagnosis or cell.verdict == "pass"
    assert not re.search(NOT_A_FIGURE, cell.cause)
    assert bool(cell.diagnosis) == bool(re.search(r"\d", cell.cause))
    if "times the width" in cell.cause and "biased" not in cell.diagnosis:
        factor = number("# times the width", cell) + 0.5
        held = (k for k, a, b in listed if a <= 0 <= b or abs(a + b) <= factor * (b - a))
        assert sum(held) >= 0.9 * total - 1e-3


SHARES = st.lists(st.sampled_from([0.0, 0.01, 0.05, 0.5, 1.0]), min_size=1, max_size=4)
SHORT = Stream(Custom(lambda rng, unused: {"u": rng.random(4)}, truth=0, unused=0), start=1)
PICK = Custom(lambda rng: {"u": rng.random(2), "truth": rng.choice(["cat", "dog", "fox"])})
PAIR = Custom(lambda rng: {"u": rng.random(2)}, truth=[0.0, 0.0])


def picked(values, u):
    return np.array(values)[(u * len(values)).astype(int)]


def around(values, u):
    lower = picked(values, u) - 0.05
    return lower, np.where(lower > 0.9, inf, lower + (lower > -0.05) * 0.1)


def animals(values, u):
    return set(["cat", "dog", "fox"][: round(3 * picked(values, u)[0])])


KINDS = {
    "band": (lambda v, u: dict(zip(["lower", "upper"], around(v, u), strict=True)), PAIR),
    "sequence": (around, SHORT),
    "set": (animals, PICK),
    "size": (lambda v, u: {"pvalue": picked(v, u)[0]}, PAIR),
    "power": (lambda v, u: {"pvalue": picked(v, u)[0]}, PAIR),
    "false alarms": (lambda v, u: {"pvalue": picked(v, u)}, SHORT),
    "detection": (
        lambda v, u: {"pvalue": picked(v, u)},
        SHORT.vary(change_at=2, after={"unused": 1}),
    ),
}
OPTIONS = {
    "band": {"joint": True},
    "size": {"alpha": 0.05},
    "false alarms": {"alpha": 0.05},
    "power": {"power": 0.8},
    "detection": {"power": 0.8},
}


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=15)
@given(values=SHARES)
def test_any_answers_of_any_kind_get_a_sentence_with_a_figure(kind, values):
    method, scenario = KINDS[kind]
    table = evaluate(
        lambda u, alpha: method(values, u), scenario, max_replications=200, **OPTIONS.get(kind, {})
    )
    for cell in table[(table.verdict == "fail") | (table.diagnosis == "conservative")].itertuples():
        assert re.search(r"\d", cell.cause)
        assert not re.search(NOT_A_FIGURE, cell.cause)
