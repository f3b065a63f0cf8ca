"""Tables with a task in each row, such as ``price_A, price_B``, brought to the long layout."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from preflearn.arrays import Bools, Ints
from preflearn.data.attributes import Level, level_key
from preflearn.data.cells import Cells, id_text
from preflearn.data.columns import marks_a_gap
from preflearn.data.numerals import numeral
from preflearn.errors import PreflearnError, list_some
from preflearn.files import limits
from preflearn.files.tables.names import NONE_OF_THESE, TIED, is_position, name_key, role_columns
from preflearn.files.tables.roles import Roles
from preflearn.files.tables.sheet import Sheet
from preflearn.files.tables.spec import TableSpec

UNANSWERED, NONE, TIE, UNKNOWN = -1, -2, -3, -4
"""Picks that are no position among the alternatives."""

# No column of a user's has a name that begins with a space.
_TASK, _CHOSEN, _TIE, _LABEL = " task", " chosen", " tie", " label"

CONSTANTS = "alternative"
"""The attribute that holds the labels of labelled alternatives, so that each gets a constant."""

_SPLITS = tuple(
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"(?P<stem>.+?)[_.\s:-]+[(\[]?(?P<label>(?i:alt|option|alternative)[_.\s:-]*\w+)[)\]]?",
        r"(?P<stem>.+?)[_.\s:-]+\(?(?P<label>[^_.\s:()-]+)\)?",
        r"(?P<stem>.*?[^\d_.\s:-])[_.\s:-]*(?P<label>\d+)",
        r"(?P<stem>.*[^A-Z])(?P<label>[A-Z])",
        r"(?P<label>[^_.\s:-]+)[_.\s:-]+(?P<stem>.+)",
        r"(?P<label>(?i:alt|option|alternative)[_.\s:-]*[^_.\s:-]+)[_.\s:-]+(?P<stem>.+)",
        # Such as hotel1_price or Job B: salary, but not x1_bus or attr1_bus.
        r"(?!(?i:[xv]\d|att|var|feat))[^\W\d_]+[_.\s]?(?P<label>\d+|(?<![^_.\s])[A-Za-z])"
        r"[_.\s:-]+(?P<stem>.+)",
    )
)
_SIDES = (
    ("a", "b"),
    ("left", "right"),
    ("first", "second"),
    ("home", "away"),
    ("white", "black"),
    ("winner", "loser"),
    ("better", "worse"),
)
_AVAILABLE = frozenset(("av", "avail", "available", "availability"))
_PREFIX = re.compile(r"^(choice|option|alternative|alt|profile|concept|product|candidate)(?=.)")
_SET_OFF_PREFIX = re.compile(r"^(alt|option|alternative)[\W_]+", re.IGNORECASE)
_BARE_ANSWER = re.compile(r"(rank|rating)(?:[\W_]+|(?=\d))(\w.*)", re.IGNORECASE)
_LONGEST_NAME = 200


class Grid(NamedTuple):
    """The alternatives' labels, and for each attribute its column under each label.

    ``spellings`` has the labels as the header writes them.
    """

    labels: tuple[str, ...]
    stems: Mapping[str, Mapping[str, str]]
    spellings: Mapping[str, str] = {}

    @property
    def columns(self) -> set[str]:
        """All the columns that describe an alternative."""
        return {name for columns in self.stems.values() for name in columns.values()}

    @property
    def positional(self) -> bool:
        """Whether the labels are letters, numbers or sides, and so cannot be attributes."""
        return self.labels in _SIDES or all(x.isdecimal() or len(x) == 1 for x in self.labels)

    @property
    def labelled(self) -> bool:
        """Whether the labels say what the alternatives are, as bus and cab do, and not where."""
        return not self.positional and not all(map(is_position, self.labels))

    @property
    def decided(self) -> bool:
        """Whether the labels themselves say who won, as in ``winner_price, loser_price``."""
        return self.labels in _SIDES[-2:]


def grids(columns: Sequence[str]) -> Iterator[Grid]:
    """Each way in which the columns' names split into attribute and alternative."""
    for split in _SPLITS:
        stems: dict[str, dict[str, str]] = {}
        spelled: dict[str, str] = {}
        spellings: dict[str, str] = {}
        for name in columns:
            if len(name) <= _LONGEST_NAME and (parts := split.fullmatch(name)):
                stem = spelled.setdefault(level_key(parts["stem"]), parts["stem"])
                stems.setdefault(stem, {})[_bare(parts["label"])] = name
                spellings.setdefault(_bare(parts["label"]), _SET_OFF_PREFIX.sub("", parts["label"]))
        if (grid := _largest(stems)) and not all(map(str.isdecimal, grid.stems)):
            yield grid._replace(spellings=spellings)
    keys = {name_key(name): name for name in columns}
    for sides in _SIDES[:-2]:
        if all(side in keys for side in sides):
            yield Grid(sides, {"item": {side: keys[side] for side in sides}})


def _largest(stems: Mapping[str, Mapping[str, str]]) -> Grid | None:
    """The labels that most stems have, with the stems that use only those."""
    uses = Counter(frozenset(columns) for columns in stems.values() if len(columns) > 1)
    if not uses:
        return None
    best = max(uses, key=lambda labels: (uses[labels], len(labels)))
    kept = {stem: columns for stem, columns in stems.items() if columns.keys() <= best}
    labels = tuple(next(columns for columns in kept.values() if len(columns) == len(best)))
    if all(label.isdecimal() or len(label) == 1 for label in labels):
        labels = tuple(sorted(labels, key=lambda label: (len(label), label)))
    return Grid(next((sides for sides in _SIDES if set(sides) == best), labels), kept)


def _bare(label: object) -> str:
    """Alike for ``B`` and ``Option B``, and for ``2``, ``02`` and ``choice2``."""
    bare = _PREFIX.sub("", name_key(id_text(label)))
    return bare.lstrip("0") or "0" if bare.isdecimal() else bare


def bare_answers(sheet: Sheet, *, keep_empty: bool) -> tuple[Sheet, Grid] | None:
    """Answers about mere names: ``rank_tea, rank_coffee``, or ``rank1, rank2`` that hold names.

    What the header says of each column, an item or a rank, becomes a column of its own. With
    ``keep_empty``, an item without a rank was still on offer.
    """
    found = [parts for name in sheet.columns if (parts := _BARE_ANSWER.fullmatch(name))]
    role = found[0][1].lower() if found else ""
    columns = {parts[2]: parts[0] for parts in found if parts[1].lower() == role}
    if len(columns) < 2:
        return None
    words = not any(numeral(x).found for x in sheet[found[0][0]].labels or (0,))
    holds_names = role == "rank" and words and all(map(str.isdecimal, columns))
    held, headed = ("item", role) if holds_names else (role, "item")
    same = np.zeros(len(sheet), dtype=np.int64)
    added = {f" {label}": Cells(same, [label]) for label in columns}
    if holds_names or not keep_empty:
        added = {f" {x}": added[f" {x}"].blank(sheet[name].empty()) for x, name in columns.items()}
    stems = {held: columns, headed: {label: f" {label}" for label in columns}}
    return sheet.with_columns(added), Grid(tuple(columns), stems)


def picks(sheet: Sheet, choice: str, grid: Grid, options: TableSpec) -> Ints:
    """Per row: the position of the chosen alternative, or a pick such as `NONE`."""
    positions = {label: position for position, label in enumerate(grid.labels)}
    if not any(label.isdecimal() for label in grid.labels):
        positions |= {str(position + 1): position for position in range(len(grid.labels))}
    elif len(grid.labels) <= 26 and grid.labels[0] == "1":
        positions |= {chr(ord("a") + position): position for position in range(len(grid.labels))}

    if grid.labels in _SIDES:
        positions |= {label[0]: position for position, label in enumerate(grid.labels)}
    for columns in grid.stems.values():  # Such as model_a for the first of model_a, model_b.
        positions |= {_bare(name): grid.labels.index(label) for label, name in columns.items()}

    if codes := sheet.order_of(choice, options.order):
        positions = {_bare(code): at for at, code in enumerate(codes[: len(grid.labels)])}

    def pick(label: Level) -> int:
        if options.none is not None and level_key(id_text(label)) == level_key(options.none):
            return NONE
        if marks_a_gap(label):
            return UNANSWERED
        if _bare(label) in positions and not id_text(label).startswith("-"):
            return positions[_bare(label)]
        if name_key(str(label).partition("(")[0]) in TIED and len(grid.labels) == 2:
            return TIE
        return NONE if name_key(label) in NONE_OF_THESE else UNKNOWN

    picked: Ints = sheet[choice].map(pick, UNANSWERED)
    stems = list(grid.stems) if len(grid.stems) == 1 else item_stems(grid.stems)
    if stems and (picked == UNKNOWN).any():
        return _by_name(sheet, choice, [grid.stems[stems[0]].get(x) for x in grid.labels], picked)
    if (picked == UNKNOWN).any():  # Such as "Hotel 2".
        last = sheet[choice].map(lambda x: positions.get(_bare(str(x).split()[-1]), UNKNOWN), 0)
        picked = np.where(picked == UNKNOWN, last, picked)
    return picked


def item_stems(stems: Collection[str]) -> list[str]:
    """The stems that may hold the alternatives' ids."""
    return [*role_columns("item", stems), *(stem for stem in stems if name_key(stem) == "id")]


def _by_name(sheet: Sheet, choice: str, columns: Sequence[str | None], picked: Ints) -> Ints:
    """Picks from a choice column that repeats the chosen item's name, if it does."""
    names = sheet[choice].map(lambda label: level_key(id_text(label)), "")
    by_name = np.where(picked >= 0, UNKNOWN, picked)
    for position, column in enumerate(columns):
        if column:
            own = sheet[column].map(lambda label: level_key(id_text(label)), "")
            by_name[(own == names) & (names != "")] = position
    return by_name if (by_name == UNKNOWN).sum() < (picked == UNKNOWN).sum() else picked


def require_known(sheet: Sheet, choice: str, grid: Grid, picked: Ints) -> None:
    """Refuse a choice that names no alternative."""
    if (unknown := picked == UNKNOWN).any():
        raise sheet.fault(
            int(unknown.argmax()),
            choice,
            f"is none of the alternatives {list_some(grid.labels)}. If it means none of these, "
            "say so with --none; if no answer, with --missing. If they have other codes, list "
            f"those with --order {choice}=first,second",
        )


def side(sheet: Sheet, grid: Grid, stem: str, label: str) -> Cells:
    """One attribute's column for one alternative."""
    if label not in grid.stems[stem]:
        example = next(iter(grid.stems[stem].values()))
        raise sheet.lacks(
            f"column like {example!r} for the alternative {label!r}; add it, or use --ignore"
        )
    return sheet[grid.stems[stem][label]]


def long_form(
    sheet: Sheet, grid: Grid, picked: Ints, roles: Roles, options: TableSpec
) -> tuple[Sheet, Roles]:
    """A row for each alternative that was on offer, and the roles of the new columns."""
    rows, width = len(sheet), len(grid.labels)
    stems = [stem for stem in grid.stems if _is_needed(stem, grid, options)]
    limits.require_within(limits.CELLS, rows * width * len(stems), "cells", sheet.source)
    task, position = np.divmod(np.arange(rows * width), width)
    columns = {}
    if constants := _constants(sheet, grid, roles, options):
        columns[constants[0]] = Cells(position, constants[1], "category")
    for stem in stems:
        sides = Cells.stack([side(sheet, grid, stem, label) for label in grid.labels])
        columns[stem] = sides.take(position * rows + task)
    roles = {x: name for x, name in roles.items() if x not in ("task", "chosen", "winner", "loser")}
    for name in (*roles.values(), *map(sheet.find, options.wanted)):
        if name in columns and name in roles.values():
            raise PreflearnError(
                f"{sheet.source}: {name!r} is a column and an attribute; rename one"
            )
        if name and name not in columns:
            columns[name] = sheet[name].take(task)
    columns[_LABEL] = Cells(position, grid.labels, "category")
    for stem in grid.stems:  # A stand-in shows that --ignore has named something real.
        if level_key(stem) in map(level_key, options.ignore):
            columns.setdefault(stem, Cells.from_marks(position < 0))
    chosen = np.where(picked == TIE, 0, picked)[task] == position
    columns |= {_TASK: Cells(task, whole=True), _CHOSEN: Cells.from_marks(chosen)}
    roles |= {"task": _TASK, "chosen": _CHOSEN, "label": _LABEL}
    if (picked == TIE).any():
        tied = (picked == TIE) | (sheet.marks(roles["tie"]) if "tie" in roles else False)
        columns[roles.setdefault("tie", _TIE)] = Cells.from_marks(tied[task])
    if item := item_stems(stems):
        roles["item"] = item[0]
    long = replace(sheet, columns=columns, lines=sheet.lines[task], unnamed=frozenset())
    return _on_offer(long, stems, task, chosen), roles


def _constants(
    sheet: Sheet, grid: Grid, roles: Roles, options: TableSpec
) -> tuple[str, list[Level]] | None:
    """The attribute that holds the alternatives' labels, if one is due, and its values."""
    others = (name for role, name in roles.items() if role != "chosen")
    taken = {level_key(name) for name in (*grid.stems, *others)}
    labels: list[Level] = [grid.spellings.get(label, label) for label in grid.labels]
    # A model that was fitted to a long table has its own name for the attribute.
    for attribute in options.schema or ():
        levels = {_bare(level): level for level in attribute.levels}
        absent = level_key(attribute.name) not in taken and not sheet.find(attribute.name)
        if absent and grid.labelled and levels.keys() & set(grid.labels):
            return attribute.name, list(map(levels.get, grid.labels, labels))
    if CONSTANTS in taken:
        return None
    if options.wanted:
        return next(((x, labels) for x in options.wanted if level_key(x) == CONSTANTS), None)
    return (CONSTANTS, labels) if grid.labelled and _describes(sheet, grid, roles) else None


def _describes(sheet: Sheet, grid: Grid, roles: Roles) -> bool:
    """Whether the columns hold attributes, and not just names as ``team_host, team_guest`` do."""
    described = len(grid.stems) - len(item_stems(grid.stems))
    if "chosen" not in roles:  # One stem holds the answers.
        return described > 1
    if len(grid.stems) > 1 or not described:
        return described > 0
    cells, picked = sheet[min(grid.columns)], sheet[roles["chosen"]].factorise()[0]
    numbers = any(numeral(label).found for label in (cells.labels or (0,))[:10])
    return numbers or any(_bare(label) in grid.labels for label in picked)


def _is_needed(stem: str, grid: Grid, options: TableSpec) -> bool:
    if level_key(stem) in map(level_key, options.ignore):
        return False
    whole = len(grid.stems[stem]) == len(grid.labels)
    return whole or not options.wanted or level_key(stem) in map(level_key, options.wanted)


def _on_offer(long: Sheet, stems: Sequence[str], task: Ints, chosen: Bools) -> Sheet:
    """Without the alternatives that are empty or unavailable, where two others remain."""
    flags = [stem for stem in stems if name_key(stem) in _AVAILABLE]
    if (empty := long.empty(stems)).all():
        raise long.lacks("values for any alternative")
    absent = empty & (np.bincount(task, ~empty)[task] >= 2)
    for stem in flags:
        absent |= ~long.marks(stem)
    columns = {name: cells for name, cells in long.columns.items() if name not in flags}
    return replace(long, columns=columns).without(absent & ~chosen)
