"""A net in words: as sentences, and as a Graphviz drawing."""

from collections.abc import Iterable, Sequence

import numpy as np

from preflearn.cpnet.tables import Tables, transitive_closure
from preflearn.cpnet.variables import Row, Variable
from preflearn.errors import count_of


def chains(pairs: Iterable[tuple[int, int]]) -> list[list[int]]:
    """Few chains, best first, that say the same as the (better, worse) pairs.

    >>> chains([(2, 1), (0, 1), (0, 2), (3, 1)])
    [[0, 2, 1], [3, 1]]
    """
    pairs = list(pairs)
    if len(pairs) < 2:
        return [list(pair) for pair in pairs]
    cpt = np.zeros((1 + max(map(max, pairs)),) * 2, dtype=bool)
    cpt[tuple(zip(*pairs, strict=True))] = True
    paths = transitive_closure(cpt).astype(np.float32)
    steps = np.argwhere(cpt & (paths @ paths == 0)).tolist()
    found: list[list[int]] = []
    for better, worse in sorted(steps, key=lambda step: -paths[step[0]].sum()):
        if chain := next((chain for chain in found if chain[-1] == better), None):
            chain.append(worse)
        else:
            found.append([better, worse])
    return found


def conditions(parents: Sequence[Variable], when: Sequence[int | None]) -> list[tuple[str, str]]:
    """The names and values that a row asks of the parents."""
    held = zip(parents, when, strict=True)
    return [(each.name, str(each.values[value])) for each, value in held if value is not None]


def table_lines(variables: Sequence[Variable], tables: Tables, position: int) -> list[str]:
    """One variable's rows in words, then how much of its table is unknown."""
    variable, cpt = variables[position], tables.cpts[position]
    parents = [variables[parent] for parent in tables.parents[position]]
    lines = [_row_line(variable, parents, row) for row in variable.rows if row.pairs]
    if not lines:
        return ["no preference is known"]
    if unknown := int((~cpt.any(axis=(1, 2))).sum()):
        lines.append(f"otherwise: unknown ({unknown:,} of {count_of(len(cpt), 'row')})")
    return lines


def sentences(variables: Sequence[Variable], tables: Tables) -> list[str]:
    """Every row of every table, parents before children."""
    return [
        variables[position].name + (", " if line.startswith(("if ", "otherwise:")) else ": ") + line
        for position in tables.order
        for line in table_lines(variables, tables, position)
    ]


def row_words(variable: Variable, parents: Sequence[Variable], row: Row) -> tuple[str, str, str]:
    """A row's condition, its order of values, and the evidence for it."""
    when = " and ".join(f"{name} is {value}" for name, value in conditions(parents, row.when))
    order = "; ".join(
        " > ".join(str(variable.values[value]) for value in chain) for chain in chains(row.pairs)
    )
    notes: list[str] = [] if row.status == "given" else [row.status]
    if row.support or row.against:
        notes.append(f"{_amount(row.support)} for, {_amount(row.against)} against")
    return when, order, "; ".join(notes)


def _row_line(variable: Variable, parents: Sequence[Variable], row: Row) -> str:
    when, order, notes = row_words(variable, parents, row)
    return (f"if {when}: " if when else "") + order + (f"  ({notes})" if notes else "")


def _amount(count: float) -> str:
    return f"{count:,.1f}".removesuffix(".0")


def graphviz(variables: Sequence[Variable], tables: Tables, with_tables: bool) -> str:
    """DOT text with a box for each variable and an arrow from each parent."""
    lines = ["digraph cpnet {", '  node [shape=box, style=rounded, fontname="Helvetica"];']
    for position in tables.order:
        label = _escape(variables[position].name)
        if with_tables:
            rows = table_lines(variables, tables, position)
            label += r"\n" + "".join(_escape(row) + r"\l" for row in rows)
        lines.append(f'  v{position} [label="{label}"];')
        lines += [f"  v{parent} -> v{position};" for parent in tables.parents[position]]
    return "\n".join([*lines, "}", ""])


def _escape(text: str) -> str:
    # Graphviz reads entities such as &lt; even in plain labels.
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    return " ".join(escaped.splitlines())
