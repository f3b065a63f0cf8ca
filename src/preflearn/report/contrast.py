"""Why one alternative beats another."""

from dataclasses import dataclass

from preflearn.cpnet.net import CPNet
from preflearn.data.alternatives import Alternatives
from preflearn.errors import PreflearnError
from preflearn.fitting.model import FittedModel
from preflearn.mobius.model import ScoringModel
from preflearn.model import Model
from preflearn.report import words
from preflearn.report.tables import aligned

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
        rows = [(x.term, x.winner, x.loser, f"{x.lead:+.3f}") for x in self.reasons]
        table = ["", *aligned(("", self.winner, self.loser, "lead"), rows, "<<<>")] if rows else []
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
    verdict += "." if chance is None else f", and is chosen with a probability of {chance:.0%}."
    return Contrast(winner, loser, abs(lead), verdict, chance, _reasons(model, a, b))


def _reasons(model: ScoringModel, a: Alternatives, b: Alternatives) -> tuple[Reason, ...]:
    leads = (model.contributions(a) - model.contributions(b))[0].tolist()
    rows, reasons = (a.row(0), b.row(0)), []
    for term, lead in zip(model.terms, leads, strict=True):
        if lead:
            winner, loser = (", ".join(words.number(x[n]) for n in term.attributes) for x in rows)
            name = words.term_words(model, term) if term.attributes[1:] else term.attributes[0]
            reasons.append(Reason(name, winner, loser, lead))
    return tuple(sorted(reasons, key=lambda reason: -reason.lead))
