"""Importance, indifference, cycles and constraints, against exhaustive search."""

import math
from dataclasses import replace

import numpy as np
import pytest

import preflearn
from preflearn import PreflearnError, cpnet
from preflearn.cpnet import CPNet, Importance, Rule, best, planted_net, read_xml, stages
from preflearn.cpnet.dominance.decide import take_turns
from preflearn.cpnet.dominance.exhaustive import search_exhaustively
from preflearn.cpnet.dominance.proof import name_steps
from preflearn.cpnet.dominance.query import Refutation, prune_query
from preflearn.cpnet.dominance.steps import shorten
from preflearn.cpnet.dominance.sweeps import search_sweeps
from preflearn.cpnet.planted import entailed_pairs
from preflearn.report import html
from tests.cpnet.statements import KINDS, random_net

SEEDS = range(6)
kinds = pytest.mark.parametrize("kind", KINDS)


def consistent_nets(kind):
    found = [
        x for x in (random_net(seed, kind) for seed in range(3 * len(SEEDS))) if x[1].consistent
    ]
    assert len(found) >= 3
    return found[: len(SEEDS)]


def some_pairs(twin, seed, count):
    rng = np.random.default_rng(seed)
    related = rng.permutation(np.argwhere(twin.dominates | twin.indifferent))[: count // 2]
    return [(0, 0), *related, *rng.integers(len(twin.outcomes), size=(count // 2, 2))]


@kinds
def test_dominance_is_sound_and_complete_and_its_proofs_replay(kind):
    for seed in SEEDS:
        net, twin = random_net(seed, kind)
        for i, j in some_pairs(twin, seed, 24):
            better, worse = twin.outcomes[i], twin.outcomes[j]
            proof = net.dominates(better, worse)
            assert proof.answer == twin.dominates[i, j]
            if proof:
                assert twin.replay(worse, proof.steps) == worse | dict(proof.flips) == better


@kinds
def test_each_method_is_right_by_itself(kind):
    for seed in SEEDS:
        net, twin = random_net(seed, kind)
        codes = net.encode(twin.outcomes).tolist()
        for i, j in some_pairs(twin, seed, 8):
            query = prune_query(net.tables, codes[i], codes[j])
            if twin.indifferent[i, j] or isinstance(query, Refutation):
                continue
            methods = [search_exhaustively]
            if twin.dominates[i, j] or (twin.consistent and not net.tables.ties):
                methods.append(search_sweeps)
            for method in methods:
                found = take_turns({method(query): 0}, math.inf)
                assert isinstance(found, list) == twin.dominates[i, j]
                for steps in (found, shorten(query, found)) if twin.dominates[i, j] else ():
                    named = name_steps(steps, net.variables, net.tables, codes[j])
                    assert twin.replay(twin.outcomes[j], named) == twin.outcomes[i]
            for loose in query.values if twin.dominates[i, j] else ():
                for kept in query.values.keys() - {loose}:
                    part = query.loosen([loose]).around([kept])
                    assert take_turns({search_exhaustively(part, trace=False): 0}, math.inf) == []


@pytest.mark.parametrize("listed", [True, False])
@pytest.mark.parametrize("kind", ["turning", "cyclic", "all"])
def test_consistency_is_decided_and_a_cycle_replays(kind, listed, monkeypatch):
    if not listed:
        monkeypatch.setattr(stages, "MOST_OUTCOMES", 1)
    for seed in SEEDS:
        net, twin = random_net(seed, kind)
        if not listed and twin.consistent and net.tables.ties:
            continue  # Indifferent flips go on for ever, so sweeps alone cannot say yes.
        found = net.consistency(None)
        assert found.answer == twin.consistent
        if not found:
            assert twin.replay(found.outcome, found.cycle) == found.outcome
            with pytest.raises(
                PreflearnError, match="no ranking satisfies" if listed else "cannot|no rank"
            ):
                net.best()


@kinds
def test_scores_and_verdicts_satisfy_every_statement(kind):
    rng = np.random.default_rng(0)
    for bare, twin in consistent_nets(kind):
        worths = (tuple(rng.normal(0, 2, cpt[:, 0].size)) for cpt in bare.tables.cpts)
        own = (replace(v, worths=x) for v, x in zip(bare.variables, worths, strict=True))
        for net in (bare, replace(bare, variables=tuple(own))):
            gaps = np.subtract.outer(*[net.score(twin.outcomes)] * 2)
            assert (gaps[twin.dominates] > 0).all()
            assert (gaps[twin.indifferent] == 0).all()
        i, j = np.array(some_pairs(twin, 0, 40)).T
        cases = [i == j, twin.indifferent[i, j], twin.dominates[i, j] | twin.dominates[j, i]]
        wanted = np.select(cases, ["same", "indifferent", "proven"], "consistent")
        a, b = ([twin.outcomes[row] for row in side] for side in (i, j))
        assert net.verdicts(a, b).tolist() == wanted.tolist()
        rows = rng.integers(len(twin.outcomes), size=8)
        beaten = twin.dominates[np.ix_(rows, rows)].any(axis=0)
        found = net.undominated([twin.outcomes[row] for row in rows])
        assert sorted(found) == np.flatnonzero(~beaten).tolist()


@pytest.mark.parametrize("listed", [True, False])
@kinds
def test_top_lists_the_allowed_outcomes_and_only_earlier_ones_dominate(kind, listed, monkeypatch):
    if not listed:
        monkeypatch.setattr(best, "MOST_LISTED", 0)
    rng = np.random.default_rng(1)
    for net, twin in consistent_nets(kind):
        names = rng.permutation(net.attributes).tolist()
        fixed = {names[0]: 1} if rng.random() < 0.5 else {}
        forbid = [
            {x: int(rng.integers(2)) for x in rng.choice(names, 2, False)}
            for _ in range(rng.integers(3))
        ]
        allowed = [
            row
            for row, x in enumerate(twin.outcomes)
            if fixed.items() <= x.items() and not any(own.items() <= x.items() for own in forbid)
        ]
        if not allowed:
            continue
        rows = [twin.outcomes.index(outcome) for outcome in net.top(1000, fixed, forbid)]
        assert sorted(rows) == allowed
        assert not np.tril(twin.dominates[np.ix_(rows, rows)]).any()
        assert not twin.dominates[allowed, twin.outcomes.index(net.best(fixed, forbid))].any()


@kinds
def test_files_keep_every_statement(kind, tmp_path):
    for seed in SEEDS[:4]:
        net, twin = random_net(seed, kind)
        net.save(tmp_path / "net.json")
        assert preflearn.load(tmp_path / "net.json") == net
        net.write_xml(tmp_path / "net.xml")
        back = read_xml(tmp_path / "net.xml")
        for i, j in some_pairs(twin, seed, 16):
            assert back.dominates(twin.outcomes[i], twin.outcomes[j]).answer == twin.dominates[i, j]


CAR = {"body": ["van", "coupe"], "engine": ["ev", "petrol"], "colour": ["red", "grey", "black"]}
RULES = [
    ("body", ["van", "coupe"]),
    ("engine", ["ev", "petrol"]),
    ("colour", ["red", ("grey", "black")]),
    Importance("engine", "colour", {"body": "van"}),
    Importance("colour", "engine", {"body": "coupe"}),
]


def test_statements_in_words_drawings_and_xml(tmp_path):
    net = CPNet.from_rules(CAR, RULES)
    assert set(net.sentences()) == {
        "body: van > coupe",
        "engine: ev > petrol",
        "colour: red > grey ~ black",
        "engine matters more than colour, if body is van",
        "colour matters more than engine, if body is coupe",
    }
    assert 'v1 -> v2 [style=dashed, arrowhead=empty, label="body is van"]' in net.graphviz()
    net.write_xml(tmp_path / "car.xml")
    assert "<REGARDLESS-OF>colour<" in (tmp_path / "car.xml").read_text()
    assert read_xml(tmp_path / "car.xml").sentences() == net.sentences()
    grey = {"body": "van", "engine": "ev", "colour": "grey"}
    [step] = net.dominates(grey, grey | {"engine": "petrol", "colour": "red"}).steps
    assert str(step) == "engine -> ev, which outweighs colour -> grey"
    assert "equally good" in net.dominates(grey, grey | {"colour": "black"}).reason
    assert net.best(forbid={"colour": ["red", "grey"], "body": "van"})["colour"] == "black"


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (
            [RULES[2], ("engine", ["ev", "petrol"], {"colour": "grey"})],
            "between grey and black, but the table of 'engine'",
        ),
        (
            [*RULES[:3], Importance("body", "engine", {"colour": "grey"})],
            "importance of 'body' tells",
        ),
        ([RULES[2], ("colour", ["grey", "black"])], "table of 'colour' has a cycle"),
        ([Importance("body", "body")], "only than other variables"),
        ([Importance("body", "wheels")], "'wheels' is not a variable"),
        ([Importance("body", "engine", {"body": "van"})], "only on values of others"),
        ([Rule("body", ["van", "coupe"], {"engine": "ev"}, "engine")], "both depend on 'engine'"),
    ],
)
def test_statements_that_cannot_hold_are_refused_by_name(rules, message):
    with pytest.raises(PreflearnError, match=message):
        CPNet.from_rules(CAR, rules)


def test_a_row_that_holds_regardless_says_nothing_of_other_rows(tmp_path):
    domains = dict.fromkeys("pxyz", ("0", "1"))
    rules = [
        *((name, ["1", "0"]) for name in "yz"),
        Rule("x", ["1", "0"], {"p": "0"}, regardless="y"),
        Rule("x", ["1", "0"], {"p": "1"}),
    ]
    for last in (Rule("x", ["1", "0"], {"p": "1"}, "z"), Importance("x", "z", {"p": "1"})):
        net = CPNet.from_rules(domains, [*rules, last])
        net.write_xml(tmp_path / "net.xml")
        for each in (net, read_xml(tmp_path / "net.xml")):
            for p in "01":
                better, worse = (dict(zip("pxyz", p + x, strict=True)) for x in ("100", "001"))
                assert each.dominates(better, worse).answer is (p == "1")


@kinds
def test_every_consistent_net_has_a_report(kind):
    for net, twin in consistent_nets(kind)[:3]:
        page = html(net, items=twin.outcomes[:3])
        arrows = [f"{parent} → {name}" for name, own in net.parents.items() for parent in own]
        assert all(each in page for each in (*net.attributes, *arrows))


def test_indifferent_outcomes_are_explained_as_such():
    net = CPNet.from_rules({"x": [0, 1], "y": [0, 1]}, [("x", [(0, 1)])])
    assert "are level. The net says so" in str(net.why({"x": 0, "y": 0}, {"x": 1, "y": 0}))
    assert "does not prove it" in str(net.why({"x": 0, "y": 0}, {"x": 0, "y": 1}))


def test_the_pac_learner_names_importance_that_turns_round():
    turning = ["b matters more than c, if a is 0", "c matters more than b, if a is 1"]
    orders = dict.fromkeys("abc", (1, 0))
    net = CPNet.from_rules(orders, [*orders.items(), *turning])
    with pytest.raises(PreflearnError, match="where importance turns round"):
        cpnet.pac_learn(cpnet.Oracle(net, cpnet.nearby_pairs(net, 3)), 0.1, 0.05, 2)


def test_bad_constraints_are_refused():
    net = CPNet.from_rules(CAR, RULES)
    with pytest.raises(PreflearnError, match="with the fixed values is forbidden"):
        net.best({"engine": "ev"}, [{"engine": "ev"}])
    with pytest.raises(PreflearnError, match="'steam' is not a value"):
        net.best(forbid=[{"engine": "steam"}])
    with pytest.raises(PreflearnError, match="expected mappings"):
        net.best(forbid=["engine"])
    with pytest.raises(PreflearnError, match="every outcome is forbidden"):
        planted_net(30).best(forbid=[{"x1": 0}, {"x1": 1}])


def test_a_deep_net_with_importance_is_ranked_exactly():
    net = planted_net(80, 2, importance=20)
    better, worse = map(net.decode, entailed_pairs(net.tables, 300, 6, np.random.default_rng(0)))
    assert (net.prefers(better, worse) == 1).all()


def test_a_long_ring_is_decided_without_listing_its_outcomes():
    domains = {f"v{at}": [0, 1] for at in range(24)}
    follow = [(f"v{at}", [1, 0], {f"v{(at - 1) % 24}": 1}) for at in range(24)]
    assert CPNet.from_rules(domains, follow).consistency(None)
    follow += [(f"v{at}", [0, 1], {f"v{(at - 1) % 24}": 0}) for at in range(24)]
    ring = CPNet.from_rules(domains, follow)
    found = ring.consistency(None)
    assert not found
    assert ring.dominates(found.outcome, found.outcome, None)
