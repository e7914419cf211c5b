"""Which events `papi stat` counts, and in which sets."""

from __future__ import annotations

import os
import re

from papi import _papi
from papi._constants import value
from papi._errors import PapiError, refusal
from papi._eventset import EventSet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from papi._report import Report

_USER, _KERNEL = value("DOM_USER"), value("DOM_KERNEL")
# How PAPI spells what perf's modifiers mean.
_QUALIFIERS = {_USER: ":u=1", _KERNEL: ":u=0:k=1", _USER | _KERNEL: ":u=1:k=1"}
_SOFTWARE = ("task-clock", "context-switches", "cpu-migrations", "page-faults")
FORMULA_WORDS = ("calls", "elapsed_ns", "wall_ns")
_CLOCK = re.compile(r"perf::.*(TASK|CPU)[-_]CLOCK")
# These see only the process that reads them, which here is not the one that is asked about.
_IN_PROCESS = {"appio", "cuda", "example", "intel_gpu", "io", "rocm", "rocp_sdk", "sde", "topdown"}


class Event:
    """An event as it was asked for. `label` is for people, and `name` for reports."""

    def __init__(self, typed: str, label: str, default_domain: int) -> None:
        self.label = label
        modifiers = re.search(r"((?<!:)(:[uk]{1,2}){1,2}|(?<=/)[uk]{1,2})$", typed)
        self.plain = _papi.event_code_to_name(typed[: modifiers.start()] if modifiers else typed)
        self.component = _papi.get_event_component(self.plain)
        self.follows_process = self.component == 0 and _papi.event_kind(self.plain) != "node"
        self.is_clock = bool(_CLOCK.match(self.plain))
        self.is_software = _papi._is_software_event(self.plain)
        self.is_estimate = False
        self.name, self.domain = self.plain, default_domain
        if not self.follows_process:
            self._check_machine_wide(typed)
        elif modifiers and self.is_clock:
            # The kernel's clocks run in every domain, so the modifier would be untrue.
            self.label = typed[: modifiers.start()] if label == typed else label
        elif modifiers:
            self.domain = _USER * ("u" in modifiers[0]) | _KERNEL * ("k" in modifiers[0])
            self.name += _QUALIFIERS[self.domain]

    @property
    def domain_name(self) -> str:
        """As a report names it."""
        names = {_USER: "user", _KERNEL: "kernel", _USER | _KERNEL: "all"}
        return "" if not self.follows_process else "all" if self.is_clock else names[self.domain]

    def _check_machine_wide(self, typed: str) -> None:
        self.name = self.plain = _papi.event_code_to_name(typed)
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
    if all(modified) or _papi.simulated_model():
        return []
    but = ", but where :u or :k says otherwise" * any(modified)
    if domain & _KERNEL:
        return [f"User and kernel code were counted{but}."]
    # Root was refused, so it lacks the capability.
    privilege = "CAP_PERFMON" if os.geteuid() == 0 else "root"
    cure = f"the kernel's share needs {privilege}, or `sysctl kernel.perf_event_paranoid=1`"
    return [f"Only user code was counted: {cure}."]


class Choice:
    """The events of -e, -g and -m, each once, with the metrics and what the groups left out."""

    def __init__(
        self, lists: list[str], groups: list[str], metrics: list[tuple[str, str]], domain: int
    ) -> None:
        self.events: list[Event] = []
        self.metrics: list[tuple[str, str]] = []
        self.named: dict[str, Event] = {}  # by perf's name= term
        self.left_out: dict[str, str] = {}
        self._domain = domain
        if lists and not "".join(lists).strip(", "):
            raise refusal("EINVAL", "counting", "-e names no event", "`papi events` lists them.")
        groups = [f"@{name.lstrip('@')}" for name in _papi._split_events(groups)[0]]
        for item, label in zip(*_papi._split_events(lists)):
            if item.startswith("@"):
                groups.append(item)
            elif item != "duration_time":  # perf's name for the elapsed time, which is always given
                event = self._take(item, label or item)
                if label:
                    self._name(event, label)
        if groups:
            self._take_groups(groups)
        elif not lists:
            hardware = [
                name for name in _papi.default_events() if not _papi._is_software_event(name)
            ]
            for name in [*filter(_papi.counts_here, _SOFTWARE), *hardware]:
                self._take(
                    name, name[len("perf::") :].lower() if name.startswith("perf::") else name
                )
        for name, formula in metrics:
            self._take_metric(name, formula)
        if not self.events:
            anything = "instructions" if _papi.simulated_model() else "task-clock"
            self._take(anything, anything)
        self._check_metrics()

    def _name(self, event: Event, label: str) -> None:
        if self.named.setdefault(label, event) is not event:
            cause = f"name={label} is given to two events"
            raise refusal("EINVAL", "counting", cause, "Give each a name of its own.")
        event.label = ", ".join(name for name, each in self.named.items() if each is event)

    def saved_metrics(self) -> list[tuple[str, str]]:
        """A report keeps PAPI's names, so a name= becomes a metric, which a limit can use."""
        names = [(label, f"{{{event.name}}}") for label, event in self.named.items()]
        return [*self.metrics, *names]

    def _take_groups(self, groups: list[str]) -> None:
        """The events so far come first, so that a group does not add them under other names."""
        named = [event.name for event in self.events if event.name == event.plain]
        choice = _papi.choose_events([*named, *groups], False, False)
        for name, label in zip(choice.events, choice.labels):
            self._take(name, label)
        self.metrics += zip(choice.metrics, choice.formulas)
        self.left_out.update(zip(choice.left_out, choice.reasons))

    def _take(self, typed: str, label: str, *, or_alias: bool = False) -> Event:
        added = Event(typed, label, self._domain)
        name = self._trial()._column_named(added.name) if or_alias else added.name
        known = next((event for event in self.events if event.name == name), None)
        if not known:
            self.events.append(added)
        return known or added

    def _trial(self) -> Report:
        return _papi._report_new([event.name for event in self.events], _papi.simulated_model())

    def _take_metric(self, name: str, formula: str) -> None:
        """Its events are counted too. A fault is sought first, in the formula as it was typed."""

        def respell(term: re.Match[str]) -> str:
            choices = [choice.strip() for choice in term[1].split("|")]
            if choices[0].lower() in FORMULA_WORDS:
                return term[0]
            if choices[0] in self.named:
                return f"{{{self.named[choices[0]].name}}}"
            countable = (each for each in choices[:-1] if _papi.counts_here(each))
            taken = next(countable, choices[-1])
            return f"{{{self._take(taken, taken, or_alias=True).name}}}"

        try:
            _papi._report_new([], "")._define_metric(name, formula)
        except PapiError as error:
            if error.code != value("ENOEVNT"):
                raise
        self.metrics.append((name, re.sub(r"\{([^{}]*)\}", respell, formula)))

    def _check_metrics(self) -> None:
        """A name may clash, which must show before the command runs."""
        if metrics := self.saved_metrics():
            trial = self._trial()
            for metric in metrics:
                trial._define_metric(*metric)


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
    together: dict[tuple[int, ...], list[Event]] = {}
    for event in events:
        # In a set of their own, software events keep counting if another tool takes the counters.
        key = (event.component, event.domain, event.name == event.plain, event.is_software)
        together.setdefault(key if event.follows_process else key[:1], []).append(event)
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
            event.is_estimate = not event.is_software
        for each in own:
            _try_at_once([each])
    return own + others


def _try_at_once(lists: list[list[Event]]) -> None:
    sets = []
    try:
        for events in lists:
            sets.append(make_set(events))
            if not _papi.simulated_model():  # whose events always fit
                sets[-1].start()
    finally:
        for each in sets:
            each.close()
