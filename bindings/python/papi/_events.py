"""Listing events."""

from __future__ import annotations

from papi import _papi

TYPE_CHECKING = False
if TYPE_CHECKING:
    from papi._records import EventSummary


def events(pattern: str = "", all: bool = False) -> tuple[EventSummary, ...]:
    """Lists the events that really count here, or with `all` every event that PAPI knows.

    A name must contain the pattern, or match it if it has * or ?, in any case.
    """
    return _papi.events(pattern, all)
