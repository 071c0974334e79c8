"""Input as people have it, and input that is wrong."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import glide_estimators as ge

nan = np.nan
Y = [1, 0, 1, 1, nan, nan, 0, 0, 1, 0, nan, nan]
F = [1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 1, 1]
GROUPS = [0] * 6 + [1] * 6
CLUSTERS = [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5]
INDEX = list("lkjihgfedcba")


@pytest.mark.parametrize(
    "y_true",
    [
        Y,
        tuple(Y),
        [None if np.isnan(y) else bool(y) for y in Y],
        np.array(Y, np.float32),
        np.ma.array(np.nan_to_num(Y).astype(int), mask=np.isnan(Y)),
        pd.Series(Y, INDEX),
        *(pd.Series(Y).astype(kind) for kind in ("Float64", "Int64", "boolean", object)),
        pd.array(Y, "Int64"),
        list(pd.array(Y, "boolean")),
        pd.DataFrame({"y": Y}),
        pd.DataFrame({"y": pd.array(Y, "boolean")}),
        np.array(Y)[:, None],
        pd.Categorical(Y),
    ],
)
@pytest.mark.parametrize("y_proxy", [F, np.array(F, bool), pd.Series(F, INDEX, "Int8")])
def test_ordinary_input_gives_the_same_result(y_true, y_proxy):
    assert ge.ppi_plus_plus(y_true, y_proxy) == ge.ppi_plus_plus(np.array(Y), np.array(F, float))


def test_proxies_may_be_a_data_frame():
    frame = pd.DataFrame({"a": pd.array(F, "boolean"), "b": F[::-1]})
    expected = ge.multi_ppi_plus_plus(Y, np.transpose([F, F[::-1]]))
    assert ge.multi_ppi_plus_plus(Y, frame).interval() == expected.interval()


@pytest.mark.parametrize(
    "relabel",
    [
        lambda codes: [f"site {9 - code}" for code in codes],
        lambda codes: pd.Categorical.from_codes(codes, list("zyxwvut")),
        lambda codes: pd.Series(codes, INDEX).astype("string"),
        lambda codes: np.array(codes) * 10**12 - 5,
        lambda codes: np.array(codes) / 4,
        lambda codes: pd.DataFrame({"site": codes}),
        lambda codes: pd.Series(pd.to_datetime(codes, unit="D")),
        lambda codes: np.array(codes, float) + 2,
    ],
)
def test_strata_and_clusters_may_have_any_labels(relabel):
    for estimator, codes in [
        (ge.stratified_ppi_plus_plus, GROUPS),
        (ge.clustered_ppi_plus_plus, CLUSTERS),
    ]:
        assert estimator(Y, F, relabel(codes)).interval() == pytest.approx(
            estimator(Y, F, codes).interval()
        )


@pytest.mark.parametrize("one", [F, pd.Series(F), pd.DataFrame({"f": F}), np.transpose([F])])
def test_one_proxy_serves_where_several_may(one):
    assert ge.multi_ppi_plus_plus(Y, one) == ge.ppi_plus_plus(Y, F)


def test_a_batch_with_one_proxy_serves_where_several_may():
    got = ge.multi_ppi_plus_plus([Y, Y], [F, F[::-1]]).interval()
    np.testing.assert_array_equal(got, ge.ppi_plus_plus([Y, Y], [F, F[::-1]]).interval())


@pytest.mark.parametrize(
    "index",
    [INDEX, range(5, 17), pd.MultiIndex.from_product([list("abc"), range(4)])],
    ids=["names", "numbers", "pairs"],
)
def test_one_index_in_several_orders_is_aligned(index):
    columns = {"y": Y, "f": F, "g": GROUPS, "k": range(1, 13), "pi": np.linspace(0.4, 0.9, 12)}
    frame = pd.DataFrame(columns, index)
    mixed, other = (frame.sample(frac=1, random_state=seed) for seed in (0, 1))
    for call in [
        lambda a, b, c: ge.stratified_ppi_plus_plus(a.y, b.f, c.g, counts=b.k),
        lambda a, b, c: ge.multi_ppi_plus_plus(a.y, b[["f", "pi"]]),
        lambda a, b, c: ge.asi(a.y, b.f, c.pi),
        lambda a, b, c: ge.proxy_only(a.f, counts=b.k),
        lambda a, b, c: ge.ppi_sequence(a.pi, b.f, a.f),
        lambda a, b, c: ge.loss_sequence(
            lambda theta, y, x: x * (theta - y), a.f, x_labeled=b.pi, search=(-2, 2)
        ),
    ]:
        expected = call(frame, frame, frame).interval()
        np.testing.assert_array_equal(call(frame, mixed, other).interval(), expected)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (INDEX, range(12)),
        (range(0, 24, 2), range(12)),
        (range(100, 112), range(200, 212)),
        (GROUPS, GROUPS),
        (pd.MultiIndex.from_product([list("abc"), range(4)]), INDEX),
    ],
)
def test_unrelated_or_equal_indexes_are_matched_by_position(first, second):
    assert ge.ppi(pd.Series(Y, first), pd.Series(F, second)) == ge.ppi(Y, F)


@pytest.mark.parametrize(
    ("first", "second", "doubt"),
    [
        (GROUPS, GROUPS[::-1], "some labels are repeated"),
        (range(1, 13), range(2, 14), "only some of their labels are shared"),
        (range(11, -1, -1), range(12), "one is 0, 1, 2"),
        (INDEX, INDEX[::-1], "groups could follow either order"),
    ],
)
def test_rows_whose_pairing_is_in_doubt_are_refused(first, second, doubt):
    with pytest.raises(ValueError, match=doubt):
        ge.stratified_ppi_plus_plus(pd.Series(Y, first), pd.Series(F, second), GROUPS)


@pytest.mark.parametrize("rows", [10, 100, 5000, 10**6])
@pytest.mark.parametrize("pi", [0.0003, 0.03, 0.5, 0.999])
def test_a_label_count_that_chance_could_give_is_not_refused(rows, pi):
    """Each tail beyond these counts has a chance of 1e-14."""
    labels = np.clip([stats.binom.ppf(1e-14, rows, pi), stats.binom.isf(1e-14, rows, pi)], 2, None)
    counts = np.transpose([labels - 1, [1, 1], rows - labels])
    assert np.isfinite(ge.weighted_true_only([0, 1, nan], [pi] * 3, counts=counts).estimate).all()


def test_the_weighted_mean_of_labels_needs_no_unlabelled_rows():
    assert ge.weighted_true_only(F * 20, [0.01] * 240).estimate == pytest.approx(np.mean(F))


@pytest.mark.parametrize(
    "call",
    [
        lambda: ge.ppi_plus_plus(Y, Y),
        lambda: ge.multi_ptd(Y, np.transpose([F, Y])),
        lambda: ge.proxy_only(Y),
        lambda: ge.paired_difference(Y, Y, F, Y),
        lambda: ge.ppi_plus_plus_sequence(F, Y, F),
        lambda: ge.ppi_plus_plus_sequence(F, F, Y),
        lambda: ge.proxy_only_sequence(Y, F),
        lambda: ge.loss_sequence(ge.squared_loss, F, Y, F, search=(0, 1)),
        lambda: ge.loss_sequence(ge.squared_loss, F, F, Y, search=(0, 1)),
    ],
)
def test_a_missing_proxy_is_to_be_filled_and_not_dropped(call):
    with pytest.raises(ValueError, match=r"prox.* is missing.*any one constant.*Do not drop"):
        call()


def test_inputs_are_left_as_they_were():
    y, f, pi = np.array(Y), np.array(F, float), np.full(12, 0.5)
    for array in (y, f, pi):
        array.flags.writeable = False
    for estimator in (ge.asi, ge.weighted_ptd):
        assert np.isfinite(estimator(y, f, pi).interval()).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ge.ppi(Y, F[1:]), r"y_true and y_proxy have unequal lengths \(12 and 11\)"),
        (lambda: ge.ppi(Y, Y), "y_proxy is missing or infinite at positions 4, 5, 10, 11"),
        (lambda: ge.ppi_plus_plus(pd.Series(Y).dropna(), pd.Series(F)), "Keep every row, with NaN"),
        (lambda: ge.ppi(F, F), "0 unlabelled rows"),
        (lambda: ge.true_only([1, nan, nan]), "1 labelled rows"),
        (lambda: ge.true_only([[1, 2, 3], [nan, nan, nan]]), "0 labelled rows"),
        (lambda: ge.true_only([1, 2, np.inf]), "y_true is infinite at position 2"),
        (lambda: ge.true_only(["yes", "no"]), "y_true must hold numbers"),
        (lambda: ge.true_only([]), "empty"),
        (lambda: ge.true_only(Y).interval(90), "For 90%, give 0.9"),
        (lambda: ge.true_only([1, 2], counts=[2, 0.5]), "counts is not a whole number"),
        (lambda: ge.true_only([1, 2], counts=[9, -1]), "counts is not a whole number"),
        (lambda: ge.asi(Y, F, [0.5] * 11 + [0]), r"pi is outside \(0, 1\] at position 11"),
        (lambda: ge.weighted_ptd(Y, F, [1.5] * 12), r"pi is outside \(0, 1\]"),
        (lambda: ge.stratified_ptd(Y, F, list("aaaabbaaaaaa")), "Stratum 'b' has 0 labelled rows"),
        (
            lambda: ge.stratified_true_only(Y, ["a"] * 11 + [nan]),
            "groups is missing at position 11",
        ),
        (
            lambda: ge.stratified_true_only(Y, pd.Categorical([None] + ["a"] * 11)),
            "groups is missing",
        ),
        (
            lambda: ge.clustered_ptd(Y, F, list("aabbbccddeff")),
            r"Cluster 'b' is partly labelled \(2 of 3",
        ),
        (lambda: ge.clustered_true_only(Y, [0, 0, 0, 0, 1, 1] * 2), "1 labelled clusters"),
        (lambda: ge.asi(Y, F, [1 / 12] * 12), "pi sums to 1, but 8 rows are labelled"),
        (lambda: ge.asi(Y * 99, F * 99, [0.3] * 1188), "pi sums to 356.4, but 792 rows"),
        (lambda: ge.weighted_true_only(Y, [1] * 12), "pi is 1 on an unlabelled row at positions 4"),
        (lambda: ge.true_only(pd.to_timedelta(Y, unit="s")), "times have no unit"),
        (lambda: ge.true_only(pd.Series(pd.to_datetime(Y))), "times have no unit"),
        (lambda: ge.true_only([np.timedelta64(1, "ns"), None] * 2), "times have no unit"),
        (lambda: ge.true_only(list(pd.to_timedelta(Y, unit="s"))), "y_true must hold numbers"),
        (lambda: ge.true_only([1j, 2, 3]), "complex"),
        (lambda: ge.true_only(pd.DataFrame({"a": F, "b": F})), "y_true must be one column"),
        (lambda: ge.stratified_true_only(Y, ["a"] * 11 + [pd.NA]), "groups is missing"),
        (lambda: ge.stratified_true_only(Y, np.ma.masked_equal(GROUPS, 1)), "groups is missing"),
        (lambda: ge.ptd(Y, F, n_bootstrap=1), "n_bootstrap must be at least 2"),
        (lambda: ge.true_only_quantile(Y, 50), "The median is 0.5"),
        (lambda: ge.classical_sequence(Y), "y_labeled is missing"),
        (lambda: ge.ppi_sequence(Y, F, F), "y_labeled is missing.*leave out unlabelled rows"),
        (lambda: ge.classical_sequence(F, tightest_at=0), "tightest_at must be a positive"),
        (lambda: ge.ppi_sequence(F, F, F[:5]), "At step 6 there are more labels than unlabelled"),
        (lambda: ge.ppi_sequence(F, F, F, pool_sizes=[12]), "pool_sizes must be 12 whole numbers"),
        (lambda: ge.ppi_sequence(F, F, F, pool_sizes=[13] * 12), "from 1 to 12"),
        (lambda: ge.ppi_sequence(F, F, F, pool_share=0), "proxy_mean_known=True"),
        (lambda: ge.ppi_sequence(F, F, F, prior="gaussian"), "prior must be a continuous"),
        (lambda: ge.GaussianPrior(-1), "scale must be a positive"),
        (lambda: ge.loss_sequence(ge.squared_loss, F, search=(1, 0)), "search must be"),
        (lambda: ge.loss_sequence(ge.squared_loss, F, F, search=(0, 1)), "or neither"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
