"""Why one alternative beats another."""

from dataclasses import dataclass, replace

import numpy as np

from preflearn.cpnet.net import CPNet
from preflearn.data.alternatives import Alternatives
from preflearn.data.attributes import level_key
from preflearn.display.tables import TextTable
from preflearn.display.words import number, percent
from preflearn.errors import PreflearnError, listed
from preflearn.fitting.model import FittedModel
from preflearn.model import Model
from preflearn.report import words
from preflearn.utility.model import ScoringModel

_STANDING = {
    True: "The net proves it",
    False: "The net allows this but does not prove it",
    None: "Whether the net proves it is undecided",
}


@dataclass(frozen=True)
class Reason:
    """One term, what the two alternatives have there, and what it adds to the winner's lead."""

    term: str
    winner: str
    loser: str
    lead: float


@dataclass(frozen=True)
class Contrast:
    """``lead`` is 0 where neither wins. Scoring models give ``reasons``, which add up to it.

    CP-nets say whether the answer is ``proven``, and if so give the ``flips`` from loser to winner.
    """

    winner: str
    loser: str
    lead: float
    verdict: str
    probability: float | None = None
    reasons: tuple[Reason, ...] = ()
    proven: bool | None = None
    flips: tuple[str, ...] = ()

    def __str__(self) -> str:
        rows = [(f"{x.lead:+.3f}", x.winner, x.loser, x.term) for x in self.reasons]
        table = (
            ["", str(TextTable(("Lead", self.winner, self.loser, "Term"), rows, "><<<"))]
            if rows
            else []
        )
        steps = [f"{step:3}. {flip}" for step, flip in enumerate(self.flips, 1)]
        return "\n".join([self.verdict, *table, *steps])


def contrast(model: Model, a: Alternatives, b: Alternatives) -> Contrast:
    """The reasons for the order of two single alternatives."""
    if len(a) != 1:
        raise PreflearnError(f"why compares one alternative with one other; got {len(a):,} pairs")
    sides = [(a, "a" if a.names is None else str(a.names[0]))]
    sides.append((b, "b" if b.names is None else str(b.names[0])))
    lead = float(model.lead(a, b)[0])
    (a, winner), (b, loser) = sides[:: -1 if lead < 0 else 1]
    verdict = f"{winner} beats {loser}" if lead else f"{winner} and {loser} are level"
    if isinstance(model, CPNet):
        proof = model.dominates(a.row(0), b.row(0))
        flips = tuple(f"{name} -> {value}" for name, value in proof.flips)
        verdict += f". {_STANDING[proof.answer]}: {proof.reason}."
        return Contrast(winner, loser, abs(lead), verdict, proven=proof.answer, flips=flips)
    assert isinstance(model, ScoringModel)
    chance = float(model.probability(a, b)[0]) if isinstance(model, FittedModel) else None
    verdict += f" by {abs(lead):.3f}" * bool(lead)
    verdict += (
        "."
        if chance is None or not lead
        else f", and is chosen with a probability of {percent(chance)}."
    )
    return Contrast(winner, loser, abs(lead), verdict, chance, _reasons(model, a, b))


def chosen_pair(
    model: Model, table: Alternatives, names: tuple[str, str] | None
) -> tuple[Alternatives, Alternatives]:
    """The two rows with these ids or numbers, or else the best row and the next that differs."""
    table = replace(table, names=table.labels())
    table = table if table.none is None else table.take(np.flatnonzero(~table.none))
    if len(table) < 2:
        raise PreflearnError(f"{table.source} needs two alternatives to compare")
    if names is None:
        order = np.argsort(-model.score(table), kind="stable")
        differs = (table.values[order[1:]] != table.values[order[0]]).any(axis=1)
        rows = [order[0], order[1 + differs.argmax()]]
    else:
        rows = [_row(table, name) for name in names]
    return table.take(np.array(rows[:1])), table.take(np.array(rows[1:]))


def _row(table: Alternatives, name: str) -> int:
    labels = table.labels().tolist()
    keys = labels if name in labels else [level_key(label) for label in labels]
    if (key := name if name in labels else level_key(name)) not in keys:
        raise PreflearnError(f"{table.source} has no item {name!r}; it has {listed(labels)}")
    return int(keys.index(key))


def _reasons(model: ScoringModel, a: Alternatives, b: Alternatives) -> tuple[Reason, ...]:
    leads = (model.contributions(a) - model.contributions(b))[0].tolist()
    rows, reasons = (a.row(0), b.row(0)), []
    for term, lead in zip(model.terms, leads, strict=True):
        if lead:
            winner, loser = (", ".join(number(x[n]) for n in term.attributes) for x in rows)
            name = words.term_words(model, term) if term.attributes[1:] else term.attributes[0]
            reasons.append(Reason(name, winner, loser, lead))
    return tuple(sorted(reasons, key=lambda reason: -reason.lead))
