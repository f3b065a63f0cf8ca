"""Leaving out the alternatives that lack a value."""

import numpy as np

from preflearn.data.comparisons import Comparisons
from preflearn.errors import counted, listed
from preflearn.progress import log


def complete(data: Comparisons) -> Comparisons:
    """What the answers say of the alternatives without missing values. A note names the rest."""
    responses = data.responses
    lacking = data.alternatives.incomplete()[responses.rows]
    if not lacking.any():
        return data
    kept = responses.select(~lacking)
    if not len(kept):
        data.alternatives.take(responses.rows[lacking]).require_complete()
    entries = np.flatnonzero(lacking)
    tasks = len(np.unique(responses.task[entries]))
    whole = len(responses) - len(kept) == tasks
    what = counted(tasks, data.answer_noun) if whole else counted(len(entries), "row")
    lines = listed(np.unique(responses.line(entries)).tolist())
    log.warning("%s: left out %s with a missing value (row %s).", data.source, what, lines)
    return data.with_responses(kept)
