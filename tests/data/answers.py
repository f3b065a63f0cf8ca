"""Simulated responses of every kind, and what they say when spelt out by loops."""

from collections import Counter
from dataclasses import replace

import numpy as np

from preflearn import Comparisons
from preflearn.data.alternatives import as_alternatives
from preflearn.data.responses import Responses

KINDS = ("choice", "ranking", "top", "best-worst", "mixed", "ratings")


def places(kind, size, rng):
    """One task's places, and which of them are unranked."""
    place = np.arange(size)
    kind = rng.choice(KINDS[:4]) if kind == "mixed" else kind
    if kind == "ranking":
        return rng.integers(size, size=size), place < 0
    if kind == "best-worst":
        middle = (place > 0) & (place < size - 1)
        return np.where(middle, 1, place), middle
    top = 1 if kind == "choice" else 2
    return np.minimum(place, top), place >= top


def simulated(seed, kind, *, tasks=30, items=12, people=None, counts=False, levels=3):
    rng = np.random.default_rng(seed)
    table = as_alternatives(rng.integers(levels, size=(items, 4)))
    group = None if people is None else rng.integers(people, size=tasks)
    weight = rng.integers(1, 4 if counts else 2, size=tasks) * 1.0
    if kind == "ratings":
        rater = np.zeros(tasks, dtype=int) if group is None else group
        rows, rating = rng.integers(items, size=tasks), rng.integers(4, size=tasks) * 1.0
        responses = Responses.from_ratings(rows, rating, rater, weight=weight, group=group)
    else:
        sizes = rng.integers(2, 6, size=tasks)
        task = np.repeat(np.arange(tasks), sizes)
        rows = np.concatenate([rng.choice(items, size, replace=False) for size in sizes])
        place, unranked = map(
            np.concatenate, zip(*(places(kind, n, rng) for n in sizes), strict=True)
        )
        group = None if group is None else group[task]
        responses = Responses.from_places(
            rows, task, place, unranked, weight=weight[task], group=group
        )
    layout = {"ratings": "ratings", "ranking": "ranking"}.get(kind, "long")
    names = tuple(f"p{person}" for person in range(people or 0))
    return Comparisons.of(table, responses, respondents=names, layout=layout)


def entry_pairs(responses):
    """(better entry, worse entry, tie) for each pair that is implied."""
    r, entries = responses, range(len(responses.rows))
    if r.rating is not None:
        return [
            (i, j, False)
            for i in entries
            for j in entries
            if r.rater[i] == r.rater[j] and r.rating[i] > r.rating[j]
        ]
    return [
        (i, j, bool(r.tier[i] == r.tier[j]))
        for i in entries
        for j in range(i + 1, r.starts[r.task[i] + 1])
        if r.tier[i] < r.tier[j] or not r.unranked[i]
    ]


def said(data):
    """How often each respondent gave each answer, in the alternatives' values."""
    r, counts = data.responses, Counter()
    for task in range(len(r)):
        entries = sorted(
            (r.tier[e], r.unranked[e], *data.alternatives.values[r.rows[e]])
            for e in range(r.starts[task], r.starts[task + 1])
        )
        who = None if r.group is None else data.respondents[r.group[task]]
        counts[who, None if r.rating is None else r.rating[task], *entries] += r.weight[task]
    return counts


def respelt(data, seed):
    """The same answers with other orders of tasks, entries, rows, columns and ids, and each count
    written out. Also the order of the columns."""
    rng, r, table = np.random.default_rng(seed), data.responses, data.alternatives
    r = r.take(rng.permutation(np.repeat(np.arange(len(r)), r.weight.astype(int))))
    rows, columns = rng.permutation(len(table)), rng.permutation(len(table.schema))
    entries = np.lexsort((rng.random(len(r.rows)), r.tier, r.task))
    r = replace(r, rows=np.argsort(rows)[r.rows[entries]], weight=np.ones(len(r)))
    if r.group is not None:
        group = rng.permutation(len(data.respondents))[r.group]
        r = replace(r, group=group, rater=None if r.rater is None else group)
    return data.with_responses(r, as_alternatives(table.values[rows][:, columns])), columns
