"""A store of format 1 is user data, so every release must open it whole.

``store-format-1.sql`` is a dump of the store that ``fill`` made, less its absolute paths.
It is never to be made again.
"""

import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy.special import ndtr, ndtri

import glide_estimators as ge
from pytest_glide import Custom, evaluate, load_answers


def pair(rng, n):
    return {"x": rng.normal(size=2)}


def drawn(rng):
    return {"truth": (truth := rng.normal()), "x": truth + 0.5}


def fit(x):
    return ge.Estimate(x, np.ones(2)) if x[0] < 0.5 else 1 / 0


def bounds(x, alpha):
    return x + ndtri(alpha / 2), x - ndtri(alpha / 2)


def z_test(x):
    return 2 * ndtr(-abs(x[0]))


def fill(store):
    options = {"replications": 12, "max_replications": 12, "seed": 7, "store": store}
    evaluate(fit, Custom(pair, truth={"a": 0, "b": 0}, n=3), levels=[0.8, 0.9], **options)
    evaluate(bounds, Custom(drawn), levels=0.9, **options)
    evaluate(z_test, Custom(pair, n=4), alpha=0.1, **options)


@pytest.fixture
def store(tmp_path):
    with closing(sqlite3.connect(tmp_path / "answers.sqlite")) as database:
        database.executescript(Path(__file__).with_name("store-format-1.sql").read_text("utf-8"))
    return tmp_path


def test_it_opens_whole(store):
    table = load_answers(store)
    assert table.method.value_counts().to_dict() == {"fit": 48, "bounds": 12, "z_test": 12}
    assert (set(table.seed), set(table.replication)) == ({7}, set(range(12)))
    fits, intervals, tests = (table[table.method == name] for name in ("fit", "bounds", "z_test"))

    assert (set(fits.coordinate), set(fits.n), set(fits.truth)) == ({"a", "b"}, {3}, {0})
    assert set(fits.error) == {"", "raises ZeroDivisionError: division by zero"}
    assert fits.estimate.isna().equals(fits.error != "")
    sound = fits[fits.error == ""]
    margin = ndtri((1 + sound.level) / 2)
    np.testing.assert_allclose(sound.lower, sound.estimate - margin)
    np.testing.assert_allclose(sound.upper, sound.estimate + margin)
    assert (set(sound.se), set(sound.level)) == ({1}, {0.8, 0.9})

    assert intervals.truth.nunique() == 12
    np.testing.assert_allclose(intervals.upper, intervals.truth + 0.5 + ndtri(0.95))
    assert tests.level.isna().all()
    assert tests.pvalue.sum() == pytest.approx(5.12876602)


def test_a_run_can_go_on_with_it(store, tmp_path_factory):
    fill(store)
    fill(fresh := tmp_path_factory.mktemp("fresh"))
    assert load_answers(store).round(9).equals(load_answers(fresh).round(9))


def test_long_answers_are_stored_in_pieces_without_the_parts_that_are_missing(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("pytest_glide.engine.store.CHUNK_BYTES", 100_000)
    scenario = Custom(lambda rng: {"x": rng.normal(size=100)}, truth=[0] * 100)

    def band(x, alpha):
        return bounds(x, alpha / 100) if x[0] < 2 else 1 / 0

    options = {"joint": True, "levels": 0.9, "replications": 300, "allow_errors": 0.5}
    plain, first, again = (
        evaluate(band, scenario, store=store, **options) for store in (None, tmp_path, tmp_path)
    )
    figures = ["misses", "errors", "width_mean"]
    assert plain[figures].equals(first[figures])
    assert plain[figures].equals(again[figures])
    assert (plain.errors[0] > 0, again.reused[0]) == (True, 300)
    with closing(sqlite3.connect(tmp_path / "answers.sqlite")) as database:
        sizes = [size for (size,) in database.execute("SELECT length(numbers) FROM chunks")]
    assert max(sizes) < 100_000
    assert sum(sizes) < 1.1 * (300 * 100 * 2 * 8)
    table = load_answers(tmp_path)
    assert table.se.isna().all()
    assert table.lower.isna().equals(table.error != "")


def test_a_vectorized_method_with_a_vector_truth_goes_on_from_its_store(tmp_path):
    run = partial(evaluate, bounds, Custom(pair, [0, 0], n=1), levels=0.9, vectorized=True)
    run(replications=100, store=tmp_path)
    assert run(replications=700, store=tmp_path).misses.equals(run(replications=700).misses)
