"""Column generation, with constraint generation for monotonicity.

Solve over a few terms, use the multipliers to price all the others, add the best, and repeat.
Whenever all terms are priced, the multipliers, scaled down until no term gains more than the
penalty, are feasible in the full dual: their value is a lower bound.
"""

import itertools
import math
import time
from contextlib import suppress
from typing import NamedTuple

from preflearn.arrays import Floats
from preflearn.errors import PreflearnError
from preflearn.mobius import knowledge
from preflearn.mobius.columns.central import CentralGeneration, suits
from preflearn.mobius.columns.master import SLACK, Master
from preflearn.mobius.incumbent import Incumbent
from preflearn.mobius.monotone.constraints import Cut
from preflearn.mobius.monotone.separation import violated_cuts
from preflearn.mobius.problem import Problem
from preflearn.pricing.pricer import MOST_TABULATED, Pricer
from preflearn.progress import advance
from preflearn.utility.model import ScoringModel
from preflearn.utility.sets import TermKey

_NEW_TERMS = 40  # A round's new terms; more where the model has many.
_NEW_CUTS = 5  # A round's new cuts for each attribute.
_CHEAP_PASS = 5e6  # Nanoseconds below which a full pass beats a search near the present terms.
_PASS_SHARE = 0.2  # A full pass is tried if it takes less than this share of the time allowed.
_LAST_PASS_SECONDS = 0.3  # Spent after a stop, to report a gap.
_UNPROVABLE_ROUNDS = 40  # Where no full pass is possible, new terms are sought this often.
_CHECKED_ENTRIES = 10**6  # HiGHS is slow on larger programs, and gets them only if a gap is left.
# A program that needs more cuts than this, plus √(2ⁿ) for the cost of the tables, is solved sooner
# from central points. Set on planted models.
_EASY_CUTS = 400
_MOST_TERMS = 2000  # For the estimate of memory only.


def solve_columns(best: Incumbent) -> ScoringModel:
    """Improve ``best`` until it is proven, time is up, or the search finds nothing more."""
    search, reason = _Generation(best, positive=best.monotone), ""
    central = None
    try:
        search.run()
        if best.monotone:  # That was quick and monotone by construction: good if time runs out.
            search = _Generation(best)
            easy = _EASY_CUTS + 2 ** (best.problem.width / 2) if suits(best.problem) else math.inf
            if not search.run(easy):
                (central := CentralGeneration(best)).run()
                if not best.proven:
                    search.run()
        if not search.provable:
            reason = (
                f"{best.problem.width} attributes have too many terms to price them all in the "
                "time allowed, so the result is unproven"
            )
    except (TimeoutError, KeyboardInterrupt) as stop:
        reason = best.stop(stop)
        if central is None or not central.lower:
            search.wind_up()
    return best.model(
        reason, max(len(search.master.generated), len(central.generated) if central else 0)
    )


def solve_positive(best: Incumbent) -> None:
    """Offer ``best`` a good model whose masses are 0 or more: quick, monotone, and unproven."""
    _Generation(best, positive=True).run()


def columns_bytes(problem: Problem, max_size: int) -> int:
    """About how much memory the terms in play need, with up to ``max_size`` attributes in each."""
    terms = min(problem.term_count(max_size), problem.width + _MOST_TERMS)
    return 8 * 4 * terms * (len(problem.tie) + terms) + 8 * 8 * problem.values.size


class _Duals(NamedTuple):
    value: float
    weighted: list[tuple[Floats, Floats, Floats | None]]


class _Generation:
    """One run of column generation; if ``positive``, over masses of 0 or more, without proof."""

    def __init__(self, best: Incumbent, positive: bool = False) -> None:
        self.best, self.problem, self.positive = best, best.problem, positive
        self.cutting = best.monotone and not positive
        self.master = Master(self.problem, best.constraints, self.cutting, positive)
        self.latest: dict[TermKey, float] = {}
        self.duals: _Duals | None = None  # Those of the last solve that finished.
        self.works = [
            Pricer(self.problem.values[:500], shape, self.problem.max_size).work()
            for shape in self.problem.shapes
        ]
        allowed = min(1e9 * _PASS_SHARE * (best.deadline - time.monotonic()), 2.0**MOST_TABULATED)
        # Branch and bound prunes products so well that their worst case says little.
        self.provable = all(
            work < max(allowed, 1e9)
            or (shape == "product" and self.problem.width <= MOST_TABULATED)
            for shape, work in zip(self.problem.shapes, self.works, strict=True)
        )

    def run(self, most_cuts: float = math.inf) -> bool:
        """Search to the end, then have HiGHS solve the last program from the basis found.

        Returns False if it paused instead, with a model in hand, after more than ``most_cuts``.
        """
        best, program = self.best, self.master.program
        finished = self._generate(most_cuts)
        if self.positive or not finished:
            return finished
        if (
            program.matrix.size <= _CHECKED_ENTRIES or (self.provable and not best.proven)
        ) and program.finish(best.deadline):
            self._generate()
        if not best.masses and (strained := self.master.contradiction()):
            raise PreflearnError(knowledge.infeasibility_message(strained, best.monotone))
        return True

    def wind_up(self) -> None:
        """After a stop: offer the last model, and bound the gap if that is quick."""
        self.best.offer(self.latest)
        if self.duals and self.provable:
            with suppress(TimeoutError):
                self._terms(self.duals, True, time.monotonic() + _LAST_PASS_SECONDS)

    def _generate(self, most_cuts: float = math.inf) -> bool:
        master = self.master
        for rounds in itertools.count(1):
            if len(master.generated) > most_cuts and self.best.masses:
                return False
            advance("Adding terms", rounds)
            self.duals = self._solve()
            cuts = self._cuts()
            failing = master.raise_caps() or bool(cuts)
            searching = self.provable or rounds <= _UNPROVABLE_ROUNDS or master.contradiction()
            thorough = self.provable and not (failing or self.positive)
            terms = self._terms(self.duals, thorough) if searching else []
            if not (terms or failing):
                break
            if not failing and self.best.constraints:  # A later round may break them again.
                self.best.offer(self.latest)
            master.drop_idle()
            master.add_terms(terms)
            master.add_cuts(cuts)
        self.best.offer(self.latest)
        self.best.offer(master.masses(exact=True), preferred=True)
        return True

    def _solve(self) -> _Duals:
        try:
            self.master.solve(self.best.deadline)
        finally:
            self.latest = self.master.masses()
        weighted = [self.master.pricing_weights(shape) for shape in self.problem.shapes]
        return _Duals(self.master.dual_value(), weighted)

    def _cuts(self) -> list[Cut]:
        if not self.cutting:
            return []
        failing = violated_cuts(self.latest, SLACK, _NEW_CUTS, self.best.deadline)
        present = set(self.master.cuts)
        return [cut for cut in failing if cut not in present]

    def _terms(self, duals: _Duals, thorough: bool, deadline: float | None = None) -> list[TermKey]:
        """Terms that would lower the objective. If ``thorough``, there are none only if none do."""
        master, present = self.master, set(self.master.keys)
        threshold, signed = master.penalty + master.program.tolerance(), not self.positive
        count = max(_NEW_TERMS, len(self.latest) // 3) // len(self.works) + len(master.pinned)
        gains: dict[TermKey, float] = {}
        all_exact = True
        for shape, work, (values, weights, bonus) in zip(
            self.problem.shapes, self.works, duals.weighted, strict=True
        ):
            pricer = Pricer(values, shape, self.problem.max_size)
            exact = work < _CHEAP_PASS or deadline is not None
            if not exact:
                seeds = [key.members for key in self.latest if key.shape == shape]
                priced = pricer.near(weights, seeds, threshold, count, signed, bonus=bonus)
                exact = (
                    thorough
                    and sum(TermKey(shape, s) not in present for s, _ in priced) < count / 2
                )
            if exact:
                end = self.best.deadline if deadline is None else deadline
                priced = pricer.best(weights, threshold, count, signed, bonus=bonus, deadline=end)
            gains |= {TermKey(shape, members): abs(gain) for members, gain in priced}
            all_exact &= exact
        if all_exact and not self.positive:
            # A pinned term's gain includes its constraints, which the master has counted.
            most = max((g for key, g in gains.items() if key not in master.pinned), default=0.0)
            bound = duals.value * (master.penalty / most if most else 1.0)
            self.best.lower_bound = max(self.best.lower_bound, bound)
        return [key for key in gains if key not in present]
