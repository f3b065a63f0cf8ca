"""How far to trust a model: its held-out accuracy, with an approximate bound."""

import math
from dataclasses import dataclass

from preflearn.data.folds import Unit
from preflearn.display.words import percent
from preflearn.errors import count_of

FEWEST_UNITS = 5
"""That must be held out for any bound."""

_UNSEEN = {
    "respondent": "For new respondents",
    "alternative": "For new alternatives",
    "rating": "For new ratings of these items",
    "task": "For new comparisons of these alternatives",
}


@dataclass(frozen=True)
class Guarantee:
    """The share of unseen comparisons that the fitting procedure orders rightly.

    ``lower`` holds with about 95% confidence, over ``units`` of the kind ``unit`` that were held
    out whole. With too little data ``enough`` is false and ``lower`` is 0. Where tasks offer three
    or more alternatives, ``first_choice`` is how often the chosen one scores best, and ``chance``
    how often a guess would. For a personal model the figures concern known people, and
    ``new_people`` holds those for the others.
    """

    accuracy: float
    lower: float
    unit: Unit
    units: int
    comparisons: int
    enough: bool = True
    first_choice: float | None = None
    chance: float | None = None
    new_people: "Guarantee | None" = None

    def __post_init__(self) -> None:
        if not 0 <= self.lower <= self.accuracy <= 1 or (self.chance is None) != (
            self.first_choice is None
        ):
            raise ValueError("the guarantee's figures are impossible")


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


def bound_words(lower: float) -> str:
    """An accuracy bound, rounded down."""
    return f"at least {math.floor(100 * lower)}%, with about 95% confidence"


def _promise(guarantee: Guarantee, whom: str) -> str:
    if not guarantee.enough:
        tested = count_of(guarantee.comparisons, "comparison")
        return f"{whom}, there is too little data to promise any accuracy ({tested} held out)."
    firsts, caveat = "", "; it may be no better than a coin" * (guarantee.lower <= 0.5)
    if guarantee.first_choice is not None:
        rate = percent(guarantee.first_choice)
        firsts = f" and {rate} of first choices (chance: {guarantee.chance:.0%})"
    return (
        f"{whom}, expect {percent(guarantee.accuracy)} of pairs in the right order "
        f"({bound_words(guarantee.lower)}){firsts}{caveat}."
    )
