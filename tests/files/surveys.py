"""Simulated surveys, written out in each layout, and the comparisons that they imply."""

import csv
import io
from collections import Counter
from itertools import combinations

import numpy as np

ATTRIBUTES = ("price", "rooms", "breakfast", "pool")


def survey(seed, people=3, tasks=4, size=2):
    """A list of (respondent, task, alternatives), with the alternatives best first."""
    rng = np.random.default_rng(seed)

    def hotel():
        return (
            int(rng.integers(80, 400)) + 0.25,
            int(rng.integers(1, 5)),
            str(rng.choice(["None", "Café", "Full, hot"])),
            str(rng.choice(["Indoor", "Roof"])),
        )

    return [
        (f"p{person}", task + 1, [hotel() for _ in range(size)])
        for person in range(people)
        for task in range(tasks)
    ]


def implied(answers, ranked=False):
    """The obvious twin of the reader: each comparison as (respondent, better, worse)."""
    return Counter(
        (person, *pair)
        for person, _, (best, *others) in answers
        for pair in (combinations([best, *others], 2) if ranked else ((best, x) for x in others))
    )


def found(data, attributes=ATTRIBUTES):
    """Comparisons in the form that `implied` gives."""
    rows = [data.alternatives.row(row) for row in range(len(data.alternatives))]
    values = [tuple(row[name] for name in attributes) for row in rows]
    people = [None] * len(data) if data.group is None else [data.respondents[x] for x in data.group]
    return Counter(
        (person, values[better], values[worse])
        for person, better, worse in zip(people, data.better, data.worse, strict=True)
    )


def long_rows(answers, answer="chosen"):
    return [["respondent", "task", answer, *ATTRIBUTES]] + [
        [person, task, place + 1 if answer == "rank" else int(place == 0), *hotel]
        for person, task, hotels in answers
        for place, hotel in enumerate(hotels)
    ]


def wide_rows(answers, pattern="{name}_{letter}", choice="{letter}"):
    size = len(answers[0][2])
    labels = [{"letter": "ABCDEF"[at], "number": at + 1} for at in range(size)]
    names = [pattern.format(name=name, **label) for label in labels for name in ATTRIBUTES]
    rows = [["respondent", "choice", *names]]
    for turn, (person, _, hotels) in enumerate(answers):
        at = turn % size
        shown = [*hotels[1 : at + 1], hotels[0], *hotels[at + 1 :]]
        rows.append([person, choice.format(**labels[at]), *(x for hotel in shown for x in hotel)])
    return rows


def pair_rows(answers):
    """The pairs, and the table of items."""
    ids = {hotel: None for *_, hotels in answers for hotel in hotels}
    ids = {hotel: f"H{number:03}" for number, hotel in enumerate(ids)}
    pairs = [[who, ids[best], ids[x]] for who, _, (best, *others) in answers for x in others]
    items = [[name, *hotel] for hotel, name in ids.items()]
    return [["respondent", "winner", "loser"], *pairs], [["id", *ATTRIBUTES], *items]


def text(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return buffer.getvalue()


def stream(rows, **dialect):
    return io.StringIO(text(rows, **dialect))


def typed(table):
    """A table typed in a test, with a space or a line break between its rows."""
    return io.StringIO(
        "\n".join(line.strip() for line in table.strip().split("\n" if "\n" in table else " "))
    )


def column(data, name):
    """(better, worse) values of one attribute, for each comparison."""
    row = data.alternatives.row
    return [(row(b)[name], row(w)[name]) for b, w in zip(data.better, data.worse, strict=True)]
