"""Each reference estimator on one continuous dataset, against ``glide-py``'s."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import glide_estimators as reference

from .rivals import glide_method
from .timing import Result, duration, seconds, speedup

PAIRS = [
    ("true_only", "Classical", "y"),
    ("proxy_only", "Classical", "f"),
    ("ppi", "PPI", "y f"),
    ("ppi_plus_plus", "PPI", "y f"),
    ("multi_ppi_plus_plus", "MultiPPI", "y proxies"),
    ("weighted_true_only", "IPWClassical", "y pi"),
    ("asi", "ASI", "y f pi"),
    ("stratified_true_only", "StratifiedClassical", "y groups"),
    ("stratified_ppi_plus_plus", "StratifiedPPI", "y f groups"),
    ("clustered_true_only", "ClusteredClassical", "y clusters"),
    ("clustered_ppi_plus_plus", "ClusteredPPI", "y f clusters"),
    ("ptd", "PTD", "y f"),
    ("multi_ptd", "MultiPTD", "y proxies"),
    ("weighted_ptd", "IPWPTD", "y f pi"),
    ("stratified_ptd", "StratifiedPTD", "y f groups"),
    ("clustered_ptd", "ClusteredPTD", "y f clusters"),
]


def columns(rows: int) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    y, clusters = rng.normal(size=rows), rng.permutation(rows) // 5
    proxies = y[:, None] + rng.normal(size=(rows, 3))
    return {
        "y": np.where(clusters % 3 == 0, y, np.nan),
        "f": proxies[:, 0].copy(),
        "proxies": proxies,
        "pi": rng.uniform(1 / 6, 1 / 2, rows),
        "groups": rng.integers(4, size=rows),
        "clusters": clusters,
    }


def _with_interval(name: str, *arrays: Any, **options: Any) -> object:
    return getattr(reference, name)(*arrays, **options).interval(0.95)


def by_hand() -> Iterator[Result]:
    for rows in (1500, 1_000_000):
        data = columns(rows)
        for name, rival, names in PAIRS:
            arrays = [data[column] for column in names.split()]
            # glide-py holds every resampled row at once, which limits it to about 200 resamples.
            options = {"n_bootstrap": 200} if "PTD" in rival and rows > 1500 else {}
            untuned = {"power_tuning": False} if name == "ppi" else {}
            theirs = seconds(partial(glide_method(rival), *arrays, **options, **untuned))
            default, formula = (
                seconds(partial(_with_interval, name, *arrays, **options, published=published))
                for published in (False, True)
            )
            what = f"`{name}` by hand, {rows:,} rows"
            if "PTD" in rival:
                # Its one path is built for batches, so by hand it need only keep up.
                yield speedup(what, theirs, default, 1)
            else:
                like = speedup(f"published {what}", theirs, formula, 2)
                yield like._replace(detail=f"{like.detail}; the default takes {duration(default)}")
