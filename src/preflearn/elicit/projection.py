"""One short model that stands for a whole sample of people."""

from collections import Counter

import numpy as np

from preflearn.arrays import Floats
from preflearn.data.alternatives import Alternatives
from preflearn.elicit.prior import Prior
from preflearn.elicit.value_prior import Curve, Singles, interpolated
from preflearn.utility.model import ScoringModel
from preflearn.utility.terms import Members, Shape, Term, combined
from preflearn.utility.values import ValueFunction

_CANDIDATES = 40
_MOST_INTERACTIONS = 8
_WORTH_A_TERM = 0.007  # A term must mend this share of the variance among the people.


def summary(
    items: Alternatives, prior: Prior, people: Singles, positions: Floats, scores: Singles
) -> ScoringModel:
    """The few terms whose sum comes nearest to the mean of the (people, items) ``scores``.

    The mean of the models themselves would have hundreds of terms.
    """
    masses = prior.masses(people[:, prior.mass_part])
    sets = _common_sets(prior, people, masses)
    typical = [
        _typical(*parts)
        for parts in zip(prior.curves, prior.scales(people), masses.T, strict=False)
    ]
    worths = [interpolated(w[None], x)[0] for w, x in zip(typical, positions, strict=True)]
    candidates = [(prior.shape, (column,)) for column in range(prior.count)] + sets
    features = np.column_stack(
        [
            combined(shape, (worths[c].astype(float) for c in members))
            for shape, members in candidates
        ]
    )
    least_gain = _WORTH_A_TERM * float(scores.var(axis=0).sum())
    found = _forward_selection(features, scores.mean(axis=0, dtype=float), prior.count, least_gain)
    found /= found.sum() or 1.0
    names = [curve.attribute.name for curve in prior.curves]
    scales = [curve.scale(w.astype(float)) for curve, w in zip(prior.curves, typical, strict=True)]
    terms = [
        Term(shape, tuple(names[c] for c in members), mass, tuple(scales[c] for c in members))
        for (shape, members), mass in zip(candidates, found.tolist(), strict=True)
        if mass or len(members) == 1
    ]
    return with_idle_terms(items, terms)


def with_idle_terms(items: Alternatives, terms: list[Term]) -> ScoringModel:
    """The model of ``terms``, and of a term without mass for each attribute that never varied."""
    names, idle = {term.attributes[0] for term in terms}, []
    for attribute, value in zip(items.schema, items.values[0].tolist(), strict=True):
        if attribute.name not in names:
            levels = len(attribute.levels)
            scale = ValueFunction((0.0,) * levels) if levels else ValueFunction((0.0,), (value,))
            idle.append(Term(terms[0].shape, (attribute.name,), 0.0, (scale,)))
    return ScoringModel(schema=items.schema, terms=(*terms, *idle))


def _typical(curve: Curve, worths: Singles, masses: Singles) -> Singles:
    """The mean scale, weighted by mass. One that must rise or fall goes with the majority."""
    if curve.attribute.ordered and not curve.may_peak:
        slopes = worths[:, -1] - worths[:, 0]
        masses = masses * (slopes * (slopes @ masses) >= 0)
    mean = np.einsum("p,pk->k", masses, worths)
    typical: Singles = (mean - mean.min()) / (np.ptp(mean) or 1.0)
    return typical


def _common_sets(prior: Prior, people: Singles, masses: Singles) -> list[tuple[Shape, Members]]:
    totals: Counter[tuple[int, ...]] = Counter()
    for term, members in enumerate(prior.sets(people), prior.count):
        for rows, mass in zip(np.sort(members).tolist(), masses[:, term].tolist(), strict=True):
            totals[tuple(rows)] += mass
    return [
        (
            prior.shape if rows[0] < prior.count else "max",
            tuple(row % prior.count for row in rows if row < 2 * prior.count),
        )
        for rows, _ in totals.most_common(_CANDIDATES)
    ]


def _forward_selection(features: Floats, target: Floats, free: int, least_gain: float) -> Floats:
    """Masses of 0 or more on the first ``free`` features, and on others that gain enough."""
    features = features - features.mean(axis=0)
    gram, moments = features.T @ features, features.T @ target
    gram += np.eye(len(gram)) * 1e-6 * (1 + gram.diagonal().max())
    chosen = list(range(free))
    while True:
        masses = _non_negative(gram, moments, chosen)
        used = np.flatnonzero(masses)
        # What is new in each feature, given those in use.
        known = (gram[used] * np.linalg.solve(gram[np.ix_(used, used)], gram[used])).sum(axis=0)
        gains = np.maximum(moments - gram @ masses, 0) ** 2 / (gram.diagonal() - known + 1e-12)
        gains[chosen] = 0
        if gains.max() <= least_gain or len(chosen) == free + _MOST_INTERACTIONS:
            return masses
        chosen.append(int(gains.argmax()))


def _non_negative(gram: Floats, moments: Floats, chosen: list[int]) -> Floats:
    """Least squares on the chosen features, less those that would take a negative mass."""
    used, masses = np.array(chosen), np.zeros(len(gram))
    while (solved := np.linalg.solve(gram[np.ix_(used, used)], moments[used])).min(initial=0) < 0:
        used = np.delete(used, solved.argmin())
    masses[used] = solved
    return masses
