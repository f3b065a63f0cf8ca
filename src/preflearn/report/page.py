"""The report: one HTML file with no scripts, which loads nothing."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import jinja2
import numpy as np

from preflearn import __version__
from preflearn.arrays import Columns
from preflearn.cpnet.net import CPNet
from preflearn.cpnet.wording import row_words, table_lines
from preflearn.data.frames import Table
from preflearn.display.svg import Plot
from preflearn.display.words import joined, percent
from preflearn.errors import PreflearnError
from preflearn.model import Model
from preflearn.report import plots
from preflearn.report.explanation import explanation
from preflearn.report.text import summands
from preflearn.utility.model import ScoringModel

MOST_PLACES = 1000
MOST_ROWS = 200


class _Table(NamedTuple):
    """One variable's rows as (condition, order, evidence), and what is said after them."""

    name: str
    parents: tuple[str, ...]
    rows: list[tuple[str, str, str]]
    remarks: list[str]


def html(model: Model, items: Table | None = None) -> str:
    """The page's text. With a table or file of ``items``, it ranks them too.

    >>> from preflearn.mobius.planted import planted_model
    >>> html(planted_model(4)).startswith("<!doctype html>")
    True
    """
    if not isinstance(model, Model):
        raise PreflearnError(
            f"expected a model, got {type(model).__name__}: use preflearn.fit or preflearn.load"
        )
    places, told = plots.ranked(model, items), explanation(model)
    by_name = isinstance(model, ScoringModel) and plots.knows_names_only(model)
    return rendered(
        "report.html",
        told=told,
        by_name=by_name,
        curves=plots.curves(model) if isinstance(model, ScoringModel) else {},
        importances=plots.importances(told) if told.attributes and not by_name else None,
        interactions=_optional(plots.interactions, model),
        respondents=_optional(plots.respondents, model),
        graph=_optional(plots.graph, model),
        gap=_optional(plots.gap, model),
        tables=_tables(model) if isinstance(model, CPNet) else [],
        places=[] if places is None else _places(places),
        place_count=0 if places is None else len(places["rank"]),
        most_rows=MOST_ROWS,
        most_in_map=plots.MOST_IN_MAP,
    )


def rendered(template: str, **values: object) -> str:
    """A template of this package, with every value escaped but plots."""
    return _templates().get_template(template).render(version=__version__, **values)


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("preflearn.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "percent": percent,
        "joined": joined,
        "as": format,
        "summands": summands,
    }
    return templates


def _optional(plot: Callable[[Model], Plot], model: Model) -> Plot | None:
    try:
        return plot(model)
    except plots.NothingToPlotError:
        return None


def _tables(net: CPNet) -> list[_Table]:
    tables = []
    for position in net.tables.order:
        variable = net.variables[position]
        parents = [net.variables[parent] for parent in net.tables.parents[position]]
        rows = [row_words(variable, parents, row) for row in variable.rows if row.pairs]
        remarks = table_lines(net.variables, net.tables, position)[len(rows) :]
        tables.append(_Table(variable.name, variable.parents, rows, remarks))
    return tables


def _places(ranking: Columns) -> list[dict[str, Any]]:
    """The first rows, each with ``share``: where its score lies from the worst to the best."""
    scores = ranking["score"]
    finite = scores[np.isfinite(scores)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0, 0)
    shares = np.clip((scores - low) / (high - low), 0, 1) if high > low else np.ones(len(scores))
    columns = {name: x[:MOST_PLACES].tolist() for name, x in (ranking | {"share": shares}).items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
