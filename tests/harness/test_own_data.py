"""A user's simulator, subclass or pilot is drawn as it was written."""

from dataclasses import dataclass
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
    Empirical,
    Gaussian,
    InputError,
    Scenario,
    Stratified,
    Stream,
    dataset,
    evaluate,
)
from pytest_glide.checks.settings import PROFILES
from pytest_glide.checks.splits import allowing_for_split
from pytest_glide.scenarios.describing import describe


def shifted(base):
    class Shifted(base):
        def draw(self, rng, size):
            columns = dict(super().draw(rng, size))
            return columns | {"y_true": columns["y_true"] + 10}

    return Shifted


@pytest.mark.parametrize("base", [Binary, Gaussian, Active, Stratified, Clustered])
def test_an_overridden_draw_is_called_in_every_form(base):
    table = evaluate(ge.true_only, shifted(base)(), levels=0.9, replications=50, vectorized=True)
    assert table.bias[0] == pytest.approx(10, abs=0.1)


@pytest.mark.parametrize("base", [Binary, Gaussian])
def test_an_overridden_draw_is_called_for_a_stream(base):
    data = dataset(Stream(shifted(base)(correlation=0.9)), 0)
    assert data["y_labeled"].mean() == pytest.approx(10.55, abs=0.2)
    assert np.corrcoef(data["y_labeled"], data["proxy_labeled"])[0, 1] > 0.8
    assert len(data["proxy_unlabeled"]) == 1000


def test_a_subclass_of_custom_is_streamed_through_its_own_draw():
    class Ones(Custom):
        def draw(self, rng, size):
            return {"x": np.ones((size, 50))}

    assert dataset(Stream(Ones(lambda rng: {"x": np.zeros(50)}, truth=0)), 0)["x"].sum() == 50


def test_a_default_that_a_subclass_sets_is_used_or_refused():
    class Ignored(Binary):
        n_labeled = 30

    @dataclass(frozen=True, slots=True)
    class Used(Binary):
        n_labeled: int = 30

    assert len(dataset(Used(), 0)["y_labeled"]) == 30
    with pytest.raises(InputError, match="Ignored sets n_labeled, but not as a field"):
        Ignored()


POOL = np.arange(1000.0)


def shuffling(rng, pool=POOL):
    rng.shuffle(pool)
    return {"x": pool[:20]}


@pytest.mark.parametrize(
    ("wrap", "unwrap"),
    [
        (lambda x: x, lambda x: x),
        (lambda x: (1, {"in": [x]}), lambda x: x[1]["in"][0]),
        (lambda x: SimpleNamespace(x=x), lambda x: x.x),
        (lambda x: pd.Series(x, copy=False), np.asarray),
    ],
)
def test_views_of_one_buffer_are_different_datasets(wrap, unwrap):
    @dataclass(frozen=True)
    class Listed(Scenario):
        truth = 0

        def draw(self, rng, size):
            return {"x": [wrap(shuffling(rng)["x"]) for _ in range(size)], "n": np.ones(size)}

    for scenario in (Custom(lambda rng: {"x": wrap(shuffling(rng)["x"])}, truth=0), Listed()):
        drawn = scenario.sample(np.random.default_rng(0), 30)
        assert len({tuple(unwrap(x)) for x in drawn["x"]}) == 30
        assert {len(column) for column in drawn.values()} == {30}


def test_a_later_block_does_not_write_over_an_earlier_one():
    buffer = np.empty((5, 3))

    class Filling(Scenario):
        truth = 0

        def draw(self, rng, size):
            return {"x": rng.random(out=buffer[:size])}

    first, second = (Filling().sample(np.random.default_rng(seed), 5)["x"] for seed in (0, 1))
    assert not np.any(first == second)


def test_a_t_interval_covers_when_the_draw_shuffles_in_place():
    scenario = Custom(shuffling, truth=499.5, pool=np.arange(1000.0))
    table = evaluate(t_interval, scenario, levels=0.9, replications=3000, vectorized=True)
    assert table.coverage[0] == pytest.approx(0.9, abs=0.025)


def t_interval(x):
    return ge.Estimate(x.mean(-1), stats.sem(x, axis=-1), 19)


@pytest.mark.parametrize("kind", [np.array, list, pd.Series])
@pytest.mark.parametrize("chance", [1, 0.1])
def test_a_draw_that_changes_its_parameter_starts_afresh_each_time(kind, chance):
    def draw(rng, start):
        if rng.random() < chance:
            start[0] += 1
        return {"x": start[0]}

    given = kind([0.0, 0.0])
    drawn = Custom(draw, truth=0, start=given).sample(np.random.default_rng(0), 200)["x"]
    assert (max(drawn), given[0]) == (1, 0)
    assert np.mean(drawn) == pytest.approx(chance, abs=0.07)


@pytest.mark.parametrize(
    ("labels", "design", "message"),
    [
        ([1] * 6, {}, "every label is 1"),
        ([0, 0, 0, 1, 1, 1], {"groups": list("aaabbb")}, "the same within each group"),
        ([0, 1, 0, 1, 0, 1], {"clusters": list("aabbcc")}, "same mean label"),
        ([0, 1, 0, 1, pd.NA, 1], {}, "missing or infinite at position 4"),
        (pd.to_timedelta([1, 2, 3, 4, None, 5], "s"), {}, "times have no unit"),
    ],
)
def test_a_pilot_that_can_show_nothing_is_refused(labels, design, message):
    with pytest.raises(InputError, match=message):
        Empirical(labels, [0, 1, 1, 0, 1, 1], **design)


def test_a_pilot_is_read_by_its_index_and_from_tables_of_one_column():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((40, 2)), [f"row {i}" for i in range(40)], ["y", "f"])
    frame["g"] = rng.choice(["a", "b"], 40)
    clean = Empirical(frame.y, frame.f, groups=frame.g)
    assert str(Empirical(frame.y, frame.f[::-1], groups=frame.g.sort_values())) == str(clean)
    tables = Empirical(frame[["y"]], frame[["f"]], groups=frame[["g"]])
    expected = dataset(clean, 0)
    expected["y_proxies"] = expected["y_proxy"][:, None]
    np.testing.assert_equal(dataset(tables, 0), expected)
    with pytest.raises(InputError, match="only some of their labels are shared"):
        Empirical(frame.y[:30], frame.f[10:])


def test_a_check_allows_for_a_small_split_and_refuses_a_large_one():
    y = np.random.default_rng(0).normal(size=4000)
    settings = PROFILES["ci"].changed({"levels": 0.9})
    with pytest.raises(InputError, match=r"takes 5\.5% .* to 5\.1% of the data"):
        allowing_for_split(settings, Stream(Empirical(y, y, 50, 170, replace=False)))

    # With a perfect proxy every row counts as a label, which is the worst case.
    def faulty(y_proxy):
        return ge.Estimate(y_proxy.mean(-1), y.std() / 200**0.5 * stats.norm.isf(0.065) / 1.644854)

    split = Empirical(y, y, 20, 180, replace=False)
    coverage = evaluate(faulty, split, levels=0.9, replications=60_000, vectorized=True).coverage[0]
    detect = allowing_for_split(settings, split).rule.detect
    assert 1 - coverage == pytest.approx(0.1 * (1 + detect), abs=0.005)


def test_names_that_say_it_all_stay_as_they_are():
    values = [np.mean, stats.skew, stats.norm, float, shuffling, stats.t(3)]
    assert describe(values) == "(mean, skew, norm_gen, float, shuffling, t(3))"


def test_the_truth_ends_a_custom_description():
    assert str(Custom(shuffling, truth=2)) == "Custom[shuffling](truth=2.0)"
    stream = Stream(Custom(partial(shuffling), truth=lambda: 3, pool=np.ones(1)), start=1)
    assert str(stream) == "Stream of Custom[shuffling()](pool=(1.0), start=1, truth=3.0)"
    assert "truth" not in stream.parameters
