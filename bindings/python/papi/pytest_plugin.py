"""The `counters` fixture for pytest. docs/benchmarks.md tells how to use it.

pytest imports this for every suite, so the rest is loaded only when a test or an option needs it.
"""

from __future__ import annotations

import pytest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from papi._pytest.counters import Counters
    from papi._pytest.session import Session

_SESSION = "papi-session"
_OPTIONS_WITH_NO_DEFAULT = "events", "metric", "save", "compare", "fail_over"


def pytest_addoption(parser: pytest.Parser) -> None:
    """Declares the options."""
    option = parser.getgroup("papi", "performance counters").addoption
    option("--papi-events", metavar="EVENTS", help="with commas between them; =@os for a group")
    option("--papi-metric", action="append", default=[], metavar="NAME=FORMULA", help="a metric")
    option("--papi-warmup", type=int, default=2, metavar="N", help="calls to leave out (2)")
    option("--papi-repeats", type=int, default=10, metavar="N", help="calls to count (10)")
    option("--papi-save", metavar="FILE", help="write the counts to a baseline, or update it")
    option("--papi-compare", metavar="FILE", help="compare the counts with that baseline")
    option(
        "--papi-fail-over",
        action="append",
        default=[],
        metavar="NAME=5%",
        help="fail if this rose by more since the baseline, or with -5%% fell by more",
    )
    option(
        "--papi-allow-missing",
        action="store_true",
        help="let the limits pass though a test of the baseline has gone or was skipped",
    )


def pytest_configure(config: pytest.Config) -> None:
    """Finds mistakes in the options before any test runs."""
    config.addinivalue_line("markers", "papi(warmup, repeats): how often `counters` calls")
    if any(getattr(config.option, f"papi_{name}") for name in _OPTIONS_WITH_NO_DEFAULT):
        _session(config)
    elif not hasattr(config, "workerinput"):
        config.pluginmanager.register(_Listener(config))


def _session(config: pytest.Config) -> Session:
    if not config.pluginmanager.has_plugin(_SESSION):
        from papi._pytest.session import Session

        config.pluginmanager.register(Session(config), _SESSION)
    session: Session = config.pluginmanager.get_plugin(_SESSION)  # type: ignore[assignment]
    return session


class _Listener:
    """Under xdist, the first that the main process hears of the fixture is a worker's counts."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "papi_reports") and not self._config.pluginmanager.has_plugin(_SESSION):
            _session(self._config).pytest_runtest_logreport(report)


@pytest.fixture
def counters(request: pytest.FixtureRequest) -> Counters:
    """Counts repeated calls: `counters(function, *args, **kwargs)` gives the last one's result."""
    return _session(request.config).counters_for(request.node)
