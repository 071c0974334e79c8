"""One row of results: what was checked, what was measured, and what was concluded."""

from dataclasses import dataclass, field
from math import isnan, nan
from typing import Any, Literal, TypeAlias

Verdict: TypeAlias = Literal["pass", "fail", "inconclusive", "error"]
Basis: TypeAlias = Literal["sampled", "guided", "exact", "approximate"]
Check: TypeAlias = Literal["coverage", "ess", "size", "power", "bias", "mean", "calibration"]
WITHOUT_LEVEL = ("bias", "mean", "calibration")
USUAL_LEVEL = 0.95
"""Where a check has no level, a method that gives intervals is asked at this one."""
TRUE_ONLY, PROXY_ONLY = "True only", "Proxy only"
OTHER_DATASETS = "Its datasets differ from the stored ones, although the seed is the same."
SIDE_BY_SIDE = "side by side"
"""The sweep of cells that several estimators gave on the same datasets."""


@dataclass(frozen=True, kw_only=True)
class Figures:
    """What was measured in one cell. The manual's list of result columns describes every field.

    A name that ends in ``_se`` is a Monte Carlo standard error, and NaN means not measurable.
    For a stream, coverage and misses are of whole paths, and the rest is at one step.

    Attributes
    ----------
    replications, misses, errors : int
        The datasets that were run, those on which the claim was wrong, and those that broke.
    rate : float
        The claim's own rate: a coverage, a share of false rejections, a power or a mean.
    coverage, width_mean : float
        The share of intervals that hold the truth, and their mean width.
    bias, spread, rmse : float
        The mean error of the estimates, their empirical standard error, and their root mean
        squared error.
    ess : float
        The effective sample size: the labels with which the baseline would be as narrow.

    Examples
    --------
    >>> figures = Figures(replications=1000, misses=104, coverage=0.896)
    >>> figures.coverage, figures.ess
    (0.896, nan)
    """

    replications: int = 0
    errors: int = 0
    misses: int = 0
    judged: int = 0
    """The replications that the rate is of: all of them, unless the claim is about a subgroup."""
    rate: float = nan
    """The claim's own rate: a coverage, a share of false rejections, a power, a mean."""
    rate_se: float = nan
    rate_low: float = nan
    rate_high: float = nan
    rate_reach: float = nan
    """Where it is a mean: how many standard deviations the farthest value lay from it."""
    unbroken_rate: float = nan
    """The rate among the replications that did not break."""
    coverage: float = nan
    coverage_se: float = nan
    coverage_low: float = nan
    coverage_high: float = nan
    width_mean: float = nan
    width_mean_se: float = nan
    width_low: float = nan
    width_high: float = nan
    width_reach: float = nan
    ess: float = nan
    ess_se: float = nan
    ess_ratio: float = nan
    ess_ratio_se: float = nan
    ess_reach: float = nan
    ess_mse: float = nan
    ess_mse_se: float = nan
    cost: float = nan
    cost_se: float = nan
    width_gap: float = nan
    width_gap_se: float = nan
    rank: float = nan
    point_estimate: str = ""
    bias: float = nan
    bias_se: float = nan
    spread: float = nan
    spread_se: float = nan
    implied_spread: float = nan
    implied_spread_se: float = nan
    rmse: float = nan
    rmse_se: float = nan
    debiased_coverage: float = nan
    debiased_coverage_se: float = nan
    miss_below: float = nan
    miss_below_se: float = nan
    miss_above: float = nan
    miss_above_se: float = nan
    zero_width: float = nan
    zero_width_se: float = nan
    infinite_width: float = nan
    infinite_width_se: float = nan
    contraction: float = nan
    median_first_miss: float = nan
    delay_mean: float = nan
    delay_mean_se: float = nan
    delay_median: float = nan
    never_alarms: float = nan
    never_alarms_se: float = nan
    early_alarms: float = nan
    early_alarms_se: float = nan
    extras: dict[str, float] = field(default_factory=dict)
    """The figures of a claim that is defined outside this package."""
    curve: list[list[float]] = field(default_factory=list)
    """For p-values or ranks: pairs of a value and the share that lie at or below it."""
    steps: list[dict[str, float]] = field(default_factory=list)
    """For a stream: a row of figures for each of a few dozen steps."""
    intervals: list[list[float]] = field(default_factory=list)
    """For a failed cell: the first intervals as (lower, upper, estimate), less the truth."""


def with_errors(**figures: tuple[float, float]) -> dict[str, Any]:
    """Spell out pairs of a figure and its standard error as fields of ``Figures``."""
    return {
        field: value
        for name, pair in figures.items()
        for field, value in zip((name, f"{name}_se"), pair, strict=True)
    }


@dataclass(frozen=True, kw_only=True)
class Cell(Figures):
    """The result for one method in one scenario at one level, and for a vector at one coordinate.

    It has all the fields of ``Figures``, and is one row of a table of results. The manual's list
    of result columns describes every field.

    Attributes
    ----------
    estimator, scenario, coordinate : str
        What was checked, and where.
    level : float
        The confidence level.
    role : {"tested", "comparison"}
        Whether it is of the method under test, or of a baseline.
    verdict : {"pass", "fail", "inconclusive", "error"}
        What the pass rule found.
    finding, cause : str
        The verdict in words, and what lies behind a failure.

    Examples
    --------
    >>> from glide_estimators import true_only
    >>> from pytest_glide import Gaussian
    >>> def test_misses_on_both_sides(coverage_check):
    ...     (cell,) = coverage_check(true_only, Gaussian(n_labeled=50), levels=0.8).cells
    ...     assert min(cell.miss_below, cell.miss_above) > 0.05
    """

    test: str = ""
    sweep: str = ""
    """What the cells of one sweep share: the test function, without its parameters."""
    study: int = 0
    check: Check
    claim: str = "interval"
    measure: str = "coverage"
    width_name: str = "width"
    estimator: str
    role: Literal["tested", "comparison"]
    scenario: str
    family: str
    parameters: dict[str, Any]
    correlation: float
    n_labeled: float
    coordinate: str = ""
    level: float
    alpha: float
    nominal: float
    seed: int
    datasets: str = ""
    """A digest of the first datasets, which shows whether two runs saw the same ones."""
    rests_on_labels: bool = False
    """Whether its scenario was made from a user's labels, which are taken to be a random sample."""
    searched: str = ""
    """The box of a search that ended as expected."""
    basis: Basis = "sampled"
    verdict: Verdict
    expect: Literal["valid", "invalid", ""] = ""
    ok: bool = True
    """False if this cell fails its test."""
    false_failure: float = 0.0
    target: float = nan
    bound: float = nan
    ess_minimum: float = nan
    diagnosis: str = ""
    finding: str = ""
    cause: str = ""
    notes: str = ""
    change: Literal["", "new", "same", "better", "worse"] = ""
    change_note: str = ""
    detectable: dict[str, float] = field(default_factory=dict)
    known: bool = False
    """Whether it fails as it did in the stored run, and so lets its test pass."""
    calls: int = 0
    """Of the method in this run, for the whole study."""
    reused: int = 0
    """How many of its replications came from a store."""
    answers_note: str = ""
    """What has changed in its answers since they were stored."""
    first_bad: int = -1
    trace: str = ""
    reproduce: str = ""
    replay: str = ""

    def replace(self, **changes: Any) -> "Cell":
        """As ``dataclasses.replace``, which is slow with this many fields."""
        assert changes.keys() <= vars(self).keys()
        cell = object.__new__(Cell)
        vars(cell).update(vars(self), **changes)
        return cell

    @property
    def key(self) -> tuple[str, str, str, str, str, float]:
        """What matches it with a cell of another run."""
        return self.test, self.check, self.estimator, self.scenario, self.coordinate, self.level

    @property
    def is_valid(self) -> bool:
        """Whether it keeps its rate, whatever else was required of it."""
        return self.verdict == "pass" or self.diagnosis.startswith(("inefficient", "conservative"))

    @property
    def is_test(self) -> bool:
        return self.check in ("size", "power")

    @property
    def has_level(self) -> bool:
        return self.check not in WITHOUT_LEVEL

    @property
    def judged_at(self) -> tuple[str, float]:
        """Its level, or what stands in the place of one, by name."""
        if self.has_level:
            return ("α", self.alpha) if self.is_test else ("level", self.level)
        return ("limit", self.nominal) if self.check == "mean" else ("tolerance", self.target)

    @property
    def setting(self) -> str:
        name, value = self.judged_at
        if isnan(value):
            return f"any {name}"
        return f"{name} = {value:g}" if self.is_test else f"{name} {value:g}"

    @property
    def subject(self) -> str:
        return f"{self.estimator}[{self.coordinate}]" if self.coordinate else self.estimator

    @property
    def name(self) -> str:
        """The subject of a sentence about it."""
        return (
            f"Coordinate {self.coordinate} of {self.estimator}"
            if self.coordinate
            else self.estimator
        )

    @property
    def counted(self) -> str:
        """What its figures rest on."""
        total = f"{self.replications:,}"
        if self.basis == "guided":
            return f"guided, with {self.misses:,} misses in {total} replications"
        if self.basis == "exact":
            return f"exactly, over {total} outcomes"
        subgroup = f"the {self.judged:,} in its subgroup, of " * (self.judged != self.replications)
        how = ", by a normal approximation" * (self.basis == "approximate")
        return f"{subgroup}{total} replications{how}"

    @property
    def is_open(self) -> bool:
        """Whether a budget ended it before its verdict, which lets its test pass."""
        return self.verdict == "inconclusive" and self.ok and not self.known

    @property
    def is_undecided(self) -> bool:
        """Whether its answers changed, and the run ended before it could tell if that matters."""
        return self.change == "same" and bool(self.change_note)

    @property
    def is_unfinished_sum(self) -> bool:
        """Some of the listed outcomes say nothing of the rest."""
        return self.basis == "exact" and self.verdict == "inconclusive"

    def __str__(self) -> str:
        return f"{self.subject} at {self.setting} in {self.scenario}"


def datasets_differ(stored: Cell, cell: Cell) -> bool:
    """Whether the same seed gave other data. Runs of formats 1 and 2 cannot tell."""
    known = bool(stored.datasets and cell.datasets)
    return known and stored.seed == cell.seed and stored.datasets != cell.datasets


def explain(cells: list[Cell]) -> str:
    """The failure message for the cells of one study."""
    bad = [cell for cell in cells if not cell.ok]
    said = [line for cell in bad[:3] for line in (*_reasons(cell), cell.answers_note)]
    if len(bad) > 3:
        rest = [f"for {c.coordinate} " * bool(c.coordinate) + f"at {c.setting}" for c in bad[3:]]
        more = f", and in {len(rest) - 10} more cells" if len(rest) > 10 else ""
        said.append(f"It also fails {', '.join(rest[:10])}{more}.")
    first = bad[0]
    said += [first.trace, first.notes, f"{first.scenario}, seed {first.seed}"]
    said += [
        first.reproduce and f"Reproduce: {first.reproduce}",
        first.replay and f"Replay: {first.replay}",
    ]
    return "\n".join(dict.fromkeys(filter(None, said)))


def _reasons(cell: Cell) -> tuple[str, ...]:
    """The one that fails the test comes first, since pytest's short summary shows no other."""
    if cell.change != "worse":
        return cell.finding, cell.cause
    if cell.verdict == "error" or not cell.detectable:
        return cell.finding, cell.cause, cell.change_note
    return cell.change_note, cell.finding, cell.cause
