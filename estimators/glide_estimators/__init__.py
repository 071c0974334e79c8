"""Reference estimators for prediction-powered inference, fixed-time and anytime-valid.

PYTEST_DONT_REWRITE, since pytest takes every package that ships with a plugin for test code.
"""

from .baselines import (
    clustered_true_only,
    proxy_only,
    stratified_true_only,
    true_only,
    true_only_quantile,
    weighted_true_only,
)
from .debiased import clustered_ptd, multi_ptd, ptd, stratified_ptd, weighted_ptd
from .paired import paired_difference
from .powered import (
    asi,
    clustered_ppi_plus_plus,
    multi_ppi_plus_plus,
    ppi,
    ppi_plus_plus,
    stratified_ppi_plus_plus,
)
from .results import BootstrapEstimate, Estimate, QuantileEstimate
from .sequences.losses import Loss, LossSequence, loss_sequence, quantile_loss, squared_loss
from .sequences.means import (
    classical_sequence,
    ppi_plus_plus_sequence,
    ppi_sequence,
    proxy_only_sequence,
)
from .sequences.priors import GaussianPrior, LaplacePrior, StudentPrior
from .sequences.settings import ConfidenceSequence

__all__ = [
    "BootstrapEstimate",
    "ConfidenceSequence",
    "Estimate",
    "GaussianPrior",
    "LaplacePrior",
    "Loss",
    "LossSequence",
    "QuantileEstimate",
    "StudentPrior",
    "asi",
    "classical_sequence",
    "clustered_ppi_plus_plus",
    "clustered_ptd",
    "clustered_true_only",
    "loss_sequence",
    "multi_ppi_plus_plus",
    "multi_ptd",
    "paired_difference",
    "ppi",
    "ppi_plus_plus",
    "ppi_plus_plus_sequence",
    "ppi_sequence",
    "proxy_only",
    "proxy_only_sequence",
    "ptd",
    "quantile_loss",
    "squared_loss",
    "stratified_ppi_plus_plus",
    "stratified_ptd",
    "stratified_true_only",
    "true_only",
    "true_only_quantile",
    "weighted_ptd",
    "weighted_true_only",
]
