"""A scenario at other label counts. Labels are taken from its rows, so their total stays fixed."""

from dataclasses import dataclass
from typing import Any

from ..claims.steps import judged_step
from ..errors import InputError
from ..scenarios.base import Scenario
from ..scenarios.binary import Clustered, Stratified
from ..scenarios.empirical import Empirical

FEW_KINDS = 60


@dataclass(frozen=True)
class Pool:
    scenario: Scenario

    def __post_init__(self) -> None:
        if judged_step(self.scenario, None):
            raise InputError(
                "labels_needed plans a fixed number of labels, so it takes no Stream. For the "
                "width of a sequence at each step, see the steps column from evaluate."
            )
        if self._field not in self.scenario.parameters:
            raise InputError(
                f"labels_needed varies n_labeled, and {self.scenario} has no such parameter. "
                "Give its label count that name."
            )

    @property
    def in_clusters(self) -> bool:
        scenario = self.scenario
        if isinstance(scenario, Empirical):
            return scenario.clusters is not None
        return isinstance(scenario, Clustered)

    @property
    def size(self) -> int | None:
        """How many rows or clusters there are to label, if the scenario says."""
        scenario, fields = self.scenario, self.scenario.parameters
        if isinstance(scenario, Clustered):
            return scenario.n_clusters
        if isinstance(scenario, Stratified):
            return int(sum(scenario.sizes))
        return int(fields["n_labeled"] + fields["n_unlabeled"]) if "n_unlabeled" in fields else None

    def labeled(self, count: int, times: int = 1) -> Scenario | None:
        """With that many labels, in a pool ``times`` as large. None if the design forbids it."""
        scenario = self.scenario
        changes: dict[str, Any] = {self._field: count}
        if isinstance(scenario, Clustered):
            changes["n_clusters"] = times * scenario.n_clusters
        elif isinstance(scenario, Stratified):
            changes["sizes"] = [times * size for size in scenario.sizes]
        elif self.size is not None:
            changes["n_unlabeled"] = times * self.size - count
        return varied(scenario, changes)

    @property
    def _field(self) -> str:
        return "n_labeled_clusters" if isinstance(self.scenario, Clustered) else "n_labeled"


def is_discrete(scenario: Scenario) -> bool:
    """Whether it has few kinds of row, so that datasets are cheap and coverage is ragged."""
    return (found := scenario.tabulation) is not None and len(found.distinct["y_true"]) <= FEW_KINDS


def varied(scenario: Scenario, changes: dict[str, Any]) -> Scenario | None:
    try:
        return scenario.vary(**changes)
    except InputError:
        return None
