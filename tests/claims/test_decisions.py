"""The size and the power of tests."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr, stdtr

from pytest_glide import Custom, Gaussian, InputError, evaluate


def z_score(rng, effect):
    return {"z": rng.normal(effect)}


NULL = Custom(z_score, effect=0)


def two_sided(z):
    return 2 * ndtr(-abs(z))


def cell_of(test, scenario=NULL, **options):
    return evaluate(test, scenario, **{"alpha": 0.05} | options).iloc[0]


def near(cell, rate):
    return cell.rate == pytest.approx(rate, abs=4 * cell.rate_se)


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize(
    "test",
    [
        two_sided,
        lambda z: SimpleNamespace(pvalue=two_sided(z), statistic=z),
        lambda z: {"p_value": two_sided(z)},
        lambda z: np.asarray(two_sided(z), np.float32)[..., None],
        lambda z, alpha: two_sided(z) <= alpha,
        lambda z, confidence_level=0.8: two_sided(z) <= 1 - confidence_level,
    ],
)
def test_every_way_of_writing_a_test_gives_the_same_cells(test, vectorized):
    options = {"alpha": [0.05, 0.1], "replications": 500}
    table = evaluate(test, NULL, vectorized=vectorized, **options)
    assert table.misses.tolist() == evaluate(two_sided, NULL, **options).misses.tolist()
    assert table.alpha.tolist() == table.nominal.tolist() == [0.1, 0.05]
    assert table[["coverage", "width_mean", "ess"]].isna().all(axis=None)


def test_one_call_serves_every_alpha():
    calls = []
    evaluate(lambda z: calls.append(0) or two_sided(z), NULL, alpha=[0.01, 0.1], replications=100)
    assert 100 <= len(calls) < 110


def permutation(extra):
    def test(z, rng):
        larger = (abs(rng.normal(size=(*z.shape, 30))) >= abs(z)[..., None]).sum(axis=-1)
        return (larger + extra) / (30 + extra)

    return test


def test_a_permutation_p_value_needs_its_plus_one():
    wrong, right = (cell_of(permutation(extra), vectorized=True) for extra in (0, 1))
    assert (wrong.verdict, right.verdict) == ("fail", "pass")
    assert near(wrong, 2 / 31)
    assert near(right, 1 / 31)
    assert wrong.finding.startswith("test rejects a true null 6.")
    assert "(count + 1) / 31" in wrong.cause


@pytest.mark.parametrize(
    ("scale", "calibrated", "verdict"),
    [(1, True, "pass"), (0.7, False, "pass"), (0.7, True, "fail")],
)
def test_only_calibrated_fails_a_statistic_that_is_scaled_down(scale, calibrated, verdict):
    options = {"alpha": [0.05, 0.2, 0.5], "calibrated": calibrated, "vectorized": True}
    table = evaluate(lambda z: two_sided(scale * z), NULL, **options)
    assert set(table.verdict) == {verdict}
    assert set(table.diagnosis) == {"conservative" if scale < 1 else ""}


def test_a_tail_that_is_not_doubled_fails():
    cell = cell_of(lambda z: two_sided(z) / 2, vectorized=True)
    assert (cell.verdict, cell.diagnosis) == ("fail", "liberal")


def test_the_cut_off_that_is_offered_keeps_the_size():
    cell = cell_of(lambda z: two_sided(1.2 * z), vectorized=True, replications=40_000)
    cut_off = float(cell.cause.partition("p < ")[2].split()[0].rstrip("."))
    assert cut_off == pytest.approx(two_sided(1.2 * 1.96), rel=0.1)
    assert dict(map(tuple, cell.curve))[0.05] == cell.rate


def two_samples(rng, gap):
    return {"a": rng.normal(0, 1, 64), "b": rng.normal(gap, 1, 64)}


def t_test(a, b):
    t = (b.mean(-1) - a.mean(-1)) / np.sqrt((a.var(-1, ddof=1) + b.var(-1, ddof=1)) / 64)
    return 2 * stdtr(126, -abs(t))


@pytest.mark.parametrize(("least", "verdict"), [(0.8, "pass"), (0.85, "fail")])
def test_the_power_of_the_two_sample_t_test(least, verdict):
    exact = stats.nct.sf(stats.t.ppf(0.975, 126), 126, 0.5 * np.sqrt(32))
    cell = cell_of(t_test, Custom(two_samples, gap=0.5), power=least, vectorized=True)
    assert (round(exact, 3), cell.verdict, cell.target) == (0.801, verdict, pytest.approx(least))
    assert near(cell, exact)


def mean_test(y_labeled, null=0):
    return two_sided((y_labeled.mean(-1) - null) * y_labeled.shape[-1] ** 0.5)


def test_the_truth_is_offered_as_the_null_unless_another_is_set():
    scenario = Gaussian(n_labeled=100, n_unlabeled=2)
    assert cell_of(mean_test, scenario, vectorized=True).verdict == "pass"
    assert cell_of(mean_test, scenario, power=0.8).diagnosis == "no power"
    assert near(cell_of(mean_test, scenario, power=0.8, null=0.25), ndtr(3 - 1.96))
    drawn = Custom(lambda rng: {"y_labeled": rng.normal(t := rng.normal(), 1, 9), "truth": t})
    assert cell_of(mean_test, drawn).verdict == "pass"


@pytest.mark.parametrize("power", [None, 0.5])
@pytest.mark.parametrize(
    ("test", "said"),
    [
        (lambda z: None if z > 2 else two_sided(z), "returns None"),
        (lambda z: np.nan if z > 2 else two_sided(z), "returns NaN"),
        (lambda z: 2 * ndtr(-z), "outside 0 to 1"),
        (lambda z: (z, two_sided(z)), "which is the p-value"),
        (lambda z, alpha: int(two_sided(z) < alpha), "p-values or decisions"),
        (lambda z, alpha: float(ndtr(z + 50) < alpha), "p-values or decisions"),
        (lambda z, alpha: 1, "p-values or decisions"),
        (lambda z: float(z > 1.645), "p-values or decisions"),
    ],
)
def test_an_answer_that_is_no_p_value_or_decision_is_an_error(test, said, power):
    cell = cell_of(test, power=power, replications=500)
    assert cell.verdict == "error"
    assert said in cell.finding


def test_p_values_that_underflow_are_p_values():
    assert cell_of(two_sided, NULL.vary(effect=99), power=0.9).verdict == "pass"


@pytest.mark.parametrize(("power", "rate"), [(None, 0.15), (0.01, 0.05)])
def test_a_broken_replication_counts_against_the_test(power, rate):
    def test(z):
        return None if abs(z) < 0.1257 else two_sided(z)

    assert near(cell_of(test, power=power, allow_errors=0.2, replications=3000), rate)


@pytest.mark.parametrize(
    ("test", "options", "message"),
    [
        (two_sided, {"alpha": 5}, "a share such as 0.05"),
        (two_sided, {"alpha": 0.95}, "did you mean 0.05"),
        (two_sided, {"levels": 0.95}, "alpha=0.05"),
        (two_sided, {"power": 80}, "a share such as 0.8"),
        (two_sided, {"power": 0.8, "calibrated": True}, "goes with size_check"),
        (two_sided, {"power": 0.8, "null": 1}, "no free argument named null"),
        (two_sided, {"power": 0.8, "step": 1}, "needs a Stream"),
        (two_sided, {"ratio": 2}, "ratio= has no meaning"),
        (lambda z, null: 0.5, {}, "Unknown argument 'null'"),
        (lambda z, level: z > 0, {}, "could be α or 1 − α"),
        (lambda z: z > 1.28, {"alpha": None, "power": 0.1}, "never told the level.*alpha=0.05"),
    ],
)
def test_bad_requests_are_refused(test, options, message):
    with pytest.raises(InputError, match=message):
        cell_of(test, **options)
