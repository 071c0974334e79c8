"""A run may be cut at any edge of its plan, and measured in any order."""

import json
from dataclasses import replace
from functools import partial, reduce
from operator import add

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glide_estimators as ge
from pytest_glide import Binary, Custom, Estimator, Gaussian, Stream
from pytest_glide.checks.conclusions import concluded
from pytest_glide.checks.planning import planned
from pytest_glide.checks.settings import PROFILES
from pytest_glide.checks.study import Study
from pytest_glide.engine.loop import opening
from pytest_glide.engine.measuring import measure
from pytest_glide.engine.plan import Span
from pytest_glide.questions.coverage import Coverage
from pytest_glide.questions.rejection import Rejection
from pytest_glide.reports.stored import encode_cells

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
    study = Study(Estimator(function, "it", vectorized=vectorized), scenario, options, question)
    plan = planned(study.request)
    edges = [start for start, _ in plan.pieces(0, 1100)][1:]
    edges += [7, 333, 334] * plan.cuts_anywhere
    cuts = [0, *sorted(data.draw(st.sets(st.sampled_from(edges), min_size=1))), 1100]
    spans = [Span(cuts[k], cuts[k + 1], (0.9,)) for k in range(len(cuts) - 1)]
    order = data.draw(st.permutations(range(len(spans))))
    measured = {k: measure(plan, spans[k]) for k in order}

    def figures(summary):
        cells = concluded(study.blank(), plan, replace(opening(plan), summary=summary), "")
        # Sums that are added in another order differ in their last bits.
        return json.loads(json.dumps(encode_cells(cells)), parse_float=lambda x: f"{float(x):.7g}")

    whole = measure(plan, Span(0, 1100, (0.9,)))
    assert figures(reduce(add, map(measured.get, sorted(order)))) == figures(whole)
