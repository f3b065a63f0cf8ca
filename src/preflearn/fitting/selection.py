"""Choosing a setting by grouped validation, and repeating that choice inside each outer fold."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.data.comparisons import Comparisons
from preflearn.data.folds import variance_of_sum
from preflearn.data.splits import Folds
from preflearn.fitting.interactions import Solution
from preflearn.fitting.learner import Learner, Path, Setting
from preflearn.fitting.model import Trial
from preflearn.fitting.sample import Pairs, Sample

STRENGTHS: dict[Path, tuple[float, ...]] = {
    "additive": (1e-5, 3e-4, 0.003, 0.02, 0.1),
    "curves": (0.3, 0.05, 0.01, 0.002),
    "choquet": (0.5, 0.24, 0.11, 0.04),
    "multilinear": (0.22, 0.09, 0.035, 0.012),
    "gai": (0.6, 0.33, 0.17, 0.07),
}
"""The paths, simplest first, and the strengths that are tried on each, in order."""

# In standard errors. Interactions must clearly beat the additive fit, and GAI's must clearly beat
# everything before them; any other path needs only a slight gain over the simpler ones. Where
# the additive fit wants a strong ridge, evidence is scarce and a wrong step costs most.
_SURE_GAIN = 2.0
_STRONG_RIDGE = 0.02
_CLEAR_GAIN = 1.645
_SLIGHT_GAIN = 0.7
_SOME_GAIN = 0.5  # For more terms on one path. Its last step lets noise in, and must gain clearly.
_JUDGED_INTERACTIONS = 3  # With fewer, a step tells little of where its path is going.
_HOPED_STEPS = 2


@dataclass(frozen=True, eq=False)
class Outcome:
    """How a setting did on held-out comparisons. ``factor`` best rescales its log odds."""

    setting: Setting
    losses: Floats
    loss: float
    factor: float
    accuracy: float
    interactions: float


class Choice(NamedTuple):
    """The chosen setting, the factor for its log odds, and the best of each path that was tried."""

    setting: Setting
    factor: float
    trials: tuple[Trial, ...]


class Search:
    """Fits with any folds held out. Outer fold i's inner fit j is fold j's inner fit i: one fit."""

    def __init__(
        self, data: Comparisons, weight: Floats, sample: Sample, folds: Folds, paths: list[Path]
    ) -> None:
        self.data, self.weight, self.sample = data, weight, sample
        self.folds, self.paths = folds, paths
        self._learners: dict[frozenset[int], Learner] = {}
        self._solutions: dict[tuple[frozenset[int], Setting], Solution] = {}

    def fresh(self) -> "Search":
        """The same search without its fits, to send to a worker."""
        return Search(self.data, self.weight, self.sample, self.folds, self.paths)

    def learner(self, *held_out: int) -> Learner:
        """The learner that sees none of the given folds."""
        key = frozenset(held_out)
        if key not in self._learners:
            weight, rows = np.zeros(len(self.data)), self.folds.train(*held_out)
            weight[rows] = self.weight[rows]
            self._learners[key] = Learner(self.sample, Pairs.of(self.data, weight))
        return self._learners[key]

    def solution(self, setting: Setting, *held_out: int) -> Solution:
        """That learner's fit, reached by walking the setting's path."""
        key, (path, strength) = (frozenset(held_out), setting), setting
        if key not in self._solutions:
            step = STRENGTHS[path].index(strength)
            before = Setting(path, STRENGTHS[path][step - 1])
            start = self.solution(before, *held_out) if step else None
            self._solutions[key] = self.learner(*held_out).solve(setting, start)
        return self._solutions[key]

    def choose(self, *unseen: int) -> Choice:
        """The simplest path that predicts as well as any, judged without the ``unseen`` folds."""
        rows = self.folds.train(*unseen)
        best: list[Outcome] = []
        for path in self.paths:
            best.append(self._best_on(path, rows, unseen, [outcome.loss for outcome in best]))
        chosen = plain = best[0]
        scarce = plain.setting.strength >= _STRONG_RIDGE
        for outcome in best[1:]:
            over_plain = _CLEAR_GAIN if outcome.interactions else _SLIGHT_GAIN
            over_plain = _SURE_GAIN if scarce else over_plain
            over_chosen = _CLEAR_GAIN if outcome.setting.path == "gai" else _SLIGHT_GAIN
            bars = (plain, over_plain), (chosen, over_chosen)
            if all(self._beats(outcome, other, errors, rows) for other, errors in bars):
                chosen = outcome
        trials = tuple(
            Trial(*x.setting, x.accuracy, x.loss, x.interactions, x is chosen) for x in best
        )
        return Choice(chosen.setting, chosen.factor, trials)

    def _best_on(
        self, path: Path, rows: Ints, unseen: tuple[int, ...], rivals: list[float]
    ) -> Outcome:
        """Walk a path until more steps like the last would not reach the lowest loss so far."""
        walked: list[Outcome] = []
        for strength in STRENGTHS[path]:
            outcome = self._validated(Setting(path, strength), rows, unseen)
            before = walked[-1].loss if walked else max(rivals, default=np.inf)
            walked.append(outcome)
            telling = outcome.interactions >= _JUDGED_INTERACTIONS or path == "curves"
            hoped = outcome.loss - _HOPED_STEPS * (before - outcome.loss)
            if telling and len(walked) > 1 and hoped > min(rivals + [x.loss for x in walked]):
                break
        if not walked[-1].interactions:
            return min(walked, key=lambda outcome: outcome.loss)
        best = walked[0]
        for outcome in walked[1:]:
            loosest = outcome.setting.strength == STRENGTHS[path][-1]
            if self._beats(outcome, best, _CLEAR_GAIN if loosest else _SOME_GAIN, rows):
                best = outcome
        return best

    def _validated(self, setting: Setting, rows: Ints, unseen: tuple[int, ...]) -> Outcome:
        """Score each side of each comparison by the fit that held its fold out."""
        inner = [fold for fold in range(self.folds.count) if fold not in unseen]
        solutions = [self.solution(setting, fold, *unseen) for fold in inner]
        scores = np.zeros((self.folds.count, self.sample.size))
        scores[inner] = [solution.scores - solution.scores.mean() for solution in solutions]
        better, worse = self.folds.sides[:, rows]
        leads = scores[better, self.data.better[rows]] - scores[worse, self.data.worse[rows]]
        tie, weight = self.data.tie[rows], self.weight[rows]
        factor, losses = calibrated(leads, np.where(tie, 0.5, 1.0), weight)
        strict = weight * ~tie
        return Outcome(
            setting,
            losses,
            float(weight @ losses / (weight.sum() or 1.0)),
            factor,
            float(0.5 + strict @ np.sign(leads) / (2 * strict.sum() or 1.0)),
            float(np.mean([len(solution.masses) for solution in solutions])),
        )

    def _beats(self, leader: Outcome, other: Outcome, errors: float, rows: Ints) -> bool:
        weight, gain = self.weight[rows], other.loss - leader.loss
        residuals = weight * (other.losses - leader.losses - gain)
        error = np.sqrt(variance_of_sum(residuals, self.folds.units[:, rows]))
        return bool(gain * weight.sum() > errors * error + 1e-9)


def own_factor(learner: Learner, solution: Solution) -> float:
    """The factor that undoes a fit's shrinkage on the pairs that it learned from."""
    pairs = learner.pairs
    return calibrated(pairs.leads(solution.scores), np.ones(len(pairs.weight)), pairs.weight)[0]


def calibrated(leads: Floats, wins: Floats, weight: Floats) -> tuple[float, Floats]:
    """The factor on ``leads`` with the least logistic loss, and each comparison's loss under it.

    Judging fits after this rescaling keeps a heavily shrunk one from losing for its timidity
    alone. Half a reversed comparison is spread over the rest, so the factor stays finite.
    """
    wins = wins + (0.5 - wins) / (weight.sum() + 1)
    weighted, factor, beaten = weight * leads, 0.0, 1 - wins
    lost, doubt = weighted @ beaten, np.full(len(leads), 0.5)
    for _ in range(50):  # From 0, Newton's steps rise to the optimum.
        slope, curvature = weighted @ doubt - lost, (weighted * leads) @ (doubt * (1 - doubt))
        if slope <= 0 or slope**2 < 1e-3 * curvature or curvature <= 0:
            break
        factor += slope / curvature
        doubt = 1 / (1 + np.exp(np.minimum(factor * leads, 700.0)))
    margins = factor * leads
    losses = np.log1p(np.exp(-np.abs(margins))) + np.maximum(-margins, 0) + beaten * margins
    return float(factor), losses
