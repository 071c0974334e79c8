"""Filling arguments, reading results, and surviving estimators that misbehave."""

import logging
import random
import re
import sys
import warnings
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import glide_estimators as ge
from pytest_glide import (
    Active,
    Binary,
    Clustered,
    Custom,
    Gaussian,
    InputError,
    Stream,
    dataset,
    evaluate,
)

TRIALS = 5
"""The calls that show what an estimator returns, and that it has no memory."""
RARE = Binary(0.02, 0.02, n_labeled=50, n_unlabeled=50)


def cell_of(estimator, scenario=None, **options):
    options = {"levels": 0.9, "replications": 100} | options
    return evaluate(estimator, scenario or Binary(), **options).iloc[0]


def bounds(y_true, confidence_level=0.9):
    return ge.true_only(y_true, published=True).interval(confidence_level)


class Method:
    def __call__(self, y_true, confidence_level):
        return bounds(y_true, confidence_level)

    def fit(self, y_true, alpha, /, unrelated=3):
        return bounds(y_true, 1 - alpha)


def named(**fields):
    return SimpleNamespace(confidence_interval=SimpleNamespace(**fields))


@pytest.mark.parametrize(
    "estimator",
    [
        Method(),
        Method().fit,
        partial(bounds, confidence_level=0.9),
        lambda y_labeled, confidence_level, alpha=7: bounds(
            y_labeled, confidence_level * alpha / 7
        ),
        lambda y_true: list(bounds(y_true)),
        lambda y_true: np.array([bounds(y_true)]),
        lambda y_true: pd.Series(bounds(y_true), ["low", "high"]),
        lambda y_true: tuple(np.array([bound]) for bound in bounds(y_true)),
        lambda y_true: SimpleNamespace(confidence_interval=bounds(y_true)),
        lambda y_true: named(lower_bound=bounds(y_true)[0], upper_bound=bounds(y_true)[1]),
        lambda y_labeled: stats.norm(y_labeled.mean(), stats.sem(y_labeled)),
    ],
)
def test_every_way_of_writing_an_estimator_gives_the_same_cell(estimator):
    ours, expected = cell_of(estimator), cell_of(partial(ge.true_only, published=True))
    for name in ("coverage", "width_mean", "bias", "errors"):
        assert ours[name] == pytest.approx(expected[name])


@pytest.mark.parametrize("scenario", [Binary(), Gaussian(), Active()], ids=str)
def test_the_three_forms_see_the_same_datasets(scenario):
    plain = cell_of(ge.ppi, scenario, vectorized=False, replications=1200)
    on_rows = cell_of(
        lambda y_true, y_proxy: ge.ppi(y_true, y_proxy),
        scenario,
        vectorized=True,
        replications=1200,
    )
    on_counts = cell_of(ge.ppi, scenario, vectorized=True, replications=1200)
    assert plain.misses == on_rows.misses == on_counts.misses
    assert [on_rows.bias, on_counts.bias] == pytest.approx([plain.bias] * 2)


def test_a_binary_dataset_is_six_rows_and_a_continuous_one_has_counts_of_one():
    shapes = []

    def spy(y_true, counts):
        shapes.append((y_true.shape[1], *set(counts.sum(axis=1))))
        return ge.true_only(y_true, counts=counts)

    cell_of(spy, vectorized=True)
    assert shapes[-1] == (6, 1500)
    cell_of(spy, Gaussian(), vectorized=True)
    assert shapes[-1] == (1500, 1500)


def test_ragged_split_arrays_reach_a_vectorized_estimator():
    assert cell_of(lambda y_labeled: ge.true_only(y_labeled), Active(), vectorized=True).errors == 0


def test_a_settled_level_is_not_called_again_and_a_fitted_result_serves_all_levels():
    levels, fits = [], []

    def per_level(u, confidence_level):
        levels.append(confidence_level)
        return (-1, 1) if confidence_level == 0.9 or u > 0.06 else (1, 2)

    def once(y_true):
        fits.append(None)
        return ge.true_only(y_true)

    table = evaluate(per_level, Custom(lambda rng: {"u": rng.random()}, truth=0))
    assert [levels.count(0.9) - TRIALS, levels.count(0.95)] == table.replications.tolist()
    assert table.replications[0] <= 1000 < table.replications[1]
    evaluate(once, Binary(), levels=[0.8, 0.9, 0.95], replications=50)
    assert len(fits) == 50 + TRIALS


FORMS = {
    "plain": (lambda fn: lambda y_true: fn(y_true, None), False),
    "vectorized": (lambda fn: lambda y_true: fn(y_true, None), True),
    "counts": (lambda fn: fn, True),
}


def raising(y_true, counts):
    result = ge.true_only(y_true, counts=counts, published=True)
    if np.any(result.standard_error == 0):
        raise ZeroDivisionError("constant sample")
    return result


def returning_nan(y_true, counts):
    result = ge.true_only(y_true, counts=counts, published=True)
    return ge.Estimate(
        result.estimate, np.where(result.standard_error, result.standard_error, np.nan)
    )


@pytest.mark.parametrize(("wrap", "vectorized"), FORMS.values(), ids=FORMS)
@pytest.mark.parametrize(
    ("estimator", "said"),
    [(raising, "raises ZeroDivisionError: constant sample"), (returning_nan, "returns NaN")],
)
def test_each_broken_replication_is_found_and_counted_as_a_miss(wrap, vectorized, estimator, said):
    constant = [index for index in range(200) if not dataset(RARE, index)["y_labeled"].any()]
    cell = cell_of(wrap(estimator), RARE, vectorized=vectorized, replications=200)
    assert (cell.verdict, cell.errors, cell.first_bad) == ("error", len(constant), constant[0])
    assert (
        cell.misses == cell_of(partial(ge.true_only, published=True), RARE, replications=200).misses
    )
    assert said in cell.finding


def test_one_nan_for_a_whole_batch_is_traced_to_its_datasets():
    def giving_up(y_true, counts):
        result = ge.true_only(y_true, counts=counts, published=True)
        return result if np.all(result.standard_error) else (np.nan, np.nan)

    got, expected = (cell_of(fn, RARE, vectorized=True) for fn in (giving_up, returning_nan))
    assert (got.verdict, got.errors, got.replications) == ("error", expected.errors, 100)
    assert "returns NaN" in got.finding


def test_one_bad_dataset_in_a_block_is_counted_alone():
    marked = dataset(Gaussian(), 777)["y_proxy"][0]

    def estimator(y_true, y_proxy):
        assert marked not in y_proxy[:, 0]
        return ge.true_only(y_true)

    cell = cell_of(estimator, Gaussian(), vectorized=True, replications=1000)
    assert (cell.verdict, cell.errors, cell.first_bad) == ("error", 1, 777)
    assert "in estimator" in cell.trace
    assert "pytest_glide" not in cell.trace


@pytest.mark.parametrize(("wrap", "vectorized"), FORMS.values(), ids=FORMS)
@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda low, high: (high, low), "bounds swapped"),
        (lambda low, high: None, "returns None"),
        (lambda low, high: (None, high), "returns None as a bound"),
        (lambda low, high: "no", "returns text"),
        (lambda low, high: ("0.1", "0.9"), "returns text as a bound"),
        (lambda low, high: (low, high, high), "wrong shape"),
        (lambda low, high: (np.array([low, low]).T, high), "wrong shape"),
        (lambda low, high: (low + np.inf, high + np.inf), "same infinity"),
        (lambda low, high: sys.exit(3), "raises SystemExit"),
    ],
)
def test_a_result_that_is_no_interval_is_an_error(wrap, vectorized, spoil, said):
    cell = cell_of(
        wrap(lambda y_true, counts: spoil(*ge.true_only(y_true, counts=counts).interval())),
        vectorized=vectorized,
    )
    assert (cell.verdict, cell.coverage) == ("error", 0)
    assert said in cell.finding


@pytest.mark.parametrize(("wrap", "vectorized"), FORMS.values(), ids=FORMS)
def test_an_estimator_that_always_raises_fails_at_once(wrap, vectorized):
    calls = []
    cell = cell_of(
        wrap(lambda y_true, counts: calls.append(0) / 0), vectorized=vectorized, replications=10**6
    )
    assert (cell.verdict, cell.diagnosis, cell.errors) == ("error", "raising", 40)
    assert len(calls) < 200


@pytest.mark.parametrize(
    "estimator",
    [
        lambda y_labeled: ge.Estimate(y_labeled.mean(), y_labeled.std() / 22),
        lambda y_labeled: ge.Estimate(y_labeled.mean(0), y_labeled.std(0) / 22),
        lambda y_labeled: ge.Estimate(
            y_labeled.mean(-1), y_labeled.std(-1) / len(y_labeled) ** 0.5
        ),
        lambda y_labeled: ge.Estimate(
            y_labeled.mean(-1), np.full(len(y_labeled), y_labeled.std() / 22)
        ),
        lambda y_labeled: (y_labeled.min(0), y_labeled.max(0)),
    ],
)
def test_mixed_up_axes_are_caught(estimator):
    cell = cell_of(estimator, vectorized=True)
    assert cell.verdict == "error"
    assert re.search("mix(es)? up its axes", cell.finding)


@pytest.mark.parametrize(
    ("estimator", "said"),
    [
        (lambda y_true, counts: ge.true_only(y_true), "ignores its counts"),
        (lambda y_true, y_proxy, counts, rng: ge.ptd(y_true, y_proxy, rng=rng), "its counts"),
        (lambda y_true, counts: ge.true_only(y_true, counts=counts**2), "mishandles its counts"),
    ],
)
def test_wrong_use_of_counts_is_caught(estimator, said):
    cell = cell_of(estimator, vectorized=True)
    assert (cell.verdict, cell.diagnosis) == ("error", "inconsistent")
    assert said in cell.finding


@pytest.mark.parametrize("seed", range(5))
def test_a_randomised_estimator_is_not_accused(seed):
    assert cell_of(partial(ge.ptd, n_bootstrap=50), RARE, vectorized=True, seed=seed).errors == 0


@pytest.mark.parametrize(("wrap", "vectorized"), FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("scenario", [Binary(), Gaussian()], ids=str)
def test_a_rude_estimator_disturbs_nothing(wrap, vectorized, scenario, capsys, caplog):
    def polite(y_true, counts):
        return ge.true_only(y_true, counts=counts)

    def rude(y_true, counts):
        result = polite(y_true, counts)
        y_true[...] = 7
        if counts is not None:
            counts[...] = 0
        np.random.seed(1), random.seed(1), np.seterr(all="raise")
        print("fitting"), print("still fitting", file=sys.stderr)
        warnings.warn("careful", stacklevel=1)
        logging.getLogger("library").warning("noted")
        return result

    before = np.random.get_state()[1].tolist(), random.getstate(), np.geterr()
    got, expected = (
        evaluate(wrap(fn), scenario, replications=100, vectorized=vectorized)
        for fn in (rude, polite)
    )
    pd.testing.assert_frame_equal(
        got[["coverage", "width_mean", "ess"]], expected[["coverage", "width_mean", "ess"]]
    )
    assert (np.random.get_state()[1].tolist(), random.getstate(), np.geterr()) == before
    assert (*capsys.readouterr(), caplog.text) == ("", "", "")
    assert re.search("printed .* 'fitting'.*warned .*careful", got.notes[0])


@pytest.mark.parametrize(
    "noise",
    [
        lambda rng, seed: rng.normal(),
        lambda rng, seed: np.random.default_rng(seed).normal(),
        lambda rng, seed: np.random.normal(),
        lambda rng, seed: random.gauss(),
    ],
)
def test_an_estimators_randomness_is_seeded_and_differs_between_replications(noise):
    def estimator(x, rng, random_seed):
        return ge.Estimate(x - noise(rng, random_seed), np.sqrt(2))

    scenario = Custom(
        lambda rng: {"x": rng.normal() if rng.random() < 0.5 else np.random.normal()}, truth=0
    )
    first, second = (cell_of(estimator, scenario, replications=2000) for _ in range(2))
    assert first.bias == second.bias
    assert first.spread == pytest.approx(np.sqrt(2), rel=0.08)


def test_steps_before_the_start_are_not_judged_and_later_ones_are():
    def spoiled_at(step):
        def estimator(y_labeled):
            lower, upper = ge.classical_sequence(y_labeled).interval(0.9)
            lower[step - 1] = np.nan
            return lower, upper

        return estimator

    assert cell_of(spoiled_at(39), Stream(Gaussian())).errors == 0
    assert cell_of(spoiled_at(40), Stream(Gaussian())).verdict == "error"
    assert (
        "one bound for each step"
        in cell_of(lambda y_labeled: bounds(y_labeled), Stream(Binary())).finding
    )


@pytest.mark.parametrize(
    ("estimator", "options", "message"),
    [
        (lambda y_tru: 0, {}, "Did you mean 'y_true'.*y_proxy, y_labeled"),
        (ge.asi, {}, "Unknown argument 'pi'"),
        (lambda y_true, counts: 0, {}, "only with vectorized=True"),
        (lambda *arrays, **more: 0, {}, "names none of the data"),
        ("ppi_plus_plos", {}, "Did you mean 'ppi_plus_plus'"),
        (3, {}, "must be callable"),
        (ge.ppi, {"levels": 90}, "For 90%, write 0.9"),
        (ge.ppi, {"levels": []}, "number of levels"),
        (ge.ppi, {"replications": 10**12}, "above the limit"),
        (ge.ppi, {"seed": -1}, "seed must be at least 0"),
    ],
)
def test_bad_requests_are_refused(estimator, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(estimator, Binary(), **options)


def test_unknown_arguments_are_all_named_with_a_lambda_to_fill_in():
    def theirs(Y, Yhat, alpha=0.1, lam=None):
        return bounds(Y, 1 - alpha)

    with pytest.raises(InputError, match="Unknown arguments 'Y', 'Yhat'") as refusal:
        cell_of(theirs)
    wrapper = "lambda <choices>, alpha=0.1: theirs(Y=<choice>, Yhat=<choice>, alpha=alpha)"
    assert str(refusal.value).endswith(wrapper)


def drawing(*names):
    return Custom(lambda rng: {name: rng.normal(size=5) for name in ("x", *names)}, truth=0)


def with_optional(name):
    return eval(f"lambda x, alpha, {name}=None: (x.min(), x.max())")


@pytest.mark.parametrize(
    ("optional", "drawn"),
    [("weight", "weights"), ("groups", "group"), ("y_labelled", "y_labeled")],
)
def test_a_misspelt_optional_argument_is_refused_until_it_is_bound(optional, drawn):
    method = with_optional(optional)
    with pytest.raises(InputError, match=f"{optional} would keep its default.*{drawn} goes unused"):
        cell_of(method, drawing(drawn))
    assert cell_of(partial(method, **{optional: None}), drawing(drawn)).errors == 0


def test_a_misspelt_optional_argument_is_refused_in_a_built_in_scenario():
    with pytest.raises(InputError, match="clusters goes unused"):
        cell_of(lambda y_true, alpha, cluster=None: bounds(y_true), Clustered())


@pytest.mark.parametrize(
    ("optional", "drawn"),
    [
        ("y_proxies", "y_proxy"),
        ("N", "n"),
        ("x_unlabeled", "y_unlabeled"),
        ("proxy_unlabeled", "proxy_labeled"),
        ("n_clusters", "clusters"),
        ("weighted", "weights"),
        ("y_proxy_a", "y_proxy_b"),
    ],
)
def test_usual_names_are_no_misspellings_of_each_other(optional, drawn):
    assert cell_of(with_optional(optional), drawing(drawn)).errors == 0


def test_a_value_that_is_used_or_a_shipped_estimator_is_no_misspelling():
    assert cell_of(lambda x, weights, weight=1: (x.min(), x.max()), drawing("weights")).errors == 0
    assert cell_of(ge.true_only, drawing("y_true", "count", "bound")).errors == 0


def test_numpy_values_serve_as_options():
    options = {"replications": np.int64(50), "seed": np.uint8(3), "vectorized": np.True_}
    table = evaluate(ge.ppi, Binary(), levels=np.arange(0.85, 0.96, 0.05), **options)
    assert table.level[:3].tolist() == [0.85, 0.9, 0.95]
    assert evaluate(ge.ppi, Binary(), levels=np.float32(0.9), **options).bias[0] == table.bias[0]
