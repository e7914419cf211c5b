"""Reports: reading, merging, the page and `python -m papi report`."""

import json
import os
import pty
import subprocess
import sys
from html.parser import HTMLParser

import papi
import pytest
from workloads import FAULTS, run_python

covers = pytest.mark.covers
INS, CYC = "PAPI_TOT_INS", "PAPI_TOT_CYC"


def row(rank, thread, instructions, region=("solve",), **changes):
    counts = {INS: instructions, CYC: 100}
    figures = {"calls": 1, "wall_ns": 1000 * instructions, "counts": counts}
    return {"rank": rank, "thread": thread, "region": region, **figures, **changes}


def document(*rows, **changes):
    return json.dumps({"format": 1, "events": [INS, CYC], "rows": rows, **changes})


@pytest.fixture
def ranks(tmp_path):
    first, second = tmp_path / "run.rank0.json", tmp_path / "run.rank1.json"
    first.write_text(document(row(0, 1, 100), row(0, 2, 200), launched_ranks=3))
    skipped = [{"event": "PAPI_L3_TCM", "reason": "no such counter"}]
    second.write_text(document(row(1, 1, 900), events=[CYC, INS], skipped=skipped, warnings=["hm"]))
    return [first, second]


def command(*arguments, **options):
    return run_python("-m", "papi", "report", *arguments, **options)


@covers(
    "_report_new",
    *(f"Report._add_{part}" for part in ("source", "row", "skipped", "note")),
    *(f"Report.{part}" for part in ("events", "ratios", "rows", "totals", "count", "skipped")),
    *(
        "Report.warnings",
        "Report.is_multiplexed",
        "Report.is_simulated",
        "Report.table",
        "Report.close",
    ),
)
def test_merging_gives_totals_and_spreads(ranks):
    report = papi.Report.read(*ranks)
    assert (report.events(), report.ratios()) == ((INS, CYC), ("ipc",))
    assert [(each.rank, each.thread, each.ratios) for each in report.rows()] == [
        (0, 1, (1.0,)),
        (0, 2, (2.0,)),
        (1, 1, (9.0,)),
    ]
    (total,) = report.totals()
    assert (total.calls, total.counts, total.ratios) == (3, (1200, 300), (4.0,))
    assert (total.threads.members, total.threads.counts[0]) == (3, papi.Spread(100, 400, 900))
    assert (total.ranks.members, total.ranks.counts[0]) == (2, papi.Spread(300, 600, 900))
    assert report.count(papi.Event.TOT_INS, ["solve"]) == 1200
    assert report.skipped() == (papi.SkippedEvent("PAPI_L3_TCM", "no such counter"),)
    assert (report.warnings(), report.is_multiplexed()) == ((f"{ranks[1]}: hm",), False)
    assert not report.is_simulated()
    assert "2 of the 3 ranks" in str(report)
    report.close()
    assert repr(report) == "<papi.Report, closed>"


@covers("Report.write", "Report.json", "Report.csv")
def test_a_written_report_reads_back_the_same(tmp_path):
    recorder = papi.Recorder(FAULTS)
    for name in ('"\\\n\x7f\u2028', "\U0001f680", os.fsdecode(b"caf\xe9"), "=1+1"):
        with recorder.region(name), recorder.region("inner"):
            pass
    report = recorder.report()
    again = papi.Report.read(report.write(tmp_path / "run.json"))
    assert (again.json(), again.csv(), again.rows()) == (report.json(), report.csv(), report.rows())


GOOD = document(row(5, 1, 100))
DAMAGED = {
    "it is empty": "",
    "cut short": GOOD[:-9],
    "not JSON at line 1": GOOD + GOOD,
    "report's CSV": "rank,thread,region\n",
    "not a region report": "{}",
    "format 4": document(format=4),
    '"rows" is null': document(rows=None),
    'the key "calls" twice': GOOD.replace('"calls": 1', '"calls": 1, "calls": 2'),
    'row 2, "calls" is -1': document(row(5, 1, 1), row(5, 2, 1, calls=-1)),
    '"calls" is true': document(row(5, 1, 1, calls=True)),
    '"wall_ns" is NaN': document(row(5, 1, 1, wall_ns=float("nan"))),
    'PAPI_TOT_CYC" is missing': document(row(5, 1, 1, counts={INS: 1})),
    "fits in 64 bits": document(row(5, 1, 1, counts={INS: 2**63, CYC: 1})),
    "those of row 1": document(row(5, 1, 1), row(5, 1, 1)),
    '"region" is "solve"': document(row(5, 1, 1, region="solve")),
    "holds a NUL": document(row(5, 1, 1, region=["\0"])),
    "too deep": '{"a":' * 200_000,
    f"it counts {FAULTS}, but": document(events=[FAULTS]),
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_an_unfit_file_is_named(ranks, tmp_path, cause):
    (tmp_path / "bad.json").write_text(DAMAGED[cause])
    with pytest.raises(papi.EINVALError) as raised:
        papi.Report.read(*ranks, tmp_path / "bad.json")
    assert raised.value.cause.startswith(f"{tmp_path}/bad.json: ")
    assert cause in raised.value.cause


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_another_tool_saved_is_read(tmp_path, encoding):
    saved = json.dumps(json.loads(GOOD, parse_int=float), indent=2).replace("\n", "\r\n")
    (tmp_path / "run.json").write_bytes(saved.encode(encoding))
    assert papi.Report.read(tmp_path / "run.json").totals()[0].counts == (100, 100)


def test_a_recording_never_counts_twice(ranks, tmp_path):
    merged = papi.Report.read(*ranks).write(tmp_path / "all.json")
    for paths in ([ranks[0], ranks[0]], [merged, ranks[1]]):
        with pytest.raises(papi.EINVALError, match="same recording"):
            papi.Report.read(*paths)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += f"{data}|"


@covers("Report._write_page", "Report._notes")
def test_the_page_points_at_the_trouble_and_keeps_names_as_text(tmp_path):
    name = '"><script src=x onload=y>&amp;'
    rows = [row(0, thread, 900 if thread == 3 else 100, ["all", name]) for thread in range(60)]
    rows += [row(0, thread, 950, ["other"], partial=True) for thread in range(60)]
    (tmp_path / "run.json").write_text(document(*rows, warnings=[name]))
    papi.Report.read(tmp_path / "run.json").write(tmp_path / "run.html")
    page = Page((tmp_path / "run.html").read_text(encoding="utf-8"))
    assert "Slowest region|other|" in page.text
    assert f"Overloaded thread|rank 0, thread 3|900.0 µs in all / {name}, 7.9 times" in page.text
    assert "(partial)" in page.text
    assert page.tags.isdisjoint({"script", "link", "img"})
    assert page.attributes.isdisjoint({"src", "href", "onload"})


def test_an_empty_report_has_every_form():
    report = papi.Recorder(FAULTS).report()
    assert json.loads(report.json())["rows"] == []
    assert "No region" in str(report)
    assert "0 regions" in report.html()


def test_the_command_prints_and_writes_without_papi(ranks, tmp_path):
    report = papi.Report.read(*ranks)
    assert command(tmp_path, PAPI_DIR=str(tmp_path / "none")).stdout == report.table()
    assert command(*ranks, "--csv").stdout == report.csv()
    done = command(*ranks, "-o", "all.json", "--html", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "")
    assert (tmp_path / "all.json").read_text() == report.json()
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == report.html()


def test_the_command_names_every_unfit_file(ranks, tmp_path):
    (tmp_path / "cut\x1b.json").write_text(GOOD[:40])
    files = [*ranks, tmp_path / "cut\x1b.json", tmp_path / "absent.json"]
    done = command(*files)
    assert (done.returncode, done.stdout) == (1, "")
    assert "cut\\x1b.json: it is cut short" in done.stderr
    assert "absent.json: it cannot be read" in done.stderr
    done = command(*files, "--skip-bad")
    assert done.returncode == 0
    assert "1,200" in done.stdout
    assert "Warning: left out" in done.stdout


def test_the_command_never_writes_over_a_report(ranks):
    before = ranks[0].read_text()
    assert command("--html", *ranks).returncode == 1
    assert command(*ranks, "-o", ranks[0]).returncode == 1
    assert ranks[0].read_text() == before


def test_progress_shows_only_on_a_terminal(ranks):
    assert command(*ranks).stderr == ""
    screen, terminal = pty.openpty()
    arguments = [sys.executable, "-m", "papi", "report", *ranks]
    subprocess.run(arguments, stdout=subprocess.PIPE, stderr=terminal, check=True)
    assert b"Reading 1 of 2" in os.read(screen, 1000)
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize(
    ("whole", "part", "ratios"),
    [
        ("perf::BRANCHES", "perf::BRANCH-MISSES", (0.25,)),
        ("PAPI_BR_INS", "PAPI_BR_MSP", ()),
        ("perf::CACHE-REFERENCES", "perf::CACHE-MISSES", ()),
    ],
)
def test_a_built_in_ratio_has_one_meaning_and_an_older_file_keeps_its_own(
    tmp_path, whole, part, ratios
):
    counts = {whole: 40, part: 10}
    only = {"rank": 0, "thread": 0, "region": ["a"], "calls": 1, "wall_ns": 1, "counts": counts}
    path = tmp_path / "branches.json"
    path.write_text(json.dumps({"format": 1, "events": [*counts], "rows": [only]}))
    older = papi.Report.read(path)
    assert older.rows()[0].ratios == (0.25,)
    path.write_text(json.dumps({**json.loads(older.json()), "metrics": {}}))
    assert papi.Report.read(path).rows()[0].ratios == ratios


def test_the_forms_are_exact(tmp_path):
    def read(*rows):
        document = {"format": 1, "events": [INS, CYC], "rows": rows}
        (tmp_path / "run.json").write_text(json.dumps(document))
        return papi.Report.read(tmp_path / "run.json")

    path = ["a", "b"]
    rows = [
        row(1, 7, 0, path, wall_ns=1500, counts={INS: 3000, CYC: 2000}),
        row(0, 9, 0, path, calls=2, wall_ns=2_500_000, counts={INS: 0, CYC: 0}, partial=True),
    ]
    report = read(*rows)
    assert report.csv() == (
        'rank,thread,region,name,depth,calls,wall_ns,"PAPI_TOT_INS","PAPI_TOT_CYC",'
        "ipc,partial,multiplexed\n"
        '0,9,"a/b","b",2,2,2500000,0,0,,true,false\n'
        '1,7,"a/b","b",2,1,1500,3000,2000,1.5,false,false\n'
    )
    assert (
        "Totals\n"
        "threads  calls  elapsed ms  summed thread ms  PAPI_TOT_INS  PAPI_TOT_CYC  ipc  region\n"
        "                                                                               a\n"
        "      2      3           -             2.502         3,000         2,000  1.5"
        "    b (partial)\n"
    ) in report.table()
    assert " mean   2      2    1.251         1,500         1,000    b (partial)\n" in str(report)
    assert [str(each.ratios[0]) for each in report.rows()] == ["nan", "1.5"]
    assert report.count("tot_cyc", ["a", "b"]) == 2000
    with pytest.raises(papi.PapiError, match="64 bits"):
        read(*rows, row(2, 1, 2**63 - 1, path, wall_ns=1))
