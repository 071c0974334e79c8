"""Filling in a study's cells once it has run."""

from dataclasses import replace
from math import isnan, nan

from ..cells import Cell
from ..engine.calling import Misbehaviour
from .judge import Judge


def concluded(blanks: list[Cell], judges: list[Judge], stopped_by: str) -> list[Cell]:
    """The cells of the estimator under test, one for each level."""
    is_control, rate = blanks[0].expect == "invalid", judges[0].coverage.rule.false_failure
    measured = [judge.tally.figures(blanks[0].n_labeled) for judge in judges]
    widths = {blank.level: got.width_mean for blank, got in zip(blanks, measured, strict=True)}
    diagnosed = [judge.causes(got, widths) for judge, got in zip(judges, measured, strict=True)]
    # One rejected level shows a method to be invalid. Raising shows nothing.
    rejected = any(
        judge.verdict == "fail" and causes[0].label != "raising"
        for judge, causes in zip(judges, diagnosed, strict=True)
    )
    cells = []
    for blank, judge, figures, causes in zip(blanks, judges, measured, diagnosed, strict=True):
        tally, verdict = judge.tally, judge.verdict
        finding = judge.finding(blank.estimator, figures, stopped_by)
        ok = (rejected and verdict != "error") if is_control else verdict == "pass"
        if is_control and not ok and verdict != "inconclusive":
            finding += " As a control it must be rejected for its intervals, and it was not."
        fault = tally.first_fault if verdict == "error" else None
        first_bad = fault.replication if fault else tally.first_miss
        labels = [cause.label for cause in causes]
        replayable = not ok and verdict in ("fail", "error") and "conservative" not in labels
        cells.append(
            replace(
                blank,
                **vars(replace(figures, intervals=[] if ok else tally.intervals())),
                verdict=verdict,
                ok=ok,
                false_failure=0.0 if is_control else rate * (2 if judge.ess else 1),
                bound=judge.bound,
                ess_minimum=judge.ess.criterion.minimum * blank.n_labeled if judge.ess else nan,
                diagnosis=", ".join(labels),
                finding=finding,
                cause=" ".join(cause.sentence for cause in causes if cause.sentence),
                first_bad=first_bad if replayable and first_bad is not None else -1,
                trace=fault.trace if fault else "",
            )
        )
    return cells


def compared(blank: Cell, name: str, judge: Judge, is_baseline: bool) -> Cell:
    """A cell that stands beside the tested one, judged once on the same datasets."""
    judge.look()
    figures = judge.tally.figures(blank.n_labeled)
    if is_baseline and not isnan(figures.width_mean):
        labels = blank.n_labeled
        figures = replace(
            figures,
            ess=labels,
            ess_se=0.0,
            ess_ratio=1.0,
            ess_ratio_se=0.0,
            ess_mse=labels,
            ess_mse_se=0.0,
        )
    return replace(
        blank,
        **vars(figures),
        estimator=name,
        role="comparison",
        expect="",
        verdict=judge.verdict,
        bound=judge.bound,
    )


def refused(blank: Cell, error: Misbehaviour) -> Cell:
    return replace(
        blank,
        verdict="error",
        ok=False,
        diagnosis="inconsistent",
        finding=str(error),
        trace=error.trace,
    )
