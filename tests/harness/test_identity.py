"""Datasets follow from the seed, the draw's name and the parameters, and digests from the data."""

import os
import subprocess
import sys
from collections import deque
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pytest_glide import (
    Binary,
    Custom,
    Exact,
    Gaussian,
    InputError,
    Scenario,
    Stratified,
    Stream,
    dataset,
    evaluate,
    write_reports,
)
from pytest_glide.scenarios.datasets import Datasets
from pytest_glide.scenarios.digests import dataset_digest


def noise(rng, beta=None):
    return {"x": rng.normal(size=20)}


def z_interval(x, alpha):
    half = stats.norm.isf(alpha / 2) / len(x) ** 0.5
    return np.mean(x) - half, np.mean(x) + half


def third(scenario, seed=0):
    return dataset(scenario, 3, seed=seed)["x"].tolist()


@dataclass(frozen=True)
class Untyped(Scenario):
    beta: Any = None

    def draw(self, rng, size):
        return {"x": rng.normal(size=(size, 20))}


def test_the_truth_plays_no_part():
    simulated = [Custom(noise, truth=np.random.default_rng(k).normal()) for k in (1, 2)]
    assert third(simulated[0]) == third(simulated[1]) == third(Custom(noise))
    assert third(Stream(simulated[0], start=1)) == third(Stream(simulated[1], start=1))


@pytest.mark.parametrize(
    "make",
    [
        lambda k: Custom(noise, beta=k),
        lambda k: Custom(noise, beta=[k, 0.5]),
        lambda k: Custom(noise, beta=[k] * 30),
        lambda k: Custom(noise, beta=np.full(30, k)),
        lambda k: Custom(noise, beta=stats.t(k)),
        lambda k: Custom(partial(noise, beta=k)),
        lambda k: Stream(Custom(noise, beta=5), start=1, change_at=3, after={"beta": k}),
        lambda k: Untyped(beta=k),
    ],
)
def test_parameters_count_by_value(make):
    assert third(make(1)) == third(make(1.0)) == third(make(np.float32(1)))
    assert third(make(1)) != third(make(2))
    assert third(make(1)) != third(make(1), seed=1)


def test_closures_and_code_play_no_part():
    def closing_over(anything):
        return lambda rng: {"x": rng.normal(size=20), "unused": id(anything) * 0}

    plain = Custom(lambda rng: {"x": rng.normal(size=20)})
    assert third(Custom(closing_over(1))) == third(Custom(closing_over("two"))) == third(plain)
    assert third(plain) != third(Custom(noise))


def test_a_table_in_a_closure_is_never_read():
    class Unread(pd.DataFrame):
        def __array__(self, *args, **kwargs):
            raise AssertionError("it was read")

        __repr__ = __array__

    table = Unread({"text": ["a"] * 100_000})
    scenario = Custom(lambda rng: {"x": rng.integers(len(table), size=3)})
    assert (str(scenario), len(third(scenario))) == ("Custom[<lambda>]()", 3)


def test_built_in_scenarios_are_seeded_by_their_descriptions():
    whole_floats = [
        Gaussian(true_mean=1, true_std=2, correlation=0),
        Stratified(correlation_offsets=(0.0, 0, -0.2, 0)),
        Stream(Gaussian(), change_at=50, after={"true_mean": 9}),
    ]
    for scenario in whole_floats:
        assert ".0" in scenario.identity
        assert scenario.identity == str(scenario)


@pytest.mark.parametrize(
    "scenario", [Custom(noise, beta=5), Stream(Custom(noise, beta=5), start=1), Untyped(5)]
)
@pytest.mark.parametrize("several", [[5, 200], np.array([5, 200]), range(3)])
def test_vary_refuses_a_sweep(scenario, several):
    with pytest.raises(InputError, match=r"To sweep it, write \[scenario.vary\(beta=value\) for"):
        scenario.vary(beta=several)


def test_vary_takes_several_where_there_were_several_and_a_word_for_a_number():
    assert Custom(noise, beta=[1]).vary(beta=[5, 200]).parameters == {"beta": [5, 200]}
    assert Custom(noise, beta=1).vary(beta="auto").parameters == {"beta": "auto"}


def test_a_deque_of_unequal_arrays_is_copied_and_checked():
    window = deque(maxlen=2)

    def draw(rng):
        window.extend([rng.normal(size=5), rng.normal(size=15)])
        return {"parts": window}

    def method(parts, alpha):
        assert parts.maxlen == 2
        return z_interval(np.concatenate(parts), alpha)

    table = evaluate(method, Custom(draw, truth=0), levels=0.9, replications=1000)
    assert table.coverage[0] == pytest.approx(0.9, abs=0.035)


class HandingOn(Scenario):
    truth = 0

    def draw(self, rng, size):
        return {"source": [rng] * size}


@pytest.mark.parametrize(
    "scenario",
    [
        Custom(lambda rng: {"source": rng}, truth=0),
        Custom(lambda rng: {"source": SimpleNamespace(normal=rng.normal)}, truth=0),
        HandingOn(),
    ],
    ids=["itself", "bound method", "class"],
)
def test_a_generator_that_is_passed_on_is_the_dataset_s_own(scenario):
    drawn = scenario.sample(np.random.default_rng(0), 5)["source"]
    again = scenario.sample(np.random.default_rng(0), 5)["source"]
    forwards = [source.normal() for source in drawn]
    assert forwards == [source.normal() for source in again[::-1]][::-1]
    assert len(set(forwards)) == 5


@pytest.mark.parametrize(("spread", "verdict"), [(1, "pass"), (1.3, "fail")])
def test_a_method_that_draws_from_such_a_generator_is_checked(spread, verdict):
    def method(source, alpha):
        return z_interval(source.normal(0, spread, 20), alpha)

    table = evaluate(method, Custom(lambda rng: {"source": rng}, truth=0), levels=0.9)
    assert table.verdict[0] == verdict


def test_two_lambdas_are_told_apart_in_reports_and_rankings(tmp_path):
    twins = [Custom(lambda rng, s=s: {"x": rng.normal(0, s, 20)}, truth=0) for s in (1, 3)]
    table = evaluate(z_interval, twins, levels=0.9, replications=300)
    assert list(table.verdict == "fail") == [False, True]
    write_reports(table, tmp_path)
    page = (tmp_path / "report.md").read_text("utf-8")
    assert (page.count(", study 0 "), page.count(", study 1 ")) == (1, 1)
    methods = [lambda x, k=k: (x.mean() - k, x.mean() + k) for k in (1, 2)]
    ranked = evaluate(methods, twins[0], levels=0.9, replications=300)
    assert dict(zip(ranked.estimator, ranked["rank"], strict=True)) == {
        "<lambda> (1)": 1,
        "<lambda> (2)": 2,
    }


VALUES = """
from collections import deque
from fractions import Fraction
from types import SimpleNamespace
import numpy as np, pandas as pd
from scipy import sparse

values = [None, [], [[1], [2]], [[1, 2]], np.zeros((2, 3)), np.zeros((3, 2)), object()]
for k in (1, 2):
    values += [k, k + 0.5, 1j * k, str(k), 10**30 * k, Fraction(k, 3), {"a": k}, {"b": k}]
    values += [{"x", "y", str(k)}, deque([np.ones(k), np.ones(3)]), SimpleNamespace(a=k, b=0, c=0)]
    values += [pd.DataFrame({"x": [0.5, k], "t": ["a", None]}), pd.Series(["a", str(k)])]
    values += [pd.DataFrame({"t": pd.Categorical([str(k)])}), np.datetime64(k, "D")]
    values += [sparse.eye_array(k).tocsr(), np.random.default_rng(k), np.array([k, "a"], object)]
"""


def test_digests_tell_data_apart_alike_in_every_process():
    exec(VALUES, namespace := {})
    digests = [dataset_digest(value) for value in namespace["values"]]
    assert len(set(digests)) == len(digests)
    script = f"{VALUES}from {dataset_digest.__module__} import *\n"
    script += "print([*map(dataset_digest, values)])"
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.strip() == str(digests)


@given(st.integers(0, 2**32), st.integers(-250, 250))
def test_a_digest_ignores_the_last_bit_and_sees_the_sixth_digit(seed, exponent):
    x = np.append(np.random.default_rng(seed).normal(size=20) * 10.0**exponent, [1, 0.5, 3])
    digest = dataset_digest(x)
    assert dataset_digest(np.nextafter(x, 0)) == dataset_digest(np.nextafter(x, 9 * x)) == digest
    x[seed % len(x)] *= 1 + 1e-6
    assert dataset_digest(x) != digest


def test_a_digest_ignores_layout_and_the_signs_of_zero_and_nan():
    x = np.array([[0.0, np.nan], [1, 2]])
    assert dataset_digest(x) == dataset_digest(np.asfortranarray([[-0.0, -np.nan], [1, 2]]))


def test_the_digest_of_a_scenario_follows_its_data_and_disturbs_nothing():
    def scaled(by):
        return Custom(lambda rng: {"x": by * np.random.normal(size=20)}, truth=by)

    def coin(p):
        return Exact(lambda: [(p, {"k": 0}), (1 - p, {"k": 1})])

    state = np.random.get_state()[1].copy()
    scenarios = [scaled(1), scaled(2), coin(0.5), coin(0.4), Binary(), Gaussian(), Stream(Binary())]
    digests = [Datasets(scenario, 0).digest for scenario in scenarios]
    assert len(set(digests)) == len(digests)
    assert digests == [Datasets(scenario, 0).digest for scenario in scenarios]
    assert Datasets(Binary(), 1).digest not in digests
    assert (np.random.get_state()[1] == state).all()
