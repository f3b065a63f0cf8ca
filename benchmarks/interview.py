"""Interviews and online learning, with simulated respondents."""

import time

import numpy as np

import preflearn
from benchmarks.harness import Figure, timed
from preflearn.elicit import Interview, OnlineLearner
from preflearn.mobius.planted import planted_comparisons, planted_model
from tests.elicit.respondents import agreement, conduct, planted_items, respondent

SEEDS = range(100, 112)


def chosen_agreement(questions, declared=False, **errors):
    shares = []
    for seed in SEEDS:
        table, truth, directions = planted_items(seed)
        interview = Interview(table, directions=directions if declared else None, seed=seed)
        conduct(interview, respondent(truth, seed, **errors), questions)
        shares.append(agreement(interview.model.score(table), truth))
    return np.mean(shares)


def random_agreement(questions, declared=False, **errors):
    shares = []
    for seed in SEEDS:
        table, truth, directions = planted_items(seed)
        rng, verdict = np.random.default_rng(seed), respondent(truth, seed, **errors)
        pairs = [rng.choice(len(table), 2, replace=False) for _ in range(questions)]
        better, worse = np.array([pair[:: verdict(*pair) or 1] for pair in pairs]).T
        data = preflearn.Comparisons(table[better], table[worse])
        model = preflearn.fit(data, directions=directions if declared else None, resamples=0)
        shares.append(agreement(model.score(table), truth))
    return np.mean(shares)


def ordering(case, questions, least=0.0, **options):
    ours, baseline = chosen_agreement(questions, **options), random_agreement(60, **options)
    return Figure(
        f"pairs ordered rightly, 200 items, 6 attributes, {questions} chosen questions, {case}",
        f"{ours:.1%}; a fit on 60 random ones {baseline:.1%}",
        "as many as the fit" + (f", and {least:.0%}" if least else ""),
        ours >= max(baseline, least),
    )


def question_seconds(items, attributes):
    table, truth, _ = planted_items(0, items, attributes)
    interview, verdict = Interview(table), respondent(truth)
    return [timed(lambda: conduct(interview, verdict, 1))[0] for _ in range(20)]


def figures():
    yield ordering("directions learned", 20, 0.90)
    yield ordering("directions declared", 20, 0.92, declared=True)
    yield ordering("10% wrong answers", 30, wrong=0.1)
    for items, attributes in ((1000, 10), (20, 4), (100_000, 10), (1000, 30)):
        seconds = question_seconds(items, attributes)
        aimed = (items, attributes) == (1000, 10)
        yield Figure(
            f"the next question, {items:,} items, {attributes} attributes",
            f"median {1000 * np.median(seconds):.0f} ms, slowest {1000 * max(seconds):.0f} ms",
            "100 ms" if aimed else "",
            np.median(seconds) <= 0.1 if aimed else None,
        )
    data = planted_comparisons(planted_model(6), 5000, noise=0)
    began = time.perf_counter()
    learner = OnlineLearner(data.alternatives).follow(data)
    rate, last = len(data) / (time.perf_counter() - began), learner.record()[-1]
    yield Figure(
        "online, 5,000 comparisons without noise, 6 attributes",
        f"{learner.mistakes} mistakes, {last.mistakes} in the last 1,000; {rate:,.0f} a second",
    )
