"""The level reaches the estimator, and its answer is read as it was meant or not at all."""

import operator
import re
import subprocess
import sys
from collections import namedtuple
from functools import partial, wraps
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import ndtri

import glide_estimators as ge
from pytest_glide import Custom, InputError, Stream, evaluate
from pytest_glide.methods import registry
from pytest_glide.methods.calling import Caller
from pytest_glide.scenarios.datasets import Datasets


def normal(rng, mean):
    return {"x": rng.normal(mean, 1, 25)}


NORMAL = Custom(normal, truth=lambda mean: mean, mean=0.55)


def known_variance(x, level, shrink=1):
    margin = shrink * ndtri((1 + level) / 2) / 5
    return x.mean() - margin, x.mean() + margin


def cells(estimator, scenario=NORMAL, **options):
    return evaluate(estimator, scenario, **{"replications": 200} | options)


def widths(estimator, **options):
    return cells(estimator, **options).width_mean.tolist()


EXPECTED = pytest.approx([2 * ndtri(0.95) / 5, 2 * ndtri(0.975) / 5])


@pytest.mark.parametrize(
    "estimator",
    [
        lambda x, confidence=0.95: known_variance(x, confidence),
        lambda x, conf_level=0.95: known_variance(x, conf_level),
        lambda x, level=0.95: known_variance(x, level),
        lambda x, level: known_variance(x, level),
        lambda x, level=95: known_variance(x, level / 100),
        lambda x, level=0.05: known_variance(x, 1 - level),
        lambda x, ci=95: known_variance(x, ci / 100),
        lambda x, significance_level=0.05: known_variance(x, 1 - significance_level),
        lambda x, *, confidence=None: known_variance(x, confidence),
        lambda x, confidence=0.95, alpha=1.0: known_variance(x, confidence * alpha),
        lambda x, alpha=0.05, level=2: known_variance(x, 1 - alpha * level / 2),
        lambda x, alpha=10.0, level=0.95: known_variance(x, level * alpha / 10),
        lambda x, level=3: ge.Estimate(x.mean(), 0.6 / level),
    ],
)
def test_the_usual_names_for_the_level_are_filled(estimator):
    assert widths(estimator) == EXPECTED


def test_a_default_level_does_not_hide_a_small_standard_error():
    def shrunk(x, confidence=0.95):
        return known_variance(x, confidence, 0.88)

    assert evaluate(shrunk, NORMAL, levels=0.9).verdict[0] == "fail"


@pytest.mark.parametrize(
    "estimator",
    [
        lambda x: known_variance(x, 0.95),
        lambda x, alpha=5: known_variance(x, 1 - alpha / 100),
        lambda x, gamma=0.95: known_variance(x, gamma),
        lambda x, **options: known_variance(x, options.get("confidence_level", 0.95)),
        lambda x: SimpleNamespace(confidence_interval=known_variance(x, 0.95)),
        lambda x: SimpleNamespace(interval=lambda: known_variance(x, 0.95)),
        lambda x: known_variance(x, 0.95) if x[0] > 1 else 1 / 0,
    ],
)
def test_bounds_that_were_never_told_the_level_need_it_stated(estimator):
    with pytest.raises(InputError, match=r"never told the level.*levels=0\.95"):
        cells(estimator)
    assert widths(estimator, levels=0.95) == pytest.approx([2 * ndtri(0.975) / 5])


def test_two_arguments_that_could_be_the_level_and_one_that_is_drawn_are_refused():
    with pytest.raises(InputError, match="Both alpha and level"):
        cells(lambda x, alpha=0.1, level=0.95: known_variance(x, level))
    shadowing = Custom(lambda rng: normal(rng, 0) | {"alpha": 0.001}, truth=0)
    with pytest.raises(InputError, match="draws a value named alpha"):
        cells(lambda x, alpha: known_variance(x, 1 - alpha), shadowing)


def test_a_level_that_is_bound_is_the_one_that_is_checked():
    bound = partial(known_variance, level=0.8)
    assert cells(bound).level.tolist() == [0.8]
    with pytest.raises(InputError, match=r"bound to 0\.8 .* asks for 0\.9"):
        cells(bound, levels=0.9)


class ByAlpha:
    """Shaped like a statsmodels fit."""

    def __init__(self, x):
        self.x = x

    def conf_int(self, obs=False, alpha=0.05):
        return np.array([known_variance(self.x, 1 - alpha)])


class ByLevel(ByAlpha):
    """Shaped like a linearmodels fit."""

    def conf_int(self, level=0.95):
        return pd.DataFrame([known_variance(self.x, level)], columns=["lower", "upper"])


def as_pair(convert):
    return lambda x, confidence_level: convert(*known_variance(x, confidence_level))


@pytest.mark.parametrize(
    "estimator",
    [
        ByAlpha,
        ByLevel,
        lambda x: SimpleNamespace(interval=lambda alpha: known_variance(x, 1 - alpha)),
        lambda x: SimpleNamespace(interval=lambda level, /: known_variance(x, level)),
        as_pair(lambda low, high: {"upper": high, "lower": low}),
        as_pair(lambda low, high: {"estimate": 0, "CI_low": low, "CI_high": high}),
        as_pair(lambda low, high: pd.Series({"upper": high, "lower": low})),
        as_pair(lambda low, high: namedtuple("Pair", "high low")(high, low)),
        as_pair(lambda low, high: namedtuple("Pair", "a b")(low, high)),
        as_pair(lambda low, high: namedtuple("Fit", "estimate lower upper")(0, low, high)),
        as_pair(lambda low, high: SimpleNamespace(low=low, high=high)),
        as_pair(lambda low, high: np.ma.array([low, high])),
        as_pair(pd.Interval),
    ],
)
def test_what_libraries_return_is_read(estimator):
    assert widths(estimator) == EXPECTED


@pytest.mark.skipif(not hasattr(stats, "Normal"), reason="SciPy 1.15 brought it")
def test_a_scipy_random_variable_is_read():
    table = cells(lambda x: stats.Normal(mu=x.mean(), sigma=0.2), replications=20)
    assert (table.width_mean.tolist(), table.point_estimate[0]) == (EXPECTED, "given")


@pytest.mark.parametrize("vectorized", [False, True])
def test_masked_bounds_are_broken_replications(vectorized):
    def masked(x, alpha):
        hidden, mean = x[..., 0] > 0.55 + ndtri(2 / 3), x.mean(axis=-1)
        return np.ma.array(mean - 1, mask=hidden), np.ma.array(mean + 1, mask=hidden)

    cell = cells(masked, replications=900, vectorized=vectorized).iloc[0]
    assert (cell.verdict, cell.errors) == ("error", pytest.approx(300, abs=60))


@pytest.mark.parametrize(
    "test",
    [lambda x: stats.spearmanr(x[:12], x[13:]), stats.wilcoxon],
    ids=["spearmanr", "wilcoxon"],
)
def test_the_result_of_a_test_is_no_interval(test):
    cell = cells(lambda x: test(x), Custom(normal, truth=0, mean=0), levels=0.9).iloc[0]
    assert cell.verdict == "error"
    assert "size_check" in cell.finding


@pytest.mark.parametrize("mean", [0.55, 0, -2])
def test_an_estimate_and_its_standard_error_are_recognised(mean):
    cell = cells(lambda x, alpha: (x.mean(), stats.sem(x)), NORMAL.vary(mean=mean)).iloc[0]
    assert not cell.ok
    assert "an estimate and its standard error" in cell.finding + cell.cause


def test_swapped_bounds_are_not_taken_for_an_estimate_and_its_error():
    cell = cells(lambda x, level: known_variance(x, level)[::-1]).iloc[0]
    assert "swapped" in cell.finding
    assert "standard error" not in cell.finding


def pasted(cell, choice, theirs):
    """The wrapper that is shown, which must not run until its placeholder is filled."""
    source = cell.trace.partition("as in: ")[2]
    with pytest.raises(SyntaxError):
        eval(source)
    return eval(re.sub("<.*>", choice, source), {"theirs": theirs, "operator": operator})


@pytest.mark.parametrize(
    ("convert", "said", "choice"),
    [
        (lambda low, high: SimpleNamespace(lcl=low, ucl=high), "'lcl', 'ucl'", "'lcl', 'ucl'"),
        (lambda low, high: {"q_lo": low, "q_hi": high}, "'q_lo', 'q_hi'", "'q_lo', 'q_hi'"),
        (lambda *ci: {"min": -9, "max": 9, "ci": ci}, "it has 'min', 'max', 'ci'", "'ci'"),
        (lambda *ci: {"estimate": 0, "ci": ci}, "it has 'estimate', 'ci'", "'ci'"),
        (lambda low, high: ((low + high) / 2, low, high), "3 values", "1, 2"),
    ],
)
def test_the_wrapper_that_is_shown_works_once_filled_in(convert, said, choice):
    def theirs(x, confidence_level):
        return convert(*known_variance(x, confidence_level))

    cell = cells(theirs).iloc[0]
    assert cell.verdict == "error"
    assert said in cell.finding
    assert widths(pasted(cell, choice, theirs)) == EXPECTED


@pytest.mark.parametrize(
    ("default", "as_level"), [(95, lambda value: value / 100), (0.05, lambda value: 1 - value)]
)
def test_the_wrapper_keeps_the_scale_of_the_level(default, as_level):
    def theirs(level=default, *, x):
        return x.mean(), *known_variance(x, as_level(level))

    assert widths(pasted(cells(theirs).iloc[0], "1, 2", theirs)) == EXPECTED


def test_the_wrapper_does_not_undo_a_partial():
    def theirs(x, alpha, robust=False):
        return 0, 1, 2

    assert "(<your method>(x=x, alpha=alpha))" in cells(partial(theirs, robust=True)).trace[0]


@pytest.mark.parametrize(
    ("check", "result", "wrapper"),
    [
        ("size", (2.1, 0.04, 7), "[<position of the p-value>]"),
        ("size", {"t": 2.1, "prob": 0.04}, "[<key>]"),
        ("bias", SimpleNamespace(theta=1), ".<attribute>"),
    ],
)
def test_no_wrapper_picks_a_p_value_or_an_estimate(check, result, wrapper):
    assert cells(lambda x: result, check=check).trace[0].endswith(wrapper)


@pytest.mark.parametrize("columns", [[0, 1], ["lower", "upper"]])
def test_a_fit_with_several_rows_asks_for_a_named_truth(columns):
    def fit(x):
        def conf_int(alpha=0.05):
            rows = [(0, 1), (2, 3), known_variance(x, 1 - alpha)]
            return pd.DataFrame(rows, ["Intercept", "post", "treated:post"], columns)

        return SimpleNamespace(conf_int=conf_int)

    cell = cells(fit).iloc[0]
    assert "'post', 'treated:post'. Name the one to check, as in truth={<name>" in cell.finding
    assert not cell.trace
    named = Custom(normal, truth={"treated:post": 0}, mean=0)
    assert widths(fit, scenario=named) == EXPECTED


def test_a_named_estimate_and_error_are_refused():
    cell = cells(lambda x, alpha: namedtuple("Fit", "estimate se")(-9, 9)).iloc[0]
    assert "returns (estimate, se) in place of (lower, upper)" in cell.finding


def test_an_estimator_may_use_the_standard_streams_as_real_ones(capfd):
    calls = []

    def chatty(x, level):
        sys.stdout.buffer.write(b"bytes \xff\n")
        sys.stdout.flush(), sys.stderr.isatty(), print("\ud800")
        if not calls:
            calls.append(subprocess.run([sys.executable, "-c", "print(1)"], stdout=sys.stdout))
        return known_variance(x, level)

    cell = cells(chatty).iloc[0]
    assert (cell.errors, calls[0].returncode, capfd.readouterr().out) == (0, 0, "")
    assert "bytes" in cell.notes


@pytest.mark.parametrize("levels", [0.9, [0.9, 0.95]])
def test_a_drawn_alpha_is_refused_though_the_levels_are_stated(levels):
    shadowing = Custom(lambda rng: normal(rng, 0) | {"alpha": 0.001}, truth=0)
    with pytest.raises(InputError, match="draws a value named alpha"):
        cells(lambda x, alpha: known_variance(x, 1 - 2 * alpha), shadowing, levels=levels)


def test_bounds_that_were_never_told_the_level_are_not_judged_at_two():
    def wrapper(x, **options):
        return known_variance(x, 1 - 2 * options.get("alpha", 0.01))

    with pytest.raises(InputError, match=r"never told the level.*each of 0\.9, 0\.95.*kwargs"):
        cells(wrapper, levels=[0.9, 0.95])


def test_an_optional_alpha_is_left_alone_where_the_fit_takes_the_level():
    def overdispersed(x, alpha=0.4):
        spread = (alpha / 0.4) ** 0.5
        return SimpleNamespace(conf_int=lambda alpha: known_variance(x, 1 - alpha, spread))

    assert widths(overdispersed, replications=10) == EXPECTED


def test_an_optional_alpha_is_filled_where_the_fit_only_seems_to_take_the_level():
    def settled_early(x, alpha=0.001):
        return SimpleNamespace(interval=lambda level: known_variance(x, 1 - alpha))

    assert widths(settled_early) == EXPECTED


@pytest.mark.parametrize("levels", [None, 0.9])
@pytest.mark.parametrize(
    "conf_int",
    [lambda signif=0.05: (0.0, 1.0), lambda percent=95: (0.0, 1.0), lambda q: (0.0, 1.0)],
)
def test_a_fit_whose_argument_may_not_be_the_level_is_not_given_it(conf_int, levels):
    cell = cells(lambda x: SimpleNamespace(conf_int=conf_int), levels=levels).iloc[0]
    assert cell.verdict == "error"
    assert "no argument that is known to be the level" in cell.finding


@pytest.mark.parametrize(
    ("method", "sentence"),
    [
        (lambda x, alpha: 0, "It got the level as alpha=0.1."),
        (lambda x, ci=95: 0, "It got the level as ci=90."),
        (lambda x, conf, alpha: 0, "It got the level as conf=0.9 and alpha=0.1."),
        (lambda x: 0, ""),
    ],
)
def test_the_argument_that_got_the_level_is_named(method, sentence):
    assert Caller.of(registry.resolve(method), Datasets(NORMAL, 0)).arguments.told(0.9) == sentence


def test_a_function_may_declare_that_it_is_vectorized(monkeypatch):
    def declared(x, shift=0):
        return x

    declared.vectorized = True
    wrapper = wraps(declared)(lambda x: declared(x))
    found = map(registry.resolve, [declared, partial(declared, shift=1), wrapper, partial(wrapper)])
    assert [estimator.vectorized for estimator in found] == [True, True, False, False]
    assert not registry.resolve(declared, vectorized=False).vectorized
    monkeypatch.setattr(registry, "registered", {})
    registry.register(declared, name="as declared")
    registry.register(declared, name="plain", vectorized=False)
    assert [entry.vectorized for entry in registry.registered.values()] == [True, False]


def two_points(rng, points):
    return {"x": rng.normal(5 * np.arange(points))}


def around(points):
    return Custom(two_points, truth=list(5.0 * np.arange(points)), points=points)


def not_halved(x, alpha):
    return x + ndtri(alpha), x - ndtri(alpha)


@pytest.mark.parametrize("points", [2, 3])
@pytest.mark.parametrize(
    "form",
    [
        lambda low, high: pd.DataFrame([low, high], index=["lower", "upper"]),
        lambda low, high: pd.DataFrame([low, high], index=["lb", "ub"]),
        lambda low, high: pd.DataFrame([low, high]).agg(["min", "max"]),
        lambda low, high: np.column_stack([low, high])[..., None],
    ],
    ids=["named rows", "other rows", "agg", "trailing axis"],
)
def test_no_table_hides_an_alpha_that_is_not_halved(form, points):
    table = cells(lambda x, alpha: form(*not_halved(x, alpha)), around(points), levels=0.9)
    assert table.width_mean.tolist() == pytest.approx([2 * ndtri(0.9)] * points)
    assert table.coverage.tolist() == pytest.approx([0.8] * points, abs=0.1)


def test_two_swapped_intervals_are_not_read_as_two_others():
    with pytest.raises(InputError, match="as when bounds are swapped"):
        cells(lambda x, alpha: not_halved(x, alpha)[::-1], around(2))


def test_the_extremes_in_a_summary_are_no_bounds():
    def summary(x, alpha):
        return pd.DataFrame(not_halved(x, alpha)).describe()

    assert set(cells(summary, around(2)).verdict) == {"error"}


def test_coordinates_may_be_named_like_bounds():
    def pairs(x, alpha):
        return dict(zip(["low", "high"], zip(*not_halved(x, alpha), strict=True), strict=True))

    scenario = Custom(two_points, truth={"low": 0, "high": 5}, points=2)
    assert widths(pairs, scenario=scenario, levels=0.9) == pytest.approx([2 * ndtri(0.9)] * 2)


def coefficients(x, alpha):
    return pd.DataFrame(np.transpose(not_halved(x, alpha)), ["Intercept", "x"], ["5%", "95%"])


def test_a_truth_may_name_one_of_two_coefficients():
    table = cells(coefficients, Custom(two_points, truth={"x": 5}, points=2), levels=0.9)
    assert (table.coordinate[0], table.coverage[0]) == ("x", pytest.approx(0.8, abs=0.1))


def test_a_third_column_is_refused_for_what_it_is():
    scenario = Custom(two_points, truth={"Intercept": 0, "x": 5}, points=2)
    table = cells(lambda x, alpha: coefficients(x, alpha).assign(t=0), scenario)
    assert "the bounds are not named: it has 5%, 95%, t" in table.finding[0]


def classified(rng):
    chances = rng.dirichlet(np.ones(5))
    return {"chances": chances, "truth": rng.choice(5, p=chances)}


@pytest.mark.parametrize("as_floats", [False, True])
@pytest.mark.parametrize("vectorized", [False, True])
def test_the_two_likeliest_labels_are_no_bounds(vectorized, as_floats):
    def likeliest(chances, alpha):
        labels = np.sort(np.argsort(chances)[..., -2:])
        return labels.astype(float) if as_floats else tuple(labels.T)

    with pytest.raises(InputError, match="labels or bounds"):
        cells(likeliest, Custom(classified), vectorized=vectorized)


@pytest.mark.parametrize(
    "method",
    [
        lambda rate, level: tuple(map(int, stats.poisson.interval(level, rate))),
        lambda rate: dict(zip(["lower", "upper"], stats.poisson.interval(0.9, rate), strict=True)),
        lambda rate: stats.poisson(rate),
    ],
    ids=["widening", "named", "a distribution"],
)
def test_whole_bounds_for_a_count_are_read(method):
    counts = Custom(lambda rng: {"rate": (rate := rng.uniform(20, 30)), "truth": rng.poisson(rate)})
    cell = cells(method, counts, levels=0.9, replications=100).iloc[0]
    assert (cell.errors, cell.width_mean) == (0, pytest.approx(2 * ndtri(0.95) * 5, rel=0.05))


LABELS = [0, 1, 2, "other"]


@pytest.mark.parametrize(
    "region", [set(LABELS), SimpleNamespace(contains=lambda label: label in set(LABELS))]
)
def test_numbers_among_labels_of_text_stay_numbers(region):
    mixed = Custom(lambda rng: {"x": rng.random(), "truth": LABELS[rng.integers(4)]})
    assert cells(lambda x: region, mixed, levels=0.9).coverage[0] == 1


def permutation_test(x, alpha, rng):
    flipped = rng.choice([-1, 1], (99, len(x))) * x
    return np.mean(flipped.mean(axis=1) >= x.mean())


def test_a_p_value_of_zero_has_its_power():
    cell = evaluate(permutation_test, NORMAL.vary(mean=3), power=0.9).iloc[0]
    assert (cell.verdict, cell.rate) == ("pass", 1)


@pytest.mark.parametrize("mean", [-9, 0, 9])
@pytest.mark.parametrize(
    "decide",
    [
        lambda z, alpha: int(stats.norm.sf(z) <= alpha),
        lambda z, alpha: float(stats.norm.sf(z) < alpha),
        lambda z, alpha: float(z > -ndtri(alpha)),
        lambda z, alpha: float(z > {0.05: 1.645}[alpha]),
    ],
)
def test_a_decision_as_a_number_is_refused_whatever_the_effect(decide, mean):
    def test(x, alpha):
        return decide(5 * x.mean(), alpha)

    cell = cells(test, NORMAL.vary(mean=mean), power=0.9).iloc[0]
    assert (cell.verdict, "p-values or decisions" in cell.finding) == ("error", True)


def test_alarms_as_floats_are_refused():
    stream = Stream(Custom(lambda rng: {"y_labeled": rng.normal(size=50)}, truth=0))
    cell = cells(lambda y_labeled: 1.0 * (y_labeled > 0), stream, power=0.9).iloc[0]
    assert (cell.verdict, "p-values or decisions" in cell.finding) == ("error", True)
