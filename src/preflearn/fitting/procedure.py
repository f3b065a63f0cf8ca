"""The whole procedure for scoring models: choose a setting, refit, measure, and resample."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from preflearn.arrays import Floats
from preflearn.data.comparisons import Comparisons
from preflearn.data.scaling import Scale
from preflearn.data.splits import Folds, exhaustive, folds
from preflearn.fitting.encoding import Axis, Directions, Ranges, axes
from preflearn.fitting.learner import Learner, Path, Setting, Solution
from preflearn.fitting.model import FittedModel
from preflearn.fitting.parallel import Workers
from preflearn.fitting.people import normalised
from preflearn.fitting.prepare import sampled
from preflearn.fitting.sample import Pairs, Sample
from preflearn.fitting.selection import STRENGTHS, Choice, Search
from preflearn.fitting.summaries import Resamples
from preflearn.fitting.trust import FEWEST_COMPARISONS, guarantee
from preflearn.mobius.terms import Shape, Term
from preflearn.model import Guarantee

PLAIN_LOGIT = "logit"
"""The baseline: the additive fit with next to no shrinkage, and nothing chosen."""

PATHS: dict[str, list[Path]] = {
    "auto": ["additive", "curves", "choquet", "multilinear", "gai"],
    "additive": ["additive"],
    "choquet": ["additive", "choquet"],
    "multilinear": ["additive", "multilinear"],
    "gai": ["additive", "curves", "gai"],
}
_UNVALIDATED = {
    "additive": 0.02,
    "choquet": 0.03,
    "multilinear": 0.012,
    "gai": 0.17,
    "curves": 0.05,
}
_LEAST_FACTOR = 1e-3  # Where validation finds no signal, probabilities come out near one half.
_RESAMPLE_TASKS = 10
_RESAMPLE_DECIMALS = 5


@dataclass(frozen=True)
class Recipe:
    """What the user asked of a scoring model."""

    model: str = "auto"
    seed: int = 0
    directions: Directions = field(default_factory=dict)
    ranges: Ranges = field(default_factory=dict)


class Procedure:
    """One recipe on one set of complete comparisons."""

    def __init__(self, data: Comparisons, recipe: Recipe) -> None:
        self.recipe, self.comparisons = recipe, len(data)
        self.whole, part = sampled(data, recipe.seed)
        self.axes = axes(self.whole.alternatives, recipe.directions, recipe.ranges)
        paths = [
            path for path in PATHS.get(recipe.model, PATHS["additive"]) if _applies(path, self.axes)
        ]
        self.search = Search(
            part, part.influence(), Sample(part, self.axes), folds(part, seed=recipe.seed), paths
        )

    def model(self) -> FittedModel:
        """The fit alone, without its guarantee or intervals."""
        return self._refitted(_choice(self.search, self.recipe.model, ()))

    def measured_model(self, workers: Workers, resamples: int) -> FittedModel:
        """The fit with its guarantee, and that many resamples."""
        outer = [(fold,) for fold in range(self.search.folds.count)]
        choose = partial(_held_out_fit, self.search, self.recipe.model)
        (choice, _), *tested = workers.map(choose, [(), *outer], "Validating")
        return replace(
            self._refitted(choice),
            guarantee=self._guarantee([solution.scores for _, solution in tested]),
            resamples=self._resamples(choice.setting, workers, resamples) if resamples else None,
        )

    def _refitted(self, choice: Choice) -> FittedModel:
        search, setting = self.search, choice.setting
        learner, solution = search.learner(), search.solution(setting)
        if search.data is not self.whole:
            # With the same total weight, the chosen penalties keep their meaning.
            weight = self.whole.influence() * (search.weight.sum() / self.whole.weight.sum())
            learner = Learner(Sample(self.whole, self.axes), Pairs.of(self.whole, weight))
            solution = learner.solve(setting, solution)
        terms, none_score, total = _terms(learner, setting.path, solution)
        found = "gai" if setting.path == "curves" else setting.path
        return FittedModel(
            schema=self.whole.schema,
            terms=terms,
            none_score=none_score,
            family=found if self.recipe.model == "auto" else self.recipe.model,
            sharpness=total * max(choice.factor, _LEAST_FACTOR),
            comparisons=self.comparisons,
            trials=choice.trials,
        )

    def _guarantee(self, scores: list[Floats]) -> Guarantee:
        data, held = self.search.data, self.search.folds
        leads = np.full(len(data), np.nan)
        for fold, own in enumerate(scores):
            rows = held.test(fold)
            leads[rows] = own[data.better[rows]] - own[data.worse[rows]]
        return guarantee_over(data, leads.round(12), held)

    def _resamples(self, setting: Setting, workers: Workers, count: int) -> Resamples:
        search = self.search
        start = search.solution(setting)
        total = _terms(search.learner(), setting.path, start)[2]
        refit = partial(_refits, search.fresh(), setting, start, total, self.recipe.seed)
        batches = [range(k, count, _RESAMPLE_TASKS) for k in range(min(count, _RESAMPLE_TASKS))]
        refits = [x for batch in workers.map(refit, batches, "Resampling") for x in batch]
        unit = search.folds.unit
        narrowing = (_units(search.data, unit) / _units(self.whole, unit)) ** 0.5
        terms, none_scores = zip(*refits, strict=True)
        return Resamples(terms, none_scores, narrowing)


def guarantee_over(data: Comparisons, leads: Floats, held: Folds) -> Guarantee:
    """The guarantee from the leads in each fold's test."""
    result = guarantee(data, leads, held.units, held.unit)
    if held.unit == "task" and not exhaustive(data):  # Too few alternatives to hold any out.
        return replace(result, lower=0.0, enough=False)
    return result


def _applies(path: Path, axes: tuple[Axis, ...]) -> bool:
    if path == "curves":
        return any(axis.attribute.ordered and len(axis.points) > 2 for axis in axes)
    return path == "additive" or sum(len(axis.points) > 1 for axis in axes) > 1


def _choice(search: Search, model: str, unseen: tuple[int, ...]) -> Choice:
    if model == PLAIN_LOGIT:
        return Choice(Setting("additive", STRENGTHS["additive"][0]), 1.0, ())
    if search.weight.sum() >= FEWEST_COMPARISONS:
        return search.choose(*unseen)
    path = search.paths[0 if model == "auto" else -1]
    return Choice(Setting(path, _UNVALIDATED[path]), 1.0, ())


def _held_out_fit(search: Search, model: str, unseen: tuple[int, ...]) -> tuple[Choice, Solution]:
    choice = _choice(search, model, unseen)
    return choice, search.solution(choice.setting, *unseen)


def _terms(
    learner: Learner, path: Path, solution: Solution
) -> tuple[tuple[Term, ...], float | None, float]:
    sample, interactions = learner.sample, []
    for (number, members, sign), mass in solution.masses.items():
        source = learner.sources(path)[number]
        factors = [(sample.axes[source.owners[k]], source.worths[k]) for k in members]
        names = tuple(axis.attribute.name for axis, _ in factors)
        scales = tuple(axis.scale(worths) for axis, worths in factors)
        interactions.append(Term(source.shape, names, sign * mass, scales))
    parts = zip(sample.axes, learner.curves(path, solution), strict=True)
    offered = sample.none is not None and sample.none.any()
    none_score = float(solution.scores[sample.none][0]) if offered else None
    curves = [(axis.attribute.name, curve, axis.knots) for axis, curve in parts]
    shape: Shape = "product" if path == "multilinear" else "min"
    terms, none_score, total = normalised(curves, interactions, none_score, shape)
    if path in ("choquet", "multilinear"):  # An attribute keeps its scale even with no own mass.
        own = zip(terms, sample.axes, learner.worths, strict=False)
        scaled = (replace(term, scales=(axis.scale(worths),)) for term, axis, worths in own)
        terms = (*scaled, *terms[len(curves) :])
    return terms, none_score, total


def _refits(
    search: Search, setting: Setting, start: Solution, unit_total: float, seed: int, draws: range
) -> list[tuple[tuple[Term, ...], float | None]]:
    """The Bayesian bootstrap: each unit gets a random weight, so none drops out altogether."""
    refits, (better, worse) = [], search.folds.units
    pairs = Pairs.of(search.data, search.weight)
    for draw in draws:
        chance = np.random.default_rng([seed, draw])
        luck = chance.exponential(size=search.folds.units.max() + 1)
        weight = search.weight * luck[better] * np.where(better == worse, 1.0, luck[worse])
        weight *= search.weight.sum() / weight.sum()
        learner = Learner(search.sample, pairs.weighted(weight), chance)
        terms, none_score, total = _terms(learner, setting.path, learner.solve(setting, start))
        stretch = total / unit_total
        none_score = None if none_score is None else none_score * stretch
        refits.append((tuple(_shortened(term, stretch) for term in terms), none_score))
    return refits


def _shortened(term: Term, stretch: float) -> Term:
    """A resample's term with few digits, since a hundred refits are saved with the model."""
    scales = tuple(
        Scale(tuple(round(worth, _RESAMPLE_DECIMALS) for worth in scale.worths), scale.knots)
        for scale in term.scales
    )
    return Term(term.shape, term.attributes, round(term.mass * stretch, _RESAMPLE_DECIMALS), scales)


def _units(data: Comparisons, unit: str) -> int:
    if unit == "respondent":
        return len(data.respondents)
    return len(data.alternatives) if unit == "alternative" else len(data)
