"""The table of items that an interview is about."""

from preflearn.data.alternatives import Alternatives, as_alternatives
from preflearn.data.frames import Table
from preflearn.errors import PreflearnError

MOST_ITEMS = 100_000
MOST_ATTRIBUTES = 200


def interview_items(table: Table) -> Alternatives:
    """Any table as items to ask about, or the reason why it will not do."""
    items = as_alternatives(table, source="the items")
    if len(items) > MOST_ITEMS or len(items.schema) > MOST_ATTRIBUTES:
        raise PreflearnError(
            f"{items.source}: {len(items):,} items with {len(items.schema):,} attributes; "
            f"an interview takes up to {MOST_ITEMS:,} items and {MOST_ATTRIBUTES} attributes"
        )
    if not (items.require_complete().values != items.values[:1]).any():
        raise PreflearnError(f"{items.source}: an interview needs two items that differ")
    return items
