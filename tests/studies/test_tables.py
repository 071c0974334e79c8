"""Tables as people have them give the same figures, and bad ones an error with the cause."""

import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from pytest_glide import InputError, performance

ASKED = {"truth": 0.5, "by": ["n", "errors"], "reference": "OLS", "null": 0}


@pytest.fixture(scope="module")
def fits():
    rng = np.random.default_rng(0)
    levels = {"n": [20, 100], "errors": ["normal", "t"], "rep": range(30), "method": ["OLS", "Ü 2"]}
    table = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    table["estimate"] = rng.normal(size=120).repeat(2) + rng.normal(size=240)
    table["se"] = rng.uniform(1, 2, 240)
    table.loc[[3, 50], ["estimate", "se"]] = np.nan
    return table.drop([7, 8, 9])


def saved(table, read, **written):
    return pd.read_csv(io.StringIO(table.to_csv(**written)), **read)


VARIANTS = {
    "shuffled": lambda t: t.sample(frac=1, random_state=0),
    "categorical": lambda t: t.astype(dict.fromkeys(["n", "errors", "method", "rep"], "category")),
    "unused category": lambda t: t.assign(n=pd.Categorical(t.n, [20, 50, 100])),
    "nullable": lambda t: t.convert_dtypes(),
    "arrow": lambda t: t.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda t: t.astype(object).where(t.notna(), None),
    "decimals": lambda t: t.assign(se=t.se.map(Decimal, na_action="ignore")),
    "indexed": lambda t: t.set_index(["method", "n", "rep"]),
    "one index value": lambda t: t.set_axis([0] * len(t)),
    "from R": lambda t: saved(t, {}, na_rep="NA", lineterminator="\r\n"),
    "from Stata": lambda t: saved(t, {"na_values": "."}, na_rep=".", index=False),
    "European": lambda t: saved(t, {"sep": ";", "decimal": ","}, sep=";", decimal=","),
    "further columns": lambda t: t.assign(seconds=np.arange(len(t)) / 7, df=3, note="x"),
    "replications under any name": lambda t: (
        t.assign(Lauf="run " + t.pop("rep").astype(str), seconds=np.arange(len(t)) / 7)
    ).sample(frac=1, random_state=1),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_same_numbers_give_the_same_table(fits, variant):
    found = performance(VARIANTS[variant](fits.copy()), **ASKED)
    expected = performance(fits, **ASKED)
    assert found[["value", "mc_se"]].to_numpy() == pytest.approx(expected[["value", "mc_se"]])
    labels = ["method", "n", "errors", "measure", "replications", "verdict"]
    assert found[labels].to_numpy().tolist() == expected[labels].to_numpy().tolist()


def test_any_names_will_do_and_the_table_is_left_alone(fits):
    names = {"estimate": "se", "se": "Std. Error", "method": "estimate", "rep": 0}
    renamed = fits.rename(columns=names).assign(θ=0.5)
    before = renamed.copy()
    asked = {**ASKED, "truth": "θ", "replication": 0}
    found = performance(renamed, estimate="se", se="Std. Error", method="estimate", **asked)
    pd.testing.assert_frame_equal(found, performance(fits, **ASKED))
    pd.testing.assert_frame_equal(renamed, before)


def test_factors_keep_their_order_and_may_be_missing(fits):
    size = pd.Categorical(fits.n.map({20: "small", 100: "large"}), ["small", "large"])
    table = performance(fits.assign(n=size, errors=fits.errors.replace("t", None)), **ASKED)
    broken = table.query("measure == 'broken'")
    assert broken.n.tolist() == ["small"] * 4 + ["large"] * 4
    assert broken.errors.isna().sum() == 4
    assert broken.replications.sum() == len(fits)
    assert (broken.value * broken.replications).sum() == pytest.approx(2)


def test_a_level_for_each_row(fits):
    both = pd.concat(fits.assign(level=level) for level in (0.5, 0.9))
    table = performance(both, **ASKED).query("level == 0.5").reset_index(drop=True)
    pd.testing.assert_frame_equal(table, performance(fits, level=0.5, **ASKED))


def with_value(column, value):
    return lambda t: t.assign(**{column: t[column].astype(object).mask(t.index == 5, value)})


@pytest.mark.parametrize(
    ("change", "asked", "message"),
    [
        (lambda t: "fits.csv", {}, "takes a pandas DataFrame.*read_csv"),
        (lambda t: t[:0], {}, "is empty"),
        (None, {"se": "SE"}, "column, for se=, 'SE'.*estimate, se"),
        (None, {"by": "error"}, "for by=, 'error'. Did you mean 'errors'"),
        (None, {"truth": "0.5"}, "for truth=, '0.5'"),
        (None, {"truth": [0.5]}, "for truth="),
        (None, {"reference": "ols"}, "reference=, 'ols'.*OLS"),
        (None, {"level": 95}, "level is 95, but .* as 0.95 does"),
        (None, {"lower": "se"}, "needs both bounds"),
        (None, {"null": "zero"}, "null must be a number"),
        (None, {"by": "n"}, "duplicated: rep 0 stands in 2 rows.*differ in 'errors'"),
        (lambda t: t.drop(columns="rep"), {"by": None}, r"by=\['n'\]"),
        (lambda t: t.drop(columns="rep"), {}, "with replication="),
        (lambda t: t.rename(columns={"estimate": "b"}), {}, "no column named estimate.* b, se"),
        (lambda t: t.rename(columns={"errors": "value"}), {"by": ["n", "value"]}, "Rename"),
        (lambda t: pd.concat([t, t.se], axis=1), {}, "2 columns named 'se'"),
        (lambda t: pd.concat([t, t[:3]]), {}, "duplicated.*3 rows in all.*drop_duplicates"),
        (lambda t: pd.concat([t, t]).rename(columns={"rep": "k"}), {}, "duplicated: k 0"),
        (lambda t: t.astype({"se": str}), {}, "'se'.*text in place of numbers.*to_numeric"),
        (lambda t: t.assign(pvalue=True), {}, "True in row 0, which is not a number"),
        (lambda t: t.assign(lower=t.se, upper=0), {}, "'lower' lies above 'upper'"),
        (lambda t: t.assign(truth=t.n.mask(t.index == 5)), {"truth": None}, "empty in row 5"),
        (with_value("estimate", "0,3"), {}, "'0,3' in row 5.*decimal="),
        (with_value("se", -999), {}, "-999 in row 5.*Write NaN"),
        (with_value("method", None), {}, "no method in row 5"),
        (with_value("rep", None), {}, "no replication in row 5"),
    ],
)
def test_bad_tables(fits, change, asked, message):
    with pytest.raises(InputError, match=message):
        performance(change(fits) if change else fits, **ASKED | asked)
