"""False alarms, detection and delay."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import ndtr

import glide_estimators as ge
from pytest_glide import Custom, Gaussian, InputError, Stream, evaluate


def coins(rng, chance):
    return {"alarms": rng.random(100) < chance}


def as_drawn(alarms, alpha):
    return alarms


def cell_of(monitor, stream, **options):
    return evaluate(monitor, stream, **{"alpha": 0.05, "vectorized": True} | options).iloc[0]


def near(cell, name, value):
    return cell[name] == pytest.approx(value, abs=4 * cell[f"{name}_se"])


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize(
    "monitor",
    [
        as_drawn,
        lambda alarms, alpha: SimpleNamespace(alarms=1.0 * alarms),
        lambda alarms: np.where(alarms, 0.01, 0.7),
        lambda alarms, alpha: SimpleNamespace(alarms=np.maximum.accumulate(alarms, axis=-1)),
    ],
)
def test_any_alarm_on_the_path_is_a_false_one(monitor, vectorized):
    stream = Stream(Custom(coins, chance=0.002), start=1)
    cell = cell_of(monitor, stream, replications=2000, vectorized=vectorized)
    assert (cell.verdict, cell.claim, cell.diagnosis) == ("fail", "monitor", "liberal")
    assert near(cell, "rate", 1 - 0.998**100)
    assert "raises a false alarm on" in cell.finding
    assert (cell.steps[-1]["alarmed"], cell.steps[-1]["step"]) == (cell.rate, 100)


def test_detection_and_delay_follow_the_geometric_law():
    stream = Stream(Custom(coins, chance=0.002), start=1, change_at=51, after={"chance": 0.04})
    cell = cell_of(as_drawn, stream, power=0.5, step=80, replications=10_000)
    quiet = 0.998**50
    assert near(cell, "early_alarms", 1 - quiet)
    assert near(cell, "rate", quiet * (1 - 0.96**30))
    assert near(cell, "never_alarms", quiet * 0.96**50)
    assert near(cell, "delay_mean", sum(0.96**k for k in range(1, 51)))
    assert cell.delay_median == pytest.approx(np.log(0.5) / np.log(0.96) - 0.5, abs=1.5)


@pytest.mark.parametrize(
    ("before", "after", "diagnosis", "median"),
    [(1, 1, "early", np.nan), (0, 0.001, "slow", np.inf)],
)
def test_alarming_at_once_or_never_is_no_detection(before, after, diagnosis, median):
    stream = Stream(Custom(coins, chance=before), start=1, change_at=51, after={"chance": after})
    cell = cell_of(as_drawn, stream, power=0.5)
    assert (cell.verdict, cell.diagnosis) == ("fail", diagnosis)
    np.testing.assert_equal(cell.delay_median, median)


def test_an_alarm_before_a_start_that_nobody_asked_for_is_still_false():
    def eager(alarms, alpha):
        return np.broadcast_to(np.arange(100) == 4, alarms.shape)

    assert cell_of(eager, Stream(Custom(coins, chance=0.5))).rate == 1
    assert cell_of(eager, Stream(Custom(coins, chance=0.5), start=40)).rate == 0


def mixture(y_labeled, null, batch=1):
    """The p-values of a normal mixture martingale, for a known variance of 1."""
    n = np.arange(1, y_labeled.shape[-1] + 1)
    total = (y_labeled - null).cumsum(axis=-1)
    p = np.minimum(1, np.sqrt(1 + n / 10) * np.exp(-(total**2) / (2 * (n + 10))))
    return p[..., batch - 1 :: batch]


@pytest.mark.parametrize("batch", [1, 10])
def test_a_valid_monitor_keeps_its_size_and_detects_a_shift(batch):
    quiet = Stream(Gaussian(n_labeled=400, n_unlabeled=400), start=1, batch=batch)
    shifted = quiet.vary(change_at=100 // batch + 1, after={"true_mean": 1.05})
    assert cell_of(mixture, quiet).verdict == "pass"
    assert cell_of(mixture, shifted, power=0.9, step=300 // batch).verdict == "pass"
    assert cell_of(mixture, shifted, power=0.9, step=130 // batch).diagnosis == "slow"


def test_peeking_with_a_fixed_time_test_fails():
    def peeking(y_labeled, null):
        n = np.arange(1, y_labeled.shape[-1] + 1)
        return 2 * ndtr(-abs((y_labeled - null).cumsum(axis=-1)) / np.sqrt(n))

    cell = cell_of(peeking, Stream(Gaussian(), start=20))
    assert (cell.verdict, cell.diagnosis) == ("fail", "liberal")


def test_one_answer_for_a_whole_path_is_an_error():
    cell = cell_of(
        lambda alarms, alpha: alarms.any(), Stream(Custom(coins, chance=0.1)), vectorized=False
    )
    assert "one answer for each step" in cell.finding


def test_a_sequence_is_refused_only_where_its_truth_moves():
    stream = Stream(Gaussian(), change_at=100, after={"true_std": 2})
    assert evaluate(ge.classical_sequence, stream, replications=5).errors[0] == 0
    with pytest.raises(InputError, match="moves at step 100"):
        evaluate(ge.classical_sequence, stream.vary(after={"true_mean": 0.8}))
    with pytest.raises(InputError, match="before the change"):
        cell_of(mixture, stream, power=0.5, step=50)
