from collections import Counter
from dataclasses import replace
from itertools import combinations, permutations
from math import log

import numpy as np
import pytest
from scipy.optimize import minimize

import preflearn
from preflearn import Comparisons, PreflearnError
from preflearn.cpnet import NoNetError, agreement, learn
from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.learners.limits import Limits
from preflearn.cpnet.learners.logit import Logit
from preflearn.cpnet.learners.order_search import best_parents
from preflearn.cpnet.learners.paths import Paths
from preflearn.cpnet.learners.swaps import Swaps, likely_parents
from preflearn.cpnet.learners.training import TrainingData
from preflearn.cpnet.planted import planted_comparisons, planted_net
from tests.cpnet.exhaustive import accuracy, edges, pairs_of, plain_standings, random_pairs


def survey(count=1500, seed=0):
    """Noisy choices between random meals; the dish decides which wine is better."""
    rng = np.random.default_rng(seed)
    dish, wine = rng.integers(2, size=(2, 2, count))
    price, stars = rng.uniform(10, 50, (2, count)), rng.choice([1, 2, 4], (2, count))
    worth = 3.0 * dish + 1.5 * (dish == wine) - price / 20 + stars / 2 + rng.gumbel(size=dish.shape)
    columns = {
        "dish": np.array(["fish", "meat"])[dish],
        "wine": np.array(["white", "red"])[wine],
        "price": price,
        "stars": stars,
    }
    winner, rows = worth.argmax(axis=0), np.arange(count)
    return Comparisons(
        *({x: c[side, rows] for x, c in columns.items()} for side in (winner, 1 - winner))
    )


def with_gaps(data, share):
    values = data.alternatives.values.copy()
    values[np.random.default_rng(0).random(values.shape) < share] = np.nan
    return data.replace(alternatives=replace(data.alternatives, values=values))


def random_swaps(rng, sizes, variable, count):
    others = rng.integers(sizes, size=(count, len(sizes))).T.astype(np.int8).copy()
    leaning = others[rng.choice(len(sizes), 2, replace=False)].sum(axis=0)
    high = (leaning + (rng.random(count) < 0.1)) % sizes[variable]
    low = (high + rng.integers(1, sizes[variable], count)) % sizes[variable]
    return Swaps(variable, sizes, others, high, low, rng.integers(1, 3, count).astype(float))


def test_scores_are_the_likelihood_summed_over_both_directions_of_each_statement():
    swaps = random_swaps(np.random.default_rng(0), (3, 2, 4, 2), 0, 40)
    for parents in [(), (1,), (2, 3), (1, 2, 3)]:
        wins = Counter()
        for held, x, y, weight in zip(swaps.others.T, *swaps[3:], strict=True):
            wins[tuple(held[list(parents)]), x, y] += weight
        counts = [(wins[u, x, y], wins[u, y, x]) for u, x, y in {(u, *sorted(p)) for u, *p in wins}]
        expected = sum(log((0.8**a * 0.2**b + 0.2**a * 0.8**b) / 2) for a, b in counts)
        score = swaps.scores(np.array([[*parents, -1]]), 0.2)[0] + swaps.weight.sum() * log(0.8)
        assert score == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_the_order_search_finds_the_best_acyclic_choice(seed):
    rng, sizes = np.random.default_rng(seed), (2,) * 5
    swaps = [random_swaps(rng, sizes, variable, 60) for variable in range(5)]
    limits = Limits.of(list("abcde"), 2)
    scores = []
    for own, optional in zip(swaps, limits.optional, strict=True):
        sets, values = likely_parents(own, (), optional, 2, 0.1, 10**7)
        scores.append({tuple(s[s >= 0]): value for s, value in zip(sets, values, strict=True)})
    best = max(
        sum(
            max(x for s, x in scores[v].items() if set(s) <= set(order[:i]))
            for i, v in enumerate(order)
        )
        for order in permutations(range(5))
    )
    chosen = best_parents(swaps, limits, 0.1, 10**8, rng)
    assert sum(own[s] for own, s in zip(scores, chosen, strict=True)) == pytest.approx(
        best, abs=0.01
    )


def test_redrawn_paths_still_lead_from_the_worse_outcome_to_the_better():
    rng, tables = np.random.default_rng(0), planted_net(5, 2, values=3).tables
    better, worse = np.array(random_pairs(rng, (3,) * 5, 200), dtype=np.int8)
    evidence = Evidence(better, worse, np.ones(200), np.arange(200), (3,) * 5)
    paths = Paths(evidence, rng)
    paths.redraw(tables.parents, [np.where(above, 0.3, 0.01) for above in tables.cpts], 5)
    assert (paths.lengths > evidence.distances).any()
    for outcome, goal, steps, length in zip(
        worse.copy(), better, paths.steps, paths.lengths, strict=True
    ):
        for variable, value in steps[:length]:
            assert outcome[variable] != value
            outcome[variable] = value
        assert (outcome == goal).all()


def test_reversed_swaps_do_not_hide_the_net():
    truth = planted_net(12, 3)
    net = learn(planted_comparisons(truth, 5000, noise=0.1))
    assert edges(net) == edges(truth)
    assert accuracy(net, planted_comparisons(truth, 1000, seed=1)) == 1
    rows = [row for variable in net.variables for row in variable.rows]
    assert sum(row.support for row in rows) == net.learning.entailed
    assert sum(row.against for row in rows) == net.learning.contradicted > 400
    assert (net.learning.method, net.learning.given_up) == ("tolerant", ())


def test_auto_drops_the_edges_that_the_transparent_learner_invents():
    kept = []
    for seed in range(10):
        data = planted_comparisons(planted_net(12, 0, seed=seed), 100, noise=0.1, seed=seed)
        net = learn(data)
        kept.append(len(edges(net)))
        if net.learning.given_up:
            assert "predicts held-out comparisons as well" in net.learning.given_up[0]
            assert len(edges(learn(data, method="transparent"))) > kept[-1]
        else:
            with pytest.raises(PreflearnError, match="could not be placed"):
                learn(data, method="transparent")
    assert np.mean(kept) <= 1


@pytest.mark.parametrize("seed", range(3))
def test_pairs_that_are_not_transparent_are_entailed(seed):
    data = planted_comparisons(planted_net(10, 3, seed=seed), 100, flips=8, seed=seed)
    assert plain_standings(learn(data, method="tolerant"), data).count("entailed") >= 97


@pytest.mark.parametrize(("values", "seed"), [(2, 0), (2, 1), (3, 0), (3, 1)])
def test_long_chains_are_not_mistaken_for_trade_offs(values, seed):
    walks = planted_comparisons(planted_net(10, 3, values=values, seed=seed), 400, flips=8)
    table = walks.alternatives.values
    apart = (table[walks.better] != table[walks.worse]).sum(axis=1)
    data = walks.take(np.argsort(-apart, kind="stable")[:100])
    assert learn(data, method="tolerant").learning.entailed >= 95


def test_an_entailed_comparison_counts_against_no_row():
    net = learn(pairs_of("a1b1c1 > a2b2c2, a1b1c2 > a1b1c1, a2b2c2 > a2b2c1"))
    assert net.learning.entailed == 3
    assert not any(row.against for variable in net.variables for row in variable.rows)


def test_only_a_ranking_reads_a_new_number_as_the_nearest():
    net = learn(survey(600))
    meal = {"dish": "fish", "wine": "red", "price": 20}
    with pytest.raises(PreflearnError, match="'5' is not a value of 'stars'"):
        net.dominates({**meal, "stars": 5}, {**meal, "stars": 4})
    drawn = planted_comparisons(net, 50).alternatives
    assert set(drawn.values[:, 3]) == {1, 2, 4}


def test_the_report_matches_plain_search():
    data = planted_comparisons(planted_net(5, 2, values=3), 150, flips=5, noise=0.15)
    net = learn(data, max_parents=1)
    expected = plain_standings(net, data)
    assert agreement(net, data)["standing"].to_list() == expected
    counts = {
        word: getattr(net.learning, word) for word in ("entailed", "consistent", "contradicted")
    }
    assert counts == Counter(expected)


def test_the_logit_finds_the_posterior_mode_and_laplaces_evidence():
    evidence = TrainingData.of(survey(300), None, 3).evidence
    logit = Logit(evidence, [False, False, True, True])
    fit = logit.fit(logit.fit(None, logit.main_effects()), [logit.interaction(1, (), 0)])
    sides = (evidence.better, evidence.worse)
    better, worse = (np.hstack([x.features(side) for x in fit.effects]) for side in sides)
    design, weight = better - worse, evidence.weight
    mode = minimize(lambda b: weight @ np.logaddexp(0, -design @ b) + b @ b / 2, np.zeros(fit.size))
    curvature = weight / (2 + 2 * np.cosh(design @ mode.x))
    spread = np.linalg.slogdet(design.T * curvature @ design + np.eye(fit.size))[1]
    assert fit.optimum.point == pytest.approx(mode.x, abs=2e-3)
    assert fit.curvature == pytest.approx(curvature, rel=0.01)
    assert fit.log_evidence == pytest.approx(-mode.fun - spread / 2, abs=0.05)


def test_a_survey_gives_the_one_true_edge_and_named_bands():
    net = learn(survey())
    assert edges(net) == {("dish", "wine")}
    assert net.best({"dish": "fish"})["wine"] == "white"
    assert net.best()["price"].startswith("very low (under 1")
    assert accuracy(net, survey(seed=1)) > 0.77
    meal = {"dish": "fish", "wine": "red", "price": 99}
    assert net.score({**meal, "stars": 5}) == net.score({**meal, "stars": 4})


@pytest.mark.parametrize("flips", [1, 4, None])
def test_required_and_forbidden_edges_hold_in_every_tolerant_learner(flips):
    if flips:
        data = planted_comparisons(planted_net(5, 2), 400, flips=flips, noise=0.05)
    else:
        data = survey(600)
    found = sorted(edges(learn(data, method="tolerant")))
    require, forbid = [found[0][::-1]], [found[-1]]
    constrained = edges(learn(data, 2, "tolerant", require=require, forbid=forbid))
    assert require[0] in constrained
    assert forbid[0] not in constrained


@pytest.mark.parametrize("flips", [1, 4, None])
def test_the_order_of_the_rows_does_not_matter(flips):
    data = (
        planted_comparisons(planted_net(6, 2), 150, flips=flips, noise=0.05)
        if flips
        else survey(300)
    )
    rng = np.random.default_rng(0)
    data = data.replace(weight=rng.integers(1, 4, len(data)) / 3)
    assert learn(data.take(rng.permutation(len(data)))) == learn(data)


def test_all_pairs_among_a_few_ratings_invent_no_edge():
    rng = np.random.default_rng(0)
    table = {f"x{number}": rng.integers(3, size=150) for number in range(6)}
    rating = sum(table.values()) + rng.normal(0, 2, 150)
    net = learn(preflearn.read({**table, "rating": rating}), prove=False)
    assert net.learning.comparisons > 10_000
    assert edges(net) == set()


def test_bands_take_the_users_cuts_and_names():
    net = learn(survey(300), bands={"price": ["cheap", 20, "fair", 35.5, "dear"], "stars": [2]})
    assert (net.variables[2].values, net.variables[2].cuts) == (
        ("cheap", "fair", "dear"),
        (20, 35.5),
    )
    assert net.variables[3].values == ("low (under 2)", "high (2 or more)")
    for wrong in ([30, 20], ["cheap", 20], [], [float("nan")]):
        with pytest.raises(PreflearnError, match="the bands of 'price': expected"):
            learn(survey(300), bands={"price": wrong})


def test_outcomes_that_are_equal_or_become_so_are_counted():
    data = Comparisons({"price": [1, 2, 3, 3]}, {"price": [9, 3, 8, 3]})
    learning = learn(data, bands={"price": [5]}).learning
    assert (learning.entailed, learning.consistent) == (2, 2)
    assert learning.given_up == (
        "Left out 1 comparison of an outcome with itself.",
        "Left out 1 comparison of outcomes that fall in the same bands.",
    )


@pytest.mark.parametrize(
    ("method", "noise", "flips"), [("transparent", 0, 1), ("auto", 0.05, 1), ("auto", 0, 3)]
)
def test_missing_values_do_not_hide_the_net(method, noise, flips):
    truth = planted_net(6, 2)
    data = with_gaps(planted_comparisons(truth, 2000, flips=flips, noise=noise), 0.05)
    net = learn(data, method=method)
    assert edges(net) == edges(truth)
    incomplete = data.alternatives.incomplete()
    assert net.learning.incomplete == (incomplete[data.better] | incomplete[data.worse]).sum()


def test_fit_measures_a_net_despite_missing_values():
    net = preflearn.fit(with_gaps(survey(600), 0.05), model="cpnet")
    assert 0.7 < net.guarantee.lower < net.guarantee.accuracy < 0.9


def test_a_negative_example_changes_a_chosen_row_or_adds_an_edge():
    data = pairs_of("a1b1 > a2b1, a1b1 > a1b2")
    assert edges(learn(data, method="transparent")) == set()
    negative = pairs_of("a2b2 > a2b1")
    net = learn(data, method="transparent", negative=negative)
    assert set(plain_standings(net, data)) == {"entailed"}
    assert "contradicted" not in plain_standings(net, negative)
    with pytest.raises(NoNetError, match="row 0: every net found"):
        learn(data, method="transparent", negative=pairs_of("a1b2 > a1b1"))


@pytest.mark.parametrize("method", ["transparent", "tolerant", "auto"])
@pytest.mark.parametrize("values", [2, 3])
def test_no_net_entails_the_reverse_of_a_negative_example(method, values):
    mended = 0
    for seed in range(15):
        data = planted_comparisons(planted_net(4, 1, values=values, seed=seed), 25, seed=seed)
        negative = Comparisons(*random_pairs(np.random.default_rng(seed), (values,) * 4, 5))
        try:
            net = learn(data, method=method, negative=negative)
        except NoNetError:
            assert method == "transparent"
            continue
        assert "contradicted" not in plain_standings(net, negative)
        assert method != "transparent" or set(plain_standings(net, data)) == {"entailed"}
        mended += "contradicted" in plain_standings(learn(data, method=method), negative)
    assert mended


@pytest.mark.parametrize("flips", [1, 4])
def test_at_the_time_limit_the_tolerant_learner_returns_what_it_has(flips):
    net = learn(planted_comparisons(planted_net(8), 300, flips=flips, noise=0.1), time_limit=1e-9)
    assert "The time limit ended the search; a better net may exist." in net.learning.given_up


def test_odd_little_tables_never_fail():
    rng = np.random.default_rng(0)
    for count, variables in combinations([1, 2, 3, 7, 25], 2):
        for shape in ((count, variables), (variables, count)):
            better, worse = rng.integers(rng.integers(1, 5, shape[1]), size=(2, *shape))
            better[0, 0] = 9
            net = learn(Comparisons(better, worse), max_parents=int(rng.integers(3)))
            assert net.learning.comparisons == shape[0]
