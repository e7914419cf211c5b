"""Runs every comparison of the checkout with the release."""

from collections.abc import Callable, Iterable
from functools import partial

from papibuild.checks import run_checks
from papibuild.commands import BuildError, run
from papibuild.compat import c, flags, go, java, python, sides, stored
from papibuild.layout import PYTHON, ROOT, Layout
from papigen.locate import header_in, installed_header


def check(layout: Layout) -> None:
    go.check_version()
    work = layout.build / "compat"
    tools, files = work / "tools", work / "stored"
    old = sides.release(layout, sides.RELEASE.read_text().strip())
    new = sides.checkout(layout, old)
    header = header_in(layout.papi) if layout.papi else installed_header()
    assert header, "both sides were just built against it"
    stored.write(old, files, header)
    comparisons: dict[str, Callable[[], Iterable[str]]] = {
        "c and c++": partial(c.breaks, old.prefix, new.prefix, layout.papi),
        "go": partial(go.breaks, old.go_exports, new.go_exports, tools),
        "java": partial(java.breaks, old.jar, new.jar, tools),
        "python": partial(python.breaks, old.site, new.site),
        "command lines": partial(flags.breaks, old, new, files),
        "stored files": partial(stored.breaks, old, new, files),
        "overlay and generated tree": partial(stored.tree_breaks, new, files),
    }
    tests = [PYTHON, "-m", "pytest", "-q", "tests/compat"]
    run_checks(
        [
            *((name, partial(_expect_none, breaks)) for name, breaks in comparisons.items()),
            ("the checks' own tests", partial(run, tests, layout.test_environment(), ROOT)),
        ]
    )


def _expect_none(breaks: Callable[[], Iterable[str]]) -> None:
    if found := list(breaks()):
        raise BuildError("\n".join(found))
