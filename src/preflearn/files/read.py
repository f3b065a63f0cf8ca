"""Reading choices, rankings and ratings, and tables of alternatives that await an answer."""

from collections.abc import Sequence
from typing import Any

from preflearn.data.alternatives import Alternatives
from preflearn.data.attributes import Schema, level_key
from preflearn.data.comparisons import Comparisons
from preflearn.errors import count_of, list_some
from preflearn.files.sources import Origin, open_sheet, open_with_items, settings_left, tell_notes
from preflearn.files.tables.assembly import assemble
from preflearn.files.tables.items import listed_alternatives
from preflearn.files.tables.layouts import Answers, answers_in
from preflearn.files.tables.leaks import without_leaks
from preflearn.files.tables.names import ROLES
from preflearn.files.tables.sheet import Sheet
from preflearn.files.tables.spec import TableSpec
from preflearn.progress import log


def read(source: Origin, *, items: Origin | None = None, **settings: Any) -> Comparisons:
    """Comparisons from a file, ``"-"`` (standard input), an open file or a data frame.

    The layout (long, wide, pairs, ranking or ratings) and the columns' roles follow from their
    names; ``chosen`` to ``sampling_weight`` name the columns that do not. ``items`` is a table of
    the alternatives' attributes, by id. ``weight`` is a count; ``sampling_weight`` is not.

    ``order`` maps a column to its levels, lowest first. ``missing`` are codes such as -99.
    ``none`` is the column or the answer that means "none of these"; with ``no_choice="none"`` a
    task without a choice means that too. With ``unranked="last"``, alternatives without a rank come
    after those with one. ``schema`` reads the columns as a model has them. ``keep_missing`` keeps
    alternatives with missing values. ``seed`` draws the view as pairs of a large table of ratings.
    What was left out is logged, and kept in the result's ``notes``.

    >>> read({"task": [1, 1, 2, 2], "chosen": [1, 0, 0, 1], "price": [20, 30, 45, 25]})
    Comparisons(2 choices; price)
    """
    options = TableSpec.of(**settings)
    table, catalogue = open_with_items(source, items, options)
    options = settings_left(table, options)
    answers = answers_in(table, options)
    _require_named(options, [table, answers.sheet, catalogue])
    data = assemble(answers, catalogue, options)
    if options.schema is None:
        data = without_leaks(data, table.notes, keep=bool(options.attributes))
    if catalogue and (catalogue.directions or catalogue.ranges):
        data = data.replace(directions=catalogue.directions, ranges=catalogue.ranges)
    data.notes = (_summary(data, answers), *table.notes)
    log.info(data.notes[0])
    tell_notes(table)
    return data


def read_alternatives(source: Origin, schema: Schema | None = None, **options: Any) -> Alternatives:
    """A table with an alternative in each row, named by its id column if it has one.

    With a model's ``schema``, just those columns. The options are those of `read` that concern
    columns and files: ``item``, ``attributes``, ``ignore``, ``order``, ``missing`` and so on.

    >>> read_alternatives({"id": ["a", "b"], "price": [20, 30]}).names.tolist()
    ['a', 'b']
    """
    settings = TableSpec.of(schema=schema, **options)
    sheet = open_sheet(source, settings)
    _require_named(settings, [sheet])
    alternatives = listed_alternatives(sheet, settings)
    tell_notes(sheet)
    return alternatives


def _require_named(options: TableSpec, sheets: Sequence[Sheet | None]) -> None:
    """A misspelt name in an option would otherwise do nothing."""
    given = {"ignore": options.ignore, "categorical": options.categorical, "order": options.order}
    present = [sheet for sheet in sheets if sheet is not None]
    for option, names in given.items():
        for name in names:
            if not any(sheet.find(name) for sheet in present):
                present[0].require(name, option)


def _summary(data: Comparisons, answers: Answers) -> str:
    ids = answers.sheet.columns.keys() - {a.name for a in data.schema if a.kind != "item"}
    roles = [
        name if level_key(name) == role else f"{role.replace('_', ' ')} = {name}"
        for role in ROLES
        if (name := answers.told.get(role, " "))[0] != " " and (role != "item" or name in ids)
    ]
    first = data.schema[0]
    described = (
        f"{count_of(len(first.levels), 'item')} without attributes"
        if first.kind == "item"
        else f"{count_of(len(data.schema), 'attribute')}: {list_some(data.attributes, 12)}"
    )
    return (
        f"Read {data.source} as {data.layout}{f' ({list_some(roles)})' if roles else ''}: "
        f"{data.answers_text()}; {described}."
    )
