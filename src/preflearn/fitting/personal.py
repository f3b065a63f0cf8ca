"""A model for each respondent, pooled: tastes are drawn from one Gaussian, learned by EM."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.data.comparisons import Comparisons, require_comparisons
from preflearn.data.numbering import renumbered, scrambled
from preflearn.data.splits import Folds, canonical, folds_within_respondents
from preflearn.errors import PreflearnError, listed
from preflearn.fitting.encoding import WIDE_LEVELS
from preflearn.fitting.model import FittedModel
from preflearn.fitting.parallel import Workers
from preflearn.fitting.people import People, features
from preflearn.fitting.prepare import complete
from preflearn.fitting.procedure import Procedure, Recipe
from preflearn.fitting.propagation import log_odds_factor, sweep
from preflearn.guarantee import FEWEST_UNITS
from preflearn.utility.terms import Term
from preflearn.utility.values import ValueFunction
from preflearn.validation.bound import guarantee

_PRIOR_COMPARISONS = 40_000  # Of whole respondents, from which the Gaussian is learned.
_FIRST_SPREADS = (0.1, 0.3, 0.6, 1.0, 2.0)
_ROUNDS = 25  # Stopping early also keeps the covariance from fitting noise.
_SWEEPS = 3
_IMAGINED_PEOPLE = 1  # For each feature: they pull the covariance towards independent tastes.


@dataclass(frozen=True)
class _Posterior:
    means: Floats
    spread: Floats
    cavities: Floats


class _Answers:
    """Comparisons as leads in the features, sorted by respondent."""

    def __init__(self, data: Comparisons, model: FittedModel, tastes: tuple[Term, ...]) -> None:
        assert data.group is not None
        table = data.alternatives.conformed(model.schema)
        columns = features(tastes, table, model.score(table)).T
        weight = data.weight * _independence(data) / (1 + data.tie)
        rows = np.concatenate([np.arange(len(data)), np.flatnonzero(data.tie)])
        sign = np.where(np.arange(len(rows)) < len(data), 1.0, -1.0)
        order = np.argsort(data.group[rows], kind="stable")
        rows, sign = rows[order], sign[order]
        present, person = renumbered(data.group[rows])
        self.leads = np.ascontiguousarray(columns[data.better[rows]] - columns[data.worse[rows]])
        self.leads *= sign[:, None]
        self.weight, self.sites = weight[rows], np.zeros((len(rows), 2))
        self.starts = np.searchsorted(person, np.arange(len(present) + 1))
        self.respondents = tuple(data.respondents[k] for k in present.tolist())
        survey = np.ones(len(data)) if data.sampling_weight is None else data.sampling_weight
        self.survey = np.bincount(person, survey[rows]) / np.bincount(person)

    def posterior(self, mean: Floats, covariance: Floats, sweeps: int) -> _Posterior:
        people, share = len(self.respondents), self.survey / (self.survey.sum() or 1.0)
        written = (
            np.empty((people, len(mean))),
            np.empty(covariance.shape),
            np.empty(self.sites.shape),
        )
        for _ in range(sweeps):
            sweep(
                self.leads, self.weight, self.starts, share, mean, covariance, self.sites, *written
            )
        return _Posterior(*written)

    def surprise(self, posterior: _Posterior) -> float:
        """The log loss of each answer given the same person's other answers."""
        middle, variance = posterior.cavities.T
        return float(self.weight @ np.logaddexp(0, -middle * log_odds_factor(variance)))


def personalised(
    model: FittedModel, data: Comparisons, recipe: Recipe, workers: Workers
) -> FittedModel:
    """``model`` with everyone's own model, and a guarantee for known people beside that for new."""
    part = _some_respondents(data, recipe.seed)
    people = _people(model, part)
    if part is not data:
        people = _of(people, model, data)
    held = folds_within_respondents(part, seed=recipe.seed)
    work = partial(_held_out_leads, part, held, recipe)
    leads = held.gathered(workers.map(work, range(held.count), "Validating personal models"))
    assert part.group is not None
    if len(part.respondents) >= FEWEST_UNITS:  # One person's answers are not independent.
        held = replace(held, unit="respondent", units=np.stack([part.group] * 2))
    known = replace(guarantee(part, leads, held.units, held.unit), new_people=model.guarantee)
    return replace(model, people=people, guarantee=known)


def add_respondents(people: People, model: FittedModel, data: Comparisons) -> People:
    """``people`` and the respondents of ``data``, who must be new."""
    if require_comparisons(data).group is None:
        raise PreflearnError(f"{data.source}: say who answered, with --respondent or group=")
    data = canonical(complete(data))
    if known := sorted(set(people.respondents) & set(data.respondents)):
        raise PreflearnError(
            f"the model already knows the respondent {listed(known)}. To add to someone's answers, "
            "give all of them under a new id, or fit again"
        )
    new = _of(people, model, data)
    return replace(
        people,
        respondents=people.respondents + new.respondents,
        weights=people.weights + new.weights,
        coefficients=people.coefficients + new.coefficients,
    )


def _of(prior: People, model: FittedModel, data: Comparisons) -> People:
    """The respondents of ``data`` alone, under the Gaussian of ``prior``."""
    answers = _Answers(data, model, prior.tastes)
    posterior = answers.posterior(np.array(prior.mean), np.array(prior.covariance), 2 * _SWEEPS)
    return replace(
        prior,
        respondents=answers.respondents,
        weights=tuple(answers.survey.tolist()),
        coefficients=tuple(map(tuple, posterior.means.tolist())),
    )


def _people(model: FittedModel, data: Comparisons) -> People:
    tastes = _tastes(model)
    answers = _Answers(data, model, tastes)
    blocks = np.array([-1, *(model.attributes.index(t.attributes[0]) for t in tastes), -2]) + 2
    mean, covariance = _first_prior(answers, blocks, model.sharpness)
    share, people = answers.survey / answers.survey.sum(), len(answers.respondents)
    trust = people / (people + _IMAGINED_PEOPLE * len(mean))
    for _ in range(_ROUNDS):
        posterior = answers.posterior(mean, covariance, 1)
        mean = share @ posterior.means
        apart = posterior.means - mean
        covariance = posterior.spread + (apart.T * share) @ apart
        variances = np.bincount(blocks, np.diag(covariance))[blocks] / np.bincount(blocks)[blocks]
        covariance = trust * covariance + (1 - trust) * np.diag(variances)
    posterior = answers.posterior(mean, covariance, _SWEEPS)
    caution = np.average(log_odds_factor(posterior.cavities[:, 1]), weights=answers.weight)
    return People(
        tastes,
        tuple(mean.tolist()),
        tuple(map(tuple, covariance.tolist())),
        float(caution) / model.sharpness,
        answers.respondents,
        tuple(answers.survey.tolist()),
        tuple(map(tuple, posterior.means.tolist())),
    )


def _first_prior(answers: _Answers, blocks: Ints, sharpness: float) -> tuple[Floats, Floats]:
    """Independent tastes, as far apart as predicts best. EM alone moves slowly on few answers."""
    squares = np.bincount(blocks, np.square(answers.leads).mean(axis=0))[blocks]
    unit = np.diag(np.where(squares > 0, 1 / np.maximum(squares, 1e-12), 0.0))
    attributes = np.count_nonzero(np.bincount(blocks, squares))

    def prior(spread: float) -> tuple[Floats, Floats]:
        mean = np.zeros(len(blocks))
        mean[0] = sharpness / log_odds_factor(np.array(spread**2 * attributes))
        return mean, spread**2 * unit

    def surprise(spread: float) -> float:
        return answers.surprise(answers.posterior(*prior(spread), 2))

    return prior(min(_FIRST_SPREADS, key=surprise))


def _tastes(model: FittedModel) -> tuple[Term, ...]:
    """A line for each ordered attribute and a term for each level; wide categories as a whole."""
    tastes = []
    for attribute, own in zip(model.schema, model.terms, strict=False):
        (scale,), levels = own.scales, len(attribute.levels)
        if len(scale.worths) < 2:
            continue
        if attribute.kind == "number":
            scales = [ValueFunction((0.0, 1.0), (scale.knots[0], scale.knots[-1]))]
        elif attribute.ordered:
            scales = [ValueFunction.through(np.linspace(0, 1, levels))]
        else:
            scales = (
                [scale]
                if levels > WIDE_LEVELS
                else list(map(ValueFunction.through, np.eye(levels)))
            )
        tastes += [Term(own.shape, own.attributes, 1.0, (each,)) for each in scales]
    return tuple(tastes)


def _independence(data: Comparisons) -> Floats:
    """How much of a comparison is news: the pairs from one answer on k alternatives count 2 / k."""
    assert data.group is not None
    size = len(data.alternatives)
    if data.task is None and data.layout == "pairs":
        # Choices among k that came as pairs show in how often a person's winners recur.
        wins = np.unique(data.group * size + data.better, return_counts=True)[1]
        return np.full(len(data), 2 / (1 + np.bincount(wins).argmax()))
    scope = data.group if data.task is None else data.task
    offered = np.unique(scope * size + np.stack([data.better, data.worse])) // size
    share: Floats = 2 / np.maximum(np.bincount(offered)[scope], 2)
    return share


def _some_respondents(data: Comparisons, seed: int) -> Comparisons:
    assert data.group is not None
    if len(data) <= _PRIOR_COMPARISONS:
        return data
    draw = scrambled(data.group, seed)
    return canonical(data.take(draw <= np.partition(draw, _PRIOR_COMPARISONS)[_PRIOR_COMPARISONS]))


def _held_out_leads(data: Comparisons, held: Folds, recipe: Recipe, fold: int) -> Floats:
    train, test = data.take(held.train(fold)), data.take(held.test(fold))
    if not len(train) or not len(test):
        return np.full(len(test), np.nan)
    model = Procedure(train, recipe).model()
    model = replace(model, people=_people(model, train))
    return model.lead(*test.sides(), test.who())
