"""Stored answers save calls, change no result, and never stand in for answers that have changed."""

import importlib
import logging
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import cache, partial
from types import ModuleType, SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr, ndtri

import glide_estimators as ge
from pytest_glide import (
    Binary,
    Custom,
    Exact,
    Gaussian,
    InputError,
    Stream,
    dataset,
    evaluate,
    load_answers,
)


def normal(rng):
    return {"x": rng.normal()}


NORMAL = Custom(normal, truth=0)
OF_THE_STORE = ["calls", "reused", "answers_note", "notes", "trace"]


def z(x, alpha, scale=1.0, rare=0.0):
    """On a share ``rare`` of the datasets, all of which it would have covered, it misses."""
    margin = -scale * ndtri(alpha / 2)
    centre = x + 99 * (abs(ndtr(x) - 0.5) < rare / 2)
    return centre - margin, centre + margin


def edited(tag, **options):
    """The same answers from other code."""

    def method(x, alpha):
        return z(x, alpha, **options) if tag else None

    return method


@pytest.fixture
def run(tmp_path):
    def cells(method, scenario=NORMAL, **options):
        options = {"store": tmp_path / "store"} | options
        options = options if "alpha" in options else {"levels": 0.9} | options
        table = evaluate(method, scenario, **options)
        return table[table.role == "tested"].reset_index(drop=True)

    return cells


def assert_same(first, second):
    pd.testing.assert_frame_equal(*(t.drop(columns=OF_THE_STORE) for t in (first, second)))


@pytest.mark.parametrize(("level", "most"), [(0.9, 250), (0.95, 480)])
def test_a_rerun_takes_few_calls_and_so_does_an_edit_that_changes_no_answer(run, level, most):
    calls = []

    def counting(tag):
        def method(x, alpha):
            calls.append(tag)
            return z(x, alpha)

        return method

    first = run(counting("a"), levels=level)
    assert calls.count("a") == first.calls[0] > 2 * most
    for tag, least, at_most in [("a", 5, 20), ("b", most - 30, most), ("b", 5, 20), ("a", 5, 20)]:
        calls.clear()
        again = run(counting(tag), levels=level)
        assert least < len(calls) == again.calls[0] <= at_most
        assert_same(again, first)


def fragile(x, alpha):
    return z(x, alpha, 2) if x < 1.8 else 1 / 0


VECTOR = Custom(lambda rng: {"x": rng.normal(size=3)}, truth={"a": 0, "b": 0, "c": 0})
DRAWN = Custom(lambda rng: {"truth": (t := rng.normal(0, 9)), "x": rng.normal(t)})
LABELS = Custom(lambda rng: {"u": rng.random(), "truth": rng.choice(["a", "b"], p=[0.93, 0.07])})
LISTED = Exact(lambda: [(1 / 150, {"x": ndtri((k + 0.5) / 150)}) for k in range(150)], truth=0)
CASES = {
    "two levels": (z, NORMAL, {"levels": [0.8, 0.9]}),
    "a fit": (lambda x: ge.Estimate(x, 1), NORMAL, {"levels": [0.8, 0.9]}),
    "a vector": (partial(z, scale=np.array([1, 1.3, 1.1])), VECTOR, {}),
    "a drawn truth": (z, DRAWN, {}),
    "sets": (lambda u: {"a"}, LABELS, {}),
    "a test": (lambda x: 2 * ndtr(-abs(x)), NORMAL, {"alpha": [0.1, 0.2]}),
    "guided": (lambda y_true, y_proxy: ge.ppi(y_true, y_proxy), Binary(), {}),
    "random": (lambda x, rng: ge.Estimate(x + rng.normal(), 2**0.5), NORMAL, {}),
    "vectorized": (z, NORMAL, {"vectorized": True}),
    "breaking": (fragile, NORMAL, {"allow_errors": 0.1}),
    "listed": (z, LISTED, {}),
    "an ESS": (z, NORMAL, {"ratio": 1.2, "baseline": partial(z, scale=1.2)}),
    "a sequence": (
        lambda y_labeled: ge.classical_sequence(y_labeled),
        Stream(Gaussian(n_labeled=50)),
        {},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_results_are_the_same_with_a_store_and_however_the_work_was_cut(run, case):
    method, scenario, options = CASES[case]
    expected = run(method, scenario, store=None, **options)
    budget = max(expected.calls[0] // 3, 100)
    nights = [run(method, scenario, budget=budget, **options)]
    while (nights[-1].verdict == "inconclusive").any():
        assert nights[-1].ok.all()
        assert len(nights) < 9
        nights.append(run(method, scenario, budget=budget, **options))
    assert max(night.calls[0] for night in nights) <= budget
    assert_same(nights[-1], expected)
    assert_same(again := run(method, scenario, **options), expected)
    assert again.calls[0] <= 35


@settings(max_examples=8)
@given(
    st.lists(st.tuples(st.integers(20, 400), st.sampled_from("ab")), max_size=4),
    st.floats(0.6, 1.2),
)
def test_any_history_of_nights_and_edits_ends_in_the_same_result(tmp_path_factory, nights, scale):
    options = {"levels": [0.7, 0.8], "store": tmp_path_factory.mktemp("store")}
    for budget, tag in nights:
        evaluate(edited(tag, scale=1 if tag == "a" else scale), NORMAL, budget=budget, **options)
    method = edited("c", scale=scale)
    with_store, without = (evaluate(method, NORMAL, **options | o) for o in ({}, {"store": None}))
    assert with_store.misses.tolist() == without.misses.tolist()
    assert with_store.width_mean.tolist() == pytest.approx(without.width_mean.tolist(), rel=1e-5)


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_method_that_always_breaks_is_given_up_on_as_without_a_store(run, vectorized):
    expected = run(lambda x: 1 / 0, store=None, vectorized=vectorized)
    for _ in range(2):
        assert_same(run(lambda x: 1 / 0, vectorized=vectorized), expected)


def test_only_what_is_new_is_asked_for(run):
    run(z, replications=500)
    assert run(z, replications=800).calls[0] == 300 + 15
    assert run(z, replications=800, levels=[0.8, 0.9]).calls[0] == 800 + 15
    both = run({"z": z, "wide": partial(z, scale=2)}, replications=800)
    assert both.calls.tolist() == [15, 805]


def test_checks_share_their_answers(run):
    run(z, VECTOR, replications=1000)
    assert run(z, VECTOR, replications=1000, joint=True).calls[0] <= 20
    assert run(z, VECTOR, replications=1000, ratio=1, baseline=partial(z, scale=2)).calls[0] <= 20
    test = CASES["a test"][0]
    run(test, alpha=0.1, replications=600)
    assert run(test, alpha=0.3, power=0.2, replications=600).calls[0] <= 20


def test_workers_give_and_use_the_same_answers(run):
    method = edited("a")
    expected = run(method, store=None)
    run(method, workers=2, budget=300)
    assert_same(run(method, workers=2), expected)
    assert run(method).calls[0] <= 20


RARE = 0.0
SETTINGS = SimpleNamespace(rare=0.0)


class Slotted:
    __slots__ = ("rare",)

    def __init__(self, rare):
        self.rare = rare

    def __call__(self, x, alpha):
        return z(x, alpha, rare=self.rare)


class Model:
    _rare = 0.0

    def fit(self, x, alpha):
        return z(x, alpha, rare=self._rare)


def in_a_notebook(source, cells):
    exec(source, cells.setdefault("names", {"z": z}))
    return cells["names"]["method"]


def changing(way, tmp_path, monkeypatch):
    """A function from the share on which a method is wrong to that method and its scenario."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.delitem(sys.modules, "helper", raising=False)
    data, cells = tmp_path / "rare.txt", {}

    def helper_module(rare):
        (tmp_path / "helper.py").write_text(f"def rare(): return {rare}")
        importlib.invalidate_caches()
        helper = importlib.reload(importlib.import_module("helper"))
        return lambda x, alpha: z(x, alpha, rare=helper.rare())

    def imported_late(rare):
        helper_module(rare)
        return lambda x, alpha: z(x, alpha, rare=importlib.import_module("helper").rare())

    def dependency(rare):
        packages = tmp_path / "site-packages"
        (info := packages / "helper-1.0.dist-info").mkdir(parents=True, exist_ok=True)
        (packages / "helper.py").write_text(f"def rare(): return {rare}")
        (info / "METADATA").write_text("Name: helper\nVersion: 1.0")
        (info / "RECORD").write_text(f"helper.py,sha256={rare},1")
        os.utime(packages, ns=(0, int(1e9 * rare)))
        monkeypatch.syspath_prepend(packages)
        helper = importlib.reload(importlib.import_module("helper"))
        return lambda x, alpha: z(x, alpha, rare=helper.rare())

    def variable(rare):
        monkeypatch.setenv("RARE", str(rare))
        return lambda x, alpha: z(x, alpha, rare=float(os.getenv("RARE")))

    def data_file(rare):
        data.write_text(str(rare))
        return lambda x, alpha: z(x, alpha, rare=float(data.read_text()))

    def global_constant(rare):
        monkeypatch.setitem(globals(), "RARE", rare)
        return lambda x, alpha: z(x, alpha, rare=RARE)

    def settings_object(rare):
        monkeypatch.setattr(SETTINGS, "rare", rare)
        return lambda x, alpha: z(x, alpha, rare=SETTINGS.rare)

    def class_attribute(rare):
        monkeypatch.setattr(Model, "_rare", rare)
        return Model().fit

    def notebook_helper(rare):
        if not cells:
            in_a_notebook("def method(x, alpha): return z(x, alpha, rare=rare())", cells)
        return in_a_notebook(f"def rare(): return {rare}", cells)

    def beside_a_counter(rare):
        options = {"rare": rare, "calls": 0}

        def method(x, alpha):
            options["calls"] += 1
            return z(x, alpha, rare=options["rare"])

        return method

    def function_attribute(rare):
        def method(x, alpha):
            return z(x, alpha, rare=method.rare)

        method.rare = rare
        return method

    def alias(rare):
        both = edited("a"), edited("a", rare=0.03)
        chosen = both[rare > 0]
        return (lambda a, b, c: lambda x, alpha: (a, b, c)[2](x, alpha))(*both, chosen)

    def nested_module(rare):
        package, inner = ModuleType("package"), ModuleType("package.inner")
        package.__file__ = inner.__file__ = __file__
        package.inner, inner.RARE = inner, rare
        return lambda x, alpha: z(x, alpha, rare=package.inner.RARE)

    def patched_and_imported_in_the_call(rare):
        helper_module(0.0)
        sys.modules["helper"].RARE = rare

        def method(x, alpha):
            from helper import RARE

            return z(x, alpha, rare=RARE)

        return method

    def slots(rare):
        return Slotted(rare)

    def cached(rare):
        look_up = cache(lambda: rare)
        return lambda x, alpha: z(x, alpha, rare=look_up())

    def read_by_compiled_code(rare):
        pd.DataFrame({"rare": [rare]}).to_parquet(table := tmp_path / "rare.parquet")
        read = cache(lambda: pyarrow.parquet.read_table(table)["rare"][0].as_py())
        return lambda x, alpha: z(x, alpha, rare=read())

    def in_a_rare_branch(read):
        return lambda x, alpha: z(x, alpha, rare=float(read()) if abs(x) < 0.04 else 0)

    def variable_in_a_rare_branch(rare):
        variable(rare)
        return in_a_rare_branch(lambda: os.environ["RARE"])

    def file_in_a_rare_branch(rare):
        data_file(rare)
        return in_a_rare_branch(lambda: (tmp_path / "rare").with_suffix(".txt").read_text())

    def script_in_a_rare_branch(rare):
        (tmp_path / "fit.py").write_text(f"print({rare})")

        @cache
        def read():
            return subprocess.check_output([sys.executable, "-S", tmp_path / "fit.py"])

        return in_a_rare_branch(read)

    def closure(rare):
        return lambda x, alpha: z(x, alpha, rare=rare)

    def bound(rare):
        return partial(z, rare=rare)

    def draw(rare):
        def normal(rng):
            x = rng.normal()
            return {"x": x + 99 * (abs(ndtr(x) - 0.5) < rare / 2)}

        return z, Custom(normal, truth=0)

    chosen = locals()[way]
    return chosen if way == "draw" else lambda rare: (chosen(rare), NORMAL)


WAYS = "helper_module imported_late dependency variable data_file global_constant settings_object"
WAYS += " class_attribute notebook_helper closure bound draw beside_a_counter"
WAYS += " function_attribute alias nested_module patched_and_imported_in_the_call slots cached"
WAYS += " read_by_compiled_code variable_in_a_rare_branch file_in_a_rare_branch"
WAYS += " script_in_a_rare_branch"


@pytest.mark.parametrize("way", WAYS.split())
def test_a_change_on_few_datasets_is_found_however_it_is_made(run, way, tmp_path, monkeypatch):
    make = changing(way, tmp_path, monkeypatch)
    options = {"replications": 3000}
    before = run(*make(0.0), **options)
    assert run(*make(0.0), **options).calls[0] <= 20
    after = run(*make(0.03), **options)
    assert (after.reused[0], after.coverage[0] < before.coverage[0] - 0.015) == (0, True)
    assert_same(after, run(*make(0.03), store=None, **options))
    assert "changed" in after.answers_note[0]
    assert run(*make(0.0), **options).calls[0] <= 20, "the earlier version is still there"


def test_a_change_that_no_fingerprint_shows_is_found_by_the_answers(run):
    def method(x, alpha):
        return z(x, alpha, scale=sys.getrecursionlimit() / usual)

    usual = sys.getrecursionlimit()
    assert run(method).verdict[0] == "pass"
    sys.setrecursionlimit(int(0.8 * usual))
    try:
        cell = run(method).iloc[0]
    finally:
        sys.setrecursionlimit(usual)
    assert (cell.verdict, cell.reused) == ("fail", 0)
    assert "width -20.0%, estimate the same" in cell.answers_note


def test_the_promise_of_reuse(run):
    """At level 0.5 a change on 0.2α of the datasets takes only 44 answers to rule out."""
    options, stale = {"levels": 0.5, "replications": 70, "vectorized": True}, 0
    for seed in range(300):
        run(edited("a"), seed=seed, **options)
        stale += run(edited("a", rare=0.1), seed=seed, **options).reused[0] > 0
    # A chance of 1 in 100 gives more than 9 of 300 once in 900 times.
    assert stale <= 9


def test_agreement_carries_over_between_runs_of_the_same_code(run):
    expected = run(edited("a"))
    nights = [run(edited("b"), budget=100) for _ in range(3)]
    assert [night.verdict[0] for night in nights] == ["inconclusive", "inconclusive", "pass"]
    assert_same(nights[-1], expected)


def test_a_failure_is_asked_again_where_it_broke(run):
    def breaking_on(index):
        marked = dataset(NORMAL, index)["x"]
        return lambda x, alpha: z(x, alpha) if x != marked else 1 / 0

    assert run(breaking_on(900), replications=1000).errors[0] == 1
    assert run(breaking_on(9000), replications=1000).errors[0] == 0


def test_an_answer_that_differs_late_undoes_what_was_reused_at_another_level(run):
    late = dataset(NORMAL, 420)["x"]

    def making(shift):
        return lambda x, alpha: z(x, alpha, scale=1 + shift * (x == late or abs(x) > 9))

    options = {"levels": [0.8, 0.95], "replications": 600}
    run(making(0), **options)
    assert_same(run(making(1), **options), run(making(1), store=None, **options))


def test_a_difference_at_one_level_leaves_no_gap_at_another(run):
    """Level 0.8 is past its stored answers when level 0.95, still being confirmed, differs."""
    late = dataset(NORMAL, 350)["x"]

    def making(shift):
        return lambda x, alpha: z(x, alpha, scale=1 + shift * (x == late))

    run(making(0), levels=0.8, replications=200)
    run(making(0), levels=0.95, replications=600)
    options = {"levels": [0.8, 0.95], "replications": 600}
    assert_same(run(making(1), **options), run(making(1), store=None, **options))


def test_state_and_loggers_do_not_make_the_same_code_look_new(run):
    log, model = logging.getLogger("library"), SimpleNamespace()

    def method(x, alpha):
        log.info("fitting")
        model.fitted, model.calls = x, getattr(model, "calls", 0) + 1
        return z(model.fitted, alpha)

    run(method)
    logging.getLogger("another")
    assert run(method).calls[0] <= 20


def test_a_value_that_cannot_be_read_never_counts_as_the_same(run):
    class Tensor:
        def __array__(self, *_, **__):
            raise TypeError("It is on the GPU.")

    weights = Tensor()
    cells = [run(lambda x, alpha: weights and z(x, alpha)) for _ in range(2)]
    assert 220 < cells[1].calls[0] <= 250


def test_the_value_of_a_variable_is_not_stored(run, monkeypatch, tmp_path):
    monkeypatch.setenv("API_KEY", "correct horse")
    run(lambda x, alpha: os.environ["API_KEY"] and z(x, alpha))
    stored = (tmp_path / "store" / "answers.sqlite").read_bytes()
    assert (b"API_KEY" in stored, b"correct horse" in stored) == (True, False)


@pytest.mark.parametrize(
    ("pragma", "message"), [("query_only = ON", "readonly"), ("max_page_count = 1", "disk is full")]
)
def test_a_store_that_cannot_be_written_says_so_and_stays_whole(run, tmp_path, pragma, message):
    def connect(*arguments, connect=sqlite3.connect, **options):
        (database := connect(*arguments, **options)).execute(f"PRAGMA {pragma}")
        return database

    run(z, replications=100)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sqlite3, "connect", connect)
        with pytest.raises(InputError, match=f"Cannot use the store.*{message}"):
            run(z, replications=3000)
        assert len(load_answers(tmp_path / "store")) == 100
    assert run(z, replications=3000).reused[0] == 100


def test_rounding_is_no_change_but_an_offset_hides_none(run):
    far = Custom(lambda rng: {"x": rng.normal()}, truth=1e7)

    def making(scale, noise=0.0):
        return lambda x, alpha: np.add(z(x, alpha, scale), 1e7 + noise)

    run(making(1), far)
    assert run(making(1, noise=2e-9), far).reused[0] > 0
    assert run(making(0.98), far).reused[0] == 0


OWN = np.random.default_rng(0)


def jittered(x, alpha, rng):
    return z(x + 0.1 * rng.normal(size=x.shape), alpha)


jittered.vectorized = jittered.independent_draws = True


@pytest.mark.parametrize(
    ("method", "scenario", "said"),
    [
        (lambda x, alpha: z(x + 0.1 * OWN.normal(), alpha), NORMAL, "cannot repeat itself"),
        (jittered, NORMAL, "depend on its batch"),
    ],
)
def test_answers_that_cannot_be_repeated_are_never_reused(run, method, scenario, said, tmp_path):
    cells = [run(method, scenario, replications=100).iloc[0] for _ in range(2)]
    assert (cells[1].reused, said in cells[1].answers_note) == (0, True)
    assert len(load_answers(tmp_path / "store")) == 100


def test_old_versions_do_not_pile_up(run, tmp_path):
    sizes = []
    for step in range(12):
        run(edited("a", scale=1 + step), replications=2000, vectorized=True)
        sizes.append((tmp_path / "store" / "answers.sqlite").stat().st_size)
    assert sizes[-1] <= 1.1 * sizes[4]


def test_an_interrupt_loses_nothing(run):
    last = dataset(NORMAL, 700)["x"]

    def method(x, alpha):
        calls.append(x)
        if x == last and calls.count(last) == 1:
            raise KeyboardInterrupt
        return z(x, alpha)

    calls = []
    with pytest.raises(KeyboardInterrupt):
        run(method, replications=1000)
    assert run(method, replications=1000).reused[0] == 700


def test_the_table_of_answers(run, tmp_path):
    def fit(x):
        return ge.Estimate(x, np.ones(3)) if x[0] < 1 else 1 / 0

    run(fit, VECTOR, levels=[0.8, 0.9], replications=30, seed=3)
    run(CASES["a test"][0], Custom(lambda rng, n: normal(rng), n=7), alpha=0.1, replications=20)
    table = load_answers(tmp_path / "store")
    fits, tests = table[table.method == "fit"], table[table.method == "<lambda>"]
    assert (len(fits), len(tests)) == (30 * 3 * 2, 20)
    row = fits.query("replication == 11 and coordinate == 'b' and level == 0.9").iloc[0]
    x = dataset(VECTOR, 11, seed=3)["x"]
    expected = [x[1], 1, x[1] - ndtri(0.95), 0] if x[0] < 1 else [np.nan] * 3 + [0]
    assert row[["estimate", "se", "lower", "truth"]].tolist() == pytest.approx(
        expected, nan_ok=True
    )
    assert set(fits.error) == {"", "raises ZeroDivisionError: division by zero"}
    assert fits.lower.isna().tolist() == (fits.error != "").tolist()
    assert (set(tests.n), tests.level.isna().all(), tests.pvalue.notna().all()) == ({7}, True, True)
    table.to_parquet(tmp_path / "answers.parquet")


def spoiled(path, way):
    if way in ("text", "cut short"):
        path.write_bytes(b"my notes" * 99 if way == "text" else path.read_bytes()[:20_000])
        return
    if way == "another program's":
        path.unlink()
    with closing(sqlite3.connect(path)) as database, database:
        if way == "a flipped bit":
            (numbers,) = database.execute("SELECT numbers FROM chunks").fetchone()
            numbers = bytes(byte ^ (k == len(numbers) // 2) for k, byte in enumerate(numbers))
            database.execute("UPDATE chunks SET numbers = ?", [numbers])
        else:
            database.execute("PRAGMA user_version = 2" if way == "newer" else "CREATE TABLE a (b)")


@pytest.mark.parametrize(
    ("way", "message"),
    [
        ("text", "is damaged, or is no store"),
        ("cut short", "is damaged"),
        ("a flipped bit", "is damaged"),
        ("newer", "format 2.*Upgrade"),
        ("another program's", "did not write"),
    ],
)
def test_a_file_that_is_no_sound_store_is_refused_and_left_alone(run, tmp_path, way, message):
    run(z)
    spoiled(path := tmp_path / "store" / "answers.sqlite", way)
    (notes := tmp_path / "store" / "notes.txt").write_text("mine")
    before = path.read_bytes()
    for use in (lambda: run(z), lambda: load_answers(path.parent)):
        with pytest.raises(InputError, match=message):
            use()
    assert (path.read_bytes(), notes.read_text()) == (before, "mine")


def test_a_folder_with_no_store_is_named_and_not_made(tmp_path):
    with pytest.raises(InputError, match="holds no store"):
        load_answers(tmp_path / "typo")
    assert not (tmp_path / "typo").exists()


@pytest.mark.parametrize("budget", [1, 5, 20, 45, 46, 60])
@pytest.mark.parametrize("method", [lambda x: 1 / 0, lambda x: None, lambda x: (np.nan, 1.0)])
def test_no_budget_lets_a_method_that_always_breaks_pass(run, method, budget):
    cell = run(method, budget=budget).iloc[0]
    assert (cell.verdict, cell.ok, cell.calls <= budget) == ("error", False, True)
