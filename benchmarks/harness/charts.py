"""Charts as SVG. They have a white ground, so that they can be read on a dark page too."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

WIDTH, MARGIN = 720, 16
OURS, THEIRS, INK, GRID = "#c2410c", "#52606d", "#1f2933", "#e4e7eb"
LINE, LETTER = 18, 7.5  # the height of a line of text, and about the width of a letter
FONT = 'font-family="sans-serif" font-size="13"'
RADIUS = 8


class Point(NamedTuple):
    name: str
    seconds: float
    accuracy: float  # percent
    is_ours: bool


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlap(self, other: "Box") -> float:
        width = min(self.right, other.right) - max(self.left, other.left)
        return max(width, 0) * max(min(self.bottom, other.bottom) - max(self.top, other.top), 0)


def scatter(title: str, points: Sequence[Point], caption: Sequence[str]) -> str:
    """Accuracy against time, which is on a logarithmic axis."""
    plot = Box(56, 44, WIDTH - MARGIN, 344)
    accuracies, times = [point.accuracy for point in points], [point.seconds for point in points]
    step = 2 if max(accuracies) - min(accuracies) < 12 else 5
    lowest, highest = step * math.floor(min(accuracies) / step - 0.4), step * math.ceil(max(accuracies) / step + 0.4)
    fastest, slowest = min(times) / 1.6, max(times) * 1.6

    def x(seconds: float) -> float:
        return plot.left + (plot.right - plot.left) * math.log(seconds / fastest) / math.log(slowest / fastest)

    def y(accuracy: float) -> float:
        return plot.top + (plot.bottom - plot.top) * (highest - accuracy) / (highest - lowest)

    shapes = [_text(WIDTH / 2, plot.bottom + 2 * LINE + 2, "time to train (further left is faster)", "middle")]
    for accuracy in range(lowest, highest + 1, step):
        shapes.append(f'<path d="M{plot.left} {y(accuracy):.0f}H{plot.right}" stroke="{GRID}"/>')
        shapes.append(_text(plot.left - 8, y(accuracy) + 4, f"{accuracy}%", "end"))
    for seconds in (digit * 10**power for power in range(-2, 3) for digit in (1, 2, 5)):
        if fastest <= seconds <= slowest:
            shapes.append(f'<path d="M{x(seconds):.0f} {plot.top}V{plot.bottom}" stroke="{GRID}"/>')
            shapes.append(_text(x(seconds), plot.bottom + LINE, f"{seconds:g} s", "middle"))
    centres = [(x(point.seconds), y(point.accuracy)) for point in points]
    taken = [Box(cx - RADIUS, cy - RADIUS, cx + RADIUS, cy + RADIUS) for cx, cy in centres]
    for point, (cx, cy) in zip(points, centres, strict=True):
        colour, figures = OURS if point.is_ours else THEIRS, f"{point.accuracy:.1f}%, {point.seconds:.1f} s"
        taken.append(box := _free_place(cx, cy, LETTER * max(len(point.name), len(figures)), taken, plot))
        across, anchor = (box.left, "start") if box.left > cx else (box.right, "end")
        if box.left < cx < box.right:
            across, anchor = cx, "middle"
        shapes.append(f'<circle cx="{cx:.0f}" cy="{cy:.0f}" r="{RADIUS}" fill="{colour}"/>')
        shapes.append(_text(across, box.top + 14, point.name, anchor, colour, bold=True))
        shapes.append(_text(across, box.top + 30, figures, anchor, colour))
    return _svg(title, shapes, plot.bottom + 3 * LINE, caption)


def _free_place(x: float, y: float, width: float, taken: Sequence[Box], plot: Box) -> Box:
    """For two lines of text: right of the point, left of it, above or below, whichever covers least."""
    gap, height = RADIUS + 6, 2 * LINE
    corners = (x + gap, y - LINE), (x - gap - width, y - LINE)
    corners += (x - width / 2, y - RADIUS - height), (x - width / 2, y + RADIUS)
    boxes = [Box(left, top, left + width, top + height) for left, top in corners]
    return min(boxes, key=lambda box: round(sum(map(box.overlap, taken)) + box.overlap(box) - box.overlap(plot)))


def bars(title: str, groups: Mapping[str, Sequence[tuple[str, float]]], caption: Sequence[str]) -> str:
    """Ratios, under a heading for each group. A line across the bars marks a ratio of 1."""
    rows = [row for group in groups.values() for row in group]
    left = MARGIN + 8 + LETTER * max(len(name) for name, _ in rows)
    unit = (WIDTH - MARGIN - 48 - left) / max(1, *(ratio for _, ratio in rows))
    shapes, top = [], 32
    for heading, group in groups.items():
        shapes.append(_text(MARGIN, top + LINE + 2, heading, "start", INK, bold=True))
        first = top = top + LINE + 10
        for name, ratio in group:
            colour = OURS if ratio >= 1 else THEIRS
            shapes.append(_text(MARGIN, top + 12, name, "start"))
            shapes.append(f'<rect x="{left:.0f}" y="{top}" width="{ratio * unit:.0f}" height="15" fill="{colour}"/>')
            shapes.append(_text(left + max(ratio, 1) * unit + 6, top + 12, f"{ratio:.1f}x", "start", colour, bold=True))
            top += LINE + 2
        shapes.append(f'<path d="M{left + unit:.0f} {first - 3}V{top - 2}" stroke="{INK}"/>')
    return _svg(title, shapes, top + 6, caption)


def _svg(title: str, shapes: Sequence[str], bottom: float, caption: Sequence[str]) -> str:
    height = bottom + LINE * len(caption) + 12
    size = f'width="{WIDTH}" height="{height}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {height}" {FONT}>',
        f"<title>{escape(title)}</title>",
        "<style>text { paint-order: stroke; stroke: white; stroke-width: 4px }</style>",  # hides grid lines
        f'<rect {size} fill="white"/>',
        _text(MARGIN, 26, title, "start", INK, bold=True, size=16),
        *shapes,
        *(_text(MARGIN, bottom + LINE * row, line, "start", size=12) for row, line in enumerate(caption, 1)),
    ]
    return "\n".join([*lines, "</svg>", ""])


def _text(x: float, y: float, text: str, anchor: str, colour: str = THEIRS, bold: bool = False, size: int = 0) -> str:
    style = ' font-weight="bold"' * bold + f' font-size="{size}"' * bool(size)
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}"{style}>{escape(text)}</text>'
