"""A net in words: as sentences, and as a Graphviz drawing."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

import numpy as np

from preflearn.cpnet.tables import Tables, transitive_closure
from preflearn.cpnet.variables import ImportanceRow, Row, Variable
from preflearn.display.words import join_words
from preflearn.errors import count_of

_DASHED = "style=dashed, arrowhead=empty"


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
    lines = [_row_line(variable, parents, row) for row in variable.rows if row.pairs or row.ties]
    if not lines:
        return ["no preference is known"]
    if unknown := int((~(cpt | tables.ties.get(position, False)).any(axis=(1, 2))).sum()):
        lines.append(f"otherwise: unknown ({unknown:,} of {count_of(len(cpt), 'row')})")
    return lines


def sentences(variables: Sequence[Variable], tables: Tables) -> list[str]:
    """Every row of every table, parents before children, and then what matters more than what."""
    rows = [
        variables[position].name + (", " if line.startswith(("if ", "otherwise:")) else ": ") + line
        for position in tables.order
        for line in table_lines(variables, tables, position)
    ]
    return rows + [
        x + (notes and f"  ({notes})") for x, notes in importance_words(variables, tables)
    ]


def importance_words(variables: Sequence[Variable], tables: Tables) -> list[tuple[str, str]]:
    """Each statement of importance, the weightiest variables first, and the evidence for it."""
    found = []
    for variable in (variables[position] for position in tables.order):
        for statement in variable.importance:
            over = join_words(list(statement.over)) + " together" * (len(statement.over) > 1)
            when = _selector_words(variables, statement)
            text = f"{variable.name} matters more than {over}{when and ', if '}{when}"
            found.append((text, _notes(statement)))
    return found


def edge_words(variables: Sequence[Variable], tables: Tables) -> list[str]:
    """Each edge with its selection frequency, where those are known."""
    return [
        f"{parent} -> {variable.name} {frequency:.0%}"
        for variable in (variables[position] for position in tables.order)
        for parent, frequency in zip(variable.parents, variable.frequencies, strict=False)
    ]


def row_words(variable: Variable, parents: Sequence[Variable], row: Row) -> tuple[str, str, str]:
    """A row's condition, its order of values, and the evidence for it."""
    when = " and ".join(f"{name} is {value}" for name, value in conditions(parents, row.when))
    levels = {value: [value] for pair in (*row.pairs, *row.ties) for value in pair}
    for x, y in row.ties:
        joined = sorted({*levels[x], *levels[y]})
        levels |= dict.fromkeys(joined, joined)
    ordered = chains(dict.fromkeys((levels[x][0], levels[y][0]) for x, y in row.pairs))
    alone = {own[0] for own in levels.values()} - {value for chain in ordered for value in chain}
    order = "; ".join(
        " > ".join(" ~ ".join(str(variable.values[x]) for x in levels[value]) for value in chain)
        for chain in (*ordered, *([value] for value in sorted(alone)))
    )
    if row.regardless:
        order += f", regardless of {join_words(list(row.regardless))}"
    return when, order, _notes(row)


def _selector_words(variables: Sequence[Variable], statement: ImportanceRow) -> str:
    values = {variable.name: variable.values for variable in variables} if statement.when else {}
    return " and ".join(f"{name} is {values[name][x]}" for name, x in statement.when)


def _notes(row: Row | ImportanceRow) -> str:
    notes: list[str] = [] if row.status == "given" else [row.status]
    if row.support or row.against:
        doubt = "doubtful: " if row.against >= row.support else ""
        notes.append(f"{doubt}{_amount(row.support)} for, {_amount(row.against)} against")
    if row.frequency is not None:
        notes.append(f"in {row.frequency:.0%} of resamples")
    return "; ".join(notes)


def _row_line(variable: Variable, parents: Sequence[Variable], row: Row) -> str:
    when, order, notes = row_words(variable, parents, row)
    return (f"if {when}: " if when else "") + order + (f"  ({notes})" if notes else "")


def _amount(count: float) -> str:
    return f"{count:,.1f}".removesuffix(".0")


def graphviz(variables: Sequence[Variable], tables: Tables, with_tables: bool) -> str:
    """DOT text: a box a variable, an arrow from each parent, and a dashed one for importance."""
    place = {variable.name: position for position, variable in enumerate(variables)}
    lines = ["digraph cpnet {", '  node [shape=box, style=rounded, fontname="Helvetica"];']
    for position in tables.order:
        label = _escape(variables[position].name)
        if with_tables:
            rows = table_lines(variables, tables, position)
            label += r"\n" + "".join(_escape(row) + r"\l" for row in rows)
        lines.append(f'  v{position} [label="{label}"];')
        variable = variables[position]
        shares = [f' [label="{frequency:.0%}"]' for frequency in variable.frequencies]
        edges = zip_longest(tables.parents[position], shares, fillvalue="")
        lines += [f"  v{parent} -> v{position}{share};" for parent, share in edges]
        arcs = [
            (x, _selector_words(variables, own)) for own in variable.importance for x in own.over
        ]
        arcs += [(x, "some rows") for row in variable.rows for x in row.regardless]
        lines += [
            f'  v{position} -> v{place[name]} [{_DASHED}, label="{_escape(when)}"];'
            for name, when in dict.fromkeys(arcs)
        ]
    return "\n".join([*lines, "}", ""])


def _escape(text: str) -> str:
    # Graphviz reads entities such as &lt; even in plain labels.
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    return " ".join(escaped.splitlines())
