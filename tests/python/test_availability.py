"""Instrumented code runs where nothing can be counted."""

import time

import papi
import pytest
from workloads import FAULTS


@pytest.mark.covers("_available")
def test_counters_are_available_here():
    assert papi.available() is True


@pytest.mark.covers("simulated_model", "_watch_simulation")
def test_nothing_is_simulated_unasked(tmp_path):
    with pytest.raises(papi.PapiError, match="model cannot be read"):
        papi._papi._watch_simulation(str(tmp_path))
    assert papi.simulated_model() == ""


@pytest.mark.fresh(PAPI_DIR="/no/such/prefix")
def test_a_recorder_keeps_calls_and_wall_time_with_no_papi():
    assert papi.available() is False
    with pytest.raises(papi.ENOINITError, match="found no PAPI"):
        papi.Recorder(FAULTS)
    with papi.Recorder(FAULTS, skip_unavailable=True) as recorder:
        with recorder.region("nap"):
            time.sleep(0.01)
        report = recorder.report()
    [total] = report.totals()
    assert (total.calls, total.counts) == (1, ())
    assert total.wall_ns >= 10_000_000
    [skipped] = report.skipped()
    assert skipped.event == FAULTS
    assert "/no/such/prefix" in skipped.reason
