"""Random settings: a population, a labelling design, 20 to 1,000 labels, and a method."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
from numpy.random import Generator

from glide_estimators.inputs import Array

from .populations import SIZE, Population, log_uniform, population

METHODS = {
    "uniform": ["true_only", "ppi", "ppi_plus_plus", "ppi_plus_plus", "ptd"],
    "several proxies": ["multi_ppi_plus_plus"] * 3 + ["multi_ptd"],
    "active": ["weighted_true_only", "asi", "asi", "weighted_ptd"],
    "stratified": ["stratified_true_only", *["stratified_ppi_plus_plus"] * 2, "stratified_ptd"],
    "clustered": ["clustered_true_only", *["clustered_ppi_plus_plus"] * 2, "clustered_ptd"],
    "sequence": ["classical_sequence", "ppi_sequence", *["ppi_plus_plus_sequence"] * 2],
}
DESIGNS = ["uniform", *METHODS]
START = 10
"""A sequence is judged from this step on."""


@dataclass(frozen=True)
class Setting:
    population: Population
    design: str
    method: str
    labels: int
    rows: int
    covariate: Array
    """Each row's rank, from 0 to 1, by a noisy copy of the proxy. Designs are built on it."""
    strata: int
    unevenness: float
    """The ratio of the largest chance of a label to the least."""
    cluster_sizes: tuple[int, ...]
    icc: float

    def __str__(self) -> str:
        return f"`{self.method}`, {self.labels} labels: {self.population.description}"

    def draw(self, rng: Generator, datasets: int) -> dict[str, Array]:
        """Columns with one dataset in each row."""
        index = rng.integers(SIZE, size=(datasets, self.rows))
        labeled: Any = np.arange(self.rows) < self.labels
        design: dict[str, Array] = {}
        if self.design == "active":
            chances = self.unevenness**self.covariate
            design["pi"] = np.minimum(chances * self.labels / self.rows / chances.mean(), 1)[index]
            labeled = rng.random(index.shape) < design["pi"]
        elif self.design == "stratified":
            design["groups"] = np.arange(self.rows) % self.strata
            index = np.argsort(self.covariate)[(design["groups"] * SIZE + index) // self.strata]
        elif self.design == "clustered":
            sizes = np.resize(self.cluster_sizes, self.rows)
            clusters = design["clusters"] = np.repeat(np.arange(self.rows), sizes)[: self.rows]
            shared = rng.integers(SIZE, size=index.shape)[:, clusters]
            index = np.where(rng.random(index.shape) < np.sqrt(self.icc), shared, index)
            labeled = clusters <= clusters[self.labels - 1]
        proxies = self.population.proxies
        proxy = proxies[index] if self.design == "several proxies" else proxies[:, 0][index]
        return {"y": np.where(labeled, self.population.y[index], np.nan), "proxy": proxy, **design}

    def fit(self, package: ModuleType, data: dict[str, Array], rng: Generator) -> Any:
        y, proxy, *design = data.values()
        if self.design == "sequence":
            n = self.labels
            arguments = [y[:, :n]] + [proxy[:, :n], proxy[:, n:]] * ("ppi" in self.method)
        else:
            arguments = [y] + [proxy] * ("true_only" not in self.method) + design
        options: dict[str, Any] = {"bounds": self.population.bounds}
        if "ptd" in self.method:
            options["rng"] = rng
        if self.design == "stratified":
            options["known_shares"] = True
        return getattr(package, self.method)(*arguments, **options)


def setting(seed: int, number: int) -> Setting:
    rng = np.random.default_rng([seed, number])
    people, design = population(rng), DESIGNS[rng.integers(len(DESIGNS))]
    labels = round(log_uniform(rng, 20, 1000))
    proxy = people.proxies[:, 0]
    noisy = proxy + proxy.std() * log_uniform(rng, 0.3, 5) * rng.normal(size=SIZE)
    mixes = [(2,), (1, 3), (5,), (1, 3, 5, 7, 9), (1, 2, 20), (20,)]
    # There are at least ten labelled clusters, and four labels in each stratum.
    mixes = [mix for mix in mixes if 10 * np.mean(mix) <= labels]
    return Setting(
        population=people,
        design=design,
        method=str(rng.choice(METHODS[design])),
        labels=labels,
        rows=labels + round(log_uniform(rng, max(labels, 200), 3000)),
        covariate=np.argsort(np.argsort(noisy)) / SIZE,
        strata=min(round(log_uniform(rng, 2, 20)), labels // 4),
        unevenness=log_uniform(rng, 1, 10),
        cluster_sizes=mixes[rng.integers(len(mixes))],
        icc=max(rng.uniform(-0.2, 0.9), 0),
    )
