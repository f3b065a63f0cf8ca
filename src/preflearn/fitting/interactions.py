"""Column generation for the logistic loss: fit the terms in hand, price the rest, add gainers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from preflearn.arrays import Bools, Floats
from preflearn.fitting.newton import minimise
from preflearn.fitting.sample import Basis, Pairs, Source
from preflearn.utility.terms import Members

MOST_INTERACTIONS = 50
"""No new interaction is sought once a fit holds this many."""

_RIDGE = 0.002
_HALF_PRICE_MASS = 20.0  # In log odds. Large terms pay less, so that small ones need not help.
_MOST_DEARNESS = 4.0
_NEW_TERMS = 8
_SEEDS = 5  # The search starts from this many of the largest terms, and as many of the newest.
_SLACK = 1.05  # A term joins when its gain exceeds its price by this factor.
_NOTABLE_GAIN = 1e-3  # Of the loss: a round that gains less is the last.


class Interaction(NamedTuple):
    """A set of factors from one of a path's sources, counted with ``sign``."""

    source: int
    members: Members
    sign: int


@dataclass(frozen=True, eq=False)
class Solution:
    """Coefficients of a basis and masses of interactions, in log odds, and the scores they give.

    ``bent`` marks the columns of the attributes that were allowed a curve.
    """

    coefficients: Floats
    scores: Floats
    loss: float
    masses: dict[Interaction, float] = field(default_factory=dict)
    bent: Bools | None = None


class Generation(NamedTuple):
    """One problem: ``ridge`` and ``tilt`` act on the basis, and ``price`` on interactions."""

    pairs: Pairs
    basis: Basis
    ridge: Floats
    tilt: Floats
    sources: Sequence[Source]
    price: float

    def solve(self, begin: Floats, masses: dict[Interaction, float], searches: int) -> Solution:
        """The fit from a start, with at most that many searches for new terms."""
        own, leads, before = len(begin), dict[Interaction, Floats](), np.inf
        while True:
            leads = {
                t: leads[t] if t in leads else self.pairs.leads(self._column(t)) for t in masses
            }
            prices = self.price * _dearness(masses, len(self.sources))
            held = np.array(list(masses.values()))
            each = prices[[term.source for term in masses]] / (1 + held / _HALF_PRICE_MASS)
            ridge = _RIDGE * np.eye(own + len(masses))
            ridge[:own, :own] = self.ridge
            point, doubt, loss = minimise(
                np.vstack([self.pairs.basis_leads(self.basis), *leads.values()]),
                self.pairs.weight,
                ridge,
                np.concatenate([self.tilt, each]),
                np.concatenate([self.basis.bounded, np.ones(len(masses), dtype=bool)]),
                np.concatenate([begin, held]),
            )
            begin, found = point[:own], zip(masses, point[own:].tolist(), strict=True)
            masses = {term: mass for term, mass in found if mass > 0}
            spent = not searches or len(masses) >= MOST_INTERACTIONS
            if spent or abs(before - loss) < _NOTABLE_GAIN * loss:
                break
            if not (gaining := self._gaining(self.pairs.weight * doubt, prices, masses)):
                break
            masses, before, searches = masses | dict.fromkeys(gaining, 0.0), loss, searches - 1
        scores = begin @ self.basis.columns
        for term, mass in masses.items():
            scores += mass * self._column(term)
        return Solution(begin, scores, loss, masses)

    def _column(self, term: Interaction) -> Floats:
        column = self.sources[term.source].column(term.members)
        return column if term.sign > 0 else -column

    def _gaining(
        self, pulls: Floats, prices: Floats, held: dict[Interaction, float]
    ) -> list[Interaction]:
        pull, found = self.pairs.by_alternative(pulls, self.basis.columns.shape[1]), []
        for number, source in enumerate(self.sources):
            own = [term for term in held if term.source == number]
            seeds = [*own[-_SEEDS:], *sorted(own, key=lambda term: -held[term])[:_SEEDS]]
            weights, floor = -pull if source.sign < 0 else pull, _SLACK * prices[number]
            sets = [term.members for term in seeds]
            priced = source.pricer.near(weights, sets, floor, _NEW_TERMS, not source.sign, steps=1)
            found += [
                Interaction(number, members, source.sign or int(np.sign(gain)))
                for members, gain in priced
                if source.allows(members, gain)
            ]
        return [term for term in found if term not in held]


def _dearness(masses: dict[Interaction, float], sources: int) -> Floats:
    """A source that has earned less mass than another costs more: tastes tend to keep one shape."""
    earned = np.ones(sources)
    for term, mass in masses.items():
        earned[term.source] += mass
    return np.asarray(np.minimum(earned.max() / earned, _MOST_DEARNESS))
