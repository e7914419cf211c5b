"""Which events `papi stat` counts, and in which sets."""

from __future__ import annotations

import os
import re

from papi import _papi
from papi._cli.options import split_events
from papi._constants import value
from papi._errors import PapiError, refusal
from papi._eventset import EventSet

_USER, _KERNEL = value("DOM_USER"), value("DOM_KERNEL")
# How PAPI spells what perf's modifiers mean.
_QUALIFIERS = {_USER: ":u=1", _KERNEL: ":u=0:k=1", _USER | _KERNEL: ":u=1:k=1"}
_SOFTWARE = ("task-clock", "context-switches", "cpu-migrations", "page-faults")
_CLOCK = re.compile(r"perf::.*(TASK|CPU)[-_]CLOCK")
# These see only the process that reads them, which here is not the one that is asked about.
_IN_PROCESS = {"appio", "cuda", "example", "intel_gpu", "io", "rocm", "rocp_sdk", "sde", "topdown"}


class Event:
    """An event as it was asked for. `label` is for people, and `name` for reports."""

    def __init__(self, typed: str, default_domain: int) -> None:
        self.label = typed
        modifiers = re.search(r"((?<!:)(:[uk]{1,2}){1,2}|(?<=/)[uk]{1,2})$", typed)
        self.plain = _papi.event_code_to_name(typed[: modifiers.start()] if modifiers else typed)
        self.component = _papi.get_event_component(self.plain)
        self.follows_process = self.component == 0
        self.is_clock = bool(_CLOCK.match(self.plain))
        self.is_estimate = False
        self.name, self.domain = self.plain, default_domain
        if not self.follows_process:
            self._check_machine_wide()
        elif modifiers and self.is_clock:
            # The kernel's clocks run in every domain, so the modifier would be untrue.
            self.label = typed[: modifiers.start()]
        elif modifiers:
            self.domain = _USER * ("u" in modifiers[0]) | _KERNEL * ("k" in modifiers[0])
            self.name += _QUALIFIERS[self.domain]

    def _check_machine_wide(self) -> None:
        self.name = self.plain = _papi.event_code_to_name(self.label)
        component = _papi.get_component_info(self.component).name
        if component in _IN_PROCESS:
            cause = f"the {component} component sees only its own process, so {self.label} would"
            cure = "Count it from inside the program."
            raise refusal("ENOSUPP", "counting", f"{cause} count papi and not the command", cure)


def default_domain() -> int:
    """User and kernel code, or only user code where the kernel's share is not permitted."""
    return _USER | _KERNEL * _papi.counts_here("perf::TASK-CLOCK:k=1")


def describe_domain(events: list[Event], domain: int) -> list[str]:
    """Says what default_domain() meant for the events."""
    modified = [event.name != event.plain for event in events if event.follows_process]
    if all(modified):
        return []
    but = ", but where :u or :k says otherwise" * any(modified)
    if domain & _KERNEL:
        return [f"User and kernel code were counted{but}."]
    # Root was refused, so it lacks the capability.
    privilege = "CAP_PERFMON" if os.geteuid() == 0 else "root"
    cure = f"the kernel's share needs {privilege}, or `sysctl kernel.perf_event_paranoid=1`"
    return [f"Only user code was counted: {cure}."]


def choose(lists: list[str], domain: int) -> list[Event]:
    """The events of each -e, each once, or with none the defaults that count here."""
    typed = split_events(lists)
    if lists and not any(typed):
        raise refusal("EINVAL", "counting", "-e names no event", "`papi events` lists them.")
    if not lists:
        software = [name for name in _SOFTWARE if _papi.counts_here(name)]
        typed = software + [name for name in _papi.default_events() if name.startswith("PAPI_")]
    events: dict[str, Event] = {}
    for event in (Event(name, domain) for name in typed if name and name != "duration_time"):
        events.setdefault(event.name, event)
    return list(events.values()) or [Event("task-clock", domain)]


def make_set(events: list[Event]) -> EventSet:
    """A set of one of arrange()'s lists."""
    made = EventSet()
    if events[0].is_estimate:
        made.set_multiplex()
    # The default is left unsaid, so that an event of the kernel's alone asks for the kernel.
    first = events[0]
    if first.follows_process and (first.domain != _USER or first.name != first.plain):
        made.set_domain(first.domain)
    made.add(*(event.plain for event in events))
    return made


def arrange(events: list[Event]) -> list[list[Event]]:
    """Sorts the events into sets. Those that do not fit the counters together are multiplexed."""
    together: dict[tuple[int, int, bool], list[Event]] = {}
    for event in events:
        key = (event.component, event.domain, event.name == event.plain)
        together.setdefault(key if event.follows_process else (key[0], 0, True), []).append(event)
    own = [each for each in together.values() if each[0].follows_process]
    others = [each for each in together.values() if not each[0].follows_process]
    try:
        _try_at_once(own)
    except PapiError as error:
        if error.code != value("ECNFLCT"):
            raise
        # In a set of its own, an event that gets no turn costs no other its count.
        own = [[event] for each in own for event in each]
        for [event] in own:
            event.is_estimate = not event.is_clock
        for each in own:
            _try_at_once([each])
    return own + others


def _try_at_once(lists: list[list[Event]]) -> None:
    sets = []
    try:
        for events in lists:
            sets.append(make_set(events))
            sets[-1].start()
    finally:
        for each in sets:
            each.close()
