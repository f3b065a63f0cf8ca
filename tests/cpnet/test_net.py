from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

import preflearn
from preflearn import PreflearnError
from preflearn.cpnet import CPNet
from preflearn.cpnet.planted import planted_comparisons, planted_net
from preflearn.cpnet.variables import Row, Variable
from preflearn.data.alternatives import Alternatives
from preflearn.data.attributes import Attribute
from tests.cpnet.orders import dinner, dominating, improvements, named, outcomes, ragged_net


def banded():
    rows = (Row((), ((0, 1), (1, 2)), "forced", 12, 1.5),)
    price = Variable("price", ("low", "middle", "high"), rows=rows, cuts=(10, 20))
    stars = Variable("stars", (3, 5), ("price",), (Row((0,), ((1, 0),), "chosen"),))
    schema = (Attribute("price"), Attribute("stars", whole=True))
    return CPNet(schema=schema, variables=(price, stars))


def ladder(length, values, width):
    """Each variable turns with the sum of the few before it, so scores grow exponentially."""
    domain = list(range(values))
    rules = [
        (f"x{v}", domain[:: (-1) ** sum(held)], {f"x{v - 1 - i}": x for i, x in enumerate(held)})
        for v in range(length)
        for held in product(domain, repeat=min(v, width))
    ]
    return CPNet.from_rules({f"x{v}": domain for v in range(length)}, rules)


@pytest.mark.parametrize("seed", range(20))
def test_every_improving_flip_raises_the_score(seed):
    net = ragged_net(seed, 4, 4, worths=seed % 2)
    every = outcomes(net)
    scores = dict(zip(every, net.score(np.array(every)), strict=True))
    assert all(scores[up] > scores[low] for low in every for up in improvements(net, low))
    assert [scores[every[row]] for row in net.rank(np.array(every))] == sorted(scores.values())[
        ::-1
    ]


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (lambda: planted_net(300, 3), float),
        (lambda: ladder(500, 2, 1), float),
        (lambda: ladder(150, 2, 3), object),
        (lambda: ladder(1700, 2, 2), object),
        (lambda: ladder(100, 3, 2), object),
    ],
)
def test_scores_stay_exact_in_large_and_deep_nets(make, kind):
    net = make()
    data = planted_comparisons(net, 500)
    better, worse = (data.alternatives.take(rows) for rows in (data.better, data.worse))
    assert net.score(better).dtype == kind
    assert (net.score(better) > net.score(worse)).all()
    assert (net.prefers(worse, better) == -1).all()
    assert not net.prefers(better, better).any()


def test_worths_that_satisfy_the_tables_are_the_scores():
    net = CPNet.from_rules({"a": [0, 1], "b": [0, 1]}, [("a", [1, 0])])
    a, b = net.variables
    net = replace(net, variables=(replace(a, worths=(0, 0.25)), replace(b, worths=(2, 0))))
    assert net.score(np.array(outcomes(net))).tolist() == [2, 0, 2.25, 0.25]


@pytest.mark.parametrize("listing", [True, False])
@pytest.mark.parametrize("seed", range(16))
def test_top_outcomes_are_dominated_only_by_earlier_ones(seed, listing, monkeypatch):
    if not listing:
        monkeypatch.setattr("preflearn.cpnet.best.MOST_LISTED", 0)
    complete = seed < 8
    net = ragged_net(seed, unknown=0 if complete else 0.3, worths=seed % 2)
    fixed = {"v2": 1} if seed % 4 < 2 else {}
    above = dominating(net)
    allowed = [x for x in above if fixed.items() <= named(net, x).items()]
    top = [tuple(outcome.values()) for outcome in net.top(12, fixed)]
    assert len(set(top) & set(allowed)) == 12
    assert all(above[x] & set(allowed) <= set(top[:place]) for place, x in enumerate(top))
    assert len(net.top(1000, fixed)) == len(allowed)
    best = tuple(net.best(fixed).values())
    assert not above[best] & set(allowed)
    if complete:
        assert all(best in above[x] for x in allowed if x != best)
    if complete or listing:
        assert net.score(np.array(top)).tolist() == sorted(net.score(np.array(allowed)))[::-1][:12]


def test_bands_take_numbers_and_names():
    net = banded()
    table = pd.DataFrame({"stars": [5, 5, 3, 3], "price": [-4, 10, 19.9, 1e9]})
    assert net.encode(table).tolist() == [[0, 1], [1, 1], [1, 0], [2, 0]]
    assert net.best() == {"price": "low", "stars": 5}
    assert (
        net.encode(net.top(6)).tolist() == net.encode(net.decode(net.encode(net.top(6)))).tolist()
    )
    assert net.prefers(net.best(), {"price": 9.99, "stars": 3}).tolist() == [1]
    proof = net.dominates({"price": 3, "stars": "5"}, {"price": "high", "stars": 3.0})
    assert proof.flips == [("price", "low"), ("stars", 5)]
    with pytest.raises(PreflearnError, match="row 1, column 'stars': 4 is not one of 3, 5"):
        net.score({"price": [1, 2], "stars": [3, 4]})
    with pytest.raises(PreflearnError, match="'cheap' is not a number"):
        net.score({"price": ["cheap"], "stars": [3]})


def test_none_of_these_ranks_last_and_is_never_proven():
    net = dinner()
    values = np.array([[np.nan] * 3, [1, 2, 1], [np.nan] * 3])
    table = Alternatives(net.schema, values, none=np.array([True, False, True]))
    assert np.isneginf(net.score(table)).tolist() == [True, False, True]
    assert net.rank(table).tolist() == [1, 0, 2]
    assert net.prefers(table, table.take(np.array([1, 0, 0]))).tolist() == [-1, 1, 0]
    assert "proven" not in net.verdicts(table, table.take(np.array([1, 0, 0])))


def test_a_constant_column_and_an_empty_table_do_no_harm():
    variables = Variable("a", (7,)), Variable("b", (0, 1), ("a",), (Row((0,), ((1, 0),)),))
    net = CPNet(schema=(Attribute("a"), Attribute("b")), variables=variables)
    assert net.dominates(*net.top(5)).flips == [("b", 1)]
    empty = np.empty((0, 2))
    assert len(net.score(empty)) == len(net.verdicts(empty, empty)) == 0


def test_sentences_show_status_support_and_gaps():
    assert banded().sentences() == [
        "price: low > middle > high  (forced; 12 for, 1.5 against)",
        "stars, if price is low: 5 > 3  (chosen)",
        "stars, otherwise: unknown (2 of 3 rows)",
    ]


def test_graphviz_keeps_names_as_text():
    net = CPNet.from_rules({'a"]': ["x\\", "&lt;"], "b": [0, 1]}, [("b", [1, 0], {'a"]': "x\\"})])
    assert r'v1 [label="b\nif a\"] is x\\: 1 > 0\l' in net.graphviz()
    assert r'v0 [label="a\"]"];' in net.graphviz(tables=False)
    assert "v0 -> v1;" in net.graphviz()


@pytest.mark.parametrize("net", [dinner(), banded(), ragged_net(1), planted_net(6, values=3)])
def test_json_keeps_everything(net, tmp_path):
    net.score(net.best())
    net.save(tmp_path / "net.json")
    loaded = preflearn.load(tmp_path / "net.json")
    assert loaded == net
    assert repr(loaded.best()) == repr(net.best())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"pairs":[[1,0]]', '"pairs":[[1,7]]'),
        ('"pairs":[[1,0]]', '"pairs":[[1,-1]]'),
        ('"pairs":[[1,0]]', '"pairs":[[1,1]]'),
        ('"when":[0]', '"when":[]'),
        ('"parents":["price"]', '"parents":["size"]'),
        ('"cuts":[10,20]', '"cuts":[20,10]'),
        ('"worths":[]', '"worths":[1]'),
        ('"cuts":[10,20],"worths":[]', '"cuts":[10,20],"worths":[1e300,0,0]'),
    ],
)
def test_a_damaged_file_is_refused(old, new, tmp_path):
    banded().save(path := tmp_path / "net.json")
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(PreflearnError, match="damaged"):
        preflearn.load(path)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ([("a", [0, 1], {"a": 0})], "cannot depend on 'a' itself"),
        ([("b", [0, 1, 2]), ("b", [2, 0], {"a": 1})], "table of 'b' has a cycle where a is 1"),
        ([("a", [0, 0])], "rule 1: a value of 'a' is preferred to itself"),
        ([("a", [0, 1]), ("a", [0, 5])], "rule 2: '5' is not a value of 'a'"),
        ([("c", [0, 1])], "'c' is not a variable"),
        ([("a", "01")], "a list of 2 or more values"),
        (["a: 0 > 1"], "expected (variable, order, when)"),
    ],
)
def test_bad_rules_are_named(rules, message):
    with pytest.raises(PreflearnError) as error:
        CPNet.from_rules({"a": [0, 1], "b": [0, 1, 2]}, rules)
    assert message in str(error.value)


def test_tables_too_large_to_write_out_are_refused():
    domains = {f"x{v}": [0, 1] for v in range(80)}
    with pytest.raises(PreflearnError, match="the largest is that of 'x0'"):
        CPNet.from_rules(domains, [("x0", [0, 1], {f"x{v}": 0 for v in range(1, 80)})])


def test_values_that_differ_in_case_alone_are_never_merged():
    net = CPNet.from_rules({"x": ["a", "A"]}, [("x", ["A", "a"])])
    assert net.dominates({"x": "A"}, {"x": "a"}).flips == [("x", "A")]
    with pytest.raises(PreflearnError, match="letter case"):
        net.score({"x": ["a", "A"]})


@pytest.mark.parametrize("flips", [1, 6])
def test_planted_comparisons_are_entailed_unless_reversed(flips):
    net = planted_net(5, 2, values=3, unknown=0.2, seed=flips)
    above = dominating(net)
    for noise in (0, 0.25):
        data = planted_comparisons(net, 2000, flips=flips, noise=noise)
        codes = net.encode(data.alternatives)
        pairs = zip(codes[data.better].tolist(), codes[data.worse].tolist(), strict=True)
        share = np.mean([tuple(better) in above[tuple(worse)] for better, worse in pairs])
        assert share == pytest.approx(1 - noise, abs=noise / 8)
        assert ((codes[data.better] != codes[data.worse]).sum(axis=1).max() > 1) == (flips > 1)


@pytest.mark.parametrize("call", [{"variables": 2.5}, {"variables": 3, "seed": -1}])
def test_a_simulation_refuses_what_is_no_count(call):
    with pytest.raises(PreflearnError, match="must be a whole number"):
        planted_net(**call)
    with pytest.raises(PreflearnError, match="must be a whole number"):
        planted_comparisons(dinner(), call["variables"], seed=call.get("seed", 0))
