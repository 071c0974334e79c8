"""Tells you whether a confidence-interval method is correct.

pytest imports this in every session, so whatever needs NumPy is loaded on first use.
PYTEST_DONT_REWRITE spares a warning when it was imported before pytest started.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import InputError
from .methods.registry import Estimator, register

_LAZY = {
    "Active": "scenarios.binary",
    "Baselines": "scenarios.base",
    "Binary": "scenarios.binary",
    "Cause": "claims.base",
    "Cell": "cells",
    "CheckResult": "plugin.checks",
    "Claim": "claims.base",
    "Clustered": "scenarios.binary",
    "CoverageCheck": "plugin.fixtures",
    "Custom": "scenarios.custom",
    "Empirical": "scenarios.empirical",
    "EssAtLeast": "plugin.fixtures",
    "Exact": "scenarios.exact",
    "Figures": "cells",
    "Gaussian": "scenarios.gaussian",
    "Judge": "scenarios.judge",
    "LabelBudget": "sample_size.needed",
    "MultiProxy": "scenarios.binary",
    "PowerAtLeast": "plugin.fixtures",
    "Scenario": "scenarios.base",
    "Scores": "claims.tally",
    "SizeCheck": "plugin.fixtures",
    "Stratified": "scenarios.binary",
    "Stream": "scenarios.stream",
    "Terms": "claims.base",
    "Unreadable": "methods.reading.base",
    "dataset": "api.evaluate",
    "evaluate": "api.evaluate",
    "labels_needed": "sample_size.needed",
    "load_results": "reports.folder",
    "write_reports": "reports.folder",
}

if TYPE_CHECKING:
    from .api.evaluate import dataset, evaluate
    from .cells import Cell, Figures
    from .claims.base import Cause, Claim, Terms, Unreadable
    from .claims.tally import Scores
    from .plugin.checks import CheckResult
    from .plugin.fixtures import CoverageCheck, EssAtLeast, PowerAtLeast, SizeCheck
    from .reports.folder import load_results, write_reports
    from .sample_size.needed import LabelBudget, labels_needed
    from .scenarios.base import Baselines, Scenario
    from .scenarios.binary import Active, Binary, Clustered, MultiProxy, Stratified
    from .scenarios.custom import Custom
    from .scenarios.empirical import Empirical
    from .scenarios.exact import Exact
    from .scenarios.gaussian import Gaussian
    from .scenarios.judge import Judge
    from .scenarios.stream import Stream
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_LAZY[name]}", __name__), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Active",
    "Baselines",
    "Binary",
    "Cause",
    "Cell",
    "CheckResult",
    "Claim",
    "Clustered",
    "CoverageCheck",
    "Custom",
    "Empirical",
    "EssAtLeast",
    "Estimator",
    "Exact",
    "Figures",
    "Gaussian",
    "InputError",
    "Judge",
    "LabelBudget",
    "MultiProxy",
    "PowerAtLeast",
    "Scenario",
    "Scores",
    "SizeCheck",
    "Stratified",
    "Stream",
    "Terms",
    "Unreadable",
    "dataset",
    "evaluate",
    "labels_needed",
    "load_results",
    "register",
    "write_reports",
]
