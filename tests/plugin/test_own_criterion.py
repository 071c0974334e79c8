"""A criterion from outside the package, in one file, gets everything that ours have."""

import pytest

from pytest_glide import load_results

MEDIAN_UNBIASED = '''
from pytest_glide import Criterion, Ruling, Shift, Sums

class MedianUnbiased(Criterion):
    """The estimate lies above the truth half of the time. Hoeffding's bound holds throughout."""

    def __init__(self, rule, level):
        self.risk = rule.false_failure

    def summarise(self, scored):
        own = scored[0]
        return Sums({"count": own.usable_mass, "above": own.total(own.scores.deviation > 0)})

    def margin(self, count, risk):
        return np.sqrt(np.log(2 * count * (count + 1) / risk) / (2 * count))

    def rule(self, sums):
        off = abs(sums["above"] / sums["count"] - 0.5)
        margin = self.margin(sums["count"], self.risk)
        return Ruling(passes=off + margin < 0.25, fails=off > margin)

    def figures(self, sums, terms):
        share, margin = sums["above"] / sums["count"], self.margin(sums["count"], 0.1)
        bar = {"rate": share, "rate_low": share - margin, "rate_high": share + margin}
        return bar | {"measure": "share above", "nominal": 0.5, "extras": {"above": sums["above"]}}

    def compare(self, old, new, risk):
        error = sum(self.margin(cell.replications, risk) for cell in (old, new))
        gain = abs(old.rate - 0.5) - abs(new.rate - 0.5)
        sentence = f"the share above moved to {new.rate:.2f}"
        yield Shift("share above", int(gain > error) - int(gain < -error), sentence, error)

def normal(rng, n):
    return {"x": rng.normal(size=n)}

def shifted(x):
    return ge.Estimate(x.mean() + SHIFT / len(x) ** 0.5, len(x) ** -0.5)

@pytest.mark.coverage(scenario=Custom(normal, truth=0, n=5), n=[5, 20], levels=0.9)
def test_centred(scenario, coverage_check):
    coverage_check(shifted, scenario, criterion=MedianUnbiased, replications=1500)
'''


@pytest.mark.parametrize("workers", [[], ["--glide-workers=2"]], ids=["here", "on workers"])
def test_it_gets_sweeps_workers_comparison_and_reports(spread, workers):
    spread.write("SHIFT = 0\n" + MEDIAN_UNBIASED, conftest="")
    run = spread.run(*workers, report="stored", process=bool(workers))
    run.assert_outcomes(passed=2)
    run.stdout.fnmatch_lines(["n *level*above*verdict", "20 *0.9*pass"])
    table = load_results(spread.path / "stored" / "results.json")
    assert table.n.tolist() == [5, 20]
    assert table.rate.tolist() == pytest.approx([0.5, 0.5], abs=0.06)
    page = (spread.path / "stored" / "report.html").read_text("utf-8")
    assert "Share above at level 0.9" in page
    assert "could not be drawn" not in page

    spread.write("SHIFT = 1.0\n" + MEDIAN_UNBIASED, conftest="")
    run = spread.run("--glide-compare=stored/results.json", report="out")
    run.assert_outcomes(failed=2)
    run.stdout.fnmatch_lines(["*shifted has a share above of 0.8* and fails*", "*moved to 0.8*"])
    assert {cell["change"] for cell in spread.tested()} == {"worse"}
