import pytest
from hypothesis import given
from hypothesis import strategies as st

from preflearn import PreflearnError
from preflearn.mobius import Complement, Forbidden, Importance, MoreImportant, Required, solve
from tests.mobius.lp_twin import SHAPE_SETS, Twin, awkward, some_knowledge


@pytest.mark.parametrize("method", ["columns", "lp"])
@given(
    seed=st.integers(0, 10**6),
    width=st.integers(3, 5),
    shapes=st.sampled_from(SHAPE_SETS),
    penalty=st.sampled_from([1.0, 0.05]),
    monotone=st.booleans(),
    max_size=st.sampled_from([None, 2]),
)
def test_constrained_optimum(method, seed, width, shapes, penalty, monotone, max_size):
    data, knowledge = awkward(seed, width, 30), some_knowledge(seed, shapes)
    best = Twin(data, shapes, max_size).optimum(penalty, 0.05, monotone, knowledge)
    settings = data, shapes, penalty, 0.05, monotone, method
    if best is None:
        with pytest.raises(PreflearnError, match="model meets all of these"):
            solve(*settings, max_size=max_size, knowledge=knowledge)
    else:
        certificate = solve(*settings, max_size=max_size, knowledge=knowledge).certificate
        assert certificate.optimal
        assert certificate.objective == pytest.approx(best, abs=1e-6)


def test_a_contradiction_names_only_the_statements_at_odds():
    knowledge = [MoreImportant("x1", "x2"), Complement("x3", "x4"), MoreImportant("x2", "x1")]
    with pytest.raises(PreflearnError, match=r"these: x1 matters more than x2, x2 .* than x1\. "):
        solve(awkward(0, 5, 40), knowledge=knowledge)


def test_required_and_forbidden_terms():
    data = awkward(0, 5, 80)
    largest = solve(data, penalty=0.1).terms[5].attributes
    knowledge = [Forbidden(largest), Required(["x5", "x1", "x2"], mass=0.3)]
    masses = {t.attributes: t.mass for t in solve(data, penalty=0.1, knowledge=knowledge).terms}
    assert largest not in masses
    assert masses["x1", "x2", "x5"] >= 0.3 - 1e-9


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        (MoreImportant("x1", "price"), "no attribute 'price'"),
        (Complement("x1", "x1"), "different attributes"),
        (Importance("x1"), "at_least, at_most or both"),
        (Importance("x1", "high"), "not a number"),
        (Required(["x1", "x2"], "max"), "do not allow that term"),
        (Forbidden(["x1", "x2"], "mean"), "shape must be"),
        ("x1 > x2", "knowledge takes"),
    ],
)
def test_bad_statements_are_named(statement, words):
    with pytest.raises(PreflearnError, match=words):
        solve(awkward(0, 3, 5), knowledge=[statement])
