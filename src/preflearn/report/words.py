"""Scales, terms and guarantees in the user's own names and in plain words."""

import math
from collections.abc import Sequence

import numpy as np

from preflearn.cpnet.record import Learning
from preflearn.data.attributes import Attribute, spelling
from preflearn.display.words import joined, number, percent
from preflearn.errors import counted
from preflearn.fitting.model import Trial
from preflearn.model import Guarantee
from preflearn.utility.model import Certificate, ScoringModel
from preflearn.utility.terms import Term
from preflearn.utility.values import ValueFunction
from preflearn.validation.bound import FEWEST_UNITS

_LISTED_LEVELS = 8
_NOTABLE = 0.1  # Of a curve's height: smaller wiggles are not worth a word.


def taste(attribute: Attribute, scale: ValueFunction) -> str:
    """Which values of an attribute are better."""
    worths = np.array(scale.worths)
    if np.ptp(worths) == 0:
        return "no effect"
    if attribute.kind != "number":
        order = np.argsort(-worths, kind="stable").tolist()
        names = [spelling(attribute.levels[k]) for k in order]
        if len(names) > _LISTED_LEVELS:
            return " > ".join([*names[: _LISTED_LEVELS // 2], "…", *names[-2:]])
        signs = ["", *(" > " if step else " = " for step in np.diff(worths[order]))]
        return "".join(sign + name for sign, name in zip(signs, names, strict=True))
    span = f"{number(scale.knots[0])} to {number(scale.knots[-1])}"
    peak, trough, ends = worths.argmax(), worths.argmin(), worths[[0, -1]]
    above, below = worths[peak] - ends.max(), ends.min() - worths[trough]
    if max(above, below) > _NOTABLE * np.ptp(worths):
        word, place = ("best", peak) if above >= below else ("worst", trough)
        return f"{word} near {number(scale.knots[place])} ({span})"
    way = "higher" if ends[1] > ends[0] else "lower"
    dips = np.abs(np.diff(worths)).sum() - abs(ends[1] - ends[0]) > 2 * _NOTABLE * np.ptp(worths)
    return f"{way} is {'mostly ' * bool(dips)}better ({span}{_steepest(scale)})"


def term_formula(model: ScoringModel, term: Term) -> str:
    """A term without its mass, such as ``min(safety, range)``."""
    if len(term.attributes) == 1:
        return term.attributes[0]
    conditions = _conditions(model, term)
    return f"{term.shape}({', '.join(conditions or term.attributes)})"


def term_words(model: ScoringModel, term: Term) -> str:
    """What an interaction says, such as "both safety and range must be good"."""
    if conditions := _conditions(model, term):
        when = joined(conditions, "or" if term.shape == "max" else "and")
        return f"{'a bonus' if term.mass > 0 else 'a cost'} when {when}"
    names, pair = joined(term.attributes), len(term.attributes) == 2
    if (term.shape == "max") != (term.mass < 0):
        if term.mass < 0:
            return f"{names} overlap: together they add less than apart"
        return f"it is enough that {joined(term.attributes, 'or')} is good"
    if term.shape == "min":
        return f"both {names} must be good" if pair else f"{names} must all be good"
    return f"{names} reinforce each other"


def guarantee_words(guarantee: Guarantee) -> str:
    """How far to trust a model, in one sentence; for a personal model, one more for new people."""
    if (new := guarantee.new_people) is not None:
        whom = "For new respondents" if not new.enough else _UNSEEN[new.unit]
        known = _promise(guarantee, "For new answers of known respondents")
        return f"{known}\n{_promise(new, whom)}"
    if guarantee.unit == "task" and guarantee.units >= FEWEST_UNITS and not guarantee.enough:
        return (
            "There is too little data to promise any accuracy: too few comparisons or distinct "
            f"alternatives. Held-out pairs of those came out {percent(guarantee.accuracy)} right."
        )
    return _promise(guarantee, _UNSEEN[guarantee.unit])


def certificate_words(certificate: Certificate) -> str:
    """Whether a solver's answer is proven."""
    if certificate.optimal:
        return f"Proven optimal, with the objective {certificate.objective:.6g}."
    return (
        f"Not proven optimal: {certificate.reason}. The objective is {certificate.objective:.6g}, "
        f"and the optimum is at least {certificate.lower_bound:.6g}."
    )


def trial_words(trials: Sequence[Trial]) -> str:
    """What validation tried."""
    tried = [f"{x.path} {x.accuracy:.1%}{' (chosen)' if x.chosen else ''}" for x in trials]
    return f"Tried in validation: {', '.join(tried)}."


def learning_words(record: Learning) -> list[str]:
    """How a learned net fits the comparisons that it was given."""
    counts = {
        "entailed": record.entailed,
        "merely consistent": record.consistent,
        "contradicted": record.contradicted,
        "undecided in the time allowed": record.undecided,
        "incomplete": record.incomplete,
    }
    found = joined([f"{count:,} {word}" for word, count in counts.items() if count])
    ties = f" {counted(record.ties, 'tie')} left out." if record.ties else ""
    fit = f"Learned by the {record.method} method from {counted(record.comparisons, 'comparison')}"
    return [f"{fit}{': ' if found else ''}{found}.{ties}", *record.given_up]


_UNSEEN = {
    "respondent": "For new respondents",
    "alternative": "For new alternatives",
    "rating": "For new ratings of these items",
    "task": "For new comparisons of these alternatives",
}


def _promise(guarantee: Guarantee, whom: str) -> str:
    if not guarantee.enough:
        tested = counted(guarantee.comparisons, "comparison")
        return f"{whom}, there is too little data to promise any accuracy ({tested} held out)."
    firsts, doubt = "", "; it may be no better than a coin" * (guarantee.lower <= 0.5)
    if guarantee.first_choice is not None:
        rate = percent(guarantee.first_choice)
        firsts = f" and {rate} of first choices (chance: {guarantee.chance:.0%})"
    return (
        f"{whom}, expect {percent(guarantee.accuracy)} of pairs in the right order "
        f"(at least {math.floor(100 * guarantee.lower)}%, with 95% confidence){firsts}{doubt}."
    )


def _steepest(scale: ValueFunction) -> str:
    """Where a bent curve does most of its rising."""
    knots, worths = np.array(scale.knots), np.array(scale.worths)
    risen = abs(np.interp(knots[[0, -1]].mean(), knots, worths) - worths[0]) / np.ptp(worths)
    if abs(risen - 0.5) < 2 * _NOTABLE:
        return ""
    return f", mostly at the {'low' if risen > 0.5 else 'high'} end"


def _conditions(model: ScoringModel, term: Term) -> list[str]:
    """What each factor asks for; nothing if they all just ask their attribute to be good."""
    own = {t.attributes[0]: t.factors[0][1] for t in model.terms if len(t.attributes) == 1}
    if getattr(model, "family", "") != "gai" and all(own.get(n) == x for n, x in term.factors):
        return []
    attributes = dict(zip(model.attributes, model.schema, strict=True))
    return [_condition(attributes[name], scale) for name, scale in term.factors]


def _condition(attribute: Attribute, scale: ValueFunction) -> str:
    worths, name = np.array(scale.worths), attribute.name
    if attribute.kind == "number":
        if not scale.direction:
            return f"{name} is near {number(scale.knots[worths.argmax()])}"
        if len(worths) == 2 and not (attribute.whole and np.ptp(scale.knots) == 1):
            return f"{name} is {'high' if scale.direction > 0 else 'low'}"
        if attribute.whole and np.diff(scale.knots)[np.diff(worths) != 0].sum() == 1:
            met = np.array(scale.knots)[worths > 0.5]
            least = scale.direction > 0
            bound = number(float(met[0 if least else -1]))
            return f"{name} is at {'least' if least else 'most'} {bound}"
        half = np.interp(0.5, worths[:: scale.direction], scale.knots[:: scale.direction])
        return f"{name} is {'above' if scale.direction > 0 else 'below'} {number(float(half))}"
    names = [spelling(attribute.levels[k]) for k in np.flatnonzero(worths > 0.5).tolist()]
    more = " or the like" * (len(names) > 3)
    return f"{name} is {joined(names[:3], 'or')}{more}"
