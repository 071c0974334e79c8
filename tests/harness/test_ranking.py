"""Several estimators at once."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

import glide_estimators as ge
from pytest_glide import Custom, Gaussian, InputError, evaluate, write_reports
from pytest_glide.scenarios.datasets import Datasets

SETTING = Gaussian(correlation=0.8, n_labeled=200, n_unlabeled=400, proxy_mean=0.3)


def test_the_valid_ones_are_ranked_on_paired_widths():
    rivals = [ge.true_only, ge.proxy_only, ge.ppi_plus_plus, ge.ppi]
    table = evaluate(rivals, SETTING, levels=0.9, vectorized=True).set_index("estimator")
    assert list(table.index[4:]) == ["True only", "Proxy only"]
    np.testing.assert_equal(table["rank"].tolist(), [3, np.nan, 1, 2, np.nan, np.nan])
    shared = table.replications[["ppi", "ppi_plus_plus"]].min()
    data = list(Datasets(SETTING, 0).rows(0, shared))
    y, f = (np.concatenate([each.column(name) for each in data]) for name in ("y_true", "y_proxy"))
    gaps = np.ptp(ge.ppi(y, f).interval(0.9), axis=0) - np.ptp(
        ge.ppi_plus_plus(y, f).interval(0.9), axis=0
    )
    assert (table.width_gap["ppi"], table.width_gap_se["ppi"]) == pytest.approx(
        (gaps.mean(), stats.sem(gaps))
    )


def noisy_width(x, noise, factor, column):
    return ge.Estimate(x, factor * (1 + 0.1 * noise[..., column]))


NOISY = Custom(lambda rng: {"x": rng.normal(), "noise": rng.normal(size=2)}, truth=0)


def test_widths_within_their_error_tie_and_like_names_are_told_apart():
    rivals = [partial(noisy_width, factor=f, column=c) for f, c in [(1.2, 0), (1.2, 1), (1.3, 1)]]
    table = evaluate(rivals, NOISY, levels=0.9, vectorized=True)
    assert table["rank"].tolist() == [1, 1, 3]
    assert table.estimator[2] == "noisy_width(column=1, factor=1.3)"
    named = evaluate({"a": rivals[2], "b": lambda x, alpha: (-np.inf, np.inf)}, NOISY, levels=0.9)
    assert dict(zip(named.estimator, named["rank"], strict=True)) == {"a": 1, "b": 2}


@pytest.mark.parametrize("scenarios", [SETTING, [SETTING.vary(correlation=r) for r in (0, 0.9)]])
def test_one_plot_has_them_all(scenarios, tmp_path):
    table = evaluate([ge.ppi, ge.proxy_only, ge.ppi_plus_plus], scenarios, vectorized=True)
    write_reports(table, tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.partition("Side by side")[2].partition("<h2")[0].count("<figure>") == 1
    assert "could not be drawn" not in page
    assert (tmp_path / "report.md").read_text("utf-8").count("True only covers") >= 4


def test_an_empty_list_is_refused():
    with pytest.raises(InputError, match="no estimator"):
        evaluate([], SETTING)
