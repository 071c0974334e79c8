"""Running a study: what is read, which datasets are used, and which calls are made."""

import importlib
import sys
from collections import Counter, namedtuple
from types import SimpleNamespace

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import ndtri

from glide_estimators import ppi, ptd
from pytest_glide import (
    Binary,
    Custom,
    Exact,
    InputError,
    Stream,
    dataset,
    evaluate,
    grid,
    load_answers,
    performance,
    simulate,
)

FIRST_CALLS = 20
"""A run learns what a method returns, and tries a few stored answers, in no more than these."""
PARTS = ["estimate", "se", "lower", "upper", "pvalue"]
Fit = namedtuple("Fit", "estimate se")


def draw(rng, n, mu):
    return {"x": rng.normal(mu, size=n)}


NORMAL = Custom(draw, truth=lambda mu: mu, n=5, mu=1.0)


def z_interval(x, confidence_level):
    margin = ndtri((1 + confidence_level) / 2) / len(x) ** 0.5
    return x.mean() - margin, x.mean() + margin


def fragile(x, rng):
    if x[0] > 2:
        raise ArithmeticError("no convergence")
    return {"estimate": rng.choice(x), "se": 1.0}


def counted(calls):
    def named(name):
        def method(x, confidence_level):
            calls[name] += 1
            return z_interval(x, confidence_level)

        return method

    return named


def test_a_grid_crosses_its_factors_for_each_scenario():
    found = grid([NORMAL, NORMAL.vary(mu=2)], n=np.array([5, 9]))
    assert [(each.truth, each.parameters["n"]) for each in found] == [
        (1, 5),
        (1, 9),
        (2, 5),
        (2, 9),
    ]
    with pytest.raises(InputError, match="Did you mean 'mu'"):
        grid(NORMAL, mus=[1, 2])


@pytest.mark.parametrize(
    ("returned", "expected"),
    [
        (lambda m: m, {"estimate": 0}),
        (lambda m: np.array([m]), {"estimate": 0}),
        (lambda m: (m - 1, m + 1), {"lower": -1, "upper": 1}),
        (lambda m: Fit(m, m + 9), {"estimate": 0, "se": 9}),
        (lambda m: {"estimate": m, "pvalue": m + 0.5}, {"estimate": 0, "pvalue": 0.5}),
        (lambda m: SimpleNamespace(statistic=3, pvalue=m + 0.5), {"pvalue": 0.5}),
        (
            lambda m: {
                "estimate": m,
                "se": m + 9,
                "lower": m - 1,
                "upper": m + 2,
                "pvalue": m + 0.5,
            },
            {"estimate": 0, "se": 9, "lower": -1, "upper": 2, "pvalue": 0.5},
        ),
    ],
)
def test_every_kind_of_answer_is_kept_even_if_the_first_fits_fail(returned, expected):
    small = Custom(lambda rng: {"x": rng.uniform(0, 0.1)}, truth=0)
    xs = np.array([dataset(small, index)["x"] for index in range(30)])

    def method(x):
        return np.nan if x == xs[0] else None if x == xs[1] else returned(x)

    answers = simulate(method, small, replications=30, level=0.95)
    assert (answers.error != "").tolist() == [True] * 2 + [False] * 28
    for part in PARTS:
        wanted = xs[2:] + expected.get(part, np.nan)
        assert answers[part][2:].to_numpy() == pytest.approx(wanted, nan_ok=True), part


def test_a_result_of_scipy_gives_its_interval_and_its_p_value():
    answers = simulate(lambda x: stats.ttest_1samp(x, 0), NORMAL, replications=20, level=0.8)
    direct = stats.ttest_1samp(dataset(NORMAL, 7)["x"], 0)
    row = answers.iloc[7]
    assert (row.lower, row.upper, row.pvalue) == (*direct.confidence_interval(0.8), direct.pvalue)


def test_without_a_truth_a_bare_number_is_a_p_value():
    uniform = Custom(lambda rng: {"u": rng.random()})
    methods = {"p": lambda u: u, "decision": lambda u, alpha: u <= alpha}
    table = performance(simulate(methods, uniform, replications=200, level=0.8))
    share = np.mean([dataset(uniform, index)["u"] <= 0.2 for index in range(200)])
    assert table.query("measure == 'rejection'").value.tolist() == [share] * 2
    with pytest.raises(InputError, match="could be p-values or decisions"):
        simulate(lambda u: int(u < 0.5), uniform, replications=50)


def test_the_alpha_of_an_estimate_keeps_its_default():
    answers = simulate(lambda x, alpha=10: x[0] / alpha, NORMAL, replications=3)
    assert answers.estimate[2] == dataset(NORMAL, 2)["x"][0] / 10


def test_a_vector_with_a_drawn_truth_is_measured_by_coordinate():
    def drawn(rng):
        truth = {"b": rng.normal(), "a": rng.normal()}
        return {"truth": truth, "y": pd.Series(truth)}

    def method(y):
        return {"estimate": (y + pd.Series({"a": 1, "b": 2})), "se": pd.Series({"a": 3, "b": 4})}

    table = performance(simulate(method, Custom(drawn), replications=10))
    values = table.set_index(["measure", "coordinate"]).value
    assert values["bias"].to_dict() == pytest.approx({"a": 1, "b": 2})
    assert values["model_se"].to_dict() == {"a": 3, "b": 4}


@pytest.mark.parametrize(("method", "scenario"), [(z_interval, NORMAL), (ppi, Binary())])
def test_a_study_measures_what_a_check_does(method, scenario):
    asked = {"replications": 450, "seed": 3}
    (cell,) = evaluate(method, scenario, levels=0.9, **asked).query("role == 'tested'").itertuples()
    table = performance(simulate(method, scenario, level=0.9, **asked))
    values = table.set_index("measure").value
    assert (values.coverage, values.width) == pytest.approx((cell.coverage, cell.width_mean))


@pytest.mark.parametrize(("shift", "verdict"), [(0, "pass"), (0.2, "fail")])
def test_the_verdict_on_bias_is_that_of_a_check(shift, verdict):
    def method(x):
        return x.mean() + shift

    table = performance(simulate(method, NORMAL)).set_index("measure")
    checked = evaluate(method, NORMAL, check="bias", replications=1000)
    assert table.verdict["bias"] == checked.verdict[0] == verdict


def test_factors_methods_and_seeds_are_taken_as_they_were_given():
    def shaped(rng, size, df, level):
        return {"x": rng.standard_t(df, {"small": 3, "large": 9}[size])}

    start = Custom(shaped, truth=0, size="small", df=3, level=2)
    settings = grid(start, size=["small", "large"], df=[9, 3])
    methods = {"z": z_interval, "a": lambda x: x.mean()}
    answers = pd.concat(simulate(methods, settings, replications=9, seed=seed) for seed in (0, 1))
    table = performance(answers).query("measure == 'broken'")
    assert table[["size", "df", "method", "replications"]].to_numpy().tolist() == [
        [size, df, method, 18] for size in ("small", "large") for df in (3, 9) for method in "za"
    ]


def test_each_dataset_is_drawn_once_for_all_methods(tmp_path):
    drawn = []

    def noted(rng):
        drawn.append(1)
        return draw(rng, 5, 0)

    methods = dict.fromkeys("abc", z_interval)
    simulate(methods, Custom(noted, truth=0), replications=1000, store=tmp_path)
    assert 1000 <= len(drawn) <= 1000 + FIRST_CALLS


@pytest.mark.parametrize("stored", [False, True])
def test_a_method_that_never_answers_has_a_row_for_each_replication(stored, tmp_path):
    methods = {"typo": lambda x: x.meen(), "z": z_interval}
    with pytest.warns(RuntimeWarning, match="typo never gave an answer: it raises AttributeError"):
        answers = simulate(methods, NORMAL, replications=150, store=tmp_path if stored else None)
    table = performance(answers).query("method == 'typo'")
    assert table[["measure", "value", "replications"]].to_numpy().tolist() == [["broken", 1, 150]]


def test_fits_that_work_are_counted_however_late_the_first_one_comes():
    late = [dataset(NORMAL, index)["x"][0] for index in (120, 140)]

    def method(x):
        if x[0] not in late:
            raise ArithmeticError
        return Fit(x[0], 1.0)

    answers = simulate(method, NORMAL, replications=150)
    assert answers.query("error == ''").estimate.tolist() == late


def test_warnings_of_a_method_are_passed_on_once():
    with pytest.warns(RuntimeWarning, match=r"warned \d+ times, first: .*invalid value") as seen:
        simulate(lambda x: np.log(x[0]), grid(NORMAL, n=[1, 2]), replications=50)
    assert len(seen) == 1


def test_a_study_grows_by_only_the_new_calls(tmp_path):
    named = counted(calls := Counter())

    def run(names, replications):
        calls.clear()
        methods = {name: named(name) for name in names}
        return simulate(methods, NORMAL, replications=replications, store=tmp_path)

    run("abc", 600)
    run("abcd", 600)
    assert max(calls[name] for name in "abc") <= FIRST_CALLS < 600 <= calls["d"]
    answers = run("abcd", 1200)
    assert all(600 <= count <= 600 + FIRST_CALLS for count in calls.values())
    stored = load_answers(tmp_path).sort_values(["method", "replication"], ignore_index=True)
    pd.testing.assert_frame_equal(answers, stored)
    fresh = simulate(dict.fromkeys("abcd", z_interval), NORMAL, replications=1200)
    pd.testing.assert_frame_equal(answers, fresh)


SCRIPT = """
from pytest_glide import Custom, simulate
calls = []
def method(x):
    calls.append(1)
    return x if x < 2.5 else {rarely}
answers = simulate(method, Custom(lambda rng: dict(x=rng.normal()), truth=0),
                   replications={count}, store="answers")
print(len(calls), (answers.estimate == -7).sum())
"""


def test_editing_the_script_costs_calls_only_if_the_method_changes(pytester):
    def run(**values):
        result = pytester.runpython(pytester.makepyfile(study=SCRIPT.format(**values)))
        return map(int, result.outlines[-1].split())

    run(count=1000, rarely="x")
    calls, _ = run(count=2000, rarely="x")
    assert 1000 <= calls <= 1000 + FIRST_CALLS
    calls, changed = run(count=2000, rarely="-7")
    assert calls >= 2000
    assert changed > 0


def test_an_interrupted_study_resumes(tmp_path):
    state = Counter()

    def method(x):
        state["calls"] += 1
        if state["calls"] == 750:
            raise KeyboardInterrupt
        return x.mean()

    with pytest.raises(KeyboardInterrupt):
        simulate(method, NORMAL, store=tmp_path)
    answers = simulate(method, NORMAL, store=tmp_path)
    assert state["calls"] <= 1100 + 2 * FIRST_CALLS
    pd.testing.assert_frame_equal(answers, simulate(method, NORMAL))


def test_a_check_and_a_study_share_their_answers(tmp_path):
    method = counted(calls := Counter())("z")
    evaluate(method, NORMAL, levels=0.95, replications=600, store=tmp_path)
    calls.clear()
    simulate(method, NORMAL, replications=900, store=tmp_path)
    evaluate(method, NORMAL, levels=0.95, replications=900, store=tmp_path)
    assert 300 <= calls["z"] <= 300 + 2 * FIRST_CALLS


@pytest.mark.parametrize("sizes", [[5], [5, 9]])
def test_workers_give_the_same_answers_and_extend_a_store(sizes, tmp_path):

    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    try:
        settings = grid(NORMAL, n=sizes)
        simulate(fragile, settings, replications=130, store=tmp_path)
        found = simulate(
            [z_interval, fragile], settings, replications=330, store=tmp_path, workers=2
        )
    finally:
        cloudpickle.unregister_pickle_by_value(sys.modules[__name__])
    pd.testing.assert_frame_equal(
        found, simulate([z_interval, fragile], settings, replications=330)
    )
    assert set(found.error) == {"", "raises ArithmeticError: no convergence"}
    assert len(load_answers(tmp_path)) == len(found)


def test_workers_leave_a_vectorized_bootstrap_its_random_numbers():
    serial, spread = (simulate(ptd, Binary(), replications=100, workers=n) for n in (1, 2))
    pd.testing.assert_frame_equal(serial, spread)


def test_progress_is_shown(monkeypatch, capsys):
    module = importlib.import_module("pytest_glide.studies.simulate")
    monkeypatch.setattr(module, "QUIET_SECONDS", 0)
    monkeypatch.setattr(module, "LOG_SECONDS", 0)
    simulate([z_interval, fragile], grid(NORMAL, n=[5, 9]), replications=150)
    shown = capsys.readouterr().err
    assert all(f" {done}/600" in shown for done in (1, 250, 599, 600))


def remembering(x, seen=[]):  # noqa: B006
    seen.append(x.mean())
    return np.mean(seen[-2:])


@pytest.mark.parametrize(
    ("method", "scenario", "asked", "message"),
    [
        (lambda y: y, NORMAL, {}, "Unknown argument 'y'"),
        (lambda x: (x.min(), x.max()), NORMAL, {}, "never told the level.*level=0.95"),
        (remembering, NORMAL, {}, "remembers its earlier calls"),
        (z_interval, NORMAL, {"level": 95}, "write 0.95"),
        (z_interval, NORMAL, {"level": [0.9, 0.95]}, "takes one level"),
        (z_interval, NORMAL, {"replications": 0}, "at least 1"),
        (z_interval, Custom(draw, truth="cat", n=1, mu=0), {}, "must be a number"),
        (ppi, Stream(Binary()), {}, "at every step"),
        (lambda x: x, Exact(lambda: [(0.9, {"x": 0}), (0.1, {"x": 1})], truth=0), {}, "unequal"),
    ],
)
def test_what_cannot_be_run_is_refused(method, scenario, asked, message):
    with pytest.raises(InputError, match=message):
        simulate(method, scenario, **asked)
