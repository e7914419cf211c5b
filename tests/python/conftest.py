"""Two marks: `covers`, which names the bound functions that a test checks, and `fresh`."""

import os
import re
import subprocess
import sys

import pytest

pytest.register_assert_rewrite("workloads")

_IS_FRESH = "PAPIGEN_TEST_IS_FRESH"


def pytest_configure(config):
    if not config.pluginmanager.has_plugin("papi"):  # as it does where papi is installed
        config.pluginmanager.import_plugin("papi.pytest_plugin")
    config.addinivalue_line("markers", "covers(*names): checks these functions, and must call them")
    config.addinivalue_line("markers", "fresh(**variables): runs in a new process, with these set")


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    fresh = pyfuncitem.get_closest_marker("fresh")
    if fresh and _IS_FRESH not in os.environ:
        _run_in_new_process(pyfuncitem, fresh.kwargs)
        return True
    covered = {name for mark in pyfuncitem.iter_markers("covers") for name in mark.args}
    if covered:
        _run_watching_calls(pyfuncitem, covered)
        return True
    return None


def _run_in_new_process(item, variables):
    test = f"{item.path}::{item.name}"
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-rs", "-p", "no:cacheprovider", test],
        env={**os.environ, **{key: str(value) for key, value in variables.items()}, _IS_FRESH: "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
        text=True,
        timeout=600,
    )
    if done.returncode != 0:
        pytest.fail(f"exit status {done.returncode}\n{done.stdout}", pytrace=False)
    if skipped := re.search(r"^SKIPPED \S+ \S+ (.*)", done.stdout, re.MULTILINE):
        pytest.skip(skipped[1])


def _run_watching_calls(item, covered):
    called = set()

    def watch(frame, event, function):
        if event == "c_call":
            owner = getattr(function, "__self__", None)
            if getattr(function, "__module__", None) == "papi._papi":
                called.add(function.__name__)
            for base in type(owner).__mro__:
                if base.__module__ == "papi._papi":
                    called.add(f"{base.__name__}.{function.__name__}")

    code = item.obj.__code__
    arguments = {name: item.funcargs[name] for name in code.co_varnames[: code.co_argcount]}
    sys.setprofile(watch)
    try:
        item.obj(**arguments)
    finally:
        sys.setprofile(None)
    assert covered - called == set(), "the test never called these"
