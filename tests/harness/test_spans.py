"""A run may be cut at any edge of its plan, and measured in any order."""

import json
from functools import partial, reduce
from operator import add

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glide_estimators as ge
from pytest_glide import Binary, Custom, Estimator, Gaussian, Stream
from pytest_glide.checks.conclusions import Conclusions, Stop
from pytest_glide.checks.planning import Request, planned
from pytest_glide.checks.questions.coverage import Coverage
from pytest_glide.checks.questions.rejection import Rejection
from pytest_glide.checks.settings import PROFILES
from pytest_glide.checks.study import Place, Study
from pytest_glide.engine.loop import State
from pytest_glide.engine.steps import Rulings, score, summarise
from pytest_glide.engine.supply import Asker
from pytest_glide.methods.calling import Meter
from pytest_glide.reports.stored import encode_cells
from pytest_glide.scenarios.span import Span

SMALL = {"n_labeled": 60, "n_unlabeled": 60}
NORMAL = Custom(lambda rng: {"x": rng.normal(size=3)}, truth=[0, 0, 0])
CASES = {
    "bootstrap on counts": (partial(ge.ptd, n_bootstrap=50), True, Binary(), Coverage()),
    "bootstrap on rows": (partial(ge.ptd, n_bootstrap=50), True, Gaussian(**SMALL), Coverage()),
    "sequence": (ge.ppi_sequence, True, Stream(Gaussian(**SMALL)), Coverage()),
    "vector": (lambda x, rng: (x - 2, x + rng.random() + 1), False, NORMAL, Coverage()),
    "fragile test": (lambda x: np.random.rand() if x[0] < 2 else None, False, NORMAL, Rejection()),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
@settings(max_examples=4)
@given(data=st.data())
def test_cutting_a_run_changes_no_figure(case, data):
    function, vectorized, scenario, question = case
    options = PROFILES["ci"].changed({"levels": 0.9, "replications": 150})
    study = Study(
        Request(Estimator(function, "it", vectorized=vectorized), scenario, options, question)
    )
    plan = planned(study.request, Meter())
    criteria, coordinates = plan.criteria[0.9], len(plan.claim.coordinates)
    if plan.methods[0].caller.depends_on_batch:
        edges = [500, 1000] if plan.datasets.tabulation else [1000]
    else:
        edges = [7, 40, 333, 334, 1000]
    cuts = [0, *sorted(data.draw(st.sets(st.sampled_from(edges), min_size=1))), 1100]
    order = data.draw(st.permutations(range(len(cuts) - 1)))

    def summary(start, stop):
        span = Span(plan.datasets, start, stop)
        answers = [Asker(method).answers(span, [0.9])[0] for method in plan.methods]
        claims = (method.claim for method in plan.methods)
        return summarise(
            criteria, [score(*pair, 0.9, span) for pair in zip(claims, answers, strict=True)]
        )

    def figures(summary):
        state = State({0.9: Rulings.none_yet(criteria, coordinates)}, {0.9: summary}, reached=1100)
        cells = Conclusions(study._blank(Place()), plan, state, Stop("")).cells()
        # Sums that are added in another order differ in their last bits.
        return json.loads(json.dumps(encode_cells(cells)), parse_float=lambda x: f"{float(x):.7g}")

    measured = {k: summary(cuts[k], cuts[k + 1]) for k in order}
    assert figures(reduce(add, map(measured.get, sorted(order)))) == figures(summary(0, 1100))
