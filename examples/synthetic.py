"""The noisy- and biased-prediction studies of Kilian, Cortinovis and Caron (2025).

    python examples/synthetic.py [FOLDER]

Both treat the proxy mean as known, so the pool is two values that have exactly that mean.
"""

import argparse
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import glide_estimators as reference
from pytest_glide import Custom, Stream, evaluate

Methods = dict[str, Callable[..., Any]]
AS_IN_THE_PAPER: dict[str, Any] = {"proxy_mean_known": True, "published": True}
ppi = partial(reference.ppi_sequence, **AS_IN_THE_PAPER)
PLAIN: Methods = {"classical": partial(reference.classical_sequence, published=True), "PPI": ppi}
TUNED: Methods = {"PPI++": partial(reference.ppi_plus_plus_sequence, **AS_IN_THE_PAPER)}
ASSISTED: Methods = {
    "Gaussian prior": partial(ppi, prior=reference.GaussianPrior(0.1)),
    "Laplace prior": partial(ppi, prior=reference.LaplacePrior(0.1 / np.sqrt(2))),
    "Student-t prior": partial(ppi, prior=reference.StudentPrior(0.1)),
}
NOISES, TAILS = (0.1, 0.8, 3.0), (5.0, 10.0, np.inf)


def noisy(rng: np.random.Generator, noise: float) -> dict[str, Any]:
    y = rng.standard_normal(1000)
    proxy = y + noise * rng.standard_normal(1000)
    return {"y_labeled": y, "proxy_labeled": proxy, "proxy_unlabeled": np.array([-1.0, 1.0])}


def biased(rng: np.random.Generator, shift: float, df: float) -> dict[str, Any]:
    x = rng.standard_normal(100)
    error = rng.standard_normal(100) if df == np.inf else rng.standard_t(df, 100)
    pool = shift + np.array([-1.0, 1.0])
    return {"y_labeled": x + error, "proxy_labeled": x + shift, "proxy_unlabeled": pool}


def _tested(methods: Methods, scenarios: list[Custom]) -> pd.DataFrame:
    streams = [Stream(scenario) for scenario in scenarios]
    tables = [
        evaluate(method, streams, levels=0.9, replications=1000, vectorized=True).assign(
            method=name
        )
        for name, method in methods.items()
    ]
    return pd.concat(tables, ignore_index=True)


def noisy_study() -> pd.DataFrame:
    return _tested(PLAIN | TUNED, [Custom(noisy, truth=0, noise=noise) for noise in NOISES])


def biased_study(biases: Iterable[float], tails: Iterable[float] = TAILS) -> pd.DataFrame:
    grid = [Custom(biased, truth=0, shift=shift, df=df) for df in tails for shift in biases]
    return _tested(PLAIN | ASSISTED, grid).astype({"df": float})


def figure(by_noise: pd.DataFrame, by_bias: pd.DataFrame) -> Figure:
    picture = Figure(figsize=(11, 6), layout="constrained")
    top, bottom = picture.subplots(2, 3)
    colors = ["#000000", "#56B4E9", "#0072B2", "#E69F00", "#009E73", "#CC79A7"]
    color = dict(zip(PLAIN | TUNED | ASSISTED, colors, strict=True))
    for axes, noise in zip(top, NOISES, strict=True):
        for row in by_noise[by_noise.noise == noise].to_dict("records"):
            steps, name = pd.DataFrame(row["steps"]), row["method"]
            style = "--" if name in TUNED else "-"
            axes.plot(steps.step, steps.width_mean, style, color=color[name], label=name)
        axes.set(title=f"noise {noise:g}", xlabel="labels, n", ylabel="mean width")
    for axes, df in zip(bottom, TAILS, strict=True):
        for name in PLAIN | ASSISTED:
            rows = by_bias[(by_bias.df == df) & (by_bias.method == name)]
            axes.plot(rows["shift"], rows.width_mean, color=color[name], label=name)
        axes.set(
            title=f"errors with {df:g} df",
            xlabel="bias of the proxy",
            ylabel="mean width at n = 100",
        )
    top[0].legend()
    bottom[0].legend(loc="upper center")
    return picture


def main() -> None:
    parser = argparse.ArgumentParser(description="Run the two synthetic studies.")
    parser.add_argument("folder", type=Path, nargs="?", default=Path("glide-report"))
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    by_noise, by_bias = noisy_study(), biased_study([fifth / 5 for fifth in range(-6, 7)])
    columns = ["method", "scenario", "coverage", "width_mean"]
    pd.concat([by_noise[columns], by_bias[columns]]).to_csv(folder / "synthetic.csv", index=False)
    figure(by_noise, by_bias).savefig(folder / "synthetic.png")
    print(f"Wrote synthetic.csv and synthetic.png to {folder}")


if __name__ == "__main__":
    main()
