"""The defaults hold on real labels and predictions from 30 labels on."""

import numpy as np
import pandas as pd
import pytest

from pytest_glide import Empirical

HARD = ["alphafold", "ballots", "arena", "forest with a weak model"]
NAMES = ["galaxies", "forest", "gene_expression", "politeness", *HARD]


def read(folder, name):
    if name == "politeness":
        frame = pd.read_csv(folder / "politeness.csv")
        return frame.human.to_numpy(), frame.llm.to_numpy()
    if name not in HARD:
        with np.load(folder / f"{name}.npz") as arrays:
            return arrays["Y"], arrays["Yhat"]
    key = name.split()[0]
    with np.load(folder / "hard_pairs.npz") as arrays:
        y, proxies = arrays[f"{key}_y"], arrays[f"{key}_f"]
    return y, proxies if proxies.ndim == 1 else proxies[:, 0]


@pytest.mark.parametrize("labels", [30, 100])
@pytest.mark.parametrize("name", NAMES)
def test_ppi_plus_plus_covers(name, labels, real_data, coverage_check):
    coverage_check("ppi_plus_plus", Empirical(*read(real_data, name), labels, n_unlabeled=500))
