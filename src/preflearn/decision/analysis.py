"""From a situation to a decision."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from preflearn.arrays import Floats
from preflearn.data.alternatives import Alternatives
from preflearn.decision.importance import importance_ranges
from preflearn.decision.questions import first_shares, next_question, recommend
from preflearn.decision.result import Decision
from preflearn.decision.situation import Situation
from preflearn.errors import count_of
from preflearn.mobius.compatible import TOLERANCE, NoModelError, class_words
from preflearn.mobius.judgements import judgement_words
from preflearn.mobius.knowledge import sources
from preflearn.mobius.scales import direction_words
from preflearn.mobius.spaces import TooLargeError
from preflearn.utility.model import ScoringModel

_MOST_TERMS = 1023  # Importance ranges take every term, and with more a solve takes seconds.


def analyse(situation: Situation, items: Alternatives) -> Decision:
    """The cheap questions come first, so that a time limit leaves only the hardest as bounds."""
    problem, constraints, extremes = situation.problem, situation.constraints, situation.extremes
    model, spans, exact = situation.model(), np.tile([0.0, 1.0], (problem.width, 1)), False
    whole = problem.term_count() <= _MOST_TERMS or problem.max_size <= 2
    simpler = problem if whole else replace(problem, max_size=2)
    with suppress(TimeoutError, KeyboardInterrupt):
        extremes.find_relation()
        for item in range(len(items)):
            extremes.find_regret(item)
        with suppress(TooLargeError, NoModelError):
            for j, span in enumerate(importance_ranges(simpler, constraints, situation.deadline)):
                spans[j] = span
        extremes.find_ranks()
        exact = True
    names, (best_rank, worst_rank) = _told_apart(items), extremes.ranks
    shares = first_shares(situation.draws, extremes, best_rank == 1)
    pair = next_question(extremes, situation.draws, shares)
    judgements = [judgement_words(situation.data, k) for k in sorted(problem.rows.tolist())]
    return Decision(
        best=names[recommend(extremes, shares)],
        question=pair and (names[pair[0]], names[pair[1]]),
        model=model,
        conflict=situation.conflict,
        exact=exact,
        item_columns={
            "item": names,
            "best_rank": best_rank,
            "worst_rank": worst_rank,
            "first_share": shares,
            "max_regret": extremes.regrets,
        },
        captions=names if items.titles is None else items.titles,
        importance_columns={
            "attribute": np.array(problem.names, dtype=object),
            "importance": _importances(model),
            "least": spans[:, 0],
            "most": spans[:, 1],
        },
        at_least_as_good=extremes.at_least_as_good,
        can_win=extremes.reached > TOLERANCE,
        title=f"{count_of(len(items), 'item')}, from {count_of(len(judgements), 'judgement')}",
        statements=(*judgements, *map(str, sources(constraints))),
        assumptions=(
            f"Ranks, regrets and ranges hold over {class_words(problem)}.",
            *["Importance ranges count only terms of up to two attributes."] * (not whole),
            *direction_words(problem.schema, problem.value_functions),
        ),
    )


def _told_apart(items: Alternatives) -> NDArray[Any]:
    """The items' labels, each with its row where several have it."""
    labels = items.labels()
    uses, rows = Counter(labels), range(len(items)) if items.lines is None else items.lines
    named = (x if uses[x] == 1 else f"{x} (row {row})" for x, row in zip(labels, rows, strict=True))
    return np.array(list(named), dtype=object)


def _importances(model: ScoringModel) -> Floats:
    """As statements mean it: an attribute's own swing, and an equal share of its interactions."""
    holds = np.array([[x in term.attributes for x in model.attributes] for term in model.terms])
    return np.asarray([term.mass / len(term.attributes) for term in model.terms] @ holds)
