"""The default estimators in random settings, and what each constant of the correction is worth.

    python -m benchmarks.random_settings [--seed S] [--before DIR]
    python -m benchmarks.random_settings --constants

Each takes about five minutes. ``DIR`` is the package folder of another version, to compare with.
"""

import argparse
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import glide_estimators
from glide_estimators.scales import Scale

from .comparing import show
from .populations import SIZE, Population
from .settings import START, Setting, setting

SETTINGS, SEED = 500, 3
LEVELS = np.array([0.9, 0.95])
FAULTY = 1.3
BATCH = 250


def _rate_scale(lowest: Any, highest: Any, trust: Any) -> Scale:
    return Scale(0.0, 1.0, trust)


def _any_reach(lowest: Any, mean: Any, highest: Any) -> tuple[Any, Any]:
    far = 1e9 * (highest - lowest + 1)
    return mean - far, mean + far


WITHOUT: dict[str, dict[str, Any]] = {
    "nothing": {},
    "TOP_RATING": {
        "scales.usual_scale": _rate_scale,
        "sequences.arrivals.usual_scale": _rate_scale,
    },
    "TAIL": {"ranges.TAIL": 0},
    "RIDGE": {"slopes.RIDGE": 0, "sequences.corrected.RIDGE": 0},
    "REACH": {
        "correction.REACH": 0,
        "extrapolation.reach": _any_reach,
        "sequences.corrected.reach": _any_reach,
    },
}


class Measured(NamedTuple):
    misses: Any
    """As a multiple of α, at each level."""
    width: float
    """The median at level 0.95, since a few intervals are infinite."""


def measure(case: Setting, package: ModuleType, replications: int, seed: int) -> Measured:
    data_rng, method_rng = np.random.default_rng(seed).spawn(2)
    truth, missed, widths = case.population.y.mean(), [], []
    for _ in range(replications // BATCH):
        result = case.fit(package, case.draw(data_rng, BATCH), method_rng)
        lower, upper = np.swapaxes([result.interval(level) for level in LEVELS], 0, 1)
        outside, width = ~((lower <= truth) & (truth <= upper)), (upper - lower)[-1]
        if case.design == "sequence":
            outside, width = outside[..., START - 1 :].any(axis=-1), width[..., -1]
        missed.append(outside.mean(axis=-1))
        widths.append(width)
    return Measured(np.mean(missed, axis=0) / (1 - LEVELS), float(np.median(widths)))


def settled(case: Setting, package: ModuleType, number: int) -> Measured:
    """A first look has an error of 0.1α. Where that leaves a doubt, fresh datasets decide."""
    first = measure(case, package, 2000, seed=number)
    if not FAULTY - 0.2 < first.misses.max() < FAULTY + 0.5:
        return first
    return first._replace(misses=measure(case, package, 10_000, seed=SETTINGS + number).misses)


def coverage(seed: int, before: ModuleType | None) -> None:
    records = []
    for number in range(SETTINGS):
        case = setting(seed, number)
        ours = settled(case, glide_estimators, number)
        record = {"setting": str(case), "misses": ours.misses, "most": ours.misses.max()}
        size = np.searchsorted([50, 200], case.labels, side="right")
        record["labels"] = ["20 to 49", "50 to 199", "200 to 1,000"][size]
        record |= {"all": "all", "outcome": case.population.kind, "design": case.design}
        if before is not None:
            theirs = measure(case, before, 2000, seed=number)
            record |= {"before": theirs.misses.max(), "wider": ours.width / theirs.width}
        records.append(record)
    table = pd.DataFrame(records)

    rows = []
    for by in ("all", "labels", "outcome", "design"):
        for name, some in table.groupby(by):
            row = [f"{name}", f"{len(some)}", f"{sum(some.most > FAULTY)}"]
            row.append(f"{np.median(np.stack(list(some.misses))[:, -1]):.2f}α")
            if before is not None:
                spread = " / ".join(f"{q:.2f}" for q in some.wider.quantile([0.1, 0.5, 0.9]))
                row += [f"{sum(some.before > FAULTY)}", spread]
            rows.append(row)
    headers = ["", "settings", f"over {FAULTY}α", "median misses at 0.95"]
    show(rows, headers + ["before", "width over before: 10% / 50% / 90%"] * (before is not None))
    faulty = table[table.most > FAULTY].sort_values("most", ascending=False)
    listed = zip(faulty.setting, faulty.misses, strict=True)
    show(
        ([name, *(f"{each:.2f}α" for each in misses)] for name, misses in listed),
        ["setting", "misses at 0.90", "at 0.95"],
    )


@contextmanager
def without(constant: str) -> Iterator[None]:
    with ExitStack() as stack:
        for target, value in WITHOUT[constant].items():
            stack.enter_context(patch(f"glide_estimators.{target}", value))
        yield


def constants(seed: int) -> None:
    """On the settings with under 100 labels and no bootstrap, where the constants matter."""
    found: dict[str, list[Measured]] = {constant: [] for constant in WITHOUT}
    for number in range(SETTINGS):
        case = setting(seed, number)
        if case.labels < 100 and "ptd" not in case.method:
            for constant, results in found.items():
                with without(constant):
                    results.append(measure(case, glide_estimators, 2000, seed=number))
    whole = np.array([result.width for result in found["nothing"]])
    rows = []
    for constant, results in found.items():
        most = np.array([result.misses.max() for result in results])
        wider = np.array([result.width for result in results]) / whole
        wider = wider[np.isfinite(whole)]
        figures = f"{most.max():.1f}α", f"{np.exp(np.log(wider).mean()):.3f}", f"{wider.max():.2f}"
        rows.append([constant, f"{sum(most > FAULTY)} of {len(most)}", *figures])
    show(rows, ["without", f"over {FAULTY}α", "most misses", "mean width", "most width"])


def occasions() -> dict[str, Setting]:
    """For each constant, a setting of the kind that it is there for."""
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(SIZE, 3))
    stars = rng.choice([5.0, 4, 1], SIZE, p=[0.7, 0.27, 0.03])
    scores = rng.beta(16, 4, SIZE)
    unparsed = np.where(rng.random(SIZE) < 0.02, 0, scores + 0.03 * noise[:, 0])

    def case(text: str, y: Any, proxies: Any, labels: int, **changes: Any) -> Setting:
        people = Population("", text, y, proxies.reshape(SIZE, -1), None)
        uniform = replace(setting(0, 0), design="uniform", method="ppi_plus_plus")
        return replace(uniform, population=people, labels=labels, rows=labels + 600, **changes)

    several = {"design": "several proxies", "method": "multi_ppi_plus_plus"}
    return {
        "TOP_RATING": case("ratings of 1, 2 and a rare 5", 6 - stars, stars == 5, 50),
        "TAIL": case("lognormal", rng.lognormal(size=SIZE), noise, 20),
        "RIDGE": case("three useless, skewed proxies", scores, np.exp(noise), 20, **several),
        "REACH": case("a judge that returns 0 on 2% of rows", scores, unparsed, 50),
    }


def constants_where_they_count() -> None:
    rows = []
    for constant, case in occasions().items():
        whole = measure(case, glide_estimators, 10_000, seed=0)
        with without(constant):
            dropped = measure(case, glide_estimators, 10_000, seed=0)
        misses = (f"{result.misses[-1]:.2f}α" for result in (whole, dropped))
        rows.append([constant, str(case), *misses, f"{dropped.width / whole.width:.2f}"])
    show(rows, ["constant", "setting", "misses at 0.95", "without", "width without"])


def other_version(folder: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location("before", folder / "__init__.py")
    assert spec is not None
    assert spec.loader is not None
    sys.modules["before"] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    return package


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.random_settings")
    parser.add_argument("--seed", type=int, default=SEED, help="another seed draws other settings")
    parser.add_argument("--before", type=Path, help="the package folder of another version")
    parser.add_argument("--constants", action="store_true", help="drop each constant in turn")
    options = parser.parse_args()
    with threadpool_limits(1):
        if options.constants:
            constants_where_they_count()
            constants(options.seed)
        else:
            coverage(options.seed, options.before and other_version(options.before))


if __name__ == "__main__":
    main()
