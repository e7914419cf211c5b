"""What changed between two sides, and whether the limits hold."""

from __future__ import annotations

from typing import Callable, Iterator, Sequence

from papi._compare import gate
from papi._compare.change import Change, Limit
from papi._compare.gate import Doubt
from papi._compare.side import CompareError, Region, Side, require_one_model
from papi._text import MOST_LISTED, listed

PASSED, FAILED, UNSURE = 0, 1, 3


def _regions(regions: Sequence[Region]) -> str:
    return listed([*map("/".join, regions)])


class Comparison:
    """A limit passes only if the data shows that it holds. Bad input raises CompareError."""

    def __init__(
        self,
        before: Side,
        after: Side,
        limits: Sequence[Limit],
        may_be_missing: Callable[[Region], bool] = lambda _: False,
        missing_cure: str = "If that is meant, add --allow-missing.",
    ) -> None:
        require_one_model(before.label, before.model, after.label, after.model)
        if before.scope != after.scope:
            raise CompareError(
                f"{before.label} has {before.scope} scope, and {after.label} {after.scope} scope"
            )
        self.before, self.after, self.limits = before, after, limits
        self._may_be_missing, self._missing_cure = may_be_missing, missing_cure
        self.regions = [region for region in after.regions if region in before.regions]
        self._new_regions = [each for each in self.only_in(after)[0] if not may_be_missing(each)]
        shared = [name for name in after.formulas if name in before.formulas]
        self.names = [name for name in shared if before.formulas[name] == after.formulas[name]]
        self.redefined = [name for name in shared if name not in self.names]
        self.changes = [
            Change(region, name, old[name], new[name])
            for region in self.regions
            for old, new in [(before.regions[region].values, after.regions[region].values)]
            for name in self.names
            if name in old and name in new
        ]
        self.doubts: list[tuple[str, Doubt]] = []  # each with what it is about
        for limit in limits:
            self._apply(limit)
        self.failures = [change for change in self.changes if change.fails]
        self.status = FAILED if self.failures else UNSURE if self.doubts else PASSED

    def only_in(self, side: Side) -> tuple[list[Region], list[str]]:
        """The regions and the names that the other side lacks."""
        other = self.after if side is self.before else self.before
        return (
            [region for region in side.regions if region not in other.regions],
            [name for name in side.formulas if name not in other.formulas],
        )

    def _apply(self, limit: Limit) -> None:
        name = self.before.name_for(limit.name) or self.after.name_for(limit.name)
        if self.after.model and limit.name.lower() in ("wall_ns", "elapsed_ns"):
            raise CompareError(f"{limit.name} is the simulator's time. Put the limit on a count")
        if not name and not (self.before.skipped or self.after.skipped):
            known = listed([*self.before.formulas])
            raise CompareError(f"{self.before.label} has no {limit.name}, only {known}")
        if doubt := self._doubt_of_name(limit.name, name):
            self.doubts.append((name or limit.name, doubt))
            return
        general = [*gate.doubts_of_sides(self.before, self.after, name)]
        changes = [change for change in self.changes if change.name == name]
        self.doubts += ((name, doubt) for doubt in [*general, *self._gaps(name, bool(changes))])
        for change in changes:
            self._judge(change, limit, are_sides_alike=not general)

    def _doubt_of_name(self, typed: str, name: str) -> Doubt | None:
        for side in self.before, self.after:
            if name not in side.formulas:
                skipped = "".join(
                    f". It skipped {each}: {why}" for each, why in side.skipped.items()
                )
                reason = f"{side.label} has no {typed}, only {listed([*side.formulas])}{skipped}"
                return Doubt(reason.rstrip("."), "Count it on both sides.")
        if name in self.redefined:
            return Doubt(
                "the sides have different formulas for it", "Give both one formula with -m."
            )
        return None

    def _gaps(self, name: str, has_changes: bool) -> Iterator[Doubt]:
        """Regions that the limit covered, and in which it cannot be judged now."""
        gone, lacking = [], []
        for region, old in self.before.regions.items():
            new = self.after.regions.get(region)
            # In one file of pytest's, a test's calls are its runs, and their number may differ.
            is_in_fewer_runs = new and (
                (self.after.scope == "thread" or self.after.file_count > 1)
                and len(old.threads) == len(self.before.reports)
                and len(new.threads) < len(self.after.reports)
            )
            if (not new or is_in_fewer_runs) and not self._may_be_missing(region):
                gone.append(region)
            elif new and any(
                len(each.values.get(name, ())) < len(each.threads) for each in (old, new)
            ):
                # A quotient with no value on either side has not changed. An unknown time may have.
                is_timed = "elapsed_ns" in gate.terms_of(self.after, name)
                is_unknown = is_timed and (old.is_elapsed_unknown or new.is_elapsed_unknown)
                if is_unknown or name in old.values or name in new.values:
                    lacking.append(region)
        had, has = (min(side.process_counts) for side in (self.before, self.after))
        if has < had and not all(map(self._may_be_missing, self.before.regions)):
            reason = f"{has} of the {had} processes wrote a report, so others may have crashed"
            yield Doubt(reason, self._missing_cure)
        if gone:
            yield Doubt(
                f"{self.after.label} lacks {_regions(gone)}, in some runs or all",
                self._missing_cure,
            )
        if lacking:
            cure = "A formula must not divide by zero, and older files have no elapsed time."
            yield Doubt(f"some runs have no value for {_regions(lacking)}", cure)
        if not (has_changes or gone or lacking):
            yield Doubt(
                "it has no value in any region that both sides have", "Record the same work."
            )

    def _judge(self, change: Change, limit: Limit, *, are_sides_alike: bool) -> None:
        old, new = self.before.regions[change.region], self.after.regions[change.region]
        terms = gate.terms_of(self.after, change.name)
        doubt = gate.doubt_of_threads(old, new, terms)
        for side, own in (self.after, new), (self.before, old):
            if own.has_timed_calls and terms & side.domains.keys():
                cure = "Record it with fewer calls open at once, or with process scope."
                doubt = Doubt(f"{side.label} only timed some calls, so it has an estimate", cure)
            if own.is_partial:
                cure = "Record it again, with every call and repeat ending well."
                doubt = Doubt(f"{side.label} has only partial counts for it", cure)
        is_past = limit.is_exceeded_by(change.percent)
        if not doubt and are_sides_alike and is_past and change.verdict != "noise":
            change.limit, change.fails = limit, True
            return
        if not doubt and are_sides_alike:
            doubt = gate.doubt_of_coverage(self.before, self.after, change, limit)
            if reason := gate.doubt_of_new_regions(self.after, change, limit, self._new_regions):
                doubt = Doubt(reason, self._missing_cure)
            doubt = doubt or gate.doubt_of_overlap(old, new, terms, limit)
            doubt = doubt or gate.doubt_of_noise(change, limit)
        if doubt:
            self.doubts.append((f"{change.name} in {'/'.join(change.region)}", doubt))
        if (doubt or not are_sides_alike) and not change.fails:
            change.limit, change.is_unsure = limit if is_past else change.limit, True

    def coverage(self) -> str:
        """What the counts cover. A reader needs it even when all is well."""
        sentences = [
            "The counts cover every thread and child process."
            if self.after.scope == "process"
            else "The counts cover only the threads that entered each region."
        ]
        if self.after.model:
            sentences.append(f"They are simulated ({self.after.model}).")
        for domain, sentence in (
            ("user", "Only user code was counted for {}."),
            ("kernel", "Only the kernel was counted for {}."),
            ("all", "User and kernel code were counted for {}."),
        ):
            events = [event for event, its in self.after.domains.items() if its == domain]
            sentences += [sentence.format(listed(events))] * bool(events)
        for side in self.before, self.after:
            if side.domains and not any(side.domains.values()):
                sentences.append(f"{side.label} does not say whether it counted the kernel.")
        return " ".join(sentences)

    def notes(self) -> list[str]:
        """What a reader must know beside the figures."""
        notes = [self.coverage()]
        for side in self.before, self.after:
            regions, names = self.only_in(side)
            partial = [region for region in self.regions if side.regions[region].is_partial]
            timed = [region for region in self.regions if side.regions[region].has_timed_calls]
            for start, items in (
                (f"Regions only in {side.label}", _regions(regions)),
                (f"Counted only in {side.label}", listed(names)),
                (f"Partial in {side.label}", _regions(partial)),
                (f"Estimated in {side.label}, which only timed some calls", _regions(timed)),
                (f"Skipped in {side.label}", listed([*side.skipped])),
            ):
                notes += [f"{start}: {items}"] * bool(items)
            if side.is_multiplexed:
                notes.append(f"The counts of {side.label} are estimates, from multiplexing.")
            notes += [f"Warning: {flaw}." for flaw in side.flaws]
            notes += [
                f"Warning for {side.label}: {each}" for each in [*side.warnings][:MOST_LISTED]
            ]
        if self.before.cpus and self.after.cpus and self.before.cpus != self.after.cpus:
            notes.append("Warning: the sides ran on different CPUs.")
        if any(
            side.regions[region].is_elapsed_estimate
            for side in (self.before, self.after)
            for region in self.regions
        ):
            notes.append("~ before an elapsed time: how far the calls overlapped is estimated.")
        notes += [f"Not compared, because its formula differs: {name}" for name in self.redefined]
        for name in self.names:
            one_sided = [
                region
                for region in self.regions
                if (name in self.before.regions[region].values)
                != (name in self.after.regions[region].values)
            ]
            if one_sided:
                notes.append(f"Only one side has a value of {name} for {_regions(one_sided)}")
        if len(self.before.reports) == len(self.after.reports) == 1 and not self.after.model:
            notes.append("With one run on each side, noise cannot be told from a change.")
        return notes

    def verdicts(self) -> list[str]:
        """A line for each limit that is broken in a region, and for each doubt."""
        failed = [
            f"FAILED: {change.name} in {'/'.join(change.region)}: {change.amount}, past the limit "
            f"of {change.limit.percent:g}%."
            for change in self.failures
            if change.limit
        ]
        unsure = (f"Unsure: {about}: {doubt.reason}. {doubt.cure}" for about, doubt in self.doubts)
        return [*failed, *dict.fromkeys(unsure)]

    def outcome(self) -> str:
        """One word on the limits."""
        return {PASSED: "Passed", FAILED: "Failed", UNSURE: "Unsure"}[self.status]
