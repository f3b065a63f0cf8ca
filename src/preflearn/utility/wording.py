"""Value functions and terms, in the user's own names and in plain words."""

from collections.abc import Sequence

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.data.attributes import Attribute, Schema, spelling
from preflearn.display.words import join_words, number
from preflearn.utility.terms import Term
from preflearn.utility.values import ValueFunction

_SHOWN_TERMS = 12  # A formula shows at least this many terms, and every attribute's own.
_LISTED_LEVELS = 8
_LISTED_GROUPS = 3
_NOTABLE = 0.1  # Of a curve's height: smaller wiggles are not worth a word.


class Wording:
    """Words for a sum of terms. If it is ``conditional``, its interactions join conditions."""

    def __init__(self, schema: Schema, terms: tuple[Term, ...], conditional: bool = False) -> None:
        self.schema, self.terms, self.conditional = schema, terms, conditional
        self._attributes = {attribute.name: attribute for attribute in schema}
        self._own = dict(term.factors[0] for term in terms if len(term.attributes) == 1)

    def formula(self) -> str:
        """Such as ``0.60 v(price) + 0.40 min(v(range), v(safety))``; v is a value function."""
        terms = sorted(self.terms, key=lambda term: (len(term.attributes) > 1, -abs(term.mass)))
        terms = [term for term in terms if abs(term.mass) > 1e-9]
        own = sum(len(term.attributes) == 1 for term in terms)
        shown = max(own + _SHOWN_TERMS // 2, _SHOWN_TERMS)
        shown += len(terms) == shown + 1
        parts = [f"{_signed_text(term.mass)} {self.term_formula(term)}" for term in terms[:shown]]
        if rest := [abs(term.mass) for term in terms[shown:]]:
            parts.append(f"+ {len(rest)} smaller interactions ({sum(rest):.2f})")
        return " ".join(parts).removeprefix("+ ") or "0"

    def term_formula(self, term: Term) -> str:
        """A term without its mass."""
        values = [f"v({name})" for name in term.attributes]
        if len(values) == 1:
            return values[0]
        return f"{term.shape}({', '.join(self._conditions(term) or values)})"

    def term_words(self, term: Term) -> str:
        """What an interaction says, such as "both safety and range must be good"."""
        if conditions := self._conditions(term):
            when = join_words(conditions, "or" if term.shape == "max" else "and")
            return f"{'a bonus' if term.mass > 0 else 'a cost'} when {when}"
        names, pair = join_words(term.attributes), len(term.attributes) == 2
        if (term.shape == "max") != (term.mass < 0):
            if term.mass < 0:
                return f"{names} overlap: together they add less than apart"
            return f"it is enough that {join_words(term.attributes, 'or')} is good"
        if term.shape == "min":
            return f"both {names} must be good" if pair else f"{names} must all be good"
        return f"{names} reinforce each other"

    def _conditions(self, term: Term) -> list[str]:
        """What each factor asks for; nothing if they all just ask their attribute to be good."""
        if not self.conditional and all(self._own.get(name) == x for name, x in term.factors):
            return []
        return [_condition(self._attributes[name], function) for name, function in term.factors]


def preference_words(
    attribute: Attribute, function: ValueFunction, groups: Sequence[int] = ()
) -> str:
    """Which values of an attribute are better; of levels in ``groups`` that never meet, in each."""
    heights = np.array(function.worths)
    if np.ptp(heights) == 0:
        return "no effect"
    if attribute.kind != "number":
        order, numbers = np.argsort(-heights, kind="stable"), np.array(groups or [0] * len(heights))
        shown = range(min(numbers.max() + 1, _LISTED_GROUPS))
        chains = [_chain(attribute, heights, order[numbers[order] == group]) for group in shown]
        return "; ".join(chains + ["…"] * bool(numbers.max() >= _LISTED_GROUPS))
    span = f"{number(function.knots[0])} to {number(function.knots[-1])}"
    peak, trough, ends = heights.argmax(), heights.argmin(), heights[[0, -1]]
    above, below = heights[peak] - ends.max(), ends.min() - heights[trough]
    if max(above, below) > _NOTABLE * np.ptp(heights):
        word, place = ("best", peak) if above >= below else ("worst", trough)
        return f"{word} near {number(function.knots[place])} ({span})"
    way = "higher" if ends[1] > ends[0] else "lower"
    dips = np.abs(np.diff(heights)).sum() - abs(ends[1] - ends[0]) > 2 * _NOTABLE * np.ptp(heights)
    return f"{way} is {'mostly ' * bool(dips)}better ({span}{_steepest(function)})"


def _chain(attribute: Attribute, heights: Floats, order: Ints) -> str:
    """Some levels, the best first."""
    if len(order) > _LISTED_LEVELS:
        ends = [spelling(attribute.levels[k]) for k in (*order[: _LISTED_LEVELS // 2], *order[-2:])]
        return " > ".join([*ends[:-2], "…", *ends[-2:]])
    signs = ["", *(" > " if step else " = " for step in np.diff(heights[order]))]
    return "".join(x + spelling(attribute.levels[k]) for x, k in zip(signs, order, strict=True))


def _signed_text(mass: float) -> str:
    size = f"{abs(mass):.2f}" if abs(mass) >= 0.005 else f"{abs(mass):.1g}"
    return f"{'−' if mass < 0 else '+'} {size}"


def _steepest(function: ValueFunction) -> str:
    """Where a bent curve does most of its rising."""
    knots, heights = np.array(function.knots), np.array(function.worths)
    risen = abs(np.interp(knots[[0, -1]].mean(), knots, heights) - heights[0]) / np.ptp(heights)
    if abs(risen - 0.5) < 2 * _NOTABLE:
        return ""
    return f", mostly at the {'low' if risen > 0.5 else 'high'} end"


def _condition(attribute: Attribute, function: ValueFunction) -> str:
    heights, name = np.array(function.worths), attribute.name
    if attribute.kind == "number":
        if not function.direction:
            return f"{name} is near {number(function.knots[heights.argmax()])}"
        if len(heights) == 2 and not (attribute.whole and np.ptp(function.knots) == 1):
            return f"{name} is {'high' if function.direction > 0 else 'low'}"
        if attribute.whole and np.diff(function.knots)[np.diff(heights) != 0].sum() == 1:
            met = np.array(function.knots)[heights > 0.5]
            least = function.direction > 0
            bound = number(float(met[0 if least else -1]))
            return f"{name} is at {'least' if least else 'most'} {bound}"
        half = np.interp(0.5, heights[:: function.direction], function.knots[:: function.direction])
        return f"{name} is {'above' if function.direction > 0 else 'below'} {number(float(half))}"
    names = [spelling(attribute.levels[k]) for k in np.flatnonzero(heights > 0.5).tolist()]
    more = " or the like" * (len(names) > 3)
    return f"{name} is {join_words(names[:3], 'or')}{more}"
