"""PrefLib's orders: complete or not (``c``, ``i``), strict or with ties (``so``, ``to``)."""

import re
from collections import Counter

import numpy as np

from preflearn.data.attributes import level_key
from preflearn.data.cells import Cells
from preflearn.errors import PreflearnError
from preflearn.files import limits
from preflearn.files.tables.sheet import Sheet

_TYPES = ("soc", "soi", "toc", "toi")

_FIELD = re.compile(r"#\s*+([A-Z ]++)(\d{0,9}):(.*)", re.IGNORECASE)
_NUMBER = r"[0-9]{1,9}+"
_PLACE = rf"(?:{_NUMBER}|\{{(?:{_NUMBER}(?:,{_NUMBER})*+)?\}})"
_ORDER = re.compile(rf"([0-9]{{1,15}})[:,]((?:{_PLACE}(?:,{_PLACE})*+)?),?")
_SPACES = re.compile(r"(?<![0-9\s])\s++|(?<=[0-9])\s++(?![0-9])")


def read_preflib(text: str, source: str, *, keep_unranked: bool = False) -> Sheet:
    """A ranking for each distinct order, with its number of voters as the count.

    Alternatives that an incomplete order leaves out get an empty rank, if ``keep_unranked``.
    """
    lines = [(at, line.strip()) for at, line in enumerate(text.split("\n"), 1) if line.strip()]
    names, voters, lines = _header(lines, source)
    if keep_unranked and not names:
        raise PreflearnError(f"{source} does not list its alternatives, which --unranked needs")
    numbers, counts, sizes, items = [], [], [], []
    ranks: list[float] = []
    for number, line in lines:
        count, places = _order(line, f"{source}, row {number}")
        ranked = [item for place in places for item in place]
        if unknown := [item for item in ranked if names and item not in names]:
            raise PreflearnError(f"{source}, row {number}: there is no alternative {unknown[0]}")
        numbers.append(number)
        counts.append(count)
        rest = sorted(names.keys() - ranked) if keep_unranked else []
        sizes.append(len(ranked) + len(rest))
        items += ranked + rest
        limits.require_within(limits.RANKED_ROWS, len(items), "places or more", source)
        ranks += [rank for rank, place in enumerate(places, start=1) for _ in place]
        ranks += [np.nan] * len(rest)
    if not items:
        raise PreflearnError(f"{source} has no orders")
    rows = np.repeat(numbers, sizes)
    numbered = Cells.of(items)
    columns = {
        " order": Cells(rows, whole=True),
        "rank": Cells(np.array(ranks), whole=True),
        "voters": Cells(np.repeat(counts, sizes), whole=True),
        "item": Cells(numbered.values, _labels(numbered, names)),
    }
    roles = {"task": " order", "rank": "rank", "weight": "voters", "item": "item"}
    sheet = Sheet(source, columns, rows, roles=roles)
    if voters.isdecimal() and len(voters) < 20 and int(voters) != sum(counts):
        sheet.notes.append(f"The header counts {voters} voters, but the orders {sum(counts)}.")
    return sheet


def _header(
    lines: list[tuple[int, str]], source: str
) -> tuple[dict[int, str], str, list[tuple[int, str]]]:
    """The alternatives' names, the stated number of voters, and the remaining lines."""
    if lines and re.fullmatch(_NUMBER, lines[0][1]):  # The format until 2022.
        end = int(lines[0][1]) + 1
        if len(lines) <= end:
            raise PreflearnError(f"{source} ends within its list of alternatives")
        names = {at: line.partition(",")[2] for at, (_, line) in enumerate(lines[1:end], start=1)}
        return names, lines[end][1].partition(",")[0], lines[end + 1 :]
    comments = (line.replace("\xa0", " ") for _, line in lines if line.startswith("#"))
    fields = [found.groups() for line in comments if (found := _FIELD.match(line))]
    stated = {level_key(key): value.strip() for key, _, value in fields}
    if stated.get("data type", "soc").lower() not in _TYPES:
        raise PreflearnError(
            f"{source} holds PrefLib data of the type {stated['data type']!r}; "
            "only orders (soc, soi, toc, toi) can be read"
        )
    names = {
        int(at): name for key, at, name in fields if at and level_key(key) == "alternative name"
    }
    return names, stated.get("number voters", ""), [x for x in lines if not x[1].startswith("#")]


def _order(line: str, place: str) -> tuple[int, list[list[int]]]:
    limits.require_within(limits.RANKING_LENGTH, line.count(","), "places or more", place)
    if not (parts := _ORDER.fullmatch(_SPACES.sub("", line))):
        raise PreflearnError(
            f"{place}: expected an order such as '12: 3,{{1,4}},2'; got {line[:60]!r}"
        )
    places = [
        [int(item) for item in found.strip("{}").split(",") if item]
        for found in re.findall(_PLACE, parts[2])
    ]
    if twice := [x for x, n in Counter(x for tied in places for x in tied).items() if n > 1]:
        raise PreflearnError(f"{place}: alternative {twice[0]} is ranked twice")
    return int(parts[1]), places


def _labels(numbered: Cells, names: dict[int, str]) -> list[str]:
    """The names of the ranked alternatives. Those that share one are told apart by number."""
    uses = Counter(map(level_key, names.values()))
    labels = []
    for number in map(int, numbered.labels or ()):
        name = names.get(number, "").strip()
        labels.append(
            f"{name} ({number})" if name and uses[level_key(name)] > 1 else name or str(number)
        )
    return labels
