"""Tables for notebooks, and data frames."""

import csv
import io
import sys

import papi
import pytest
from workloads import CLOCK, FAULTS, on_another_thread, touch_pages


@pytest.fixture
def results():
    recorder = papi.Recorder(FAULTS, CLOCK, work="items", metrics={"each": "{faults} / {items}"})

    @recorder.region("<b>load")
    def load(items):
        touch_pages(1000)
        recorder.add("items", items)

    with papi.measure(FAULTS, CLOCK) as counts, papi.Profiler(FAULTS, period=10) as profile:
        load(10)
        assert profile._repr_html_() is None
    on_another_thread(load, 0)
    return counts, recorder.report(), profile


def test_each_result_shows_as_a_table(results):
    counts, report, profile = (result._repr_html_() for result in results)
    assert f"{FAULTS}</td><td>{results[0][FAULTS]:,}</td>" in counts
    assert "<th>items</th><th>each</th>" in report
    assert "&lt;b&gt;load</td><td>2</td>" in report
    assert f"<th>samples of {FAULTS}</th>" in profile


def test_a_frame_has_a_column_for_each_event_and_metric(results):
    counts, report, profile = results
    assert counts.to_pandas().to_dict("records") == [counts]
    frame = report.to_pandas()
    assert list(frame.columns) == next(csv.reader(io.StringIO(report.csv())))
    assert sorted(zip(frame["items"], frame["each"].isna())) == [(0, True), (10, False)]
    [total] = report.to_pandas(totals=True).to_dict("records")
    assert total["each"] == frame[FAULTS].sum() / 10
    assert 1000 <= profile.to_pandas()[FAULTS].sum() + 10 <= counts[FAULTS] + 10
    assert FAULTS in papi.Recorder(FAULTS).report().to_pandas().columns


def test_only_a_frame_needs_pandas(results, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    for result in results:
        assert "<table>" in result._repr_html_()
        with pytest.raises(ImportError, match="pip install pandas"):
            result.to_pandas()
