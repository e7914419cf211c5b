"""A profile as one HTML page of flame graphs, with nothing to fetch. Its script only zooms."""

from __future__ import annotations

import base64
import hashlib
import zlib
from collections import defaultdict
from typing import TYPE_CHECKING

from papi._pages.flame_graph_style import SCRIPT, STYLE
from papi._pages.html import text
from papi._text import printable

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from papi._records import ProfileCall

# Narrower boxes are left out, which bounds the page at this many for each row.
_MOST_ACROSS = 5000
_NO_CALLERS = ("[truncated]", "[Python not read in time]")
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(SCRIPT.encode()).digest()).decode()
_POLICY = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{_SCRIPT_HASH}'"


def _colour(call: ProfileCall) -> str:
    """A hue for each module, and within it a shade for each function."""
    if not call.module:
        return "hsl(215 10% 80%)"
    hue, shade = (zlib.crc32(printable(name).encode()) for name in (call.module, call.function))
    return f"hsl({hue % 360} 70% {74 + shade % 12}%)"


class _Tree:
    """The calls of all events, each with the samples in it and under it."""

    def __init__(self, calls: Sequence[ProfileCall]) -> None:
        self.calls = calls
        self.totals = [call.samples for call in calls]
        self.callees: dict[int, list[int]] = defaultdict(list)
        self.roots: dict[str, list[int]] = defaultdict(list)
        for index in reversed(range(len(calls))):
            if calls[index].caller >= 0:
                self.totals[calls[index].caller] += self.totals[index]
        for index, call in enumerate(calls):
            (self.roots[call.event] if call.caller < 0 else self.callees[call.caller]).append(index)

    def lay_out(self, roots: list[int], whole: int) -> Iterator[tuple[int, int, int]]:
        """Gives each call's index, its row, and the samples to its left. The widest come first."""
        waiting = [(roots, 1, 0)]
        while waiting:
            siblings, row, left = waiting.pop()
            for index in sorted(siblings, key=self.totals.__getitem__, reverse=True):
                if self.totals[index] * _MOST_ACROSS < whole:
                    break
                yield index, row, left
                waiting.append((self.callees[index], row + 1, left))
                left += self.totals[index]


def _box(name: str, about: str, colour: str, place: tuple[int, float, float]) -> str:
    row, left, width = place
    return (
        f'<button style="--row:{row};--left:{left:.7f};--width:{width:.7f};background:{colour}" '
        f'title="{text(about)}"><span>{text(name)}</span></button>'
    )


def _graph(tree: _Tree, event: str, roots: list[int]) -> str:
    whole = sum(tree.totals[index] for index in roots)
    boxes = [_box("all", f"all: {whole:,} samples", "hsl(215 10% 88%)", (0, 0, 1))]
    rows = 1
    for index, row, left in tree.lay_out(roots, whole):
        call, total = tree.calls[index], tree.totals[index]
        about = (
            f"{call.function}: {total / whole:.1%} ({total:,} samples, {call.samples:,} its own)"
        )
        about += f" in {call.module}" if call.module else ""
        boxes.append(_box(call.function, about, _colour(call), (row, left / whole, total / whole)))
        rows = max(rows, row + 1)
    lines = "\n".join(boxes)
    is_partial = any(call.event == event and call.function in _NO_CALLERS for call in tree.calls)
    no_stack = sum(tree.calls[root].samples for root in roots if not tree.calls[root].module)
    is_partial |= no_stack > max(2, whole // 100)  # as in the table
    bounds = " Some samples lack callers, so shares are lower bounds." if is_partial else ""
    return (
        f"<section><h2>{text(event)}</h2>"
        f"<p>{whole:,} samples, one in every {tree.calls[roots[0]].period:,}.{bounds} "
        "<mark></mark></p>"
        f'<div class="graph" style="--rows:{rows}">\n{lines}\n</div></section>'
    )


def render(calls: Sequence[ProfileCall], warnings: Sequence[str]) -> str:
    """Gives the page."""
    tree = _Tree(calls)
    graphs = [_graph(tree, event, roots) for event, roots in tree.roots.items()]
    return "\n".join(
        [
            '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>Flame graph</title><style>{STYLE}</style></head><body>",
            '<header><h1>Flame graph</h1><input type="search" placeholder="Find a function" '
            'aria-label="Find a function"></header>',
            "<p>A box is as wide as its share of the samples, and lies under its caller. "
            "Each module has a colour. Click a box to zoom.</p>",
            *(f'<p class="note">{text(warning)}</p>' for warning in warnings),
            *(graphs or ["<h2>No samples</h2><p>Sample for longer, or with a shorter period.</p>"]),
            f"<footer></footer><script>{SCRIPT}</script></body></html>\n",
        ]
    )
