"""The few kinds of chart that all plots are made of. They know nothing of models."""

import math
from collections.abc import Callable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from preflearn.display.svg import (
    BLUE,
    COLOURS,
    INK,
    MUTED,
    ORANGE,
    PALE,
    RULE,
    WIDTH,
    Canvas,
    Plot,
    ems,
    ticks,
)

Position = Callable[[float], float]
Span = tuple[float, float]


class Bar(NamedTuple):
    """A labelled value. ``span`` is a whisker; with a ``box``, the value is a dot, not a bar."""

    label: str
    value: float
    note: str
    span: Span | None = None
    box: Span | None = None


class Series(NamedTuple):
    """A broken line. ``band`` is a shaded span around each point."""

    label: str
    xs: Sequence[float]
    ys: Sequence[float]
    band: Sequence[Span] = ()


def bars(title: str, rows: Sequence[Bar], reach: Span = (0.0, 0.0)) -> Plot:
    """Labels stand above their bars, so that long ones have the whole width."""
    canvas, pitch = Canvas(title), 34
    values = [*reach, 0.0, *(x for row in rows for x in (row.value, *(row.span or ())))]
    place = _position(min(values), max(values), 5, WIDTH - 5)
    for number, (label, value, note, span, box) in enumerate(rows):
        top, y = number * pitch + 9, number * pitch + 24
        canvas.text(4, top, label, room=WIDTH - 20 - 11.5 * ems(note))
        canvas.text(WIDTH - 4, top, note, size=11.5, anchor="end", fill=MUTED)
        canvas.line(5, y, WIDTH - 5, y, PALE, 10)
        low, high = box or sorted((0.0, value))
        colour = "#a9c4e4" if box else "#eba173" if value < 0 else "#6b9fd8"
        canvas.line(place(low), y, place(high), y, colour, 10)
        if min(values) < 0:
            canvas.line(place(0), y - 7, place(0), y + 7, MUTED)
        if span:
            left, right = map(place, span)
            whisker = f"M{left:.1f} {y - 3.5}v7m0 -3.5H{right:.1f}m0 -3.5v7"
            canvas.add("path", d=whisker, stroke=INK, stroke_width=1.2, fill="none")
        if box:
            canvas.add("circle", cx=place(value), cy=y, r=4, fill=BLUE, stroke="#fff")
    return canvas.plot(max(len(rows), 1) * pitch)


def lines(
    title: str,
    series: Sequence[Series],
    x_label: str,
    y_label: str,
    *,
    log: bool = False,
    reach: Sequence[float] = (),
    height: float = 150,
) -> Plot:
    """Lines on common axes. The y axis covers ``reach``; with ``log``, it counts powers of ten."""
    canvas, scaled = Canvas(title), math.log10 if log else float
    xs = [x for each in series for x in each.xs]
    ys = [scaled(y) for y in (*reach, *(y for each in series for y in each.ys))]
    low, high = (math.floor(min(ys)), math.ceil(max(ys))) if log else (min(ys), max(ys))
    marks = {y: _number(10**y if log else y) for y in ticks(low, high) if not log or y == int(y)}
    left, bottom = 12 + 11 * max(map(ems, marks.values()), default=0), 26 + height
    across, up = _position(min(xs), max(xs), left + 6, WIDTH - 14), _position(low, high, bottom, 26)
    canvas.text(4, 9, y_label, size=11, fill=MUTED, room=WIDTH - 8)
    for y, words in marks.items():
        canvas.line(left, up(y), WIDTH - 8, up(y), MUTED if y == 0 and not log else RULE, 0.8)
        canvas.text(left - 6, up(y), words, size=11, anchor="end", fill=MUTED)
    whole = all(x == int(x) for x in xs)
    for x in ticks(min(xs), max(xs), 5 if max(map(abs, xs)) < 1e6 else 3):
        if x == int(x) or not whole:
            half = 5.5 * ems(_number(x))
            centre = min(max(across(x), half), WIDTH - half)
            canvas.line(across(x), bottom, across(x), bottom + 4, MUTED, 0.8)
            canvas.text(centre, bottom + 13, _number(x), size=11, anchor="middle", fill=MUTED)
    end = bottom + (40 if x_label else 24)
    if x_label:
        canvas.text((left + WIDTH) / 2, end - 10, x_label, size=11, anchor="middle", fill=MUTED)
    for number, (label, own_xs, own_ys, band) in enumerate(series):
        colour = COLOURS[number % len(COLOURS)]
        places = [*map(across, own_xs)]
        if band:
            edges = [up(low) for low, _ in band] + [up(high) for _, high in band][::-1]
            canvas.add(
                "polygon", points=_points(places + places[::-1], edges), fill=colour, opacity=0.16
            )
        _trace(canvas, places, [up(scaled(y)) for y in own_ys], colour, dots=bool(label))
        if label:
            x, y = 8 + number % 2 * WIDTH / 2, end + 10 + number // 2 * 18
            canvas.line(x, y, x + 16, y, colour, 2.5)
            canvas.text(x + 22, y, label, size=11, room=WIDTH / 2 - 34)
    return canvas.plot(end + (4 + (len(series) + 1) // 2 * 18 if series[0].label else 0))


def triangle(
    title: str, names: Sequence[str], pairs: Mapping[tuple[str, str], float], legend: Sequence[str]
) -> Plot:
    """A cell for each pair, in the row of one name and under the other.

    ``legend`` says what positive and negative values mean.
    """
    cell = max(min(34, 220 / len(names)), 12)
    canvas = Canvas(title, max(WIDTH, cell * len(names) + 110))
    largest = max(map(abs, pairs.values())) or 1.0
    for row, name in enumerate(names):
        x, y = 4 + row * cell, 4 + row * cell
        room = canvas.width - x - 10
        canvas.text(x + 5, y + cell / 2, name, room=room, size=12 if cell > 18 else 10)
        for column, other in enumerate(names[:row]):
            value = pairs.get((name, other), pairs.get((other, name), 0.0))
            strength = 0.15 + 0.85 * abs(value) / largest
            square = {"x": 4 + column * cell, "y": y, "width": cell - 2, "height": cell - 2}
            if not value:
                canvas.add("rect", "", rx=2, fill=PALE, **square)
                continue
            tip, colour = f"{other} and {name}: {value:+.3f}", BLUE if value > 0 else ORANGE
            canvas.add("rect", tip, rx=2, fill=colour, fill_opacity=strength, **square)
            if cell >= 30 and 0.005 <= abs(value) < 1:
                words, ink = f"{value:+.2f}".replace("0.", "."), "#fff" if strength > 0.7 else INK
                centre = 3 + (column + 0.5) * cell, y + cell / 2 - 1
                canvas.text(
                    *centre, words, size=10, anchor="middle", fill=ink, pointer_events="none"
                )
    end = len(names) * cell + 20
    used = {BLUE if value > 0 else ORANGE for value in pairs.values()}
    keys = [key for key in zip(legend, (BLUE, ORANGE), strict=False) if key[1] in used]
    for number, (words, colour) in enumerate(keys):
        canvas.add("rect", x=4, y=end + 18 * number - 5, width=11, height=11, rx=2, fill=colour)
        canvas.text(22, end + 18 * number, words, size=11, fill=MUTED)
    return canvas.plot(end + 18 * len(keys) - 6)


def arcs(title: str, parents: Mapping[str, Sequence[str]]) -> Plot:
    """A graph as a column of nodes, parents first where cycles allow, with an arrow from each."""
    canvas, pitch = Canvas(title), 36
    rows = {name: row for row, name in enumerate(_parents_first(parents))}
    longest = max((abs(rows[name] - rows[p]) for name in rows for p in parents[name]), default=0)
    left = min(22 + 16 * longest, 140) if longest else 4
    for name, row in rows.items():
        y = row * pitch + 18
        for parent in parents[name]:
            start, colour = rows[parent] * pitch + 23, COLOURS[rows[parent] % len(COLOURS)]
            bend = left - (left - 6) * 1.3 * (abs(row - rows[parent]) / longest) ** 0.7
            curve = f"M{left} {start}C{bend:.1f} {start} {bend:.1f} {y - 5} {left - 7} {y - 5}"
            canvas.add(
                "path", f"{parent} → {name}", d=curve, fill="none", stroke=colour, stroke_width=1.5
            )
            canvas.add("path", d=f"M{left} {y - 5}l-8 -4v8z", fill=colour)
        width = min(12 * ems(name) + 24, WIDTH - left - 4)
        is_parent = any(name in others for others in parents.values())
        edge = COLOURS[row % len(COLOURS)] if is_parent else RULE
        canvas.add("rect", x=left, y=y - 13, width=width, height=26, rx=7, fill=PALE, stroke=edge)
        canvas.text(left + width / 2, y, name, room=width - 16, anchor="middle")
    return canvas.plot(len(rows) * pitch)


def _parents_first(parents: Mapping[str, Sequence[str]]) -> list[str]:
    """Each node as soon after its parents as it can be, which keeps arrows short; loners last."""
    forward, order = {name: list(own) for name, own in parents.items()}, []
    while True:
        try:
            (sorter := TopologicalSorter(forward)).prepare()
            break
        except CycleError as error:  # One arrow of the cycle will point upwards.
            parent, child = error.args[1][-2:]
            forward[child].remove(parent)
    linked = {parent for others in parents.values() for parent in others}
    waiting = sorted(sorter.get_ready(), key=lambda name: name not in linked)[::-1]
    while waiting:
        order.append(waiting.pop())
        sorter.done(order[-1])
        waiting += sorter.get_ready()[::-1]
    return order


def _trace(
    canvas: Canvas, xs: Sequence[float], ys: Sequence[float], colour: str, dots: bool
) -> None:
    points = _points(xs, ys)
    canvas.add(
        "polyline",
        points=points,
        fill="none",
        stroke=colour,
        stroke_width=2,
        stroke_linejoin="round",
    )
    if len(xs) <= (25 if dots else 1):
        for x, y in zip(xs, ys, strict=True):
            canvas.add("circle", cx=x, cy=y, r=2.8, fill=colour)


def _points(xs: Sequence[float], ys: Sequence[float]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))


def _position(low: float, high: float, start: float, end: float) -> Position:
    return lambda value: start + (end - start) * (value - low) / (high - low or 1)


def _number(value: float) -> str:
    return f"{value:,.10g}" if abs(value) >= 10_000 else f"{value:.10g}"
