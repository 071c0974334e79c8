"""What a search finds, what it passes, and what it refuses."""

import re
from dataclasses import dataclass
from itertools import count
from time import monotonic

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import glide_estimators as ge
from benchmarks import search as planted
from pytest_glide import Binary, Custom, Exact, InputError, Scenario, Stratified, evaluate
from pytest_glide.checks.study import Study
from pytest_glide.search import hunting
from pytest_glide.search.axes import read_axis
from pytest_glide.search.box import Box
from pytest_glide.search.trials import MOST_CHECKS


@dataclass(frozen=True)
class Told(Scenario):
    """A standard normal value, and the fields."""

    a: float = 0.5
    n: int = 100
    kind: str = "plain"
    truth = 0.0

    def draw(self, rng, size):
        return {"x": rng.normal(size=size)}

    @property
    def constants(self):
        return self.parameters


BOX = {"a": (0.0, 1.0), "n": (10, 1000)}


def missing(times):
    """It misses so many times α, as a function of the fields."""

    def method(x, alpha, a, n, kind):
        margin = -special.ndtri(alpha * times(a, n, kind) / 2)
        return x - margin, x + margin

    return method


EXACT = missing(lambda a, n, kind: 1)


def searched(method, box=BOX, scenario=None, **options):
    options = {"vectorized": True, "levels": 0.9, "search_settings": 32} | options
    return evaluate(method, scenario or Told(), search=box, **options).query("role == 'tested'")


def counts(cell):
    return [*map(int, re.search(r"(\d+) settings tried \((\d+) skipped", cell.finding).groups())]


def first(*arguments, **options):
    return searched(*arguments, **options).iloc[0]


@pytest.mark.parametrize("case", planted.FAULTS[:-1], ids=lambda case: case.name)
def test_a_fault_in_a_twentieth_of_the_box_is_found(case):
    assert case.verdict(seed=0) == "found"


@pytest.mark.parametrize("case", planted.EXACT, ids=lambda case: case.name)
def test_an_exact_method_passes(case):
    assert case.verdict(seed=0, search_settings=16) == "passed"


def test_the_planted_regions_are_a_twentieth_each():
    for region, fields in {(case.region, case.fields) for case in planted.FAULTS}:
        shares = stats.qmc.Sobol(fields, seed=0).random(2048)
        assert np.mean([region(row) for row in shares]) == pytest.approx(0.05, abs=0.006)


def test_a_failure_moves_home_and_to_round_numbers():
    cell = first(missing(lambda a, n, kind: 3 if n < 37 else 1))
    assert cell.parameters == {"a": 0.5, "n": 30, "kind": "plain"}
    cell = first(missing(lambda a, n, kind: 3 if a > 0.9634 and n > 440 else 1))
    assert cell.parameters == {"a": 0.97, "n": 500, "kind": "plain"}
    assert cell.finding.startswith("Simplest failing scenario: Told(a=0.97, n=500)\n")


def test_a_failure_stays_clear_of_its_edge():
    cell = first(missing(lambda a, n, kind: 1 + 2 * max(a - 0.5, 0)), {"a": (0.5, 1.0)})
    assert cell.parameters["a"] in (0.7, 0.8)


def test_choices_are_searched():
    method = missing(lambda a, n, kind: 3 if kind == "odd" and a < 0.3 else 1)
    cell = first(method, {"kind": ["even", "odd", "plain"], "a": (0, 1)})
    assert (cell.verdict, cell.parameters["kind"], cell.parameters["a"]) == ("fail", "odd", 0.2)


def test_a_small_box_is_run_whole():
    cell = first(EXACT, {"n": (1, 3), "kind": {"even", "odd"}})
    assert (
        "6 settings tried (0 skipped as impossible), with n 1 to 3, kind at 2 of 2" in cell.finding
    )


def test_the_far_end_of_a_wide_range_and_of_a_rate_get_attention():
    box = Box.of(Told(), {"a": (0.0, 1.0), "n": (10, 10**6)})
    a, n = np.array([box.setting(spot) for spot in box.spots(0, 32)]).T
    for part in (n < 100, n > 900_000, (a > 0) & (a < 0.01), (a > 0.99) & (a < 1)):
        assert part.mean() > 0.04


def test_the_optimiser_closes_in_on_a_dip_that_no_spread_would_hit():
    def outcomes(a):
        chance = 0.05 + 0.0605 * np.exp(-abs(a - 0.3217) * 5)
        return [(chance, {"x": 1.0}), (1 - chance, {"x": 0.0})]

    scenario = Exact(outcomes, truth=0.0, a=0.9)
    cell = first(
        lambda x: (x - 0.5, x + 0.5),
        {"a": (0.0, 1.0)},
        scenario,
        vectorized=False,
        search_settings=None,
    )
    assert (cell.verdict, cell.false_failure) == ("fail", 0)
    assert cell.parameters["a"] == pytest.approx(0.3217, abs=0.002)


def test_checks_are_fresh_and_share_the_risk(monkeypatch):
    runs, run = [], Study.run
    monkeypatch.setattr(Study, "run", lambda self, *rest: runs.append(self) or run(self, *rest))
    cell = first(missing(lambda a, n, kind: 1.5 if a < 0.2 else 1), seed=7, false_failure=1e-3)
    checks = [study for study in runs if study.request.settings.max_replications is None]
    assert (cell.verdict, cell.false_failure) == ("fail", 1e-3)
    assert {study.request.settings.seed == 7 for study in set(runs) - set(checks)} == {False}
    assert len({str(study.request.scenario) for study in checks}) == len(checks) > 2
    assert {study.request.settings.rule.false_failure for study in checks} == {1e-3 / MOST_CHECKS}
    assert 1 + hunting.MOST_ALARMS + hunting.FINALISTS < MOST_CHECKS


def test_the_worst_of_many_settings_does_not_fail_by_luck():
    """Each setting is at the very edge, and the rule looks once with a high risk."""
    at_the_edge = missing(lambda a, n, kind: 1.1)
    verdicts = [
        first(at_the_edge, seed=seed, false_failure=0.2, detect=1, search_settings=16).verdict
        for seed in range(5)
    ]
    assert verdicts == ["pass"] * 5


def test_a_pass_has_the_same_cell_under_every_seed():
    cells = [first(EXACT, {"n": (200, 900)}, seed=seed, search_settings=16) for seed in (1, 2)]
    assert {cell.searched for cell in cells} == {"n=(200, 900)"}
    assert {cell.parameters["n"] for cell in cells} == {200}
    assert cells[0].finding != cells[1].finding


def test_impossible_settings_are_counted_and_the_range_tried_is_stated():
    cell = first(ge.true_only, {"true_mean": (0.01, 0.99)}, Binary(n_labeled=3000))
    assert cell.ok
    assert counts(cell)[1] > 20
    low, _, high = cell.finding.partition("with true_mean ")[2].split(".\n")[0].split()
    assert 0.2 <= float(low) < float(high) <= 0.8


def test_an_impossible_home_gives_way_to_one_setting_under_every_seed():
    box, scenario = {"true_mean": (0.6, 0.9), "proxy_mean": (0.85, 0.9)}, Binary(n_labeled=3000)
    cells = [first(ge.true_only, box, scenario, seed=seed, search_settings=16) for seed in (1, 2)]
    assert cells[0].ok
    assert cells[0].parameters == cells[1].parameters


def flips(rng, p):
    return {"k": rng.binomial(50, p)}


def test_a_setting_with_no_chance_in_it_is_skipped_but_a_stuck_draw_is_not():
    def method(k, alpha):
        return planted.clopper_pearson(k, 50, alpha)

    cell = first(method, {"p": (0, 1)}, Custom(flips, truth=lambda p: p, p=0.5), search_settings=16)
    assert cell.ok
    assert counts(cell)[1] >= 1
    stuck = Custom(lambda rng, p: flips(np.random.default_rng(0), p), truth=lambda p: p, p=0.5)
    assert first(method, {"p": (0, 1)}, stuck).diagnosis == "stuck"


def test_an_error_in_a_draw_names_the_setting():
    with pytest.raises(ValueError, match=r"The search was at p=2\.0"):
        first(lambda k: (0, 1), {"p": (0.1, 2)}, Custom(flips, truth=0.5, p=0.5))


def test_a_crash_that_was_seen_once_is_never_forgotten():
    seen = []

    def method(x, alpha, a):
        if a == 1 and len(x) > 100 and not seen:
            seen.append(x[50])
        if np.isin(seen, x).any():
            raise OverflowError
        return EXACT(x, alpha, a, 0, "")

    cell = first(method)
    assert (cell.verdict, cell.first_bad) == ("error", 50)
    assert f"check it with seed={cell.seed}" in cell.finding
    again = evaluate(method, Told(**cell.parameters), vectorized=True, levels=0.9, seed=cell.seed)
    assert again.verdict[0] == "error"


@pytest.mark.parametrize(("share", "verdict"), [(0.004, "pass"), (0.05, "error")])
def test_allowed_errors_are_allowed(share, verdict):
    def method(x, alpha, a):
        broken = (a < 0.2) & (x > -special.ndtri(share))
        return np.where(broken, np.nan, EXACT(x, alpha, a, 0, "")[0]), x + 9

    assert first(method, allow_errors=0.02).verdict == verdict


def test_a_control_must_be_rejected_somewhere():
    cell = first(missing(lambda a, n, kind: 3 if n < 37 else 1), expect="invalid")
    assert (cell.ok, cell.verdict, cell.parameters["n"]) == (True, "fail", 30)
    assert (cell.scenario, cell.searched) == ("Told(n=30)", "a=(0.0, 1.0), n=(10, 1000)")
    assert not first(EXACT, expect="invalid").ok
    assert not first(missing(lambda a, n, kind: 1 / (n > 37)), expect="invalid").ok


def test_one_bad_coordinate_at_one_level_is_found():
    def method(x, alpha, a):
        margin = -special.ndtri(np.array([alpha, alpha if a < 0.8 else max(alpha, 0.1)]) / 2)
        return x[:, :2] - margin, x[:, :2] + margin

    @dataclass(frozen=True)
    class Pair(Told):
        @property
        def truth(self):
            return {"u": 0.0, "v": 0.0}

        def draw(self, rng, size):
            return {"x": rng.normal(size=(size, 2))}

    table = searched(method, {"a": (0, 1)}, Pair(), levels=[0.9, 0.95])
    assert table.query("not ok")[["coordinate", "level"]].values.tolist() == [["v", 0.95]]


@pytest.mark.parametrize("expect", ["valid", "invalid"])
@pytest.mark.parametrize("limit", [{"time_budget": 0}, {"max_replications": 100}])
def test_an_unfinished_search_is_never_green(limit, expect):
    cell = first(EXACT, expect=expect, **limit)
    assert (cell.ok, cell.verdict) == (False, "inconclusive")
    assert next(iter(limit)) in cell.finding


def test_the_time_budget_is_for_the_whole_search(monkeypatch):
    clock = count(monotonic())
    monkeypatch.setattr("pytest_glide.search.trials.monotonic", lambda: next(clock))
    cell = first(EXACT, time_budget=40)
    assert cell.verdict == "inconclusive"
    assert 1 < counts(cell)[0] < 32


def test_several_estimators_get_a_search_each():
    methods = {"right": EXACT, "wrong": missing(lambda a, n, kind: 3 if n < 37 else 1)}
    table = searched(methods, search_settings=16)
    assert dict(zip(table.estimator, table.ok, strict=True)) == {"right": True, "wrong": False}


def test_workers_change_nothing():
    from joblib import parallel_config

    method = missing(lambda a, n, kind: 1.6 if 0.1 < a < 0.3 else 1)
    with parallel_config("threading"):
        assert searched(method, workers=2).equals(searched(method))


@pytest.mark.parametrize(
    ("box", "options", "message"),
    [
        ({}, {}, "takes fields with their ranges"),
        (["n_labeled"], {}, "takes fields with their ranges"),
        ({"n_labelled": (20, 50)}, {}, "Did you mean 'n_labeled'"),
        ({"n_labeled": 20}, {}, "set it in the scenario"),
        ({"n_labeled": [20, 500]}, {}, "could be a range or two choices"),
        ({"n_labeled": (20, 50, 500)}, {}, "Give choices as a list"),
        ({"n_labeled": (500, 20)}, {}, "must rise"),
        ({"n_labeled": (20, np.inf)}, {}, "An end of the range of n_labeled"),
        ({"n_labeled": []}, {}, "number of choices"),
        ({"true_mean": (0.9, 0.99)}, {}, r"(\d+) of \1 settings .* are impossible"),
        ({"true_mean": (0.79, 0.99)}, {}, "so a search would say little"),
        ({"n_labeled": (20, 50)}, {"ratio": 2}, "not go with an ESS"),
        ({"n_labeled": (20, 50)}, {"search_settings": 3}, "at least 16"),
        (None, {}, "no meaning without search="),
    ],
)
def test_refusals(box, options, message):
    with pytest.raises(InputError, match=message):
        searched(ge.true_only, box, Binary(), **options)


def test_an_argument_that_cannot_be_filled_is_no_impossible_setting():
    with pytest.raises(InputError, match="nonsense") as caught:
        searched(lambda nonsense: (0, 1))
    assert "impossible" not in str(caught.value)


def test_a_field_keeps_its_kind():
    assert not read_axis(Binary(), "correlation", (0, 1)).is_whole
    assert read_axis(Binary(), "n_labeled", (20, 1e4)).is_whole
    scenario = Custom(flips, p=0)
    assert [read_axis(scenario, "p", e).is_whole for e in [(0, 9), (0, 1.0)]] == [True, False]
    box = Box.of(Stratified(), {"true_means": [(0.5,), (0.4, 0.5, 0.6, 0.5)]})
    assert eval(box.code((1,))) == Stratified(true_means=(0.4, 0.5, 0.6, 0.5))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.floats(-1e12, 1e12).map(lambda x: round(x, 9)), min_size=2, max_size=2, unique=True)
    | st.lists(st.integers(-(10**9), 10**9), min_size=2, max_size=2, unique=True),
    st.floats(0, 1),
    st.booleans(),
)
def test_values_stay_in_their_range(ends, share, stretched):
    if np.isclose(*ends, rtol=1e-12, atol=0):
        return
    axis = read_axis(Custom(flips, p=0), "p", tuple(sorted(ends)))
    value = axis.value(axis.at(share, stretched))
    assert axis.low <= value <= axis.high
    assert type(value) is type(ends[0])
