"""Whether "settled" can be trusted, and interviews of people unlike the planted Choquet model."""

import numpy as np

from benchmarks.harness import Figure
from preflearn.elicit import Interview
from tests.elicit.respondents import agreement, conduct, dinners, planted_items, respondent

PEOPLE, MOST_QUESTIONS = 25, 40


def settling(**errors):
    counts, right = [], 0
    for seed in range(PEOPLE):
        table, truth, _ = planted_items(seed, items=30)
        interview, verdict = Interview(table, seed=seed), respondent(truth, seed, **errors)
        while not interview.standing.settled and len(interview.answers) < MOST_QUESTIONS:
            conduct(interview, verdict, 1)
        if interview.standing.settled:
            counts.append(len(interview.answers))
            right += interview.standing.best == truth.argmax()
    return (
        f"{len(counts)} of {PEOPLE} settled, after a median of {np.median(counts):.0f} answers; "
        f"{right} on the true best"
    )


def figures():
    for case, errors in (("no wrong answers", {}), ("10% wrong answers", {"wrong": 0.1})):
        yield Figure(f"30 items, up to {MOST_QUESTIONS} questions, {case}", settling(**errors))
    for case, person, errors in (
        ("an additive person", {"interactions": 0}, {}),
        ("a person who takes maxima", {"shape": "max"}, {}),
        ("a person who takes products", {"shape": "product"}, {}),
        ("noise of 0.03 on each score", {}, {"noise": 0.03}),
    ):
        shares = []
        for seed in range(12):
            table, truth, _ = planted_items(seed, **person)
            interview = conduct(Interview(table, seed=seed), respondent(truth, seed, **errors), 20)
            shares.append(agreement(interview.standing.scores, truth))
        yield Figure(f"pairs ordered rightly after 20 questions, {case}", f"{np.mean(shares):.1%}")
    for family in ("auto", "gai"):
        shares = []
        for seed in range(12):
            table, truth = dinners(seed=seed)
            interview = conduct(Interview(table, family, seed=seed), respondent(truth), 20)
            shares.append(agreement(interview.standing.scores, truth))
        case = f"a person with a conditional taste, `{family}`"
        yield Figure(f"pairs ordered rightly after 20 questions, {case}", f"{np.mean(shares):.1%}")
