"""The galaxies study of Kilian, Cortinovis and Caron (2025), with its table and figure.

    python examples/galaxies.py path/to/galaxies.npz [FOLDER]

The file is that of Angelopoulos et al. (doi:10.5281/zenodo.8397451), with labels by the Galaxy
Zoo 2 volunteers (Willett et al. 2013). ``ppi_py.datasets.load_dataset`` downloads it.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray

import glide_estimators as reference
from pytest_glide import Empirical, Stream, evaluate


def fixed_time(y_labeled: NDArray[np.float64]) -> reference.Estimate:
    """The usual interval for a proportion, looked at after every label."""
    n = np.arange(1, y_labeled.shape[-1] + 1)
    mean = y_labeled.cumsum(axis=-1) / n
    return reference.Estimate(mean, np.sqrt(mean * (1 - mean) / np.maximum(n - 1, 1)))


GAUSSIAN, LAPLACE = reference.GaussianPrior(0.1), reference.LaplacePrior(0.1 / np.sqrt(2))
STUDENT = reference.StudentPrior(0.1)
Methods = dict[str, Callable[..., Any]]
tuned = partial(reference.ppi_plus_plus_sequence, published=True)
known_mean = partial(tuned, proxy_mean_known=True)
METHODS: Methods = {
    "fixed-time": fixed_time,
    "classical": partial(reference.classical_sequence, published=True),
    "PPI": partial(reference.ppi_sequence, published=True),
    "PPI++": tuned,
    "Gaussian prior, δ = 0": partial(known_mean, prior=GAUSSIAN),
    "Laplace prior, δ = 0": partial(known_mean, prior=LAPLACE),
    "Student-t prior, δ = 0": partial(known_mean, prior=STUDENT),
    "Gaussian prior, δ = α/10": partial(tuned, prior=GAUSSIAN),
}
# These are not in the paper. They join the table, and are left out of the figure.
DEFAULTS: Methods = {
    "default PPI++": reference.ppi_plus_plus_sequence,
    "default, Gaussian prior": partial(reference.ppi_plus_plus_sequence, prior=GAUSSIAN),
    "default, Laplace prior": partial(reference.ppi_plus_plus_sequence, prior=LAPLACE),
    "default, Student-t prior": partial(reference.ppi_plus_plus_sequence, prior=STUDENT),
}


def study(path: Path, repetitions: int = 1000, methods: Methods = METHODS) -> pd.DataFrame:
    """Cumulative miscoverage and mean width, by method and step."""
    with np.load(path) as data:
        split = Empirical(
            data["Y"], data["Yhat"], n_labeled=1000, n_unlabeled=15_743, replace=False
        )
    tables = []
    for name, method in methods.items():
        cells = evaluate(
            method, Stream(split), levels=0.9, replications=repetitions, vectorized=True
        )
        tables.append(pd.DataFrame(cells.steps[0]).assign(method=name))
    return pd.concat(tables, ignore_index=True)


def table(by_step: pd.DataFrame) -> pd.DataFrame:
    wide = by_step.pivot(index="method", columns="step").loc[by_step.method.unique()]
    widths = {f"width at {step}": wide["width_mean", step] for step in (40, 100, 1000)}
    return pd.DataFrame({"miscoverage by 1000": wide["miscoverage", 1000], **widths})


def figure(by_step: pd.DataFrame) -> Figure:
    picture = Figure(figsize=(11, 4), layout="constrained")
    widths, misses = picture.subplots(1, 2)
    colors = [
        "#999999",
        "#000000",
        "#56B4E9",
        "#0072B2",
        "#E69F00",
        "#009E73",
        "#CC79A7",
        "#D55E00",
    ]
    for name, color in zip(METHODS, colors, strict=True):
        rows = by_step[by_step.method == name]
        style = "--" if "prior" in name else "-"
        widths.plot(rows.step, rows.width_mean, style, color=color, label=name)
        misses.plot(rows.step, rows.miscoverage, style, color=color)
    misses.axhline(0.1, color="black", linestyle=":")
    misses.text(0.1, 0.94, "fixed-time leaves the frame; dots mark α", transform=misses.transAxes)
    widths.set(xlabel="labels, n", ylabel="mean width")
    misses.set(xlabel="labels, n", ylabel="cumulative miscoverage", ylim=(0, 0.2))
    widths.legend()
    return picture


def main() -> None:
    parser = argparse.ArgumentParser(description="Run the galaxies study.")
    parser.add_argument("data", type=Path, help="the path of galaxies.npz")
    parser.add_argument("folder", type=Path, nargs="?", default=Path("glide-report"))
    options = parser.parse_args()
    if not options.data.is_file():
        parser.error(f"There is no file at {options.data}.")
    options.folder.mkdir(parents=True, exist_ok=True)
    by_step = study(options.data, methods=METHODS | DEFAULTS)
    table(by_step).to_csv(options.folder / "galaxies.csv")
    figure(by_step).savefig(options.folder / "galaxies.png")
    print(table(by_step).to_markdown(floatfmt=".4f"))
    print(f"Wrote galaxies.csv and galaxies.png to {options.folder}")


if __name__ == "__main__":
    main()
