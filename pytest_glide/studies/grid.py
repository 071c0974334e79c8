"""The settings of a factorial study."""

from typing import Any

from ..errors import MAX_GRID, whole
from ..scenarios.base import Scenario
from ..scenarios.sweep import scenarios_in, sweep


def grid(scenario: Scenario | list[Scenario], /, **factors: Any) -> list[Scenario]:
    """Make a scenario for each combination of the factors' values.

    They are those that the ``coverage`` marker makes from the same keywords.

    Parameters
    ----------
    scenario : Scenario or list of Scenario
        What to vary. Each of a list is varied in turn.
    **factors
        The values of a parameter, as a list or an array, or one value for all settings.

    Returns
    -------
    list of Scenario
        In the order of nested loops, with the last factor changing fastest.

    Examples
    --------
    >>> from pytest_glide import Binary
    >>> settings = grid(Binary(), n_labeled=[50, 200], correlation=[0.1, 0.5, 0.9])
    >>> len(settings), settings[1].n_labeled, settings[1].correlation
    (6, 50, 0.5)
    """
    found = [point.scenario for each in scenarios_in(scenario) for point in sweep(each, factors)]
    whole("The number of grid points", len(found), 1, MAX_GRID)
    return found
