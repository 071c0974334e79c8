"""Steps of several labels, changes, and the rows that monitors take."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glide_estimators as ge
from pytest_glide import Binary, Custom, Empirical, Gaussian, InputError, Stream, dataset, evaluate
from pytest_glide.scenarios.sweep import sweep

FAR = {"true_mean": 100, "proxy_mean": 100}


def drawn(stream, size=3):
    columns = stream.sample(np.random.default_rng(0), size)
    return {**columns, **{name: derive(columns) for name, derive in stream.derived.items()}}


@given(st.integers(2, 9), st.integers(1, 4), st.integers(2, 50), st.booleans(), st.data())
def test_everything_that_arrives_changes_at_the_step(steps, batch, pool, growing, data):
    change_at = data.draw(st.integers(1, steps))
    wrapped = Gaussian(n_labeled=steps * batch, n_unlabeled=pool)
    stream = Stream(wrapped, 1, growing, batch, change_at, FAR)
    got = drawn(stream)
    assert (stream.steps, stream.labels, stream.constants["batch"]) == (steps, steps * batch, batch)
    assert (stream.truth, stream.changed.truth) == (0.55, 100)

    late = np.arange(1, steps + 1).repeat(batch) >= change_at
    assert np.all((got["y_labeled"] > 50) == late)
    assert np.all((got["proxy_labeled"] > 50) == late)
    assert np.all((got["y_proxy"] > 50) == (got["batches"] + 1 >= change_at))

    labeled = ~np.isnan(got["y_true"])
    assert np.all(np.diff(got["batches"]) >= 0)
    assert got["y_true"][labeled].tolist() == got["y_labeled"].ravel().tolist()
    assert got["y_proxy"][labeled].tolist() == got["proxy_labeled"].ravel().tolist()
    assert np.bincount(got["batches"][0, labeled[0]]).tolist() == [batch] * steps
    shares = np.bincount(got["batches"][0, ~labeled[0]], minlength=steps)
    assert (shares.sum(), np.ptp(shares) <= 1) == (pool, True)
    if growing:
        assert shares.cumsum().tolist() == stream.constants["pool_sizes"].tolist()
        assert got["y_proxy"][~labeled].tolist() == got["proxy_unlabeled"].ravel().tolist()
    else:
        assert got["proxy_unlabeled"].max() < 50


def test_binary_and_real_data_can_change():
    y = np.random.default_rng(0).random(500)
    streams = [
        Stream(Binary(0.5, 0.5, 0), change_at=251, after={"true_mean": 0.8}),
        Stream(Empirical(y, y), change_at=251, after={"y_true": y + 0.3}),
    ]
    for stream in streams:
        halves = drawn(stream, 200)["y_labeled"].reshape(200, 2, 250).mean(axis=(0, 2))
        assert halves == pytest.approx([stream.truth, stream.truth + 0.3], abs=0.01)
        assert stream.changed.truth == pytest.approx(stream.truth + 0.3)


def test_a_custom_stream_joins_whatever_is_as_long_as_its_arrivals():
    def draw(rng, mean):
        x = np.full(4, mean)
        nested = ({"x": x.tolist()}, np.c_[x, x])
        return {"mean": mean, "x": x, "table": pd.DataFrame({"x": x}), "in": nested, "few": x[:3]}

    stream = Stream(Custom(draw, lambda mean: mean, mean=0), 1, change_at=3, after={"mean": 1})
    data = dataset(stream, 0)
    for joined in (data["x"], data["table"].x, data["in"][0]["x"], data["in"][1][:, 1]):
        assert list(joined) == [0, 0, 1, 1]
    assert (data["mean"], list(data["few"]), stream.changed.truth) == (0, [0, 0, 0], 1)
    assert str(stream).endswith("(mean=0, start=1, change_at=3, after={'mean': 1}, truth=0.0)")


def test_a_custom_stream_with_proxies_offers_rows():
    def draw(rng):
        return {"y_labeled": [1, 2], "proxy_labeled": [3, 4], "proxy_unlabeled": [5, 6, 7]}

    got = drawn(Stream(Custom(draw), start=1, batch=1))
    np.testing.assert_equal(got["y_true"][0], [1, np.nan, np.nan, 2, np.nan])
    assert (list(got["y_proxy"][0]), list(got["batches"][0])) == ([3, 5, 6, 4, 7], [0, 0, 0, 1, 1])


@pytest.mark.parametrize("quantile", [None, 0.5])
def test_the_baselines_answer_once_a_step(quantile):
    by_label = Stream(Gaussian(n_labeled=60, n_unlabeled=130, quantile=quantile), 1, growing=True)
    data = {name: column for name, column in drawn(by_label).items() if "labeled" in name}

    def bounds(stream):
        of_labels, of_proxies = stream.baselines[:2]
        pool = [] if quantile else [data["proxy_unlabeled"], stream.constants["pool_sizes"]]
        fits = of_labels(data["y_labeled"]), of_proxies(data["proxy_labeled"], *pool)
        return np.array([[*fit.interval(0.9), fit.estimate] for fit in fits])

    np.testing.assert_allclose(bounds(by_label.vary(batch=20)), bounds(by_label)[..., 19::20])


def test_a_sequence_is_judged_by_steps():
    def by_step(y_labeled, batch, confidence_level):
        lower, upper = ge.classical_sequence(y_labeled, published=True).interval(confidence_level)
        return lower[..., batch - 1 :: batch], upper[..., batch - 1 :: batch]

    stream = Stream(Gaussian(n_labeled=200, n_unlabeled=20), start=2, batch=20)
    table = evaluate(by_step, stream, levels=0.9, replications=1000, vectorized=True)
    assert table.coverage[0] == table.coverage[1] > 0.9
    assert table.ess_ratio[0] == pytest.approx(1)


def test_the_new_fields_are_swept_and_shown_only_when_set():
    plain = Stream(Binary())
    assert str(plain).endswith("n_labeled=500, n_unlabeled=1000, start=40)")
    fields = {"batch": [1, 5], "change_at": np.array([50, 60]), "start": [1, 2]}
    after = [{"true_mean": 0.6}, {"correlation": 0}]
    streams = [point.scenario for point in sweep(plain, fields | {"after": after})]
    assert len(set(map(str, streams))) == len(set(streams)) == 16
    assert str(streams[-1]).endswith("batch=5, change_at=60, after={'correlation': 0.0})")
    assert streams[0].vary(n_labeled=100).changed == Binary(0.6, n_labeled=100)
    copy = pickle.loads(pickle.dumps(streams[-1]))
    np.testing.assert_equal(dataset(copy, 0), dataset(streams[-1], 0))


def normal(rng, n=50, batch=None):
    return {"x": rng.normal(size=n)}


@pytest.mark.parametrize(
    ("wrapped", "fields", "message"),
    [
        (Binary(), {"batch": 7}, "500 labels do not divide into steps of batch=7"),
        (Binary(), {"batch": 0}, "batch must be at least 1"),
        (Binary(), {"batch": 20, "start": 40}, "start=40 lies outside the stream's steps, 1 to 25"),
        (Binary(), {"change_at": 100}, "needs both"),
        (Binary(), {"after": {"true_mean": 0.6}}, "needs both"),
        (Binary(), {"change_at": 501, "after": {"true_mean": 0.6}}, "change_at=501 lies outside"),
        (Binary(), {"change_at": 1.5, "after": {"true_mean": 0.6}}, "whole number"),
        (Binary(), {"change_at": 9, "after": {"mean": 0.6}}, "Did you mean 'true_mean'"),
        (Binary(), {"change_at": 9, "after": {"true_mean": 0.99}}, "impossible"),
        (Binary(), {"change_at": 9, "after": {"n_labeled": 400}}, "must keep the sizes"),
        (Binary(), {"change_at": 9, "after": {"n_unlabeled": 400}}, "must keep the sizes"),
        (Binary(), {"change_at": 9, "after": {"quantile": 0.5}}, "cannot change the quantile"),
        (Custom(normal, n=50), {"change_at": 9, "after": {"n": 60}}, "must keep the sizes"),
        (Custom(normal, batch=3), {}, "a parameter named batch"),
        (
            Custom(lambda rng, m: normal(rng) | {"truth": m}, m=0),
            {"change_at": 9, "after": {"m": 1}},
            "as a function of the parameters",
        ),
    ],
)
def test_bad_streams_are_refused(wrapped, fields, message):
    with pytest.raises(InputError, match=message):
        Stream(wrapped, **fields)
