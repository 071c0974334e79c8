"""What a store of answers costs in processor time, and what it saves in calls."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.special import ndtri

from glide_estimators import Estimate
from pytest_glide import Custom, evaluate, load_answers, load_results

from .simulation import draw, huber
from .timing import Result, cost, duration, processor_seconds, seconds

NORMAL = Custom(lambda rng: {"x": rng.normal()}, truth=0)
SEEDS = 40
SHORT_CELLS = """
import pytest
from glide_estimators import Estimate
from pytest_glide import Custom

@pytest.mark.parametrize("seed", range(1000, 1000 + {seeds}))
@pytest.mark.parametrize("scale", [0.6, 0.8, 0.88])
def test_it(scale, seed, coverage_check):
    normal = Custom(lambda rng: {{"x": rng.normal()}}, truth=0)
    coverage_check(lambda x: Estimate(x, scale * {factor}), normal, levels=0.9, seed=seed)
"""


def keeping() -> Iterator[Result]:
    yield from _overhead()
    yield _opening()
    yield from _reruns()
    yield from _known_shortfalls()


def _overhead() -> Iterator[Result]:
    example = draw(np.random.default_rng(0), 100)
    fit = huber(round(0.1 / seconds(lambda: huber(100)(**example), repeat=9)))
    scenario = Custom(draw, truth=0, n=100)

    def method(x: Any) -> Estimate:
        return Estimate(*fit(x).values())

    def run(is_kept: bool) -> None:
        with TemporaryDirectory() as folder:
            options: dict[str, Any] = {"replications": 2000, "max_replications": 2000}
            store = folder if is_kept else None
            cells = evaluate(method, scenario, levels=0.9, store=store, **options)
        assert cells.replications[0] == 2000

    rounds = [
        [processor_seconds(lambda: run(False)), processor_seconds(lambda: run(True))]
        for _ in range(7)
    ]
    plain, kept = np.min(rounds, axis=0) / 2000
    yield cost("a check of a 1 ms method with a new store, against none", plain, kept, 1.05)


def _opening() -> Result:
    def method(x: Any, alpha: float) -> Any:
        return x + ndtri(alpha / 2), x - ndtri(alpha / 2)

    with TemporaryDirectory() as folder:
        for seed in range(100):
            options: dict[str, Any] = {"replications": 10_000, "max_replications": 10_000}
            evaluate(method, NORMAL, levels=0.9, seed=seed, store=folder, **options)
        taken = processor_seconds(lambda: load_answers(folder))
        size = sum(path.stat().st_size for path in Path(folder).iterdir())
        detail = f"{len(load_answers(folder)):,} rows, {size / 1e6:.0f} MB, {duration(taken)}"
    return Result("seconds to open a million answers", taken, 3, detail, at_most=True)


def _reruns() -> Iterator[Result]:
    calls: list[str] = []

    def edition(name: str) -> Callable[..., Any]:
        def method(x: float, alpha: float) -> Any:
            calls.append(name)
            return x + ndtri(alpha / 2), x - ndtri(alpha / 2)

        return method

    def count(name: str, **options: Any) -> int:
        calls.clear()
        evaluate(edition(name), NORMAL, **options)
        return len(calls)

    for level, most in [(0.9, 250), (0.95, 480)]:
        with TemporaryDirectory() as folder:
            counts = [
                [count(name, levels=level, seed=seed, store=folder) for name in "aab"]
                for seed in range(SEEDS)
            ]
        first, same, edited = np.array(counts).T
        detail = f"the most in {SEEDS} seeds; a first run takes {first.mean():,.0f} on average"
        yield Result(f"calls of a rerun at level {level}", same.max(), 20, detail, True)
        yield Result("and after an edit that changes no answer", edited.max(), most, "", True)


def _known_shortfalls() -> Iterator[Result]:
    """Three cells, which cover 68%, 81% and 85% at level 0.90, under each seed."""
    with TemporaryDirectory() as folder:

        def run(factor: str, report: str, *options: str) -> Any:
            Path(folder, "test_it.py").write_text(SHORT_CELLS.format(seeds=SEEDS, factor=factor))
            command = [sys.executable, "-B", "-m", "pytest", "--glide-store=answers", "--tb=no"]
            command += ["-pno:randomly", f"--glide-report={report}", *options]
            subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=False)
            return load_results(Path(folder, report, "results.json"))

        run("1", "accepted")
        against = "--glide-compare=accepted/results.json", "--glide-allow-known"
        same, narrower = run("2 / 2 + 0 * x", "same", *against), run("0.9", "narrower", *against)
    of_all = f"of {len(same)}"
    yield Result("unchanged known shortfalls that go red", (~same.ok).sum(), 0, of_all, True)
    yield Result("10% narrower ones that stay green", narrower.ok.sum(), 0, of_all, True)
    late = (narrower.calls > 1500).sum()
    detail = f"the most {of_all}; {late} took longer; the median is {narrower.calls.median():,.0f}"
    yield Result("calls until those go red", narrower.calls.max(), 1500, detail, True)
