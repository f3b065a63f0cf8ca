"""A net's reasons for its answers, and its tables for the page."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from preflearn.arrays import Ints
from preflearn.cpnet.dominance.proof import Proof
from preflearn.cpnet.record import Learning
from preflearn.cpnet.tables import Tables
from preflearn.cpnet.variables import Variable
from preflearn.cpnet.wording import row_words, table_lines
from preflearn.display.explanation import Contrast
from preflearn.display.plot_data import RuleTable
from preflearn.display.tables import Cell, TextTable
from preflearn.display.words import flagged_names, join_words
from preflearn.errors import count_of

_STANDING = {
    True: "The net proves it",
    False: "The net allows this but does not prove it",
    None: "Whether the net proves it is undecided",
}


def learning_words(record: Learning) -> list[str]:
    """How a learned net fits the comparisons that it was given."""
    counts = {
        "entailed": record.entailed,
        "merely consistent": record.consistent,
        "contradicted": record.contradicted,
        "undecided in the time allowed": record.undecided,
        "incomplete": record.incomplete,
    }
    found = join_words([f"{count:,} {word}" for word, count in counts.items() if count])
    ties = f" {count_of(record.ties, 'tie')} left out." if record.ties else ""
    fit = f"Learned by the {record.method} method from {count_of(record.comparisons, 'comparison')}"
    return [f"{fit}{': ' if found else ''}{found}.{ties}", *record.given_up]


def with_proof(contrast: Contrast, proof: Proof) -> Contrast:
    """A contrast with how far the net backs it, flip by flip."""
    return replace(
        contrast,
        verdict=f"{contrast.verdict}. {_STANDING[proof.answer]}: {proof.reason}.",
        proven=proof.answer,
        flips=tuple(map(str, proof.steps)),
    )


def improving_flips(tables: Tables, outcomes: Ints, names: Sequence[str]) -> NDArray[np.object_]:
    """Per outcome, in words: the variables on which a single flip would improve it."""
    beaten = [
        np.asarray(cpt.any(axis=1))[tables.settings(variable, outcomes), outcomes[:, variable]]
        for variable, cpt in enumerate(tables.cpts)
    ]
    found = flagged_names(np.array(beaten).T, names)
    return np.where(found == "", "no single change improves it", "could be better on " + found)


def task_verdicts(verdicts: NDArray[np.str_], leaders: Ints) -> NDArray[np.str_]:
    """From each row's verdict against its task's leader. A leader gets the weakest of them."""
    others, found = leaders != np.arange(len(leaders)), verdicts.copy()
    for weakest in ("proven", "indifferent", "undecided", "consistent"):
        found[leaders[(verdicts == weakest) & others]] = weakest
    return found


def rule_tables(variables: Sequence[Variable], tables: Tables) -> list[RuleTable]:
    """Each variable's conditional preference table, parents before children."""
    found = []
    for position in tables.order:
        variable = variables[position]
        parents = [variables[parent] for parent in tables.parents[position]]
        words = (
            row_words(variable, parents, row) for row in variable.rows if row.pairs or row.ties
        )
        always = "always" if parents else ""
        rows = [(when or always, Cell(order, [evidence])) for when, order, evidence in words]
        table = TextTable(("If", "Best first"), rows, "<<", "rules").compact()
        remarks = table_lines(variables, tables, position)[len(rows) :]
        found.append(RuleTable(variable.name, variable.parents, table, remarks))
    return found
