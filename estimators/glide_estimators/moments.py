"""Means and covariances of sampling units.

Variables lie on the first axis, datasets on the middle ones and sampling units on the last.
"""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

import numpy as np

from .inputs import Array


class Moments(NamedTuple):
    """``covariance / size`` estimates the covariance of ``mean``."""

    size: Any
    mean: Array
    covariance: Array

    @classmethod
    def from_sums(cls, size: Any, pivot: Array, sums: Array, products: Array) -> "Moments":
        """Sums are taken about a pivot inside the data, so a large mean costs no digits."""
        offset = sums / size
        products -= offset[:, None] * sums
        products /= size - 1 + (size == 1)
        return cls(size, pivot + offset, products)

    def of(self, variables: slice) -> "Moments":
        return Moments(self.size, self.mean[variables], self.covariance[variables, variables])

    def pooled_with(self, other: "Moments") -> "Moments":
        size = self.size + other.size
        gap = other.mean - self.mean
        shift = gap * (other.size / size)
        within = (self.size - 1) * self.covariance + (other.size - 1) * other.covariance
        between = self.size * gap[:, None] * shift
        return Moments(size, self.mean + shift, (within + between) / (size - 1))


@dataclass
class Units:
    """Independent sampling units: rows or whole clusters.

    A unit occurs ``counts`` times. With ``weights`` a mean is a ratio of weighted totals, and its
    covariance is the linearised one.
    """

    values: Array
    counts: Array | None = None
    weights: Array | None = None

    @property
    def size(self) -> Any:
        return self.values.shape[-1] if self.counts is None else self.counts.sum(axis=-1)

    def total(self, terms: Array) -> Any:
        if self.counts is None:
            return np.add.reduce(terms, axis=-1)
        if self._shared(terms):
            lead = terms.shape[: terms.ndim - self.counts.ndim]
            return np.inner(terms.reshape(*lead, -1), self.counts)
        return np.vecdot(terms, self.counts)

    def each(self, figure: Any) -> Array:
        """A figure of each dataset, repeated for its units."""
        return np.asarray(figure)[..., None]

    def average(self, terms: Array) -> Any:
        if self.weights is None:
            return self.total(terms) / self.size
        return self.total(self.weights[0] * terms) / self.total(self.weights[0])

    def extremes(self, terms: Array) -> tuple[Any, Any]:
        """The least and the greatest term among the units that each dataset has."""
        if self.counts is None or (self._shared(terms) and self.counts.all()):
            return terms.min(axis=-1), terms.max(axis=-1)
        # NumPy is slow to reduce a short last axis, which is what tables of counts have.
        present = np.moveaxis(np.where(self.counts > 0, terms, np.nan), -1, 0).copy()
        return np.fmin.reduce(present), np.fmax.reduce(present)

    def deviations(self, mean: Array) -> tuple[Array, Array | None]:
        """Each unit's weighted distance from the mean, and its relative weight in that of Y."""
        centred = self.values - mean[..., None]
        if self.weights is None:
            return centred, None
        weight = self.total(self.weights)
        relative = self.weights * self.each(self.size / (weight + (weight == 0)))
        return centred * relative, relative[0]

    def moments(self) -> Moments:
        size = self.size
        if self.weights is None:
            pivot = self.values[..., 0]
            centred = self.values - pivot[..., None]
        else:
            weight = self.total(self.weights)
            weight = weight + (weight == 0)
            pivot = self.total(self.weights * self.values) / weight
            centred = (self.values - pivot[..., None]) * (self.weights * (size / weight)[..., None])
        return Moments.from_sums(size, pivot, self.total(centred), self._products(centred))

    def _products(self, centred: Array) -> Any:
        if self.counts is not None and self._shared(centred):
            return self.total(centred[:, None] * centred)
        counted = centred if self.counts is None else centred * self.counts
        return np.vecdot(centred[:, None], counted)

    def _shared(self, terms: Array) -> bool:
        """Whether all datasets have the same units, so that a total is one matrix product."""
        assert self.counts is not None
        return all(length == 1 for length in terms.shape[-self.counts.ndim : -1])


@dataclass
class Partition:
    """Units sorted into ``parts`` strata or clusters. A total gains a last axis, one per part."""

    codes: Array
    parts: int
    counts: Array | None

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.codes if self.counts is None else self.counts).shape

    @cached_property
    def slots(self) -> Array:
        """Each unit's place in the flattened totals."""
        if len(self.shape) == 1:
            return self.codes
        datasets = np.arange(prod(self.shape[:-1])).reshape(*self.shape[:-1], 1)
        return np.ravel(self.codes + self.parts * datasets)

    def total(self, terms: Array | None = None, among: Array | None = None) -> Array:
        """Sum the terms within each part, or with no terms count its units.

        ``among`` gives the flat positions of the only units to include.
        """
        if self.counts is not None:
            terms = self.counts if terms is None else terms * self.counts
        chosen = slice(None) if among is None else among
        length = self.parts * prod(self.shape[:-1])
        flat = np.bincount(
            self.slots[chosen], None if terms is None else terms.ravel()[chosen], length
        )
        return flat.reshape(*self.shape[:-1], self.parts)


@dataclass
class StratifiedUnits:
    """Units whose moments are taken within each stratum."""

    values: Array
    strata: Partition

    @cached_property
    def size(self) -> Array:
        return self.strata.total()

    @property
    def counts(self) -> Array | None:
        return self.strata.counts

    def total(self, terms: Array) -> Array:
        return self.strata.total(terms)

    def each(self, figure: Array) -> Array:
        """A figure of each stratum, repeated for its units."""
        lead = figure.shape[: -len(self.strata.shape)]
        repeated = figure.reshape(*lead, -1).take(self.strata.slots, axis=-1)
        return repeated.reshape(*lead, *self.strata.shape)

    def average(self, terms: Array) -> Any:
        return self.total(terms) / np.maximum(self.size, 1)

    def deviations(self, mean: Array) -> tuple[Array, None]:
        return self.values - self.each(mean), None

    def moments(self) -> Moments:
        strata, variables = self.strata, len(self.values)
        pivot = np.zeros((variables, *self.size.shape))
        centred = []
        for values, member in zip(self.values, pivot.reshape(variables, -1), strict=True):
            member[strata.slots] = np.broadcast_to(values, strata.shape).ravel()
            centred.append(values - member.take(strata.slots).reshape(strata.shape))
        products = np.empty((variables, *pivot.shape))
        for i, left in enumerate(centred):
            for j, right in enumerate(centred[: i + 1]):
                products[i, j] = products[j, i] = strata.total(left * right)
        sums = np.array([strata.total(terms) for terms in centred])
        # A stratum that a dataset lacks has no share of it, but must not divide by zero.
        return Moments.from_sums(np.maximum(self.size, 2), pivot, sums, products)

    def stratum(self, code: int) -> Units:
        return select(self.strata.codes == code, list(self.values), self.strata.counts)


def select(mask: Array, columns: list[Array], counts: Array | None) -> Units:
    """Keep the masked units. A dataset that has fewer than another is padded with zero counts."""
    index = mask.ravel().nonzero()[0]
    if mask.size == mask.shape[-1]:
        counts = None if counts is None else counts[..., index]
        index = index.reshape(*mask.shape[:-1], -1)
    else:
        starts = np.searchsorted(index, np.arange(0, mask.size + 1, mask.shape[-1]))
        sizes = np.diff(starts).reshape(*mask.shape[:-1], 1)
        if sizes.min() == sizes.max():
            index = index.reshape(*mask.shape[:-1], -1)
            counts = None if counts is None else counts.take(index)
        else:
            position = np.arange(sizes.max())
            present = position < sizes
            index = index.take(starts[:-1].reshape(sizes.shape) + position * present, mode="clip")
            counts = present.astype(float) if counts is None else counts.take(index) * present
    values = np.empty((len(columns), *index.shape))
    for variable, column in enumerate(columns):
        column.take(index, out=values[variable], mode="clip")
    return Units(values, counts)


def ratio(numerator: Any, denominator: Any, otherwise: float = 0) -> Any:
    """The quotient, or ``otherwise`` where the denominator is not positive."""
    quotient = np.full(np.broadcast(numerator, denominator).shape, float(otherwise))
    return np.divide(numerator, denominator, out=quotient, where=denominator > 0)[()]
