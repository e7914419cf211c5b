"""Tells a test that has gone from one that this run was not asked to run."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Generator

import pytest

from papi._text import printable

_FACTS = "_roots", "_opened", "_listed", "_asked"


def _test_of(region: str) -> str:
    """A second use of `counters` has a number after the test's ID."""
    return re.sub(r" #\d+$", "", region)


def _with_parents(test: str) -> list[str]:
    """Its ID, then those of its classes, its file and its folders."""
    return [test, *reversed([test[: found.start()] for found in re.finditer("::|/", test)])]


class Selection:
    """A plugin that watches collection and outcomes. Its questions take a region's name."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._roots = {str(config.rootpath)}  # the folders that IDs start from
        self._opened: set[str] = set()  # the files and classes whose contents are known
        self._listed: set[str] = set()  # their contents, selected or not
        self._asked: set[str] = set()  # the selected tests, and what failed or was skipped whole
        self._passed: set[str] = set()
        self._not_passed: set[str] = set()

    def name(self, nodeid: str) -> str:
        """A test's name in a report. xdist's loadgroup adds the group to the ID."""
        option = self._config.option
        has_groups = getattr(option, "dist", "") == "loadgroup" or getattr(option, "loadgroup", 0)
        if has_groups and nodeid.rfind("@") > max(nodeid.rfind("]"), nodeid.rfind("::")):
            nodeid = nodeid.rpartition("@")[0]
        return printable(nodeid)

    # As the innermost wrapper, it sees a file's tests before --lf drops some.
    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        """Notes what a file or a class holds."""
        report = (yield).get_result()
        name = printable(collector.nodeid)
        if isinstance(collector, pytest.File) and str(collector.path).endswith(collector.nodeid):
            self._roots.add(str(collector.path)[: -len(collector.nodeid) or None])
        # --lf gives a file with no failure as empty, without a look.
        is_known = report.result or not getattr(self._config.option, "lf", False)
        if not report.passed:
            self._asked.add(name)
        elif is_known and any(isinstance(node, pytest.File) for node in collector.listchain()):
            self._opened.add(name)
            self._listed.update(printable(node.nodeid) for node in report.result)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Under xdist only the workers collect, and all find the same."""
        self._asked.update(self.name(item.nodeid) for item in session.items)
        if getattr(self._config, "workerinput", {}).get("workerid") == "gw0":
            facts = [[*getattr(self, name)] for name in _FACTS]
            self._config.workeroutput["papi"] = facts  # type: ignore[attr-defined]

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """Takes a worker's findings."""
        for name, found in zip(_FACTS, getattr(node, "workeroutput", {}).get("papi", [])):
            getattr(self, name).update(found)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """A test with subtests has many outcomes."""
        if not report.passed:
            self._not_passed.add(self.name(report.nodeid))
        elif report.when == "call":
            self._passed.add(self.name(report.nodeid))

    def has_file(self, region: str) -> bool:
        """Whether its test's file exists."""
        file = region.partition("::")[0]
        return file in self._opened or any(Path(root, file).exists() for root in self._roots)

    def is_gone(self, region: str) -> bool:
        """For a region with no counts: whether its test is shown not to exist, or not to count."""
        test = _test_of(region)
        if test in self._passed and test not in self._not_passed:
            return True
        for name in _with_parents(test):
            if name in self._opened:
                return True
            if name in self._listed:
                return False
        return not self.has_file(region)

    def was_left_out(self, region: str) -> bool:
        """Whether it was deselected, or is outside the paths given. With no facts, none was."""
        was_asked = not self._asked.isdisjoint(_with_parents(_test_of(region)))
        return bool(self._asked) and not was_asked and not self.is_gone(region)
