"""How often the guarantee is broken on simulated problems, and how much it gives away."""

import numpy as np
from joblib import Parallel, delayed

import preflearn
from benchmarks.harness import Figure
from preflearn.mobius.planted import planted_comparisons, planted_model

PROBLEMS = 200


def separate_pairs(truth, count, seed):
    return planted_comparisons(truth, count, seed=seed)


def repeated_respondents(truth, count, seed, answers=20):
    """Each respondent departs from the truth by weights of their own, and has their own noise."""
    rng, people = np.random.default_rng([seed, 2]), count // answers
    group = np.arange(people).repeat(answers)
    a, b = rng.random((2, count, len(truth.schema)))
    own = rng.normal(0, 0.06, (people, len(truth.schema)))[group]
    noise = rng.normal(0, rng.uniform(0.01, 0.1, people)[group])
    wins = (truth.lead(a, b) + ((a - b) * own).sum(axis=1) + noise > 0)[:, None]
    return preflearn.Comparisons(np.where(wins, a, b), np.where(wins, b, a), group=group)


def shared_alternatives(truth, count, seed):
    """Pairs among noisily rated rows, each of which is in about eight."""
    rng = np.random.default_rng([seed, 3])
    rows = rng.random((count // 4, len(truth.schema)))
    rating = truth.score(rows) + rng.normal(0, 0.03, len(rows))
    a = rng.integers(len(rows), size=count)
    b = (a + rng.integers(1, len(rows), size=count)) % len(rows)
    wins = rating[a] > rating[b]
    return preflearn.Comparisons(rows[np.where(wins, a, b)], rows[np.where(wins, b, a)])


def trial(draw, seed):
    truth = planted_model(4 + seed % 6, seed=seed)
    model = preflearn.fit(draw(truth, 500, seed), seed=seed, resamples=0)
    fresh = draw(truth, 40_000, PROBLEMS + seed)
    return model.guarantee.lower, np.mean(model.prefers(*fresh.sides()) > 0)


def figures():
    for draw in (separate_pairs, repeated_respondents, shared_alternatives):
        lower, true = np.array(Parallel(-1)(delayed(trial)(draw, x) for x in range(PROBLEMS))).T
        broken, gap = int((lower > true).sum()), 100 * (true - lower).mean()
        asked = draw is not shared_alternatives
        yield Figure(
            f"{PROBLEMS} problems of 500 pairs, {draw.__name__.replace('_', ' ')}",
            f"broken {broken} times; {gap:.1f} points under the true accuracy",
            "at most 16; within 9 points" * asked,
            (broken <= 16 and gap <= 9) if asked else None,
        )
