"""A cause is true, and a remedy that it names would have worked."""

import re
from collections import Counter
from math import inf

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import glide_estimators as ge
from benchmarks.faults import catalogue
from benchmarks.faults.intervals import (
    UNIT,
    heads,
    in_clusters,
    lower_bound,
    sandwich,
    spoiled,
    wald,
)
from benchmarks.faults.planted import z
from pytest_glide import Binary, Custom, Exact, Gaussian, Stream, dataset, evaluate, write_reports

FAULTS = {fault.name: fault for fault in catalogue()}


def cell_of(method, scenario, **options):
    return evaluate(method, scenario, **{"levels": 0.9, "vectorized": True} | options).iloc[0]


def planted(name, **options):
    return cell_of(FAULTS[name].method, FAULTS[name].scenario, **FAULTS[name].options | options)


def number(pattern, cell):
    return float(re.search(pattern.replace("#", r"([\d.,]*\d)"), cell.cause)[1].replace(",", ""))


def test_the_catalogue():
    marks = Counter()
    for seed, fault in enumerate(FAULTS.values()):
        cells = list(fault.cells(seed, vectorized=bool(seed % 2)))
        assert cells, fault.name
        marks.update((fault.mark(cell), fault.name) for cell in cells)
    amiss = Counter(mark for mark, _ in marks.elements())
    assert amiss["right"] >= 0.95 * marks.total(), [key for key in marks if key[0] != "right"]
    assert amiss["wrong"] <= 0.01 * marks.total(), [key for key in marks if key[0] == "wrong"]


def test_outliers_are_named_with_the_widening_that_would_cover():
    cell = planted("outliers", replications=50_000)
    assert cell.diagnosis == "outliers"
    assert number("#% of its estimates", cell) == pytest.approx(4, abs=0.4)
    assert number("#% wider", cell) / 100 == pytest.approx(z(0.9 / 0.96) / z(0.9) - 1, abs=0.03)


def test_the_midpoint_of_an_asymmetric_interval_is_no_estimate():
    cell = planted("χ², α not halved", replications=5000)
    assert cell.bias > 10 * cell.bias_se
    assert (cell.diagnosis, round(cell.coverage, 1)) == ("too narrow", 0.8)
    assert "Both tails miss about α" in cell.cause


@pytest.mark.parametrize("seed", range(6))
def test_ten_clusters_call_for_a_t_quantile(seed):
    cell = cell_of(sandwich, in_clusters(10), levels=0.95, seed=seed)
    assert cell.diagnosis == "noisy"
    factor = stats.t.ppf(0.975, number("A t quantile with #", cell)) / z(0.95)

    def mended(sizes, totals):
        fit = sandwich(sizes, totals)
        return type(fit)(fit.estimate, factor * fit.standard_error)

    options = {"levels": 0.95, "seed": seed, "replications": cell.replications}
    assert cell_of(mended, in_clusters(10), **options).coverage >= 0.95


@pytest.mark.parametrize("vectorized", [False, True])
def test_alpha_halved_twice_passes_and_the_summary_says_so(vectorized, tmp_path):
    fault = FAULTS["α halved twice"]
    table = evaluate(fault.method, fault.scenario, levels=0.9, vectorized=vectorized)
    assert (table.verdict[0], table.diagnosis[0]) == ("pass", "conservative")
    write_reports(table, tmp_path)
    summary = (tmp_path / "report.md").read_text("utf-8")
    assert "Using α/2 in place of α would give this" in summary.partition("but conservative")[2]


def test_a_large_standard_error_is_not_blamed_on_alpha():
    def wide(x, alpha):
        return x - 1.19 * z(1 - alpha), x + 1.19 * z(1 - alpha)

    cell = cell_of(wide, UNIT, levels=[0.9, 0.95], replications=20_000)
    assert re.fullmatch(r"Its intervals are about (17|18|19|20|21)% too wide\.", cell.cause)


def test_a_loose_bound_is_given_its_distance():
    cell = cell_of(lower_bound(4), UNIT, replications=20_000)
    assert "infinite" not in cell.cause
    assert number("lies # from", cell) == pytest.approx(4 * z(0.8), abs=0.05)
    assert number("moved in by #", cell) == pytest.approx(3 * z(0.8), abs=0.05)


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
    assert ("Valid from" in (tmp_path / "report.md").read_text("utf-8")) == said


def test_zero_widths_at_the_end_of_a_heavy_tail_are_not_the_cause():
    cell = cell_of(wald, heads(45, 0.1), levels=0.95)
    assert (cell.diagnosis, cell.zero_width) == ("lopsided", pytest.approx(0.9**45))


def test_the_midpoint_of_wilsons_interval_is_no_bias():
    def wilson(k, n, confidence_level):
        return stats.binomtest(k, n).proportion_ci(confidence_level, "wilson")

    cell = cell_of(wilson, heads(40, 0.1), levels=0.95, tolerance=0, vectorized=False)
    assert (cell.verdict, cell.diagnosis) == ("fail", "discrete")
    assert number("comes #%", cell) == round(100 * stats.binom.pmf(8, 40, 0.1), 1)


@pytest.mark.parametrize("seed", range(5))
def test_a_band_that_fails_at_once_still_names_its_coordinate(seed):
    cell = planted("band, one very narrow", vectorized=False, seed=seed)
    assert (cell.diagnosis, cell.cause[:13]) == ("one coordinate", "Coordinate 1 ")


def test_the_later_start_that_is_offered_would_cover():
    fault = FAULTS["sequence, narrow at first"]
    start = int(number("start=#", planted(fault.name, replications=3000)))
    assert cell_of(fault.method, fault.scenario.vary(start=start)).verdict == "pass"


def test_the_step_that_is_offered_would_have_the_power():
    step = number("power by step #", planted("monitor, slow", levels=None))
    assert (
        0.9 <= planted("monitor, slow", levels=None, step=int(step), replications=1000).rate < 0.91
    )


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
    assert not re.search(r"\b(nan|inf)\b|-\d+%", cell.cause)
    if "times as wide would cover" in cell.cause:
        factor = number("# times as wide", cell) + 0.5
        held = (k for k, a, b in listed if a <= 0 <= b or abs(a + b) <= factor * (b - a))
        assert sum(held) >= 0.9 * total - 1e-3


def test_a_lopsided_interval_that_is_cautious_by_design_is_not_accused_of_halving_alpha():
    few = Binary(correlation=0.9, n_labeled=30)
    cell = cell_of(ge.ppi_plus_plus, few, levels=[0.9, 0.95])
    assert "too wide" in cell.cause
    assert "halved" not in cell.cause
