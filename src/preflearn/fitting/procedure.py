"""The whole procedure for scoring models: choose a setting, refit, measure, and resample."""

from dataclasses import dataclass, field, replace
from functools import partial

from preflearn.arrays import Floats
from preflearn.data.comparisons import Comparisons
from preflearn.data.folds import exhaustive
from preflearn.data.splits import Folds, folds
from preflearn.fitting.encoding import Axis, Directions, Ranges, axes
from preflearn.fitting.interactions import Solution
from preflearn.fitting.learner import Learner, Path, Setting
from preflearn.fitting.model import FittedModel
from preflearn.fitting.parallel import Workers
from preflearn.fitting.prepare import sampled
from preflearn.fitting.resampling import resampled
from preflearn.fitting.sample import Pairs, Sample
from preflearn.fitting.selection import STRENGTHS, Choice, Search, own_factor
from preflearn.guarantee import FEWEST_UNITS, Guarantee
from preflearn.utility.draws import Draws
from preflearn.utility.families import FAMILIES
from preflearn.validation.bound import FEWEST_COMPARISONS, guarantee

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
    "choquet": 0.04,
    "multilinear": 0.012,
    "gai": 0.17,
    "curves": 0.05,
}
_LEAST_FACTOR = 1e-3  # Where validation finds no signal, probabilities come out near one half.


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
        search, outer = self.search, [(fold,) for fold in range(self.search.folds.count)]
        choose = partial(_held_out_fit, search, self.recipe.model)
        (choice, _), *tested = workers.map(choose, [(), *outer], "Validating")
        found = self._guarantee([solution.scores for _, solution in tested])
        model = replace(self._refitted(choice), guarantee=found)
        if not resamples:
            return model
        refits = resampled(search, self.whole, choice.setting, resamples, self.recipe.seed, workers)
        from importlib import import_module

        from msgspec import convert, to_builtins

        migrate = import_module("preflearn.files.migrations").fitted_from_version_1
        fields = to_builtins({"schema": model.schema, "terms": model.terms, "resamples": refits})
        return replace(model, draws=convert(migrate(fields)["draws"], Draws))

    def _refitted(self, choice: Choice) -> FittedModel:
        search, setting, factor = self.search, choice.setting, choice.factor
        learner, solution = search.learner(), search.solution(setting)
        if choice.trials:
            # The folds' factor is too timid for a fit on more data, and the fit's own too bold.
            factor = factor ** (2 / 3) * own_factor(learner, solution) ** (1 / 3)
        if search.data is not self.whole:
            # With the same total weight, the chosen penalties keep their meaning.
            weight = self.whole.influence() * (search.weight.sum() / self.whole.weight.sum())
            learner = Learner(Sample(self.whole, self.axes), Pairs.of(self.whole, weight))
            solution = learner.refit(setting, solution, searches=0)
        terms, none_score, total = learner.terms(setting.path, solution)
        found = "gai" if setting.path == "curves" else setting.path
        return FittedModel(
            schema=self.whole.schema,
            terms=terms,
            none_score=none_score,
            family=found if self.recipe.model not in FAMILIES else self.recipe.model,
            sharpness=total * max(factor, _LEAST_FACTOR),
            comparisons=self.comparisons,
            trials=choice.trials,
        )

    def _guarantee(self, scores: list[Floats]) -> Guarantee:
        data, held = self.search.data, self.search.folds
        leads = held.gathered(
            (own[data.better] - own[data.worse])[held.test(fold)] for fold, own in enumerate(scores)
        )
        return guarantee_over(data, leads.round(12), held)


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
    if search.weight.sum() >= FEWEST_COMPARISONS and search.folds.units.max() >= FEWEST_UNITS - 1:
        return search.choose(*unseen)
    path = search.paths[0 if model == "auto" else -1]
    return Choice(Setting(path, _UNVALIDATED[path]), 1.0, ())


def _held_out_fit(search: Search, model: str, unseen: tuple[int, ...]) -> tuple[Choice, Solution]:
    choice = _choice(search, model, unseen)
    return choice, search.solution(choice.setting, *unseen)
