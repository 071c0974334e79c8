"""Runs every example in the README and the manual, page by page.

A Python block that starts with ``# name.py`` is a file, and any other is run. In a console block,
each line shown must be in the command's output, with any digits: they vary with NumPy's version.
"""

import doctest
import re
import shlex
import shutil
import sys
from dataclasses import fields
from pathlib import Path

import pytest

import glide_estimators
import pytest_glide
from examples import galaxies, synthetic
from pytest_glide import Cell
from pytest_glide.checks.settings import Options
from pytest_glide.plugin.options import OPTIONS

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def blocks(page):
    return re.findall(r"(?ms)^```(python|pycon|console)\n(.*?)^```$", page.read_text("utf-8"))


def outline(line):
    return re.sub(r"\s+", " ", re.sub(r"[-=_]{3,}|[-.,\d]*\d", "#", line)).strip()


def run_command(pytester, command, shown):
    words = shlex.split(command)
    if words[0] == "cp":
        shutil.copy(*words[1:])
        return
    result = pytester.run(sys.executable, *(words[1:] if words[0] == "python" else ["-m", *words]))
    assert result.ret == any(" failed" in line for line in shown)
    assert {outline(line) for line in shown if line != "..."} <= set(map(outline, result.outlines))


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if blocks(page)])
def test_examples(name, pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p no:randomly")
    monkeypatch.setenv("COLUMNS", "100")
    pytester.syspathinsert()
    namespace = {}
    for kind, text in blocks(PAGES[name]):
        if kind == "console":
            for command, *shown in (part.splitlines() for part in re.split(r"(?m)^\$ ", text)[1:]):
                run_command(pytester, command, shown)
        elif kind == "pycon":
            session = doctest.DocTestParser().get_doctest(text, namespace, name, name, 0)
            runner = doctest.DocTestRunner(
                optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            )
            assert not runner.run(session, clear_globs=False).failed
            namespace = session.globs
        elif file := re.match(r"# (\w+\.py)\n", text):
            (pytester.path / file[1]).write_text(text, "utf-8")
        else:
            exec(text, namespace)


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_links(page):
    prose = re.sub(r"(?ms)^```.*?^```$", "", page.read_text("utf-8"))
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in {re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings}


def test_the_reference_names_every_option_and_column():
    named = set(re.findall(r"`(\w+)`", PAGES["reference.md"].read_text("utf-8")))
    columns = {field.name.removesuffix("_se") for field in fields(Cell)}
    assert columns | set(Options.__annotations__) | {f"glide_{name}" for name in OPTIONS} <= named


@pytest.mark.parametrize("package", [pytest_glide, glide_estimators])
def test_the_api_reference_has_every_public_name(package):
    pages = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/api-*.rst"))
    documented = re.findall(r"(?m)^\.\. auto\w+:: (?:[a-z_]+\.)*(\w+)", pages)
    assert set(package.__all__) <= set(documented)


def test_the_galaxies_example_writes_its_table_and_figure(real_data, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["", str(real_data / "galaxies.npz"), str(tmp_path)])
    galaxies.main()
    assert {path.name for path in tmp_path.iterdir()} == {"galaxies.csv", "galaxies.png"}


def test_the_synthetic_example_writes_its_table_and_figure(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path)])
    synthetic.main()
    assert {path.name for path in tmp_path.iterdir()} == {"synthetic.csv", "synthetic.png"}
