import re
import shutil
from base64 import b64decode
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import glide_estimators as ge
from pytest_glide import Binary, Custom, Judge, Stream, evaluate, load_results, write_reports

NAMES = ["<script>alert(1)</script>", "a|b", "=1+1", "$x^$ *é* ```", "x" * 200]
TROUBLED = f"""
def raising(y_true):
    raise ValueError("</pre><img src=x onerror=alert(1)> ```\\n# heading")

for name in {NAMES[:2]}:
    register(scaled(0.7), name=name, vectorized=True)
for name in {NAMES[2:]}:
    register(scaled(1), name=name, vectorized=True)
register(raising)
register(ge.ppi_sequence, scenario=Stream(Gaussian(n_labeled=200)), vectorized=True)
"""


def read(project, name):
    return (project.path / "out" / name).read_text(encoding="utf-8")


def test_reports_are_written_by_default_with_both_baselines(spread):
    spread.write()
    spread.pytester.runpytest(*spread.workers, "--junitxml=junit.xml").assert_outcomes(passed=2)
    folder = spread.path / "glide-report"
    assert {path.name for path in folder.iterdir()} == {
        ".glide.lock",
        "results.csv",
        "results.json",
        "report.md",
        "report.html",
    }
    table = pd.read_csv(folder / "results.csv")
    assert " ".join(table.columns[:16]) == (
        "test estimator scenario correlation level replications coverage coverage_low "
        "coverage_high width_mean width_low width_high ess errors verdict expect"
    )
    assert table.estimator.value_counts().to_dict() == {
        "ppi_plus_plus": 4,
        "True only": 4,
        "Proxy only": 4,
    }
    assert table.groupby(["test", "level"]).replications.nunique().eq(1).all()
    assert {"format", "seed", "settings", "versions", "commit"} <= spread.results(
        "glide-report"
    ).keys()
    junit = ElementTree.parse(spread.path / "junit.xml")
    assert not junit.findall(".//testcase/properties")
    found = [
        junit.find(f".//testsuite/properties/property[@name='{test}::glide.0.0.9.coverage']")
        for test in table.test.unique()
    ]
    ours = table.query("role == 'tested' and level == 0.9").coverage
    assert sorted(float(item.get("value")) for item in found) == pytest.approx(sorted(ours))


def test_the_older_junit_schema_has_the_figures_on_each_test(spread):
    spread.write()
    spread.run("--junitxml=junit.xml", "-o", "junit_family=xunit1")
    path = ".//testcase/properties/property[@name='glide.0.0.9.verdict']"
    found = ElementTree.parse(spread.path / "junit.xml").findall(path)
    assert [item.get("value") for item in found] == ["pass", "pass"]


def test_users_text_stays_text_and_reports_can_be_redrawn(project):
    project.write(conftest=TROUBLED)
    result = project.run(report="out")
    assert "<script>" not in read(project, "report.html")
    prose = re.sub(r"(?ms)^(`{3,})text\n.*?^\1$", "", read(project, "report.md"))
    assert "<script>" not in prose
    assert "\n# heading" not in prose
    assert r"| a\|b " in prose
    names = set(pd.read_csv(project.path / "out/results.csv").estimator)
    assert names >= {"'=1+1", "a|b", NAMES[0], NAMES[3]}
    assert set(pd.read_csv(project.path / "out/steps.csv").step) >= {40, 100, 200}

    start = next(i for i, line in enumerate(result.outlines) if "statistical checks" in line)
    end = next(i for i, line in enumerate(result.outlines) if line.startswith("Reports:"))
    assert result.outlines[start + 1].startswith("FAIL")
    assert max(map(len, result.outlines[start:end])) <= 100

    table = load_results(project.path / "out/results.json")
    assert set(table.estimator) >= set(NAMES)
    write_reports(table, project.path / "again")
    for path in (project.path / "out").iterdir():
        assert (project.path / "again" / path.name).read_bytes() == path.read_bytes(), path.name


def test_the_terminal_stays_short_when_all_is_well(project):
    project.write(
        """
        @pytest.mark.coverage
        def test_a(estimator, scenario, coverage_check):
            coverage_check(estimator, scenario)
        """,
        """
        register(ge.ppi, vectorized=True)
        register(ge.proxy_only, vectorized=True, expect="invalid")
        """,
    )
    result = project.run("-q")
    assert len(result.outlines) <= 17
    result.stdout.fnmatch_lines(
        [
            "*True *Proxy*",
            "estimator*covers*covers*",
            "ppi *pass",
            "Controls*",
            "proxy_only *rejected",
            "*at most 2e-05.",
        ]
    )
    assert len(project.run("-v").outlines) > 60


def test_an_estimator_with_many_scenarios_does_not_crowd_out_the_others(project):
    project.write("""
        def test_a(coverage_check):
            many = [Binary(n_labeled=n, n_unlabeled=2 * n) for n in range(500, 545)]
            coverage_check(ge.ppi, many, levels=0.9, vectorized=True)
            coverage_check(ge.true_only, Binary(), levels=0.9, vectorized=True)
    """)
    result = project.run("-q")
    result.stdout.fnmatch_lines(["ppi *Binary, n_labeled=500*", "true_only *pass"])
    result.stdout.no_fnmatch_line("*Binary by*")


def test_two_functions_of_one_name_do_not_hide_each_other(project):
    project.write("""
        @pytest.mark.parametrize("factor", [0.5, 1])
        def test_it(factor, coverage_check):
            coverage_check(scaled(factor), Binary(), levels=0.9, vectorized=True)
    """)
    project.run().stdout.fnmatch_lines(
        ["estimator in Binary(*), in test_it?0.5?", "0.9 *FAIL", "*in test_it?1?", "0.9 *pass"]
    )


def test_two_tests_are_never_shown_as_one_sweep(project):
    project.write("""
        def test_good(coverage_check):
            coverage_check(scaled(1), Binary(), levels=0.9, vectorized=True)

        def test_bad(coverage_check):
            coverage_check(scaled(0.5), Binary(), levels=0.95, vectorized=True)
    """)
    project.run().stdout.fnmatch_lines(
        ["estimator in *", "0.95 *FAIL", "estimator in *", "0.9 *pass"]
    )


def test_a_sweep_over_sizes_says_from_where_the_method_is_valid(tmp_path):
    grid = [Binary(correlation=0.9, n_labeled=n) for n in (20, 50, 500, 2000)]
    write_reports(
        evaluate(partial(ge.ppi_plus_plus, published=True), grid, vectorized=True), tmp_path
    )
    for name in ("report.md", "report.html"):
        assert "Valid at each n_labeled that was run from 500 to 2000." in (
            tmp_path / name
        ).read_text(encoding="utf-8")


@pytest.mark.parametrize("failing", [False, True])
def test_the_page_in_a_browser(project, failing):
    browser_path = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser_path:
        pytest.skip("needs chromium or google-chrome on PATH")
    from playwright.sync_api import sync_playwright

    project.write(conftest=TROUBLED if failing else "register(ge.ppi, vectorized=True)")
    project.run(report="out")
    address, events = (project.path / "out/report.html").as_uri(), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser_path).new_page(offline=True)
        page.on("request", lambda request: events.append(request.url))
        page.on("dialog", lambda dialog: (events.append("dialog"), dialog.dismiss()))
        page.goto(address)
        assert page.locator("h2").all_inner_texts() == [
            *["Failures", "Valid, but conservative"] * failing,
            "Overview",
            "Sweeps",
        ]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        captions = " ".join(page.locator("figcaption").all_inner_texts())
        for caption in ("90% bars", "percentile band", "Effective sample size"):
            assert caption in captions
        if failing:
            assert "Zip plot" in captions
            assert "Cumulative miscoverage" in captions
            assert NAMES[0] in page.locator("a").all_inner_texts()
        for width in (1400, 360):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert [event for event in events if not event.startswith("data:")] == [address]


@pytest.mark.parametrize("scenario", [Judge(), Stream(Judge()), Binary()], ids=str)
def test_a_report_says_when_it_takes_labels_to_be_a_random_sample(scenario, tmp_path):
    method = ge.classical_sequence if isinstance(scenario, Stream) else ge.true_only
    write_reports(evaluate(method, scenario, levels=0.9, replications=50), tmp_path)
    for name in ("report.md", "report.html"):
        said = "to be a random sample" in (tmp_path / name).read_text("utf-8")
        assert said == (scenario != Binary())


def test_an_overview_does_not_call_a_sweep_with_an_open_cell_a_pass(tmp_path):
    def roomy(x, width, confidence_level):
        return x - width, x + width

    def draw(rng, width):
        return {"x": rng.normal(), "width": width}

    sweep = [Custom(draw, truth=0, width=width) for width in (1.645, 10)]
    table = evaluate(roomy, sweep, levels=0.9, budget=250)
    assert list(table.verdict) == ["inconclusive", "pass"]
    write_reports(table, tmp_path)
    overview = (tmp_path / "report.md").read_text("utf-8").partition("## Overview")[2]
    assert "| open" in overview.partition("## Sweeps")[0]
    assert "○</b> still open" in (tmp_path / "report.html").read_text("utf-8")


def pictures(table, folder):
    """The page of these rows, and its pictures as SVG by their captions."""
    write_reports(table, folder)
    page = (folder / "report.html").read_text("utf-8")
    assert "could not be drawn" not in page
    found = re.findall(r'base64,([^"]+)" alt="([^"]+)"', page)
    return page, {caption: b64decode(source).decode() for source, caption in found}


def crossed_out(drawn):
    return {caption.split()[0] for caption, svg in drawn.items() if "fill: #d55e00" in svg}


def normal(rng, n):
    return {"x": rng.normal(size=n)}


def test_a_low_ess_is_not_shown_as_low_coverage(project):
    project.write("""
        @pytest.mark.coverage(correlation=[0.1, 0.8], levels=0.9)
        def test_it(scenario, ess_at_least):
            ess_at_least(ge.ppi_plus_plus, scenario, ratio=1.2, vectorized=True)
    """)
    project.run(report="out").assert_outcomes(failed=1, passed=1)
    page, drawn = pictures(load_results(project.path / "out/results.json"), project.path / "again")
    assert crossed_out(drawn) == {"Mean", "Effective"}
    assert ", low ESS</td>" in page


def test_a_setting_that_always_breaks_has_no_rate_and_costs_no_picture(tmp_path):
    def fragile(x, alpha):
        return (-9, 9) if len(x) > 5 else (np.nan, np.nan)

    table = evaluate(fragile, [Custom(normal, truth=0, n=n) for n in (5, 20)], levels=0.9)
    page, drawn = pictures(table, tmp_path)
    assert "Coverage at level 0.9, with 90% bars" in drawn
    assert "nothing was measured" in page
    assert "<th>broken</th>" in page
    assert "0.000 ±" not in page
    assert re.search(r"1\.000 ±0\.0(?!00)", page)


def test_a_zip_plot_shows_intervals_of_no_width(tmp_path):
    table = evaluate(lambda x, alpha: (x[0], x[0]), Custom(normal, truth=0, n=1), levels=0.9)
    _, drawn = pictures(table, tmp_path)
    assert crossed_out(drawn) == {"Zip"}


def test_a_sequence_has_no_zip_plot_of_one_step(tmp_path):
    table = evaluate(ge.proxy_only_sequence, Stream(Binary(proxy_mean=0.4)), levels=0.9)
    assert table.verdict[0] == "fail"
    assert "Zip plot" not in pictures(table, tmp_path)[0]


def test_long_names_of_coordinates_stay_apart(tmp_path):
    truth = {f"a_rather_long_coefficient_{k}": 0 for k in range(9)}
    table = evaluate(lambda x, alpha: (x - 9, x + 9), Custom(normal, truth, n=9), levels=0.9)
    for svg in pictures(table, tmp_path)[1].values():
        assert re.findall(r">a_rathe…icient_(\d)<", svg) == list("012345678")


def test_a_run_of_several_kinds_is_not_explained_in_the_terms_of_one(project):
    project.write("""
        def test_it(coverage_check, bias_check):
            coverage_check(ge.ppi, Binary(), levels=0.9)
            bias_check(ge.ppi, Binary())
    """)
    project.run(report="out").assert_outcomes(passed=1)
    for name in ("report.md", "report.html"):
        assert "Statistical checks" in read(project, name)
        assert "A cell fails if its figure is clearly" in read(project, name)
