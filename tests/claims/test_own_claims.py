"""A claim of one's own: its scores are checked, and may be fractions or be about a subgroup."""

import tracemalloc

import numpy as np
import pytest
from scipy.special import ndtri

from pytest_glide import Claim, Custom, InputError, Scores, Terms, evaluate

UNIFORM = Custom(lambda rng: {"u": rng.random(), "group": rng.random() < 0.3}, truth=0)


def claim(scoring, **more):
    members = {
        "terms": Terms("thing"),
        "read": lambda self, returned, level, size, truth: returned,
        "score": lambda self, answers, truth, level: scoring(*answers),
    }
    return type("Own", (Claim,), members | more)()


def cells(scoring, level=0.95, more=(), **options):
    own = claim(scoring, **dict(more))
    return evaluate(lambda u, group: (u, group), UNIFORM, claim=own, levels=level, **options)


@pytest.mark.parametrize(
    ("scoring", "message"),
    [
        (lambda u, group: [Scores(u[group] < 0.113)], "missed has shape .* mask="),
        (lambda u, group: Scores(u < 0.05, size=u[:1]), "size has shape"),
        (lambda u, group: Scores(u < 0.05, summed={"n": u.sum()}), "n has shape"),
        (lambda u, group: Scores(2 * u), "a share from 0 to 1"),
        (lambda u, group: Scores(u * np.nan), "a share from 0 to 1"),
        (lambda u, group: Scores(u < 0.05, mask=u), "mask .* True or False"),
        (lambda u, group: u < 0.05, "must return Scores"),
        (lambda u, group: [Scores(u < 0.05)] * 2, "1 coordinates, but .* for 2"),
    ],
)
def test_scores_that_make_no_sense_are_refused(scoring, message):
    with pytest.raises(InputError, match=message):
        cells(scoring)


def test_fractions_are_judged_by_their_mean():
    cell = cells(lambda u, group: Scores(0.12 * u), level=0.9).iloc[0]
    assert (cell.verdict, cell.rate) == ("pass", pytest.approx(0.94, abs=4 * cell.rate_se))
    assert cells(lambda u, group: Scores(0.3 * u), level=0.9).verdict[0] == "fail"


def test_a_subgroup_is_judged_alone():
    def missed(u, group):
        return u < np.where(group, 0.113, 0.02)

    assert cells(lambda u, group: Scores(missed(u, group))).verdict[0] == "pass"
    cell = cells(lambda u, group: Scores(missed(u, group), size=u + group, mask=group)).iloc[0]
    assert (cell.verdict, cell.rate) == ("fail", pytest.approx(0.887, abs=4 * cell.rate_se))
    assert cell.judged / cell.replications == pytest.approx(0.3, abs=0.05)
    assert 1 < cell.width_low < cell.width_mean
    assert f"the {cell.judged:,} in its subgroup" in cell.finding


def test_a_subgroup_that_never_comes_does_not_pass():
    cell = cells(lambda u, group: Scores(u < 0, mask=u < 0), max_replications=500).iloc[0]
    assert (cell.verdict, cell.ok, cell.judged) == ("inconclusive", False, 0)


def test_coordinates_may_come_as_an_axis_or_in_a_list():
    def listed(u, group):
        return [Scores(u < 0.05, size=u), Scores(u < 0.2, size=2 * u)]

    def stacked(u, group):
        return Scores(u[:, None] < [0.05, 0.2], size=np.outer(u, [1, 2]))

    first, second = (cells(each, more={"coordinates": "ab"}) for each in (listed, stacked))
    assert first.verdict.tolist() == ["pass", "fail"]
    assert first[["misses", "width_mean"]].equals(second[["misses", "width_mean"]])


def test_a_claim_may_keep_whatever_it_likes():
    cell = cells(lambda u, group: Scores(u < 0.5, kept={"lower": u, "upper": u})).iloc[0]
    assert (cell.verdict, cell.intervals) == ("fail", [])


def test_memory_grows_no_faster_than_the_coordinates():
    def z(x, alpha):
        return x + ndtri(alpha / 2), x - ndtri(alpha / 2)

    peaks = []
    for count in (400, 1600):
        scenario = Custom(lambda rng, k: {"x": rng.normal(size=k)}, truth=np.zeros(count), k=count)
        tracemalloc.start()
        table = evaluate(z, scenario, levels=0.8)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert (table.verdict == "pass").all()
        assert table.replications.min() < table.replications.max()
    assert peaks[1] < 4 * peaks[0]
