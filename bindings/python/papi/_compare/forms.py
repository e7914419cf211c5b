"""A comparison as a table, as JSON and as a page."""

from __future__ import annotations

import json
import math
from statistics import median

from papi._compare.change import Change, spread
from papi._compare.comparison import PASSED, Comparison
from papi._compare.side import Side
from papi._pages import html
from papi._pages.style import COMPARISON
from papi._text import columns, many, number, printable

_MOST_LINES = 2000
_MOST_DOTS = 50


def _describe(side: Side) -> str:
    return f"{side.label} ({many(len(side.reports), 'run')}{', simulated' * bool(side.model)})"


def _median(side: Side, change: Change, values: list[float]) -> str:
    is_estimate = (
        side.regions[change.region].is_elapsed_estimate
        if change.name == "elapsed_ns"
        else (side.is_multiplexed or side.regions[change.region].has_timed_calls)
        and change.name not in ("calls", "wall_ns")
    )
    return "~" * is_estimate + number(median(values))


def _cells(comparison: Comparison, change: Change) -> list[str]:
    """Each side's median and spread, and then the change."""
    return [
        *(_median(comparison.before, change, change.before), spread(change.before)),
        *(_median(comparison.after, change, change.after), spread(change.after)),
        change.amount if change.verdict in ("rose", "fell") else change.verdict,
    ]


def _shown(comparison: Comparison) -> list[Change]:
    """Leaves out calls that are the same, and the summed time where it is just the elapsed time."""

    def says_something(change: Change) -> bool:
        if change.name != "wall_ns":
            return change.name != "calls" or change.verdict != "same"
        sides = comparison.before, comparison.after
        is_limited = any(limit.name.lower() == "wall_ns" for limit in comparison.limits)
        return is_limited or any(max(side.regions[change.region].threads) > 1 for side in sides)

    return [*filter(says_something, comparison.changes)]


def _label(change: Change) -> str:
    return "wall_ns (summed thread time)" if change.name == "wall_ns" else change.name


def as_table(comparison: Comparison) -> str:
    """Aligned text that is safe to print on a terminal."""
    rows = [
        [*_cells(comparison, change), _label(change), "/".join(change.region)]
        for change in _shown(comparison)
    ]
    heading = ["before", "", "after", "", "change", "of", "region"]
    table = columns([heading, *rows], left=2) if rows else ["The sides have nothing in common."]
    sides = [f"Before: {_describe(comparison.before)}", f"After:  {_describe(comparison.after)}"]
    passed = [f"Passed {many(len(comparison.limits), 'limit')}."] * bool(comparison.limits)
    parts = [sides, table, comparison.notes(), comparison.verdicts() or passed]
    return "\n".join("".join(f"{printable(line)}\n" for line in part) for part in parts if part)


def as_json(comparison: Comparison) -> str:
    """docs/comparing.md has the format."""

    def side(own: Side) -> dict[str, object]:
        regions, names = comparison.only_in(own)
        return {
            "path": printable(own.label),
            "runs": len(own.reports),
            "multiplexed": own.is_multiplexed,
            "simulated": bool(own.model),
            "model": own.model or None,
            "scope": own.scope,
            "domains": {event: domain or None for event, domain in own.domains.items()},
            "only_regions": regions,
            "only_names": names,
        }

    changes = [
        {
            "region": change.region,
            "name": change.name,
            "before": {"median": median(change.before), "runs": change.before},
            "after": {"median": median(change.after), "runs": change.after},
            "percent": change.percent if math.isfinite(change.percent) else None,
            "verdict": change.verdict,
            "past_limit": change.limit and change.limit.percent,
            "fails": change.fails,
            "unsure": change.is_unsure,
        }
        for change in comparison.changes
    ]
    document = {
        "format": 2,
        "before": side(comparison.before),
        "after": side(comparison.after),
        "changes": changes,
        "notes": [*map(printable, comparison.notes())],
        "failed": bool(comparison.failures),
        "outcome": comparison.outcome().lower(),
        "doubts": [
            {"about": printable(about), "reason": printable(reason), "cure": cure}
            for about, (reason, cure) in comparison.doubts
        ],
    }
    return json.dumps(document, indent=1) + "\n"


def _dots(change: Change) -> str:
    """Each run on an axis that spans at least a fifth of the values, so that noise looks small."""
    both = [*change.before, *change.after]
    low, high = min(both), max(both)
    span = max(high - low, 0.2 * max(abs(low), abs(high))) or 1
    dots = (
        f'<i class="{side}" style="left:{50 + 96 * (value - (low + high) / 2) / span:.1f}%" '
        f'title="{side}: {number(value)}"></i>'
        for side, values in (("before", change.before), ("after", change.after))
        for value in sorted(values)[:: math.ceil(len(values) / _MOST_DOTS)]
    )
    return f'<div class="runs">{"".join(dots)}</div>'


def _line(comparison: Comparison, change: Change, is_first: bool) -> str:
    old, old_spread, new, new_spread, amount = (
        cell.replace("+-", "±") for cell in _cells(comparison, change)
    )
    region = html.text(" / ".join(change.region))
    amount += " (unsure)" * change.is_unsure
    style = (
        "hot"
        if change.fails or change.is_unsure
        else "moved"
        if change.verdict in ("rose", "fell")
        else "quiet"
    )
    return (
        f'<td class="name{" first" * is_first}" title="{region}">{region * is_first}</td>'
        f'<td class="name">{html.text(_label(change))}</td>'
        f'<td>{old}</td><td class="quiet left">{old_spread}</td>'
        f'<td>{new}</td><td class="quiet left">{new_spread}</td>'
        f'<td class="{style}">{amount}</td><td>{_dots(change)}</td>'
    )


def _cards(comparison: Comparison) -> str:
    shown = _shown(comparison)
    moved = [change for change in shown if change.verdict in ("rose", "fell")]
    cards = [f"Changed<b>{len(moved):,} of {many(len(shown), 'figure')}</b>"]
    cards[0] += f"in {many(len(comparison.regions), 'region')} that both sides have"
    if moved:
        most = max(moved, key=lambda change: abs(change.percent))
        cards.append(
            f"Largest change<b>{most.amount}</b>"
            f"{html.text(most.name)} in {html.text(' / '.join(most.region))}"
        )
    if comparison.limits:
        verdict = f'<b class="{"hot" * (comparison.status != PASSED)}">{comparison.outcome()}</b>'
        limits = ", ".join(f"{limit.name} {limit.percent:+g}%" for limit in comparison.limits)
        cards.insert(0, f"Limits{verdict}{html.text(limits)}")
    return f'<div class="cards">{html.cells("div", cards)}</div>'


def as_page(comparison: Comparison) -> str:
    """Regions that do not pass come first, and then those that changed."""
    failed = {change.region for change in comparison.changes if change.fails or change.is_unsure}
    moved = {change.region for change in comparison.changes if change.verdict in ("rose", "fell")}
    changes = sorted(
        _shown(comparison),
        key=lambda change: (change.region not in failed, change.region not in moved),
    )
    lines = [
        _line(comparison, change, index == 0 or changes[index - 1].region != change.region)
        for index, change in enumerate(changes[:_MOST_LINES])
    ]
    headings = (
        '<th class="left">Region</th><th class="left">Figure</th><th>Before</th><th></th>'
        '<th>After</th><th></th><th>Change</th><th class="wide">Runs, '
        '<i class="before"></i> before and <i class="after"></i> after</th>'
    )
    legend = "A figure is the median of the runs' totals, with their standard deviation beside it."
    if len(lines) < len(changes):
        legend += f" These are the first {len(lines):,} of {len(changes):,}."
    sides = f"From {_describe(comparison.before)} to {_describe(comparison.after)}"
    notes = [*comparison.verdicts()[:_MOST_DOTS], *comparison.notes()]
    body = (
        f"<p>{html.text(sides)}</p>{_cards(comparison)}<br>{html.notes(notes)}"
        f"<h2>Regions</h2><p>{legend}</p>{html.table(headings, lines)}"
    )
    return html.page("Comparison of runs", COMPARISON, body)
