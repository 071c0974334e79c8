"""Every public name explains itself, and every example in the source runs."""

import doctest
import importlib
import inspect
import pkgutil
import re
from typing import Unpack, get_args, get_origin

import numpy as np
import pytest

import glide_estimators
import pytest_glide
from pytest_glide import plugin
from pytest_glide.methods import registry
from pytest_glide.plugin.checks import Check

PACKAGES = pytest_glide, glide_estimators
PUBLIC = {name: getattr(package, name) for package in PACKAGES for name in package.__all__}
FIXTURES = {
    re.sub(r"\B([A-Z])", r"_\1", name).lower(): kind
    for name, kind in PUBLIC.items()
    if inspect.isclass(kind) and issubclass(kind, Check)
}
WITHOUT_PARAMETERS = (
    *(pytest_glide.Claim, pytest_glide.Criterion, pytest_glide.Scenario, pytest_glide.InputError),
    # The fields of these are the result columns, which test_manual.py finds in the manual.
    *(pytest_glide.Cell, pytest_glide.Figures),
)
NO_CONTROLS = {"expect", "search", "search_settings"}
REFUSED = {
    "labels_needed": {"levels"},
    "ess_at_least": NO_CONTROLS,
    "size_check": {"levels"},
    "power_at_least": {"levels", "calibrated", *NO_CONTROLS},
    "bias_check": {"levels", "calibrated", "guide"},
    "mean_at_most": {"levels", "guide"},
    "calibration_check": {"levels", "calibrated", "guide"},
}
MODULES = [
    importlib.import_module(found.name)
    for package in PACKAGES
    for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
]
EXAMPLES = [
    found
    for module in MODULES
    for found in doctest.DocTestFinder().find(module, extraglobs={"np": np})
    if found.examples
]


def parameters_of(function):
    """Those in the signature, and those behind ``**keywords: Unpack[...]``."""
    names = set()
    for name, parameter in inspect.signature(function).parameters.items():
        if get_origin(parameter.annotation) is Unpack:
            names |= set(get_args(parameter.annotation)[0].__annotations__)
        elif name != "self" and not name.startswith("_"):
            names.add(name)
    return names


def described_in(docstring):
    """The names that head an entry with some text, or that the entry for ``**`` lists."""
    sections = re.findall(r"(?s)(?:Parameters|Attributes)\n-+\n(.*?)(?:\n\n|$)", docstring)
    names = set()
    for heading, text in re.findall(r"(?m)^(\S[^:\n]*).*((?:\n +.+)+)", "\n".join(sections)):
        names.update(re.findall(r"\w+", heading))
        if heading.startswith("**"):
            names.update(re.findall(r"``(\w+)``", text))
    return names


def faults_of(thing, refused=frozenset()):
    # A class must not get by on the docstring that it inherits.
    docstring = inspect.cleandoc(thing.__doc__ or "")
    faults = []
    if not re.search(r"(?s)Examples\n-+\n.*>>> ", docstring) or "+SKIP" in docstring:
        faults.append("no example")
    if inspect.isfunction(thing):
        returns = inspect.signature(thing).return_annotation is not None
        if returns and "Returns\n---" not in docstring:
            faults.append("no Returns")
    if callable(thing) and thing not in WITHOUT_PARAMETERS:
        faults += sorted(parameters_of(thing) - refused - described_in(docstring))
    return faults


@pytest.mark.parametrize("name", [name for name in PUBLIC if PUBLIC[name] not in FIXTURES.values()])
def test_a_public_name_has_its_parameters_and_an_example(name):
    assert not faults_of(PUBLIC[name], REFUSED.get(name, set()))


@pytest.mark.parametrize("name", FIXTURES)
def test_a_fixture_has_its_parameters_and_an_example(name):
    assert not faults_of(FIXTURES[name].__call__, REFUSED.get(name, set()))


@pytest.mark.parametrize("name", FIXTURES)
def test_the_list_of_fixtures_shows_every_keyword(name):
    printed = inspect.getdoc(getattr(plugin, name)).split("\n\n")[0]
    listed = re.search(rf"(?s){name}\((.*?)\)", printed)[1]
    accepted = parameters_of(FIXTURES[name].__call__) - REFUSED.get(name, set())
    assert set(re.findall(r"\w+", listed)) == accepted


def test_gaps_in_a_docstring_are_found():
    def sloppy(first, second, **options: Unpack[registry.Registration]) -> int:
        """It mentions ``second`` and ``expect`` in passing.

        Parameters
        ----------
        first, scenario : int
            Described.
        second : int
        **options
            Such as ``vectorized``.
        """

    assert faults_of(sloppy) == ["no example", "no Returns", "allow_errors", "expect", "second"]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_an_example_runs(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "registered", {})
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(example).failed


def test_the_tests_that_examples_define_pass(pytester):
    sources = ("".join(step.source for step in example.examples) for example in EXAMPLES)
    tests = [source for source in sources if "def test_" in source]
    assert len(tests) >= len(FIXTURES)
    pytester.makepyfile(**{f"test_example_{k}": source for k, source in enumerate(tests)})
    pytester.runpytest("--glide-report=", "-p", "no:randomly").assert_outcomes(passed=len(tests))
