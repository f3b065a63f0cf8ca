import json
from itertools import combinations, permutations
from math import comb, factorial, log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013

from preflearn import PreflearnError, fit
from preflearn.data.attributes import Attribute
from preflearn.mobius import Capacity, ScoringModel, Term
from preflearn.mobius.planted import planted_comparisons, planted_model
from preflearn.utility.values import ValueFunction

SLIDES = ("1", "2", "3", "1,2", "1,3", "2,3", "1,2,3")


def subsets(names):
    return [part for size in range(len(names) + 1) for part in combinations(names, size)]


class Table:
    """The definitions, on a table of every set's value."""

    def __init__(self, names, terms):
        self.names, self.n = names, len(names)
        self.v = {
            frozenset(s): sum(
                t.mass * (any if t.shape == "max" else all)(a in s for a in t.attributes)
                for t in terms
            )
            for s in subsets(names)
        }

    def outside(self, names):
        return map(frozenset, subsets([name for name in self.names if name not in names]))

    def derivative(self, names, s):
        return sum((-1) ** (len(names) - len(t)) * self.v[s | set(t)] for t in subsets(names))

    def interaction(self, names, index):
        rest = self.n - len(names)
        return sum(
            self.derivative(names, s)
            / ((rest + 1) * comb(rest, len(s)) if index == "shapley" else 2**rest)
            for s in self.outside(names)
        )

    def choquet(self, x):
        order = np.argsort(x)
        steps = np.diff(x[order], prepend=0)
        return sum(
            step * self.v[frozenset(self.names[i] for i in order[k:])]
            for k, step in enumerate(steps)
        )

    def multilinear(self, x):
        return sum(
            value * np.prod([w if a in s else 1 - w for a, w in zip(self.names, x, strict=True)])
            for s, value in self.v.items()
        )

    def mean(self, name, joined):
        sets = self.outside([name])
        return sum(self.v[s | joined] / comb(self.n - 1, len(s)) for s in sets) / (self.n - 1)

    def orness(self):
        inner = [s for s in self.v if len(s) < self.n]
        return sum(self.v[s] / comb(self.n, len(s)) for s in inner) / (self.n - 1)

    def steps(self):
        return [
            self.derivative([name], frozenset(order[:k]))
            for order in permutations(self.names)
            for k, name in enumerate(order)
        ]

    def entropy(self):
        return -sum(x * log(x) for x in self.steps() if x > 1e-12) / factorial(self.n) / log(self.n)


@st.composite
def capacities(draw, least=-0.3):
    names = tuple("abcde"[: draw(st.integers(2, 5))])
    key = st.tuples(st.sampled_from(["min", "max"]), st.sampled_from(subsets(names)[1:]))
    masses = draw(st.dictionaries(key, st.floats(least, 1), min_size=1, max_size=9))
    masses["min", ("a",)] = 0.1 + sum(max(-mass, 0) for mass in masses.values())
    total = sum(masses.values())
    terms = [Term(shape, s, mass / total) for (shape, s), mass in masses.items()]
    typed = {f"{t.shape}({', '.join(t.attributes)})": t.mass for t in terms}
    return Capacity.from_masses(typed, attributes=names), Table(names, terms)


@given(capacities())
def test_transforms_follow_their_definitions(pair):
    capacity, table = pair
    mobius, conjugate = capacity.mobius(), capacity.conjugate()
    assert list(capacity.values()) == subsets(table.names)[1:]
    for s, value in capacity.values().items():
        assert value == approx(table.v[frozenset(s)], abs=1e-9) == capacity.value(s)
        assert mobius.get(s, 0) == approx(table.derivative(s, frozenset()), abs=1e-9)
        assert conjugate.value(s) == approx(1 - table.v[frozenset(table.names) - set(s)], abs=1e-9)
    assert Capacity.from_values(capacity.values()).values() == approx(capacity.values(), abs=1e-9)


@given(capacities())
def test_indices_follow_their_definitions(pair):
    capacity, table = pair
    for index in ("shapley", "banzhaf"):
        known = {(a,): x for a, x in getattr(capacity, index)().items()}
        known |= capacity.interactions(index)
        for s in subsets(table.names)[1:]:
            expected = approx(table.interaction(s, index), abs=1e-9)
            assert capacity.interaction(s, index) == expected
            assert len(s) > 2 or known.get(s, 0) == expected
    assert capacity.orness() == approx(table.orness(), abs=1e-9)
    for a in table.names:
        assert capacity.veto()[a] == approx(1 - table.mean(a, set()), abs=1e-9)
        assert capacity.favour()[a] == approx(table.mean(a, {a}) - 1 / (table.n - 1), abs=1e-9)
    assert capacity.is_monotone() == (min(table.steps()) >= -1e-6)


@given(capacities())
def test_extensions_follow_their_definitions(pair):
    capacity, table = pair
    worths = np.random.default_rng(0).random((4, table.n)).round(1)
    assert capacity.choquet(9 * worths - 4) == approx([table.choquet(9 * x - 4) for x in worths])
    assert capacity.multilinear(worths) == approx([table.multilinear(x) for x in worths], abs=1e-9)


@given(capacities(least=0))
def test_entropy_is_the_mean_over_orders(pair):
    capacity, table = pair
    assert capacity.entropy() == approx(table.entropy(), abs=1e-9)
    assert Capacity.from_values(capacity.values()).entropy() == approx(table.entropy(), abs=1e-9)


def test_the_two_tables_of_the_slides():
    first = Capacity.from_values(zip(SLIDES, [0.1, 0.2, 0.3, 0.3, 0.4, 0.5, 1], strict=True))
    second = Capacity.from_values(zip(SLIDES, [0.5, 0.6, 0.7, 0.7, 0.8, 0.9, 1], strict=True))
    sparse = {("1",): 0.1, ("2",): 0.2, ("3",): 0.3, ("1", "2", "3"): 0.4}
    assert first.mobius() == approx(sparse)
    assert list(second.mobius().values()) == approx([0.5, 0.6, 0.7, -0.4, -0.4, -0.4, 0.4])
    assert second.conjugate().mobius() == approx(sparse)
    assert Capacity.from_masses(sparse, shape="max").values() == approx(second.values())


def test_the_indices_of_kappalab(shared):
    for known in json.loads((shared / "capacities/known.json").read_text())["capacities"]:
        for capacity in (
            Capacity.from_values(known["capacity"]),
            Capacity.from_masses(known["mobius"]),
        ):
            for sets, ours in [
                ("capacity", capacity.values()),
                ("mobius", capacity.mobius()),
                ("interaction", capacity.interactions()),
            ]:
                found = {key: ours.get(tuple(key.split(",")), 0) for key in known[sets]}
                assert found == approx(known[sets], abs=1e-9)
            for theirs, ours in [("shapley", "shapley"), ("veto", "veto"), ("favor", "favour")]:
                assert capacity.indices()[ours].to_list() == approx(known[theirs], abs=1e-9)
            assert capacity.orness() == approx(known["orness"], abs=1e-9)
            assert capacity.entropy() == approx(known["entropy"], abs=1e-9)
            for case in known["choquet"]:
                assert capacity.choquet(case["x"]) == approx([case["value"]], abs=1e-9)


def test_hurwicz_on_sixty_attributes():
    names = ", ".join(f"x{i}" for i in range(60))
    capacity = Capacity.from_masses({f"min({names})": 0.7, f"max({names})": 0.3})
    assert list(capacity.shapley().values()) == approx([1 / 60] * 60)
    assert capacity.orness() == approx(0.3)
    assert capacity.veto()["x7"] == approx(0.7)
    assert capacity.favour()["x7"] == approx(0.3)
    assert capacity.interaction("x1, x2") == approx(0.4 / 59)
    assert capacity.entropy() == approx(-(0.7 * log(0.7) + 0.3 * log(0.3)) / log(60))
    assert capacity.choquet(np.arange(60.0)) == approx([0.3 * 59])
    for transform in (capacity.values, capacity.mobius):
        with pytest.raises(PreflearnError, match="too many to list"):
            transform()


@pytest.mark.parametrize(
    ("shape", "extension"), [("min", "choquet"), ("max", "choquet"), ("product", "multilinear")]
)
def test_a_models_capacity_gives_its_scores(shape, extension):
    model = planted_model(60, shape, interactions=40)
    capacity, worths = Capacity.from_model(model), np.random.default_rng(0).random((50, 60))
    assert getattr(capacity, extension)(worths) == approx(model.score(worths))
    assert capacity.is_monotone()
    assert 0 < capacity.entropy() < 1


def scaled_model(first, second):
    falling, rising = ValueFunction((1.0, 0.0), (10.0, 30.0)), ValueFunction((0.0, 1.0), (1.0, 5.0))
    terms = (
        Term("product", ("price",), 3.0, (falling,)),
        Term("product", ("stars",), 4.0, (rising,)),
        Term(
            "product",
            ("price", "stars"),
            -2.0,
            (ValueFunction(first, falling.knots), ValueFunction(second, rising.knots)),
        ),
    )
    return ScoringModel(schema=(Attribute("price"), Attribute("stars")), terms=terms)


def test_products_of_reversed_scales_are_maxima():
    model = scaled_model((0.0, 1.0), (1.0, 0.0))
    scores = model.score({"price": [30, 10, 25], "stars": [1, 5, 4]})
    expected = (scores[2] - scores[0]) / (scores[1] - scores[0])
    assert Capacity.from_model(model).multilinear([0.25, 0.75]) == approx([expected])


@pytest.mark.parametrize(
    ("family", "extension"),
    [("additive", "choquet"), ("choquet", "choquet"), ("multilinear", "multilinear")],
)
def test_a_fits_capacity_gives_its_scores(family, extension):
    truth = planted_model(4, "max", interactions=2)
    model = fit(planted_comparisons(truth, 300), model=family)
    values = np.random.default_rng(0).uniform(0.1, 0.9, (20, 4))
    scales = dict(term.factors[0] for term in model.terms if len(term.attributes) == 1)
    worths = {name: scales[name](x) for name, x in zip(model.attributes, values.T, strict=True)}
    capacity = Capacity.from_model(model)
    assert np.ptp(getattr(capacity, extension)(worths) - model.score(values)) < 1e-9
    assert capacity.shapley() == approx(dict(model.importances()[:, :2].rows()))


def test_terms_with_scales_of_their_own_have_no_capacity():
    with pytest.raises(PreflearnError, match="term of price, stars"):
        Capacity.from_model(scaled_model((0.5, 0.0), (0.0, 1.0)))


def test_sets_can_be_typed_in_many_ways():
    for key in [("a", "b"), "a,b", " B , a ", "{a, b}", "MIN(a, b)", frozenset("ab")]:
        capacity = Capacity.from_masses({"a": "1/4", "b": "0.25", key: 0.5, (): 0})
        assert capacity.mobius() == {("a",): 0.25, ("b",): 0.25, ("a", "b"): 0.5}


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Capacity.from_masses({"a": 0.5, "b": 0.4}), "sum to 0.9"),
        (lambda: Capacity.from_masses({"a": "half"}), "needs a number"),
        (lambda: Capacity.from_masses({"a": float("nan")}), "needs a number"),
        (lambda: Capacity.from_masses({"a,b": 0.5, "b,a": 0.5}), "given twice"),
        (lambda: Capacity.from_masses({"a,a": 1}), "names an attribute twice"),
        (lambda: Capacity.from_masses({}), "at least one attribute"),
        (lambda: Capacity.from_masses({"": 0.5, "a": 0.5}), "empty set"),
        (lambda: Capacity.from_masses({"c": 1}, attributes=["a"]), "no attribute 'c'"),
        (lambda: Capacity.from_values({"a": 0.1, "b": 0.2, "c": 0.3}), r"none for \{a, b\}, "),
        (lambda: Capacity.from_values({"a": 0.1, "b": 0.2, "a,b": 2}), "must have the value 1"),
        (lambda: Capacity.from_values({"a": -0.1, "b": 0.2}).entropy(), "monotone"),
        (lambda: Capacity.from_masses({"a": 1}).orness(), "2 or more"),
        (lambda: Capacity.from_masses({"a,b": 1}).multilinear([0.5, 2]), "column 'b'"),
        (lambda: Capacity.from_masses({"a,b": 1}).choquet([0.5]), "2 are needed"),
    ],
)
def test_mistakes_are_named(build, message):
    with pytest.raises(PreflearnError, match=message):
        build()
