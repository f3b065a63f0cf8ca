"""The table of items that an interview is about."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from preflearn.data.alternatives import Alternatives, as_alternatives
from preflearn.data.attributes import level_key, spelling
from preflearn.data.frames import Table
from preflearn.errors import PreflearnError, list_some
from preflearn.progress import log

MOST_ITEMS = 100_000
MOST_ATTRIBUTES = 200

_MANY_NAMES = 10
_NAMING = re.compile(r"(.*[\W_])?(id|name)")


def interview_items(table: Table) -> Alternatives:
    """Any table as items to ask about, or the reason why it will not do."""
    items = as_alternatives(table, source="the items")
    if not isinstance(table, Alternatives):
        items = _ids_as_names(items)
    if len(items) > MOST_ITEMS or len(items.schema) > MOST_ATTRIBUTES:
        raise PreflearnError(
            f"{items.source}: {len(items):,} items with {len(items.schema):,} attributes; "
            f"an interview takes up to {MOST_ITEMS:,} items and {MOST_ATTRIBUTES} attributes"
        )
    if items.names is not None and items.schema[0].kind == "item":
        uses = Counter(map(spelling, items.names.tolist()))
        if twice := [name for name, count in uses.items() if count > 1 and name]:
            raise PreflearnError(f"{items.source}: more than one item is called {twice[0]!r}")
    if not (items.require_complete().values != items.values[:1]).any():
        raise PreflearnError(f"{items.source}: an interview needs two items that differ")
    return items


def _ids_as_names(items: Alternatives) -> Alternatives:
    """The items with their ids as names, since a model learns nothing from those."""
    ids = [column for column in range(len(items.schema)) if _holds_ids(items, column)]
    if not ids or len(ids) == len(items.schema):
        return items
    log.info("Not taken as attributes: %s (ids).", list_some(items.attributes[c] for c in ids))
    names = [spelling(items.schema[ids[0]].decode(value)) for value in items.values[:, ids[0]]]
    return replace(
        items,
        schema=tuple(a for column, a in enumerate(items.schema) if column not in ids),
        values=np.delete(items.values, ids, axis=1),
        names=np.array(names, dtype=object),
    )


def _holds_ids(items: Alternatives, column: int) -> bool:
    """In a short table, different words may as well be levels, such as three colours."""
    attribute, values = items.schema[column], items.values[:, column]
    if np.isnan(values).any() or len(np.unique(values)) < len(items):
        return False
    if _NAMING.fullmatch(level_key(attribute.name)):
        return True
    if attribute.kind != "category" or len(items) >= _MANY_NAMES:
        return attribute.kind == "category"
    # The first column still names the items, unless some would be alike without it.
    return column == 0 and len(np.unique(items.values[:, 1:], axis=0)) == len(items)
