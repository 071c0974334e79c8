"""A cell may run on after its verdict, within a bound, while its cause is unclear."""

from dataclasses import dataclass

import pandas as pd
import pytest

from benchmarks.faults.intervals import UNIT
from benchmarks.faults.planted import z
from pytest_glide import Cause, dataset, evaluate
from pytest_glide.checks.progress import Progress
from pytest_glide.checks.settings import PROFILES
from pytest_glide.checks.study import Study
from pytest_glide.claims.intervals import Interval
from pytest_glide.engine import loop
from pytest_glide.methods.registry import resolve
from pytest_glide.questions.coverage import Coverage


@dataclass(frozen=True)
class Puzzling(Interval):
    clear_after: float = float("inf")

    def explain(self, evidence):
        return [Cause("puzzling", "", settled=evidence.tally.replications >= self.clear_after)]


def scaled(factor):
    return lambda x, alpha: (x - factor * z(1 - alpha), x + factor * z(1 - alpha))


def checked(method, clear_after=float("inf"), **options):
    return evaluate(method, UNIT, claim=Puzzling(clear_after), **options)


@pytest.mark.parametrize("vectorized", [False, True])
def test_it_runs_on_to_its_bound_and_the_verdict_stands(vectorized):
    short, long = (checked(scaled(0.5), after, vectorized=vectorized) for after in (0, 10**6))
    assert list(long.replications - short.replications) == [loop.RUN_ON] * 2
    pd.testing.assert_frame_equal(short[["verdict", "bound"]], long[["verdict", "bound"]])


def test_it_stops_once_the_cause_is_clear():
    assert all(200 <= count <= 250 for count in checked(scaled(0.5), 200).replications)


@pytest.mark.parametrize("limit", ["replications", "max_replications"])
def test_a_limit_is_not_exceeded(limit):
    table = checked(scaled(0.3), **{limit: 130})
    assert (set(table.verdict), set(table.replications)) == ({"fail"}, {130})


def test_a_spent_time_budget_ends_it():
    class Slow(Progress):
        def tick(self, done, expected):
            return done

    settings = PROFILES["ci"].changed({"time_budget": 100, "levels": 0.9})
    study = Study(resolve(scaled(0.1)), UNIT, settings, Coverage(given_claim=Puzzling()))
    (cell,) = study.run(Slow(None))
    assert cell.verdict == "fail"
    assert 40 < cell.replications <= 101


def test_the_published_profile_and_rejected_controls_do_not_run_on():
    question = Coverage(given_claim=Puzzling())
    (cell,) = Study(resolve(scaled(0.5)), UNIT, PROFILES["published"], question).run(Progress(None))
    assert (cell.verdict, cell.replications) == ("fail", 1000)
    assert set(checked(scaled(0.1), expect="invalid").replications) == {40}


def test_workers_change_nothing():
    serial, spread = (evaluate(scaled(1.25), UNIT, workers=count) for count in (1, 2))
    assert set(serial.diagnosis) == {"conservative"}
    columns = ["replications", "misses", "cause"]
    pd.testing.assert_frame_equal(serial[columns], spread[columns])


def test_a_crash_after_the_verdict_is_an_error():
    fatal = dataset(UNIT, 300)["x"]

    def fragile(x, alpha):
        return scaled(0.1)(x, alpha) if x != fatal else 1 / 0

    cell = checked(fragile, levels=0.9).iloc[0]
    assert (cell.verdict, cell.errors) == ("error", 1)
    assert "in replication 300, it raises ZeroDivisionError" in cell.finding
