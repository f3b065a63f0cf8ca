"""Leaving out the alternatives that lack a value."""

import numpy as np

from preflearn.data.alternatives import rows_text
from preflearn.data.comparisons import Comparisons
from preflearn.errors import count_of, list_some
from preflearn.progress import log


def complete(data: Comparisons) -> Comparisons:
    """What the answers say of the alternatives without missing values. A note names the rest."""
    kept, note = without_missing(data)
    if note and not len(kept.responses):
        data.alternatives.take(data.responses.rows).require_complete()
    if note:
        log.warning("%s: left out %s.", data.source, note)
    return kept


def without_missing(data: Comparisons) -> tuple[Comparisons, str]:
    """The answers that are left, possibly none, and what went, in words; empty if nothing did."""
    responses, table = data.responses, data.alternatives
    if not np.isnan(table.values.min(initial=0)):
        return data, ""
    lacking = table.incomplete()[responses.rows]
    if not len(entries := np.flatnonzero(lacking)):
        return data, ""
    kept = responses.select(~lacking)
    gone = len(responses) - len(kept)
    what = count_of(gone, data.answer_noun)
    if gone < len(np.unique(responses.task[entries])):
        alternatives = count_of(len(entries), "alternative")
        what = f"{alternatives}, and so {what}," if gone else alternatives
    names = np.array(data.attributes)[np.isnan(table.values[responses.rows[entries]]).any(axis=0)]
    note = (
        f"{what} with a missing value in {list_some(names)}: {rows_text(responses.line(entries))}"
    )
    return data.with_responses(kept), note
