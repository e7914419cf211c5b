"""Listing events."""

from __future__ import annotations

import papi
from papi import _papi


def events(pattern: str = "", all: bool = False) -> tuple[papi.EventSummary, ...]:
    """Lists the events that really count here, or with `all` every event that PAPI knows.

    A name must contain the pattern, or match it if it has * or ?, in any case.
    """
    return _papi.events(pattern, all)
