"""Counts and levels that an OpenMP program publishes."""

import pytest
from outside import run


def test_raw_libpapi_and_a_set_read_four_threads_additions_exactly(build):
    program = build("publishing.f90", "-fopenmp")
    printed = run(program, OMP_DYNAMIC="false", OMP_THREAD_LIMIT=None)
    if printed == "no sde\n":
        pytest.skip("this PAPI has no sde component or no libsde")
    assert printed.split() == ["1200000", "1200000", "-300000", "T", "T"]
