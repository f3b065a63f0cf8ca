"""Projection of the posterior on one short model, by forward selection.

The mean of the particles' models would have hundreds of terms.
"""

from collections import Counter

import numpy as np

from preflearn.arrays import Bools, Floats
from preflearn.elicit.item_bases import InteractionBasis, mass_and_function
from preflearn.elicit.prior import Prior
from preflearn.elicit.value_prior import Singles
from preflearn.utility.model import ScoringModel
from preflearn.utility.terms import combine

_CANDIDATES = 40
_MOST_INTERACTIONS = 8
_LEAST_GAIN = 0.007  # A term must mend this share of the variance among the particles.
_ALL_CORRECTIONS = 150  # More would be too many for the 200 items that they are fitted to.


def project(prior: Prior, particles: Singles, locations: Floats, scores: Singles) -> ScoringModel:
    """The few terms whose sum comes nearest to the mean of the (particles, items) ``scores``."""
    masses = prior.masses(particles[:, prior.mass_part])
    drawn = zip(prior.value_priors, prior.functions(particles), masses.T, strict=False)
    functions = [own.mean(values, mass) for own, values, mass in drawn]
    shape, corrections = prior.interactions.shape, _corrections(prior)
    own = [*enumerate(functions), *corrections]
    joint = _common_interactions(prior, particles, masses, functions)

    def values(column: int, function: Floats) -> Floats:
        return np.asarray(np.interp(locations[column], np.arange(len(function)), function))

    features = [values(*x) for x in own]
    features += [
        x.mass * combine(x.shape, (values(*factor) for factor in x.functions.items()))
        for x in joint
    ]
    signed = np.zeros(len(features), dtype=bool)
    signed[prior.count : len(own)] = [not prior.bases.varying[c].direction for c, _ in corrections]
    least_gain = _LEAST_GAIN * float(scores.var(axis=0).sum())
    target = scores.mean(axis=0, dtype=float)
    found = _forward_selection(np.column_stack(features), target, signed, len(own), least_gain)

    terms = list(zip(found.tolist(), functions, strict=False))
    if corrections:
        curves = [mass * function for mass, function in terms]
        for (column, function), mass in zip(corrections, found[prior.count :], strict=False):
            curves[column] += mass * function
        terms = list(map(mass_and_function, curves))
    total = float(sum(mass for mass, _ in terms) + found[len(own) :].sum()) or 1.0
    shares = (found[len(own) :] / total).tolist()
    return prior.bases.model(
        shape,
        [(mass / total, function) for mass, function in terms],
        (x._replace(mass=x.mass * share) for x, share in zip(joint, shares, strict=True)),
    )


def _corrections(prior: Prior) -> list[tuple[int, Floats]]:
    """Where curves are free, they also take up the main effects of the conditions left out."""
    if prior.family.capacity or not prior.set_parts:
        return []
    bases = list(enumerate(prior.bases.varying))
    curved = [(c, x) for c, basis in bases for x in basis.functions(curved=True)]
    if len(curved) <= _ALL_CORRECTIONS:
        return curved
    return [(c, basis.line) for c, basis in bases if basis.attribute.ordered]


def _common_interactions(
    prior: Prior, particles: Singles, masses: Singles, functions: list[Floats]
) -> list[InteractionBasis]:
    """Those with the most mass among the particles. Each has its sign as its mass."""
    totals: Counter[tuple[int, ...]] = Counter()
    for term, members in enumerate(prior.sets(particles), prior.count):
        joins = members[:, 1:].min(axis=1) < 2 * prior.interactions.half
        sets = np.sort(members[joins]).tolist()
        for rows, mass in zip(sets, masses[joins, term].tolist(), strict=True):
            totals[tuple(rows)] += mass
    return [prior.interactions.term(rows, functions) for rows, _ in totals.most_common(_CANDIDATES)]


def _forward_selection(
    features: Floats, target: Floats, signed: Bools, free: int, least_gain: float
) -> Floats:
    """Masses on the first ``free`` features, and on others that gain enough.

    Only the ``signed`` may be negative.
    """
    features = features - features.mean(axis=0)
    gram, moments = features.T @ features, features.T @ target
    gram += np.eye(len(gram)) * 1e-6 * (1 + gram.diagonal().max())
    chosen = list(range(free))
    while True:
        masses = _backward_elimination(gram, moments, signed, chosen)
        used = np.flatnonzero(masses)
        # What is new in each feature, given those in use.
        known = (gram[used] * np.linalg.solve(gram[np.ix_(used, used)], gram[used])).sum(axis=0)
        gains = np.maximum(moments - gram @ masses, 0) ** 2 / (gram.diagonal() - known + 1e-12)
        gains[chosen] = 0
        if gains.max() <= least_gain or len(chosen) == free + _MOST_INTERACTIONS:
            return masses
        chosen.append(int(gains.argmax()))


def _backward_elimination(
    gram: Floats, moments: Floats, signed: Bools, chosen: list[int]
) -> Floats:
    """Least squares on the chosen features, less those that would take a forbidden sign.

    SciPy's `nnls` is not used: the first question needs this, and importing `scipy.optimize`
    takes about as long as all the rest of starting ``ask``.
    """
    used, masses = np.array(chosen), np.zeros(len(gram))
    while True:
        solved = np.linalg.solve(gram[np.ix_(used, used)], moments[used])
        if (bounded := solved * ~signed[used]).min(initial=0) >= 0:
            masses[used] = solved
            return masses
        used = np.delete(used, bounded.argmin())
