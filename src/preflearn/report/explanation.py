"""A model explained as plain objects, which text, JSON and HTML all render."""

from dataclasses import dataclass

import numpy as np

from preflearn.cpnet.net import CPNet
from preflearn.data.attributes import Attribute
from preflearn.errors import counted
from preflearn.fitting.model import FittedModel, Trial
from preflearn.model import Guarantee, Model
from preflearn.report import words
from preflearn.utility.effects import PartWorth
from preflearn.utility.model import Certificate, ScoringModel
from preflearn.utility.values import ValueFunction

SHOWN_TERMS = 12
"""A formula shows at least this many terms, and every attribute's own; the rest are summed up."""

_SLIGHT = 0.1  # Of an interaction's mass: a smaller average effect has no direction to tell.
_TITLES = {
    "additive": "Additive model",
    "choquet": "Choquet model",
    "multilinear": "Multilinear model",
    "gai": "General additive model",
}


@dataclass(frozen=True)
class AttributeRow:
    """An attribute's importance with its 95% interval, and which of its values are better."""

    name: str
    importance: float
    low: float | None
    high: float | None
    words: str


@dataclass(frozen=True)
class TermRow:
    """A term with a mass. ``found`` is the share of resamples that hold an interaction too."""

    shape: str
    attributes: tuple[str, ...]
    mass: float
    formula: str
    words: str
    found: float | None


@dataclass(frozen=True)
class Explanation:
    """Scoring models fill ``formula`` to ``worths``, CP-nets ``rules``. ``notes`` are sentences."""

    title: str
    family: str
    formula: str = ""
    attributes: tuple[AttributeRow, ...] = ()
    terms: tuple[TermRow, ...] = ()
    worths: tuple[PartWorth, ...] = ()
    rules: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    guarantee: Guarantee | None = None
    certificate: Certificate | None = None
    trials: tuple[Trial, ...] = ()

    @property
    def interactions(self) -> list[TermRow]:
        """The terms of two or more attributes, the largest first."""
        return [term for term in self.terms if len(term.attributes) > 1]

    @property
    def trust(self) -> list[str]:
        """The guarantee, the certificate and what was tried, each as a sentence."""
        sentences = [
            self.guarantee and words.guarantee_words(self.guarantee),
            self.certificate and words.certificate_words(self.certificate),
            len(self.trials) > 1 and words.trial_words(self.trials),
        ]
        return [sentence for sentence in sentences if isinstance(sentence, str)]


def explanation(model: Model) -> Explanation:
    """Everything that there is to say about a model."""
    size = counted(len(model.schema), "attribute")
    if isinstance(model, CPNet):
        return Explanation(
            f"CP-net of {size}",
            "cpnet",
            rules=tuple(model.sentences()),
            notes=tuple(words.learning_words(model.learning)) if model.learning else (),
            guarantee=model.guarantee,
        )
    assert isinstance(model, ScoringModel)
    fitted = model if isinstance(model, FittedModel) else None
    if model.schema[0].kind == "item":
        size = counted(len(model.schema[0].levels), "item")
    source = f", from {counted(fitted.comparisons, 'comparison')}" if fitted else ""
    tastes = {attribute.name: _taste(model, attribute) for attribute in model.schema}
    return Explanation(
        f"{_TITLES[fitted.family] if fitted else 'Scoring model'} of {size}{source}",
        fitted.family if fitted else "mobius",
        formula(model),
        tuple(
            AttributeRow(
                row.attribute, row.importance or 0.0, row.low, row.high, tastes[row.attribute]
            )
            for row in model.importance_rows()
        ),
        _term_rows(model, tastes),
        tuple(model.part_worths()),
        notes=_notes(model),
        guarantee=model.guarantee,
        certificate=model.certificate,
        trials=fitted.trials if fitted else (),
    )


def summary(model: Model) -> str:
    """A scoring model's formula, or else its attributes."""
    return formula(model) if isinstance(model, ScoringModel) else ", ".join(model.attributes)


def formula(model: ScoringModel) -> str:
    """The sum of the terms, each attribute standing for its worth from 0 to 1."""
    terms = sorted(model.terms, key=lambda term: (len(term.attributes) > 1, -abs(term.mass)))
    terms = [term for term in terms if abs(term.mass) > 1e-9]
    own = sum(len(term.attributes) == 1 for term in terms)
    shown = max(own + SHOWN_TERMS // 2, SHOWN_TERMS)
    shown += len(terms) == shown + 1
    parts = [f"{_signed(t.mass)} {words.term_formula(model, t)}" for t in terms[:shown]]
    if rest := terms[shown:]:
        parts.append(f"+ {len(rest)} smaller interactions ({sum(abs(t.mass) for t in rest):.2f})")
    return " ".join(parts).removeprefix("+ ") or "0"


def _signed(mass: float) -> str:
    size = f"{abs(mass):.2f}" if abs(mass) >= 0.005 else f"{abs(mass):.1g}"
    return f"{'−' if mass < 0 else '+'} {size}"


def _taste(model: ScoringModel, attribute: Attribute) -> str:
    points = model.utilities.points(attribute)
    knots = tuple(points.tolist()) if attribute.kind == "number" else ()
    part = model.utilities.average(attribute.name, points)[0]
    if np.ptp(part) < _SLIGHT * max(_conditional_masses(model, attribute.name), default=0):
        return "it depends on other attributes"
    return words.taste(attribute, ValueFunction.through(part, knots))


def _conditional_masses(model: ScoringModel, name: str) -> list[float]:
    """The sizes of the interactions that can turn an attribute's direction round."""
    turning = isinstance(model, FittedModel) and model.family == "gai"
    terms = (term for term in model.terms if name in term.attributes and term.attributes[1:])
    return [abs(term.mass) for term in terms if turning]


def _term_rows(model: ScoringModel, tastes: dict[str, str]) -> tuple[TermRow, ...]:
    selected = model.interaction_rows() if isinstance(model, FittedModel) else []
    found = {t: x.found for t, x in zip(model.terms[len(model.schema) :], selected, strict=False)}
    rows = [
        TermRow(
            term.shape,
            term.attributes,
            term.mass,
            words.term_formula(model, term),
            words.term_words(model, term) if term.attributes[1:] else tastes[term.attributes[0]],
            found.get(term),
        )
        for term in model.terms
        if term.mass
    ]
    return tuple(sorted(rows, key=lambda row: -abs(row.mass)))


def _notes(model: ScoringModel) -> tuple[str, ...]:
    notes = []
    if model.none_score is not None:
        notes.append(f'"None of these" scores {model.none_score:.2f}.')
    if isinstance(model, FittedModel) and model.people is not None:
        people = counted(len(model.people.respondents), "respondent")
        notes.append(f"This is the population's model. It comes with personal ones for {people}.")
    return tuple(notes)
