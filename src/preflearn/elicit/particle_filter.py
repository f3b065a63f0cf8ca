"""The people who would have given the answers so far, by sequential Monte Carlo.

Each answer resamples the people by its likelihood, and Metropolis steps then spread them out
again (Gilks and Berzuini, 2001). All people step at once, so numpy needs no compiled kernel.
"""

from collections.abc import Sequence

import numpy as np

from preflearn.arrays import Bools, Ints
from preflearn.elicit.prior import Prior, win_chances
from preflearn.elicit.strategy import Answer
from preflearn.elicit.value_prior import Singles, interpolated

PEOPLE = 384
_SWEEPS = 2
_CURVE_STEPS = 24  # At most, in a sweep, so that a step's cost alone grows with the attributes.
_MASS_STEPS = 8
_EDGE = 1e-6  # Uniform numbers keep this far from 0 and 1, so that their logarithms are finite.
_KEPT = 8  # Samples kept for undoing. To go further back, the answers are replayed.


class Posterior:
    """Samples of people, each a function of the seed and the answers alone."""

    def __init__(self, prior: Prior, seed: int) -> None:
        self.prior, self.seed = prior, seed
        self._kept: dict[tuple[Answer, ...], Singles] = {}

    def people(self, answers: tuple[Answer, ...]) -> Singles:
        """The (people, numbers) sample after ``answers``, none of which is a skip."""
        start = max((old for old in self._kept if old == answers[: len(old)]), key=len, default=())
        if start not in self._kept:
            uniform = self._random(0).random((PEOPLE, self.prior.size), np.float32)
            self._kept[start] = uniform.clip(_EDGE, 1 - _EDGE)
        people = self._kept[start]
        for count in range(len(start) + 1, len(answers) + 1):
            people = self._kept[answers[:count]] = self._after(people, answers[:count])
            while len(self._kept) > _KEPT:
                del self._kept[next(iter(self._kept))]
        return people

    def _random(self, count: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, 0, count])

    def _after(self, people: Singles, answers: Sequence[Answer]) -> Singles:
        random = self._random(len(answers))
        weights = np.exp(Walk(self.prior, people, answers[-1:], random).fit).cumsum()
        marks = (np.arange(PEOPLE) + random.random()) / PEOPLE * weights[-1]
        chosen = np.searchsorted(weights, marks).clip(max=PEOPLE - 1)
        walk = Walk(self.prior, people[chosen], answers, random)
        for _ in range(_SWEEPS):
            walk.sweep()
        return walk.people


class Walk:
    """Metropolis steps that change ``people`` in place, one part of their vectors at a time.

    ``leads`` is (terms, people, answers): each term's value for the winner less that for the
    loser. ``fit`` is each person's log-likelihood. A step recomputes only what its part affects.
    """

    def __init__(
        self, prior: Prior, people: Singles, answers: Sequence[Answer], random: np.random.Generator
    ) -> None:
        self.prior, self.people, self.random = prior, people, random
        first, second, verdict = np.array(answers).T
        self.ties = np.flatnonzero(verdict == 0)
        sides = np.where(verdict < 0, (second, first), (first, second))
        self.positions = prior.positions[:, sides.ravel()]
        self.worths = prior.worths(prior.scales(people), self.positions)
        self.sets = prior.sets(people)
        self.masses = prior.masses(people[:, prior.mass_part])
        self.errors = prior.errors(people[:, prior.error_part])
        self.leads = self._leads(self.sets)
        self.fit = self._fit(self.leads, self.masses, self.errors)

    def sweep(self) -> None:
        """Step in every part."""
        turns = [-(-curve.size // 4) for curve in self.prior.curves]
        columns = np.repeat(np.arange(self.prior.count), turns)
        for column in self.random.permutation(columns)[:_CURVE_STEPS].tolist():
            self._step_curve(column)
        for slot in range(len(self.sets)):
            self._step_set(slot)
        if self.sets and self.prior.shape == "min":
            self._step_leaning()
        for _ in range(_MASS_STEPS):
            self._step_masses()
        self._step_errors()

    def _step_curve(self, column: int) -> None:
        prior, part = self.prior, self.prior.curve_parts[column]
        uniform, before = self._proposed(part, 1.0), self.worths[column].copy()
        worths = interpolated(prior.curves[column].drawn(uniform), self.positions[column])
        self.worths[column], self.worths[prior.count + column] = worths, 1 - worths
        leads = self._leads(self.sets)
        taken = self._accept(part, uniform, self._fit(leads, self.masses, self.errors))
        self.leads[:, taken] = leads[:, taken]
        self.worths[column, ~taken] = before[~taken]
        self.worths[prior.count + column] = 1 - self.worths[column]

    def _step_set(self, slot: int) -> None:
        prior, part, term = self.prior, self.prior.set_parts[slot], self.prior.count + slot
        uniform, before = self._proposed(part, 1.0), self.leads[term].copy()
        members = prior.members(uniform, self.people[:, prior.leaning_part])
        self.leads[term] = _lead(prior.interaction(self.worths, members))
        taken = self._accept(part, uniform, self._fit(self.leads, self.masses, self.errors))
        self.sets[slot][taken] = members[taken]
        self.leads[term, ~taken] = before[~taken]

    def _step_leaning(self) -> None:
        prior = self.prior
        uniform = self._proposed(prior.leaning_part, 1.0)
        sets = [prior.members(self.people[:, part], uniform) for part in prior.set_parts]
        leads = self._leads(sets)
        taken = self._accept(
            prior.leaning_part, uniform, self._fit(leads, self.masses, self.errors)
        )
        self.leads[:, taken] = leads[:, taken]
        for kept, members in zip(self.sets, sets, strict=True):
            kept[taken] = members[taken]

    def _step_masses(self) -> None:
        uniform = self._proposed(self.prior.mass_part, 0.3)
        masses = self.prior.masses(uniform)
        fit = self._fit(self.leads, masses, self.errors)
        taken = self._accept(self.prior.mass_part, uniform, fit)
        self.masses[taken] = masses[taken]

    def _step_errors(self) -> None:
        uniform = self._proposed(self.prior.error_part, 1.0)
        errors = self.prior.errors(uniform)
        fit = self._fit(self.leads, self.masses, errors)
        taken = self._accept(self.prior.error_part, uniform, fit)
        self.errors[taken] = errors[taken]

    def _proposed(self, part: slice, reach: float) -> Singles:
        """A part with a few numbers moved, by steps of mixed lengths, mirrored at 0 and 1."""
        uniform = self.people[:, part]
        chance, step = self.random.random((2, *uniform.shape), np.float32)
        length = 2 * reach * (0.2 + self.random.random((len(uniform), 1), np.float32))
        share = min(0.6, 4 / uniform.shape[1])
        moved = np.abs(uniform + (chance < share) * length * (step - 0.5))
        proposed: Singles = np.abs(np.minimum(moved, 2 - moved)).clip(_EDGE, 1 - _EDGE)
        return proposed

    def _accept(self, part: slice, uniform: Singles, fit: Singles) -> Bools:
        taken = self.fit - fit < self.random.standard_exponential(len(fit))
        self.people[taken, part], self.fit[taken] = uniform[taken], fit[taken]
        return taken

    def _leads(self, sets: list[Ints]) -> Singles:
        joint = [_lead(self.prior.interaction(self.worths, members))[None] for members in sets]
        return np.concatenate([_lead(self.worths[: self.prior.count]), *joint])

    def _fit(self, leads: Singles, masses: Singles, errors: Singles) -> Singles:
        chances = win_chances(np.einsum("tpa,pt->pa", leads, masses), errors)
        chances[:, self.ties] *= 1 - chances[:, self.ties]  # A tie is a win for each side.
        fit: Singles = np.log(chances).sum(axis=1)
        return fit


def _lead(values: Singles) -> Singles:
    half = values.shape[-1] // 2
    return values[..., :half] - values[..., half:]
