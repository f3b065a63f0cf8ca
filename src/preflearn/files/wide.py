"""Tables with a task in each row, such as ``price_A, price_B``, brought to the long layout."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from preflearn.arrays import Ints
from preflearn.data.attributes import Level, level_key
from preflearn.data.cells import Cells, id_text
from preflearn.data.columns import marks_a_gap
from preflearn.errors import listed
from preflearn.files import limits
from preflearn.files.names import NONE_OF_THESE, TIED, name_key, named
from preflearn.files.options import Options
from preflearn.files.roles import Roles
from preflearn.files.sheet import Sheet

UNANSWERED, NONE, TIE, UNKNOWN = -1, -2, -3, -4
"""Picks that are no position among the alternatives."""

# No column of a user's has a name that begins with a space.
TASK, CHOSEN, TIED_TASK, NONE_ROW = " task", " chosen", " tie", " none"

_SPLITS = tuple(
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"(?P<stem>.+?)[_.\s:-]+\(?(?P<label>[^_.\s:()-]+)\)?",
        r"(?P<stem>.*?[^\d_.\s:-])[_.\s:-]*(?P<label>\d+)",
        r"(?P<stem>.*[^A-Z])(?P<label>[A-Z])",
        r"(?P<stem>.+?)[_.\s:-]+(?P<label>(?i:alt|option|alternative)[_.\s:-]*\w+)",
        r"(?P<label>[^_.\s:-]+)[_.\s:-]+(?P<stem>.+)",
        r"(?P<label>(?i:alt|option|alternative)[_.\s:-]*[^_.\s:-]+)[_.\s:-]+(?P<stem>.+)",
    )
)
_SIDES = (
    ("a", "b"),
    ("left", "right"),
    ("first", "second"),
    ("winner", "loser"),
    ("better", "worse"),
)
_AVAILABLE = frozenset(("av", "avail", "available", "availability"))
_PREFIX = re.compile(r"^(choice|option|alternative|alt|profile|concept|product|candidate)(?=.)")
_LONGEST_NAME = 200


class Spread(NamedTuple):
    """The alternatives' labels, and for each attribute its column under each label."""

    labels: tuple[str, ...]
    stems: Mapping[str, Mapping[str, str]]

    @property
    def columns(self) -> set[str]:
        """All the columns that describe an alternative."""
        return {name for columns in self.stems.values() for name in columns.values()}

    @property
    def decided(self) -> bool:
        """Whether the labels themselves say who won, as in ``winner_price, loser_price``."""
        return self.labels in _SIDES[-2:]


def spreads(columns: Sequence[str]) -> Iterator[Spread]:
    """Each way in which the columns' names split into attribute and alternative."""
    for split in _SPLITS:
        stems: dict[str, dict[str, str]] = {}
        spelled: dict[str, str] = {}
        for name in columns:
            if len(name) <= _LONGEST_NAME and (parts := split.fullmatch(name)):
                stem = spelled.setdefault(level_key(parts["stem"]), parts["stem"])
                stems.setdefault(stem, {})[_bare(parts["label"])] = name
        if spread := _largest(stems):
            yield spread
    keys = {name_key(name): name for name in columns}
    for sides in _SIDES[:3]:
        if all(side in keys for side in sides):
            yield Spread(sides, {"item": {side: keys[side] for side in sides}})


def _largest(stems: Mapping[str, Mapping[str, str]]) -> Spread | None:
    """The labels that cover most columns, with the stems that use only those."""
    sizes: dict[frozenset[str], int] = {}
    for columns in stems.values():
        if len(columns) > 1:
            sizes[frozenset(columns)] = sizes.get(frozenset(columns), 0) + len(columns)
    if not sizes:
        return None
    best = max(sizes, key=sizes.__getitem__)
    kept = {stem: columns for stem, columns in stems.items() if columns.keys() <= best}
    labels = tuple(next(columns for columns in kept.values() if len(columns) == len(best)))
    if all(label.isdecimal() or len(label) == 1 for label in labels):
        labels = tuple(sorted(labels, key=lambda label: (len(label), label)))
    return Spread(next((sides for sides in _SIDES if set(sides) == best), labels), kept)


def _bare(label: object) -> str:
    """Alike for ``B`` and ``Option B``, and for ``2``, ``02`` and ``choice2``."""
    bare = _PREFIX.sub("", name_key(id_text(label)))
    return bare.lstrip("0") or "0" if bare.isdecimal() else bare


def picks(sheet: Sheet, choice: str, spread: Spread, options: Options) -> Ints:
    """Per row: the position of the chosen alternative, or a pick such as `NONE`."""
    positions = {label: position for position, label in enumerate(spread.labels)}
    if not any(label.isdecimal() for label in spread.labels):
        positions |= {str(position + 1): position for position in range(len(spread.labels))}
    elif len(spread.labels) <= 26 and spread.labels[0] == "1":
        positions |= {chr(ord("a") + position): position for position in range(len(spread.labels))}

    def pick(label: Level) -> int:
        key = name_key(label)
        if options.none is not None and level_key(id_text(label)) == level_key(options.none):
            return NONE
        if marks_a_gap(label):
            return UNANSWERED
        if _bare(label) in positions and not id_text(label).startswith("-"):
            return positions[_bare(label)]
        if key in TIED and len(spread.labels) == 2:
            return TIE
        return NONE if key in NONE_OF_THESE else UNKNOWN

    picked: Ints = sheet[choice].mapped(pick, UNANSWERED)
    for columns in spread.stems.values():
        if (picked == UNKNOWN).any() and (len(spread.stems) == 1 or _names_items(columns)):
            picked = _by_name(sheet, choice, [columns.get(x) for x in spread.labels], picked)
    return picked


def _names_items(columns: Mapping[str, str]) -> bool:
    return name_key(next(iter(columns.values()))).startswith(("item", "name", "id"))


def _by_name(sheet: Sheet, choice: str, columns: Sequence[str | None], picked: Ints) -> Ints:
    """Picks from a choice column that repeats the chosen item's name, if it does."""
    names = sheet[choice].mapped(lambda label: level_key(id_text(label)), "")
    by_name = np.where(picked >= 0, UNKNOWN, picked)
    for position, column in enumerate(columns):
        if column:
            own = sheet[column].mapped(lambda label: level_key(id_text(label)), "")
            by_name[(own == names) & (names != "")] = position
    return by_name if (by_name == UNKNOWN).sum() < (picked == UNKNOWN).sum() else picked


def require_known(sheet: Sheet, choice: str, spread: Spread, picked: Ints) -> None:
    """Refuse a choice that names no alternative."""
    if (unknown := picked == UNKNOWN).any():
        raise sheet.fault(
            int(unknown.argmax()),
            choice,
            f"is none of the alternatives {listed(spread.labels)}. If it means none of these, "
            "say so with --none; if no answer, with --missing",
        )


def side(sheet: Sheet, spread: Spread, stem: str, label: str) -> Cells:
    """One attribute's column for one alternative."""
    if label not in spread.stems[stem]:
        example = next(iter(spread.stems[stem].values()))
        raise sheet.lacks(
            f"column like {example!r} for the alternative {label!r}; add it, or use --ignore"
        )
    return sheet[spread.stems[stem][label]]


def lengthened(
    sheet: Sheet, spread: Spread, picked: Ints, roles: Roles, options: Options
) -> tuple[Sheet, Roles]:
    """A row for each alternative that was on offer, and the roles of the new columns."""
    rows, width = len(sheet), len(spread.labels)
    ignored = {level_key(name) for name in options.ignore}
    stems = [stem for stem in spread.stems if level_key(stem) not in ignored]
    limits.require_within(limits.CELLS, rows * width * len(stems), "cells", sheet.source)
    task, position = np.divmod(np.arange(rows * width), width)
    columns = {
        stem: Cells.stacked([side(sheet, spread, stem, label) for label in spread.labels]).take(
            position * rows + task
        )
        for stem in stems
    }
    roles = {
        role: name for role, name in roles.items() if role not in ("chosen", "winner", "loser")
    }
    kept = _context(sheet, spread.columns, roles, options)
    clashes = [name for name in kept if name in columns]
    if clashes:
        raise sheet.fault(0, clashes[0], "stands in a column that has the name of an attribute")
    columns |= {name: sheet[name].take(task) for name in kept}
    chosen = np.where(picked == TIE, 0, picked)[task] == position
    columns |= {TASK: Cells(task, whole=True), CHOSEN: Cells(chosen.astype(np.int8), whole=True)}
    roles |= {"task": TASK, "chosen": CHOSEN}
    if (picked == TIE).any():
        tied = (picked == TIE) | (sheet.marks(roles["tie"]) if "tie" in roles else False)
        columns[TIED_TASK] = Cells(tied[task].astype(np.int8), whole=True)
        columns.pop(roles.get("tie", ""), None)
        roles["tie"] = TIED_TASK
    long = replace(sheet, columns=columns, lines=sheet.lines[task], unnamed=frozenset())
    absent = long.empty(stems)
    for stem in stems:
        if name_key(stem) in _AVAILABLE:
            absent |= ~long.marks(stem)
            del columns[stem]
    if item := named("item", stems) or [stem for stem in stems if name_key(stem) == "id"]:
        roles["item"] = item[0]
    # An empty alternative is one that was not on offer, unless that leaves nothing to compare.
    alone = np.bincount(task, ~absent, rows)[task] < 2
    return long.without(absent & ~chosen & ~alone), roles


def _context(sheet: Sheet, spread: Collection[str], roles: Roles, options: Options) -> list[str]:
    """The columns that hold for a whole task and are still needed."""
    roles.pop("task", None)
    wanted = {sheet.find(name) for name in options.wanted}
    return [x for x in sheet.columns if x not in spread and (x in roles.values() or x in wanted)]
