"""`papi compare`: what makes a run, what is a change, and what a limit does."""

import itertools
import json
import random
import sys

import papi
import pytest
from papi._compare.change import Change, Limit
from papi._compare.comparison import Comparison
from papi._compare.side import Side
from workloads import FAULTS, ROOT, run_python, touch_pages

_serial = itertools.count(1)


def write(path, regions, rank=0, start=None, **members):
    """A report in which each region has that many faults."""
    serial = next(_serial)
    rows = [
        {
            "rank": rank,
            "thread": 1,
            "region": name.split("/"),
            "calls": 1,
            "wall_ns": 1000,
            "counts": {FAULTS: count},
        }
        for name, count in regions.items()
    ]
    recording = {"process": serial, "host": "a", "start": start or f"{serial:09}"}
    document = {"format": 1, "events": [FAULTS], "sources": [str(serial)], "rows": rows}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({**document, "recordings": [recording], **members}))
    return path


def runs(folder, counts):
    for index, count in enumerate(counts):
        write(folder / f"{index}.json", {"load": count})
    return folder


def compare(*arguments):
    return run_python("-m", "papi", "compare", *arguments)


def faults_of(path):
    return Side.read(str(path), []).regions["load",].values[FAULTS]


def doubts(before, after, limit):
    comparison = judge(before, after, limit)
    assert comparison.status == 3
    return "\n".join(comparison.verdicts())


def judge(before, after, *limits):
    sides = Side.read(str(before), []), Side.read(str(after), [])
    return Comparison(*sides, [Limit.parse(limit) for limit in limits])


@pytest.mark.covers("Report._column_named")
def test_real_runs_fail_for_a_tenth_more_and_never_for_no_change(tmp_path):
    recorder = papi.Recorder(FAULTS)

    def measure(folder, pages):
        (tmp_path / folder).mkdir()
        for run in range(3):
            recorder.reset()
            with recorder.region("load"):
                touch_pages(pages)
            recorder.report().write(tmp_path / folder / f"{run}.json")
        return tmp_path / folder

    touch_pages(1)
    base = measure("base", 300)
    for trial in range(50):
        assert judge(base, measure(str(trial), 300), "page-faults=5%").status == 0
    done = compare(base, measure("worse", 330), "--fail-over", "page-faults=5%")
    assert done.returncode == 1
    assert "(3 runs)" in done.stdout
    assert "FAILED: perf::PAGE-FAULTS in load: +" in done.stdout
    assert compare(base, tmp_path / "0", "--fail-over", "page-faults=5%").returncode == 0


@pytest.mark.parametrize("count", [2, 3, 5, 10, 30])
def test_noise_is_seldom_a_change_and_a_clear_change_is_seldom_noise(count):
    chance = random.Random(count)

    def verdicts(rise, deviation):
        def draw(mean):
            return [round(chance.gauss(mean, deviation)) for _ in range(count)]

        return [Change(("a",), "n", draw(1000), draw(1000 + rise)).verdict for _ in range(500)]

    assert sum(verdict in ("rose", "fell") for verdict in verdicts(0, 100)) <= (
        10 if count == 2 else 5
    )
    assert verdicts(100, 2 if count < 5 else 10).count("rose") >= 495


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ([10] * 3, [11] * 3, "rose"),
        ([100, 100, 100, 100, 900], [110] * 5, "rose"),
        ([0, 0, 0, 0, 1], [1, 1, 1, 1, 0], "noise"),
        ([100, 140, 60], [120], "noise"),
        ([100, 101, 99], [80], "fell"),
        ([0], [3], "rose"),
        ([100] * 9 + [130], [110] * 7 + [400] * 3, "rose"),
        ([1000, 1001, 1000], [2000, 2500, 9000], "rose"),
        ([100, 100, 100], [100, 100, 5000], "noise"),
    ],
)
def test_verdicts(before, after, verdict):
    assert Change(("a",), "n", before, after).verdict == verdict


@pytest.mark.parametrize(
    ("after", "limit", "fails"),
    [
        (105, "5%", False),
        (106, " +5 %", True),
        (50, "5%", False),
        (94, "-5%", True),
        (200, "-5%", False),
        (101, "0%", True),
        (99, "-0%", True),
    ],
)
def test_a_limit_has_a_direction(tmp_path, after, limit, fails):
    sides = runs(tmp_path / "a", [100]), runs(tmp_path / "b", [after])
    assert bool(judge(*sides, f"faults={limit}").failures) == fails


def test_a_rise_within_the_noise_does_not_pass(tmp_path):
    sides = runs(tmp_path / "a", [100, 140, 60]), runs(tmp_path / "b", [120, 80, 150])
    done = compare(*sides, "--fail-over", "page-faults=5%")
    assert done.returncode == 3
    assert "Take more runs" in done.stdout
    assert "Unsure: perf::PAGE-FAULTS in load: +20.0%" in done.stdout
    assert "Passed" not in done.stdout
    [doubt] = judge(sides[0], runs(tmp_path / "c", [100, 100, 400]), "faults=5%").verdicts()
    assert "the mean is +100.0%" in doubt


def test_ranks_and_forked_workers_add_up_and_repeats_do_not(tmp_path):
    for name, rank, count in ("d", 0, 1), ("a", 1, 2), ("b", 1, 20), ("c", 0, 10):
        write(tmp_path / f"ranks/{name}.json", {"load": count}, rank, launched_ranks=2)
    assert faults_of(tmp_path / "ranks") == [3, 30]
    merged = papi.Report.read(*(tmp_path / f"ranks/{name}.json" for name in "ad"))
    assert faults_of(merged.write(tmp_path / "merged.json")) == [3]
    for name, start, count in ("a", "1.0", 1), ("b", "1.0", 2), ("c", "2.0", 10):
        write(tmp_path / f"forks/{name}.json", {"load": count}, start=start)
        write(tmp_path / f"folders/{name}/run.json", {"load": count}, start="1.0")
    assert faults_of(tmp_path / "forks") == [3, 10]
    assert faults_of(tmp_path / "folders") == [1, 2, 10]


def test_workers_go_with_the_reset_before_them_and_an_idle_rank_is_not_missing(tmp_path):
    for name, process, time in ("a", 1, 10), ("b", 1, 30), ("c", 2, 40), ("d", 3, 20):
        recordings = [{"process": process, "start": "1.0"}]
        sources = [f"0-{process}-0-{time}"]
        write(tmp_path / f"a/{name}.json", {"load": time}, recordings=recordings, sources=sources)
    assert faults_of(tmp_path / "a") == [30, 70]
    write(tmp_path / "b/0.json", {"load": 1}, launched_ranks=2)
    write(tmp_path / "b/1.json", {}, launched_ranks=2, sources=["1-5-0-5"])
    assert judge(tmp_path / "b", tmp_path / "b", "faults=5%").outcome() == "Passed"


def test_a_command_that_crashed_passes_no_limit(tmp_path):
    for name, script in ("a", ":"), ("b", "kill -KILL $$"):
        run_python("-m", "papi", "stat", "-o", tmp_path / f"{name}.json", "--", "sh", "-c", script)
    assert "partial" in doubts(tmp_path / "a.json", tmp_path / "b.json", "page-faults=5%")


def test_the_runs_of_papi_stat_are_repeats(tmp_path):
    for name, pages in ("a", 2000), ("b", 3000):
        script = f"import mmap; mmap.mmap(-1, {pages} * mmap.PAGESIZE)[::mmap.PAGESIZE]"
        options = ["-r", "3", "-e", "page-faults", "-o", tmp_path / f"{name}.json"]
        run_python("-m", "papi", "stat", *options, "--", sys.executable, "-Sc", script)
    metric = ["-m", "twice=2*{page-faults}", "--fail-over", "twice=1%"]
    document = json.loads(
        compare(tmp_path / "a.json", tmp_path / "b.json", *metric, "--json").stdout
    )
    assert document["before"]["runs"] == document["after"]["runs"] == 3
    [change] = [change for change in document["changes"] if change["name"] == "twice"]
    assert (change["verdict"], change["fails"], document["failed"]) == ("rose", True, True)


def test_what_only_one_side_has_is_named_as_text(tmp_path):
    hostile = "<script>\x1b"
    before = write(tmp_path / "a.json", {"both": 1, "old": 1, hostile: 1}, metrics={"m": "1"})
    after = write(tmp_path / "b.json", {"both": 1, "both/new": 1, hostile: 2})
    done = compare(before, after, "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    for shown in done.stdout, page:
        for note in "a.json: old", "b.json: both/new", "a.json: m", "+100.0%":
            assert note in shown
        assert "\x1b" not in shown
    assert "<script" not in page


@pytest.mark.parametrize(
    ("members", "limit", "complaint"),
    [
        ({"skipped": [{"event": "x", "reason": "no PMU"}]}, "x", "a.json has no x"),
        ({"events": [], "rows": []}, "page-faults", "b.json has no page-faults"),
        ({"rows": []}, "page-faults", "lacks load"),
        ({"metrics": {"m": "2"}}, "m", "different formulas"),
        ({"metrics": {"m": "1 / ({perf::PAGE-FAULTS} - 7)"}}, "m", "no value for load"),
        ({"launched_ranks": 4}, "page-faults", "1 of its 4 ranks"),
        ({"coverage": ["User and kernel code were counted."]}, "page-faults", "kernel's share"),
        ({"warnings": ["1 call to begin or end a region failed."]}, "page-faults", "missing"),
        ({"coverage": ["Run 2 of 10 ended with status 1."]}, "page-faults", "missing"),
        ({"format": 3, "kinds": {FAULTS: {}}, "notes": [{"code": "new"}]}, "faults", "missing"),
        ({"format": 3, "kinds": {FAULTS: {"domain": "mixed"}}}, "faults", "kernel's share"),
        ({"recordings": [{"cpu": "another"}]}, "elapsed_ns", "on one machine"),
    ],
)
def test_a_limit_that_cannot_be_judged_does_not_pass(tmp_path, members, limit, complaint):
    before = write(
        tmp_path / "a.json",
        {"load": 9},
        metrics={"m": "1/({perf::PAGE-FAULTS}-7)"},
        coverage=[f"Only user code was counted for {FAULTS}. To count the kernel's share too."],
        recordings=[{"cpu": "one"}],
    )
    after = write(tmp_path / "b.json", {"load": 7}, **members)
    assert complaint in doubts(before, after, f"{limit}=50%")


def test_page_faults_are_compared_across_cpus(tmp_path):
    sides = (write(tmp_path / f"{n}.json", {"load": 9}, recordings=[{"cpu": n}]) for n in "ab")
    assert judge(*sides, "page-faults=5%").status == 0


def test_an_older_file_cannot_show_that_a_saving_stayed_on_its_threads(tmp_path):
    sides = runs(tmp_path / "a", [100]), runs(tmp_path / "b", [10])
    assert "does not say whether its work moved" in doubts(*sides, "page-faults=5%")
    assert judge(sides[1], sides[1], "page-faults=5%").status == 0


def test_a_saving_is_not_shown_against_an_unknown_domain(tmp_path):
    members = {"scope": "process", "format": 3}
    before = write(tmp_path / "a.json", {"load": 100}, **members, kinds={FAULTS: {}})
    after = write(tmp_path / "b.json", {"load": 10}, **members, kinds={FAULTS: {"domain": "user"}})
    assert "whether it counted the kernel. Record" in doubts(before, after, "page-faults=5%")


def test_work_that_doubles_as_it_moves_to_a_new_region_is_no_saving(tmp_path):
    def side(name, regions):
        return write(tmp_path / name, regions, scope="process")

    before = side("a.json", {"step": 100})
    moved = side("b.json", {"step": 0, "next": 200, "next/part": 200})
    assert "moved to next, which is new. The sum is +100" in doubts(before, moved, "faults=5%")
    for regions in {"step": 50, "next": 50}, {"step": 80, "step/part": 80}, {"step": 100, "new": 9}:
        assert judge(before, side("c.json", regions), "faults=5%").status == 0


def test_a_short_region_that_repeats_its_work_in_a_child_does_not_pass(tmp_path):
    def side(name, child_ns):
        times = {"wall_ns": 2_000_000 + child_ns, "last_ns": 2_000_000 + child_ns}
        times |= {"elapsed_share_ns": times["wall_ns"], "cpu_ns": 2_000_000, "other_cpu_ns": 0}
        row = {"rank": 0, "thread": 1, "region": ["step"], "calls": 1, "counts": {FAULTS: 500}}
        recording = {"cpu_ns": times["wall_ns"], "uncounted_cpu_ns": child_ns}
        members = {"kinds": {FAULTS: {}}, "rows": [row | times], "recordings": [recording]}
        return write(tmp_path / name, {}, format=3, **members)

    assert "may have moved" in doubts(side("a.json", 0), side("b.json", 2_000_000), "faults=5%")


def test_workers_that_wrote_nothing_hide_no_doubling(tmp_path):
    for side, workers, faults in ("a", 4, 100), ("b", 2, 200):
        for worker in range(workers):
            write(tmp_path / f"{side}/{worker}.json", {"load": faults}, start="1.0")
    assert "2 of the 4 processes" in doubts(tmp_path / "a", tmp_path / "b", "page-faults=5%")


def test_a_region_that_has_gone_passes_only_if_that_is_allowed(tmp_path):
    before = write(tmp_path / "a.json", {"init": 1, "solve": 10})
    after = write(tmp_path / "b.json", {"init": 1, "solver": 200})
    gate = [before, after, "--fail-over", "page-faults=5%", "--json"]
    done = compare(*gate)
    document = json.loads(done.stdout)
    assert (done.returncode, document["outcome"], document["failed"]) == (3, "unsure", False)
    assert "--allow-missing" in document["doubts"][0]["cure"]
    assert compare(*gate, "--allow-missing").returncode == 0
    write(tmp_path / "c/0.json", {"init": 1, "solve": 10})
    write(tmp_path / "c/1.json", {"init": 1})
    assert "lacks solve" in doubts(before, tmp_path / "c", "page-faults=5%")


def test_a_limit_on_a_partial_region_does_not_pass(tmp_path):
    recorder = papi.Recorder(FAULTS)
    recorder.begin("load")
    after = recorder.report().write(tmp_path / "b.json")
    before = write(tmp_path / "a.json", {"load": 9})
    assert "in load: " + after + " has only partial counts" in doubts(before, after, "faults=5%")


def test_bad_input_exits_with_2_and_loses_nothing(tmp_path):
    good = write(tmp_path / "good.json", {"load": 1})
    content = good.read_text()
    (tmp_path / "empty").mkdir()
    (runs(tmp_path / "copied", [1]) / "copy.json").symlink_to("0.json")
    for arguments, complaint in [
        ([tmp_path / "none.json"], "cannot be read"),
        ([ROOT / "README.md"], "not a JSON report"),
        ([tmp_path / "empty"], "no .json file"),
        ([tmp_path], "both of its own and in"),
        ([tmp_path / "copied"], "same recording"),
        ([good, "--fail-over", "page-faults=0.05"], "like page-faults=5%"),
        ([good, "--fail-over", "cycles=5%"], "has no cycles"),
        ([write(tmp_path / "other.json", {}, scope="process")], "process scope"),
        ([good, "--html", good], "over"),
        ([good, "--html", tmp_path / "none/page.html"], "none/page.html"),
    ]:
        done = compare(good, *arguments)
        assert done.returncode == 2
        assert complaint in done.stderr
    assert good.read_text() == content
