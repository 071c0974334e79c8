"""What the figures hold, read back from their lines and labels."""

import io
import re
from base64 import b64decode

import matplotlib
import numpy as np
import pandas as pd
import pytest

from glide_estimators import ppi, true_only
from pytest_glide import (
    Binary,
    InputError,
    evaluate,
    grid,
    performance,
    plot_performance,
    write_reports,
)


def study(**factors):
    """The bias of "$up" is n + k, that of "_down" is -n, and "_down" fails once where n is 5."""
    levels = {**factors, "method": ["$up", "_down"], "rep": range(3)}
    fits = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    fits["estimate"] = np.where(fits.method == "$up", fits.n + fits.k, -fits.n) + fits.rep - 1.0
    fits.loc[(fits.method == "_down") & (fits.n == 5) & (fits.rep == 1), "estimate"] = np.nan
    return performance(fits.assign(se=1), truth=0, by=list(factors))


def markers(axes, hollow=False):
    lines = [line for line in axes.lines if line.get_linestyle() == "None"]
    return [line for line in lines if (line.get_markerfacecolor() == "white") == hollow]


def test_a_nested_loop_plot_puts_each_figure_over_its_setting():
    table = study(n=[100, 5, 20], k=[0, 1, 2]).sample(frac=1, random_state=0)
    table = table[(table.n != 20) | (table.k != 1) | (table.method != "$up")].sort_values("method")
    before = dict(matplotlib.rcParams)
    figure = plot_performance(table, ["bias", "coverage"])
    bias, coverage, factors = figure.axes
    up, down = (line.get_ydata() for line in markers(bias))
    assert up == pytest.approx([5, 6, 7, 20, np.nan, 22, 100, 101, 102], nan_ok=True)
    assert down == pytest.approx(np.repeat([-5, -20, -100], 3))
    assert [line.get_ydata().tolist() for line in markers(bias, hollow=True)] == [[], [-5] * 3]
    assert set(coverage.lines[-1].get_ydata()) == {0.95}
    assert [text.get_text() for text in factors.texts] == [*"k012012012n5", "20", "100"]
    legend = [text.get_text() for text in figure.legends[0].texts]
    assert legend == ["$up", "_down", "some fits failed (up to 33.3%)"]
    figure.savefig(io.BytesIO(), format="pdf")
    assert dict(matplotlib.rcParams) == before


def test_values_that_do_not_fit_are_listed_beside_a_staircase():
    figure = plot_performance(study(n=range(10, 40), k=[0.125, 0.25]), "mse")
    assert "from the lowest step: 0.125, 0.25" in [text.get_text() for text in figure.axes[1].texts]


def test_few_settings_are_lollipops():
    (axes,) = plot_performance(study(n=[5, 20], k=[1]), "bias").axes
    labels = [label.get_text() for label in axes.get_yticklabels()]
    assert labels == ["n = 5", "$up", "_down", "n = 20", "$up", "_down"]
    points = [line.get_xydata().tolist() for line in markers(axes)]
    assert points == [[[6, 1], [21, 4]], [[-5, 2], [-20, 5]]]


def test_an_added_column_is_a_factor_only_if_it_is_needed():
    def labels(table):
        return [
            text.get_text() for text in plot_performance(table, "mse").axes[0].get_yticklabels()
        ]

    table = study(n=[20], k=[1])
    assert labels(table.assign(text=table.value.astype(str))) == ["$up", "_down"]
    joined = pd.concat(table.assign(run=run) for run in ("old", "new"))
    assert labels(joined)[::3] == ["run = old", "run = new"]


def test_what_cannot_be_drawn_is_refused():
    table = study(n=[5, 20], k=[1])
    with pytest.raises(InputError, match="Did you mean 'coverage'"):
        plot_performance(table, "cover")
    with pytest.raises(InputError, match="several rows"):
        plot_performance(table.drop(columns="n"), "bias")
    with pytest.raises(InputError, match="Call performance first"):
        plot_performance(pd.DataFrame({"estimate": [1]}), "bias")


@pytest.mark.parametrize("methods", [[ppi], [ppi, true_only]])
def test_the_report_draws_a_sweep_over_three_fields_in_one_figure(methods, tmp_path):
    settings = grid(
        Binary(), n_labeled=[70, 310], n_unlabeled=[900, 2100], correlation=[0.15, 0.55]
    )
    write_reports(evaluate(methods, settings[:-1], levels=0.9, replications=200), tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    sources = re.findall(r'base64,([^"]+)" alt="(?!Zip plot)', page)
    pictures = [b64decode(source).decode() for source in sources]
    has_contest = len(methods) > 1
    assert page.count("<section") == len(methods) == len(pictures) - has_contest
    assert set(re.findall(r'href="#(.*?)"', page)) == set(re.findall(r'section id="(.*?)"', page))
    for picture in pictures:
        texts = set(re.findall(r">([^<]+)</text>", picture))
        assert {"n_labeled", "310", "n_unlabeled", "2100", "correlation", "0.15"} <= texts
