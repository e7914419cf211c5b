"""Work counts, formulas and groups, from a recorder to a merged report."""

import asyncio
import csv
import io
import json
import math
import threading

import papi
import pytest
from workloads import CLOCK, FAULTS, assert_faults, on_another_thread, run_python, touch_pages

PER_ITEM = {"per_item": "{page-faults} / {items}"}


def record(pages, items, **options):
    recorder = papi.Recorder("page-faults", **{"work": ["items"], "metrics": PER_ITEM, **options})
    with recorder.region("load"):
        touch_pages(pages)
        recorder.add("items", items)
    return recorder.report()


def values(report, region=0):
    return dict(zip(report.ratios(), report.totals()[region].ratios))


@pytest.mark.covers(
    "Recorder.define_work",
    "Recorder.define_metric",
    "Recorder.add",
    "Report.work",
    "Report.formulas",
)
@pytest.mark.parametrize("scope", ["thread", "process"])
def test_a_metric_divides_counts_by_work(scope):
    report = record(2000, 20, scope=scope)
    assert report.work() == ("items",)
    assert report.formulas() == ("{perf::PAGE-FAULTS} / {items}",)
    assert report.count("items", ["load"]) == 20
    assert values(report) == {"per_item": report.count(FAULTS, ["load"]) / 20}
    assert_faults(report.count(FAULTS, ["load"]), 2000)
    [row] = csv.DictReader(io.StringIO(report.csv()))
    assert (row["items"], float(row["per_item"])) == ("20", values(report)["per_item"])
    assert "items  per_item  region" in report.table()


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("1 + 2 * 3", 7),
        ("(1 + 2) * 3 - -1", 10),
        ("8 / 4 / 2 - 3 - 4", -6),
        ("-{ ITEMS } * .5 + 1e3 * CALLS", 990),
        ("{faults} - {perf::PERF_COUNT_SW_PAGE_FAULTS} + {nothing | Page-Faults} * 0", 0),
        ("wall_ns / {wall_ns}", 1),
        ("1 / (calls - 1) * 0", None),
        ("1e308 * 1e308", None),
    ],
)
def test_arithmetic(formula, expected):
    report = record(1, 20, metrics={"m": formula})
    assert json.loads(report.json())["totals"][0]["ratios"] == {"m": expected}
    assert math.isnan(values(report)["m"]) == (expected is None)


@pytest.mark.parametrize(
    ("formula", "complaint"),
    [
        ("{page-faults} / / 2", 'is missing at column 17, "/ 2"'),
        ("({page-faults} / 2", r"\) is missing at column 19, its end"),
        ("calls) + 1", "no bracket is open at column 6"),
        ("page-faults / 2", "needs braces around its name at column 1"),
        ("2 * {page-faults", "not closed at column 5"),
        ("calls calls", "is missing at column 7"),
        ("1 / {task-clock}", "nor a work count at column 5"),
        ("1 / {page-faults:k}", "nor a work count at column 5"),
        ("", "is missing at column 1, its end"),
        ("(" * 100_000, "over 8191 bytes"),
        ("(" * 1000, "nested too deeply"),
        ("calls" + "+calls" * 100, "over 128 terms"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_formula_names_the_place(formula, complaint):
    with pytest.raises(papi.PapiError, match=f"formula of m.* {complaint}"):
        papi.Recorder(FAULTS, metrics={"m": formula})


@pytest.mark.parametrize("name", ["calls", "Page-Faults", "items", "region", ""])
def test_a_name_means_one_thing(name):
    with pytest.raises(papi.EINVALError, match="name"):
        papi.Recorder(FAULTS, work="items", metrics={name: "1"})
    with pytest.raises(papi.EINVALError, match="name"):
        papi.Recorder(FAULTS, work=["items", name])


def test_work_that_cannot_be_added_is_an_error_and_a_warning():
    recorder = papi.Recorder(FAULTS, work="items")
    with pytest.raises(papi.ENOTRUNError, match="no region is open"):
        recorder.add("items", 1)
    with recorder.region("load"):
        recorder.add("items", 2**63 - 1)
        for name, amount, cause in (
            ("bytes", 1, "bytes"),
            ("items", -1, "negative"),
            ("items", 1, "64"),
        ):
            with pytest.raises(papi.EINVALError, match=cause):
                recorder.add(name, amount)
    assert recorder.report().count("items", ["load"]) == 2**63 - 1
    assert "4 calls" in recorder.report().warnings()[0]


def test_work_follows_a_coroutine_and_leaves_with_an_abandoned_call():
    recorder = papi.Recorder(FAULTS, work="items")

    def step(name, amount):
        @recorder.region(name)
        async def run():
            for _ in range(3):
                recorder.add("items", amount)
                await asyncio.sleep(0)

        return run()

    async def both():
        await asyncio.gather(step("one", 1), step("ten", 10))

    asyncio.run(both())
    recorder.begin("one")
    recorder.add("items", 100)
    recorder._abandon("one")
    assert [recorder.report().count("items", [name]) for name in ("one", "ten")] == [3, 30]


def test_a_metric_is_skipped_with_its_event_but_not_for_a_typing_mistake():
    recorder = papi.Recorder(
        FAULTS, "lacking", skip_unavailable=True, metrics={"m": "{lacking}/{calls}"}
    )
    assert [skipped.event for skipped in recorder.report().skipped()] == ["lacking", "m"]
    with pytest.raises(papi.ENOEVNTError, match="column 13"):
        recorder.define_metric("n", "{lacking} / {page-falts}")


@pytest.mark.covers("Report._define_work", "Report._define_metric")
def test_a_merge_computes_from_the_sums(tmp_path):
    paths = [
        record(1000, 1).write(tmp_path / "a.json"),
        record(1000, 99, metrics={"double": "2 * {items}"}).write(tmp_path / "b.json"),
    ]
    merged = papi.Report.read(*paths)
    assert values(merged) == {"per_item": merged.count(FAULTS, ["load"]) / 100, "double": 200}
    assert values(papi.Report.read(merged.write(tmp_path / "c.json"))) == values(merged)
    # It needs no PAPI.
    added = ["-m", "half={page-faults}/2", "--json"]
    done = run_python("-m", "papi", "report", *paths, *added, PAPI_DIR="/none")
    [total] = json.loads(done.stdout)["totals"]
    assert total["ratios"]["half"] == total["counts"][FAULTS] / 2


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"metrics": {"per_item": "1"}}, "its per_item is 1"),
        ({"work": ["items", "b"]}, "work counts"),
    ],
)
def test_files_that_mean_different_things_do_not_merge(tmp_path, options, complaint):
    paths = (
        record(1, 1).write(tmp_path / "a.json"),
        record(1, 1, **options).write(tmp_path / "b.json"),
    )
    with pytest.raises(papi.EINVALError, match=complaint):
        papi.Report.read(*paths)


def test_a_metrics_name_stays_text():
    report = record(1, 1, metrics={'=<b>,"\x1b': "1"})
    assert next(csv.reader(io.StringIO(report.csv())))[-3] == "'=<b>,\"\\x1b"
    assert "\x1b" not in report.table()
    assert "=&lt;b&gt;" in report.html()


GROUP = """format 1
about Mine
event lacking | page-faults  # the second counts
event missing
metric per_call = {lacking} / calls
metric busy = {task-clock} / wall_ns
metric none = {missing} / calls
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PAPIGEN_GROUPS", f"/none:{tmp_path}")
    return tmp_path


@pytest.mark.covers("find_group", "list_groups")
@pytest.mark.parametrize(
    "text",
    [GROUP, "\ufeff" + GROUP.replace("\n", " \r\n\r\n"), GROUP.replace("event ", "\tEVENT\t")],
)
def test_a_users_group_takes_what_counts_and_names_the_rest(folder, text):
    (folder / "mine.group").write_bytes(text.encode())
    group = papi.find_group("Mine")
    assert (group.events, group.metrics) == ((FAULTS, CLOCK), ("per_call", "busy"))
    assert (group.description, group.left_out) == ("Mine", ("missing", "none"))
    assert "mine" in [each.name for each in papi.list_groups()]
    recorder = papi.Recorder("faults", group=str(folder / "mine.group"))
    with recorder.region("load"):
        touch_pages(1000)
    report = recorder.report()
    assert report.events() == ("perf::FAULTS", CLOCK)
    assert_faults(values(report)["per_call"], 1000)
    assert "Skipped none: it needs missing" in report.table()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (
            "event page-faults\n\nmetric m = {page-faults} +",
            "line 3: in the formula of m.* its end",
        ),
        ("metric m {page-faults}", "line 1: there is no ="),
        ("metric m = {faults}\nmetric M = 1", "line 2: an earlier metric"),
        ("EVENTSET", "line 1: .*stands alone"),
        ("format 3", "the format is 3"),
        ("cpu skylke\nevent faults", 'line 1: no CPU is called "skylke"'),
        ("cpu No-Such-CPU\nmetric m = {faults} +", "line 2: in the formula of m"),
        ("cpu No-Such-CPU\nevent faults", "it has no section for this CPU, "),
        ("event a = faults\nevent A = task-clock", "line 2: A has a meaning already"),
        ("event calls = faults", "line 1: calls has a meaning already"),
        ("lacks m", "line 1: there is no reason"),
        ("lacks m = x\n" * 300, "over 256 events"),
        ("# nothing", "names no event"),
        ("event missing", "nothing in the group mine counts here. For missing"),
        ("event page-faults".encode("utf-16").decode("latin-1"), "UTF-16"),
        ("#" * 100_000, "64 KB"),
        ("event a\n" * 300, "over 256 events"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_an_unsound_group_is_refused_and_spoils_no_listing(folder, text, complaint):
    (folder / "mine.group").write_text(text, "latin-1")
    with pytest.raises(papi.PapiError, match=complaint):
        papi.Recorder(group="mine")
    groups = {group.name: group for group in papi.list_groups()}
    assert groups["os"].events
    assert not groups["mine"].events


def test_only_the_first_section_for_this_cpu_is_taken(folder):
    (folder / "mine.group").write_text(
        """format 2
        cpu No-Such-CPU
        event touched = task-clock
        cpu No-Such-CPU, *-*-*
        event touched=no-such-event | page-faults
        lacks written = nobody counts that.
        cpu other
        event touched = task-clock
        CPU All
        event task-clock=instant
        metric twice = 2 * {Touched}
        metric share = {written} / {touched}
        """
    )
    group = papi.find_group("mine")
    assert group.events == (FAULTS, "perf::TASK-CLOCK=instant")
    assert group.labels == ("touched", "")
    assert group.formulas == (f"2 * {{{FAULTS}}}",)
    assert dict(zip(group.left_out, group.reasons)) == {
        "written": "nobody counts that.",
        "share": "it needs written, which was left out.",
    }
    assert papi.choose_events(["@mine"], False, False).labels[0] == "touched"


def test_a_qualifier_after_a_dot_is_no_label(folder):
    (folder / "mine.group").write_text("format 1\nevent page-faults.u=1\nevent cpu.ns = task-clock")
    group = papi.find_group("mine")
    assert (group.labels, group.left_out) == (("", "cpu.ns"), ())


@pytest.mark.covers("metric_per_call")
def test_a_metric_is_computed_for_the_mean_call():
    def compute(formula, calls=10, counts=(600, 0)):
        return tuple(papi.metric_per_call(formula, ["a", "b"], counts, calls, 2000))

    assert compute("2 * {a} + {b}") == (120, True)
    assert compute("{b}") == (0, True)
    assert compute("{a} / calls") == (60, False)
    assert compute("1e3 * {a} / elapsed_ns") == (300, False)
    assert math.isnan(compute("{a} / {b}")[0])
    with pytest.raises(papi.ENOEVNTError):
        compute("{c}")
    for bad in {"calls": 0}, {"counts": [1]}:
        with pytest.raises(papi.EINVALError, match="one count for each event"):
            compute("{a}", **bad)


def test_a_metric_cannot_take_the_name_of_a_later_groups_event(folder):
    (folder / "mine.group").write_text("metric task-clock = {page-faults}")
    with pytest.raises(papi.EINVALError, match="name of an event"):
        papi.Recorder(group=["mine", "@os"])


def test_the_commands_take_and_list_groups(tmp_path):
    listing = run_python("-m", "papi", "groups").stdout
    names = {line.split()[0] for line in listing.splitlines()[1:]}
    assert names >= {
        "ipc",
        "branches",
        "caches",
        "tlb",
        "flops",
        "os",
        "topdown",
        "memory",
        "energy",
    }
    assert "metric cpus = " in run_python("-m", "papi", "groups", "os").stdout
    options = ["-g", "os", "-m", "twice = 2 * {faults}", "-o", tmp_path / "run.json"]
    done = run_python("-m", "papi", "stat", *options, "--", "true")
    report = papi.Report.read(tmp_path / "run.json")
    twice = 2 * report.count(FAULTS, ["true"])
    assert values(report)["twice"] == twice > 0
    assert f"{twice:,}    twice" in done.stderr
    assert " faults_per_s" in done.stderr
    for bad in ["-g", "none"], ["-m", "m={faults}+"], ["-m", "calls=1"]:
        done = run_python("-m", "papi", "stat", *bad, "--", "echo", "ran")
        assert (done.returncode, done.stdout) == (1, "")


def test_papi_stat_computes_a_metric_from_the_mean_run(tmp_path):
    metrics = ["-m", "rate={faults} / wall_ns * 1e12", "-m", "same={faults} * calls"]
    done = run_python(
        "-m", "papi", "stat", *metrics, "-r3", "-o", tmp_path / "a.json", "--", "true"
    )
    report = papi.Report.read(tmp_path / "a.json")
    assert f"{values(report)['rate']:,.0f}    rate" in done.stderr
    assert f"{report.count(FAULTS, ['true']) / 3:.4g}    same" in done.stderr


def sweeps(recorder, region):
    def sweep(pages):
        with region():
            touch_pages(pages)

    with recorder.region("solve"):
        on_another_thread(sweep, 5000)
        sweep(500)
    return recorder.report()


@pytest.mark.covers("Recorder.begin_under")
@pytest.mark.parametrize("scope", ["thread", "process"])
def test_a_worker_begins_its_region_under_the_masters(scope):
    recorder = papi.Recorder(FAULTS, scope=scope)
    report = sweeps(recorder, lambda: recorder.region_under("solve", "sweep"))
    assert [total.region for total in report.totals()] == [("solve",), ("solve", "sweep")]
    assert 5500 <= report.count(FAULTS, ["solve", "sweep"]) <= 5600
    assert "own name" not in report.table()
    assert "open at once" not in report.table()
    if scope == "thread":
        assert "in solve / sweep, 1.8 times the mean" in report.html().rpartition("<section>")[2]


@pytest.mark.covers("Report._by_name")
def test_threads_are_also_compared_by_a_regions_own_name():
    recorder = papi.Recorder(FAULTS)
    with recorder.region("sweep"):  # so that one path has every thread
        pass
    report = sweeps(recorder, lambda: recorder.region("sweep"))
    assert "in sweep, 1.8 times the mean" in report.html().rpartition("<section>")[2]
    least, _, most = report.table().partition("own name\n")[2].splitlines()[1:4]
    assert_faults(int(least.split()[-2]), 500)
    assert_faults(int(most.split()[-2].replace(",", "")), 5000)


@pytest.mark.covers("Recorder._add_for", "Recorder._begin_under_for")
def test_a_caller_that_is_no_thread_has_its_own_work():
    recorder = papi.Recorder(FAULTS, scope="process", work="items")
    recorder._begin_under_for(threading.get_native_id(), ["solve"], "sweep")
    recorder.add("items", 1)  # to the only region that is open
    with recorder.region("other"):
        recorder._add_for(threading.get_native_id(), "items", 4)
        with pytest.raises(papi.ENOTRUNError):
            on_another_thread(recorder.add, "items", 1)
    recorder._end_for(threading.get_native_id(), "sweep")
    assert recorder.report().count("items", ["solve", "sweep"]) == 5
