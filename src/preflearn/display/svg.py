"""Plots as small SVG documents. Text goes in through an XML writer, so it stays text."""

import math
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from preflearn.disk import PathLike, write_atomically
from preflearn.errors import PreflearnError

WIDTH = 340  # Legible on a phone without shrinking; a wider page shows plots side by side.
INK, MUTED, RULE, PALE = "#1c2430", "#5d6878", "#dde2e8", "#f1f3f6"
BLUE, ORANGE = "#2563a8", "#c8591b"
COLOURS = (BLUE, ORANGE, "#1b8a6b", "#8a4fb0", "#a07c00", "#c23a70", "#4a97c4", MUTED)

_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")
_FONTS = "system-ui, -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif"


@dataclass(frozen=True)
class Plot:
    """A picture that shows itself in a notebook. ``svg`` is its text."""

    title: str
    svg: str = field(repr=False)

    def _repr_svg_(self) -> str:
        return self.svg

    def __html__(self) -> str:
        return self.svg

    def save(self, path: PathLike) -> None:
        """Write an SVG file."""
        if Path(path).suffix.lower() != ".svg":
            raise PreflearnError(
                f"cannot write {path}: plots are SVG, so the name must end in .svg"
            )
        write_atomically(path, self.svg + "\n")


class Canvas:
    """Collects shapes, in pixels from the top left corner."""

    def __init__(self, title: str, width: float = WIDTH) -> None:
        self.title, self.width, self._shapes = title, width, list[Element]()

    def add(self, tag: str, tip: str = "", **attributes: str | float) -> Element:
        """Add a shape, with a ``tip`` to show on hover. Underscores in names become hyphens."""
        shape = Element(tag, _attributes(attributes))
        if tip:
            SubElement(shape, "title").text = _NOT_XML.sub(" ", tip)
        self._shapes.append(shape)
        return shape

    def line(
        self, x1: float, y1: float, x2: float, y2: float, stroke: str = RULE, width: float = 1
    ) -> None:
        """A straight line."""
        self.add("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=stroke, stroke_width=width)

    def text(
        self,
        x: float,
        y: float,
        words: str,
        *,
        room: float = math.inf,
        size: float = 12,
        anchor: str = "start",
        fill: str = INK,
        **attributes: str | float,
    ) -> None:
        """A line of text, centred on ``y``. If it is cut to fit ``room``, a tip has all of it."""
        shown = shorten(words, room / size)
        place: dict[str, str | float] = {
            "x": x,
            "y": y + 0.35 * size,
            "font_size": size,
            "text_anchor": anchor,
        }
        shape = self.add("text", "" if shown == words else words, fill=fill, **place, **attributes)
        shape.text = _NOT_XML.sub(" ", shown)

    def plot(self, height: float) -> Plot:
        """The finished picture."""
        size = {"width": math.ceil(self.width), "height": math.ceil(height)}
        root = Element("svg", _attributes(size), xmlns="http://www.w3.org/2000/svg", role="img")
        root.set("viewBox", f"0 0 {size['width']} {size['height']}")
        root.set("font-family", _FONTS)
        root.set("aria-label", _NOT_XML.sub(" ", self.title))
        SubElement(root, "rect", _attributes(size), fill="#fff")
        root.extend(self._shapes)
        return Plot(self.title, tostring(root, encoding="unicode"))


def ems(words: str) -> float:
    """About how wide some text is, in font sizes, in a wide sans-serif font."""
    return sum(map(_letter_width, words))


def shorten(words: str, room: float) -> str:
    """Text cut in the middle to ``room`` ems, since long names often differ only at the end.

    >>> shorten("satisfaction with the staff at breakfast", 10)
    'satisfactio…akfast'
    """
    if ems(words[:500]) <= room:
        return words
    for kept in range(min(len(words) - 1, int(3 * room)), 2, -1):
        tail = (kept + 1) // 3
        cut = f"{words[: kept - tail].rstrip()}…{words[-tail:].lstrip()}"
        if ems(cut) <= room:
            return cut
    return words[:1] + "…"


def ticks(low: float, high: float, most: int = 5) -> list[float]:
    """Round numbers from ``low`` to ``high``.

    >>> ticks(0.0, 0.43)
    [0.0, 0.1, 0.2, 0.3, 0.4]
    """
    if not high > low:
        return [low]
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(unit * k for k in (1, 2, 5, 10) if (high - low) / (unit * k) <= most)
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [float(f"{k * step:.15g}") for k in range(first, last + 1)]


def _letter_width(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF" or letter in "mwMW%@…—":
        return 1.0
    return 0.36 if letter in " ijlIft.,:;'|!()" else 0.74 if letter.isupper() else 0.63


def _attributes(values: dict[str, str | float] | dict[str, int]) -> dict[str, str]:
    return {
        name.replace("_", "-"): value if isinstance(value, str) else f"{round(value, 2):g}"
        for name, value in values.items()
    }
