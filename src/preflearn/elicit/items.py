"""The table of items that an interview is about."""

from dataclasses import replace

import numpy as np

from preflearn.data.alternatives import Alternatives, as_alternatives
from preflearn.data.attributes import level_key, spelling
from preflearn.data.frames import Table
from preflearn.errors import PreflearnError

MOST_ITEMS = 100_000
MOST_ATTRIBUTES = 200

_MANY_NAMES = 10


def interview_items(table: Table) -> Alternatives:
    """Any table as items to ask about, or the reason why it will not do."""
    items = as_alternatives(table, source="the items")
    if not isinstance(table, Alternatives):
        items = _named(items)
    if len(items) > MOST_ITEMS or len(items.schema) > MOST_ATTRIBUTES:
        raise PreflearnError(
            f"{items.source}: {len(items):,} items with {len(items.schema):,} attributes; "
            f"an interview takes up to {MOST_ITEMS:,} items and {MOST_ATTRIBUTES} attributes"
        )
    if not (items.require_complete().values != items.values[:1]).any():
        raise PreflearnError(f"{items.source}: an interview needs two items that differ")
    return items


def _named(items: Alternatives) -> Alternatives:
    """The items with their ids as names, since a model learns nothing from those."""
    ids = [column for column in range(len(items.schema)) if _holds_ids(items, column)]
    if not ids or len(ids) == len(items.schema):
        return items
    names = [spelling(items.schema[ids[0]].decode(value)) for value in items.values[:, ids[0]]]
    return replace(
        items,
        schema=tuple(a for column, a in enumerate(items.schema) if column not in ids),
        values=np.delete(items.values, ids, axis=1),
        names=np.array(names, dtype=object),
    )


def _holds_ids(items: Alternatives, column: int) -> bool:
    attribute, values = items.schema[column], items.values[:, column]
    text = attribute.kind == "category" and (column == 0 or len(items) >= _MANY_NAMES)
    if not (text or level_key(attribute.name) == "id") or np.isnan(values).any():
        return False
    return len(np.unique(values)) == len(items)
