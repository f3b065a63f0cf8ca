"""Decisions by simulated choosers: are they right, quick, and soon settled?"""

import time

import numpy as np

from benchmarks.harness import Figure, yardstick
from preflearn import decide
from preflearn.decision.extremes import Extremes
from preflearn.elicit import Interview
from preflearn.mobius import broken_judgements, solve
from preflearn.mobius.compatible import LEAST_MARGIN
from preflearn.mobius.problem import Problem
from preflearn.mobius.scales import Scales
from tests.decision.choosers import chooser

KINDS = {"curved": "additive choosers with curved scales", "choquet": "Choquet choosers"}


def errors(case):
    """Firm answers, the false ones, true ranks outside their range, and how the favourite fares."""
    decision = decide(case.judgements(), case.items, case.directions)
    firm = [x for x in decision.pairs.rows() if x[2] != "possibly"]
    truth = {str(k + 1): score for k, score in enumerate(case.truth)}
    false = sum(x != ("necessarily" if truth[a] > truth[b] else "never") for a, b, x in firm)
    best, worst, shares = (decision.table[x].to_numpy() for x in decision.table.columns[1:4])
    outside = ((case.ranks < best) | (case.ranks > worst)).sum()
    return len(firm), false, outside, shares.max(), case.truth[shares.argmax()] == case.truth.max()


def chosen_questions(case):
    interview = Interview(case.items, directions=case.directions, regret=0)
    while not interview.exhausted:
        i, j = interview.question()
        interview.answer(i, j, 1 if case.truth[i] > case.truth[j] else -1)
    assert interview.standing.best == case.truth.argmax()
    return len(interview.answers)


def relation(case, pairs):
    """The necessary relation after some answers."""
    scales = Scales(directions=case.directions)
    problem = Problem.of(
        case.judgements(pairs), "min", 0, LEAST_MARGIN, None, scales, {"items": case.items}
    )
    extremes = Extremes(problem, [], problem.unit_values(case.items), np.inf)
    extremes.find_relation()
    return extremes.at_least_as_good


def random_questions(case):
    """How many of ``case.pairs`` it takes, and how many of those were open when they came."""
    asked, above = [case.pairs[0]], relation(case, case.pairs[:1])
    for count, (a, b) in enumerate(case.pairs[1:], 2):
        if not (above[a, b] or above[b, a]):
            asked.append((a, b))
            if (above := relation(case, asked)).all(axis=1).any():
                return count, len(asked)
    raise AssertionError("all pairs settle the winner")


def seconds(case, **options):
    given, began = (case.judgements(), case.items, case.directions), time.process_time()
    assert decide(*given, time_limit=np.inf, **options).exact
    return time.process_time() - began


def figures():
    runs = []
    for kind, words in KINDS.items():
        cases = [chooser(kind, seed, judgements=(10, 25, 50)[seed % 3]) for seed in range(30)]
        runs += (found := [errors(case) for case in cases])
        firm, false, outside = np.sum(found, axis=0)[:3].astype(int)
        yield Figure(
            f"30 {words}, 15 items, 7 criteria, 10 to 50 judgements",
            f"{false} of {firm:,} firm answers false; {outside} of 450 true ranks out of range",
            "none",
            not (false or outside),
        )
    share, right = np.mean(runs, axis=0)[3:]
    yield Figure(
        "the same 60: the item with the largest share",
        f"{share:.0%} on average; the true best in {right:.0%}",
    )
    few = [chooser(kind, seed) for kind in KINDS for seed in range(30)]
    models = ((solve(x.judgements(), directions=x.directions, monotone=True), x) for x in few)
    broken = sum(len(broken_judgements(model, x.judgements())) for model, x in models)
    yield Figure(
        "`solve --monotone`, 60 choosers, 10 judgements each",
        f"{broken} broken",
        "none",
        not broken,
    )
    began = time.process_time()
    yardstick.__wrapped__()  # Three solves, timed here by the processor's clock, as `decide` is.
    unit = (time.process_time() - began) / 3
    yield Figure("the yardstick", f"{unit:.1f} s")
    for items, judgements, seeds, most in ((15, 10, 5, 0.1), (100, 50, 2, 2)):
        cases = [chooser(x, seed, items, 7, judgements) for x in KINDS for seed in range(seeds)]
        slowest = max(map(seconds, cases))
        yield Figure(
            f"`decide`, {items} items, 7 criteria, {judgements} judgements, worst of {len(cases)}",
            f"{slowest:.2f} s, {slowest / unit:.3f} yardsticks",
            f"{most} yardsticks",
            slowest <= most * unit,
        )
    straight = seconds(chooser("choquet", 1, 50, 7, 30), straight=True)
    yield Figure("`decide --straight`, 50 items, 7 criteria, 30 judgements", f"{straight:.1f} s")
    cases = [chooser(kind, seed, judgements=105) for kind in KINDS for seed in range(6)]
    chosen = np.mean([chosen_questions(case) for case in cases])
    random, open_ = np.mean([random_questions(case) for case in cases], axis=0)
    yield Figure(
        "questions until the winner is certain, 15 items, 7 criteria, mean of 12 choosers",
        f"{chosen:.1f} chosen; {random:.1f} random, of which {open_:.1f} were still open",
        "half as many as random",
        bool(2 * chosen <= random),
    )
