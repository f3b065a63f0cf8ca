"""``preflearn solve``, ``robust`` and ``conflicts``."""

from typing import TYPE_CHECKING, Annotated

import typer

from preflearn.cli.options import Json, ModelOutput, TableOutput, expand_groups, require_other_file
from preflearn.cli.output import show, show_json, show_model, show_table
from preflearn.cli.reading import Source
from preflearn.cli.solving_options import ModelClass
from preflearn.errors import PreflearnError, count_of
from preflearn.progress import log

if TYPE_CHECKING:
    from preflearn.arrays import Columns
    from preflearn.data.alternatives import Alternatives
    from preflearn.data.attributes import Schema

Margin = Annotated[float, typer.Option(help="The utility difference that a preference asks for.")]
TimeLimit = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Stop after this long; inf for never.")
]

_MOST_ALL_PAIRS = 100


@expand_groups
def solve(
    output: ModelOutput = None,
    penalty: Annotated[float, typer.Option(help="The cost of a unit of interaction.")] = 1.0,
    margin: Margin = 0.05,
    monotone: Annotated[bool, typer.Option("--monotone", help="More is never worse.")] = False,
    method: Annotated[str, typer.Option(metavar="NAME", help="columns, irls or lp.")] = "columns",
    time_limit: TimeLimit = None,
    json: Json = False,
    *,
    models: ModelClass,
    source: Source,
) -> None:
    """Solve the sparse Möbius problem exactly, over all interactions, with a proof.

    Values must lie in [0, 1], or be rescaled. At the time limit (60 s for columns) or on Ctrl-C,
    the best model so far is shown with its gap.

    Example: preflearn solve pairs.csv --shape min,max --monotone --output model.json
    """
    require_other_file(output, source.file, source.items)
    data = source.read()
    from preflearn.mobius import solver

    model = solver.solve(
        data,
        penalty=penalty,
        margin=margin,
        monotone=monotone,
        method=method.lower(),
        time_limit=time_limit,
        **models.keywords(data.attributes),
    )
    if output is not None:
        model.save(output)
    show_model(model, json=json)
    if monotone and model.certificate and not json:
        show(f"Monotone everywhere, with {count_of(model.certificate.constraints, 'constraint')}.")
    if output is not None:
        log.info("Saved the model to %s.", output)


@expand_groups
def robust(
    source: Source,
    pairs: Annotated[
        str,
        typer.Argument(
            metavar="PAIRS",
            help="Pairs to judge (price_A, price_B, ... or two ids from --items), or a table of "
            "alternatives, for every pair of them.",
        ),
    ],
    models: ModelClass,
    margin: Margin = 1e-4,
    time_limit: TimeLimit = None,
    output: TableOutput = None,
    json: Json = False,
) -> None:
    """Say whether a is necessarily, possibly or never better than b.

    The answer holds over all monotone models that agree with every comparison in FILE. Least and
    most bound the score of a less that of b.
    """
    require_other_file(output, source.file, source.items, pairs)
    data = source.read()
    from preflearn.decision.robust import robust_answers

    ids, a, b = _pairs(pairs, data.schema, source)
    options = models.keywords(data.attributes)
    answers = robust_answers(data, a, b, margin=margin, time_limit=time_limit, **options)
    columns = {column.name: column.to_numpy() for column in answers}
    show_table(ids | columns, json=json, output=output)


@expand_groups
def conflicts(
    margin: Margin = 1e-4,
    time_limit: TimeLimit = None,
    json: Json = False,
    *,
    models: ModelClass,
    source: Source,
) -> None:
    """Name the fewest rows or constraints to reconsider, so that a monotone model fits the rest.

    At the time limit (20 s) or on Ctrl-C, the smallest set so far is shown, and marked as such.
    """
    data = source.read()
    from preflearn.decision import inconsistency

    options = models.keywords(data.attributes)
    found = inconsistency.conflicts(data, margin=margin, time_limit=time_limit, **options)
    if json:
        return show_json(vars(found) | {"knowledge": [str(known) for known in found.knowledge]})
    return show(str(found))


def _pairs(
    file: str, schema: "Schema", source: Source
) -> "tuple[Columns, Alternatives, Alternatives]":
    """The columns that identify each pair, and its two sides."""
    import numpy as np

    from preflearn.files.choice_sets import read_choice_sets

    table, _, ids, paired = read_choice_sets(
        file, schema, source.items, encoding=source.encoding, decimal=source.decimal
    )
    if not paired and not 2 <= len(table) <= _MOST_ALL_PAIRS:
        raise PreflearnError(
            f"{file}: give pairs, or 2 to {_MOST_ALL_PAIRS} alternatives; it has {len(table):,}"
        )
    rows = np.arange(len(table)).reshape(-1, 2).T if paired else np.triu_indices(len(table), 1)
    a, b = (table.take(side) for side in rows)
    ids = {name: column[::2] for name, column in ids.items()} if paired else {}
    if table.names is not None or not paired:
        ids |= {"a": table.labels()[rows[0]], "b": table.labels()[rows[1]]}
    return ids, a, b
