"""The page blames the work that threads wait for, and not their waiting."""

import json
import random
import re
import threading

import papi
import pytest
from workloads import CLOCK, on_another_thread

MS = 1_000_000


@pytest.fixture
def page(tmp_path):
    """Takes each thread's milliseconds by region, and gives the tabs for time and for a spin."""

    def render(threads, calls=1, are_ranks=True):
        rows = [
            {
                "rank": number * are_ranks,
                "thread": number,
                "region": path.split("/"),
                "calls": calls,
                "wall_ns": int(time * MS),
                "counts": {CLOCK: int(time * MS)},
            }
            for number, times in enumerate(threads)
            for path, time in times.items()
        ]
        (tmp_path / "run.json").write_text(
            json.dumps({"format": 1, "events": [CLOCK], "rows": rows})
        )
        return papi.Report.read(tmp_path / "run.json").html().split("<section>")[1:]

    return render


def cards(tab):
    return re.findall(r"<b(?: class=\"hot\")?>(.*?)</b>", tab)


def hot_regions(tab):
    lines = [line for line in tab.split("<tr>") if 'class="hot"' in line]
    return {found[1] for line in lines if (found := re.search(r'"name"[^>]*>([^< ]*)', line))}


def hot_threads(tab):
    lines = tab.partition("<h2>Threads")[2].split("<tr>")
    return {int(re.search(r"thread (\d+)", line)[1]) for line in lines if 'class="hot"' in line}


@pytest.mark.parametrize("calls", [1, 1000])
@pytest.mark.parametrize("exchange", [0.1, 10])
@pytest.mark.parametrize(
    "work",
    [
        [450, 400, 50],
        [50, 450],
        [0, 450],
        [40] * 15 + [450],
        [0] * 15 + [450],
        [20] + [400] * 14 + [450],
        [0] + [400] * 14 + [450],
        [50, 50, 400, 50, 450, 50],
    ],
)
def test_the_headline_is_the_work_that_others_wait_for(page, work, exchange, calls):
    whole = 450 + exchange
    ranks = [{"step": whole, "step/a": each, "step/b": whole - each} for each in work]
    time, spin = page(ranks, calls)
    busiest = work.index(450)
    assert cards(time) == ["step / a", f"rank {busiest}, thread {busiest}"]
    assert hot_regions(time) == {"a"}
    assert "b <em>(waiting)" in time
    assert cards(spin)[0] == "step / a"
    assert hot_regions(spin) <= {"a"}
    assert all(work[thread] >= 400 for thread in hot_threads(time) | hot_threads(spin))


def test_noise_does_not_turn_the_blame_around(page):
    chance = random.Random(1)
    for _ in range(100):
        work = [chance.choice([100, 400]) for _ in range(chance.randrange(8))] + [100, 400]
        ranks = [{"a": each, "b": 400.5 - each} for each in work]
        noisy = [{name: t * chance.gauss(1, 0.02) for name, t in rank.items()} for rank in ranks]
        time, _ = page(noisy, chance.choice([1, 5, 500]))
        assert work[int(re.match(r"rank (\d+)", cards(time)[1])[1])] == 400


def test_a_loop_that_waits_first(page):
    ranks = [{"b": 0.9 * (450 - each), "a": each} for each in (100, 450, 400)]
    assert cards(page(ranks, calls=10)[0]) == ["a", "rank 1, thread 1"]


def test_where_either_may_be_the_wait_neither_is_blamed(page):
    ranks = [{"b": 0.9 * (450 - each), "a": each} for each in (0, 450, 400)]
    time, _ = page(ranks, calls=10)
    assert cards(time)[1] == "Cannot tell"
    assert hot_regions(time) == hot_threads(time) == set()


@pytest.mark.parametrize("marked", ["work", "wait"])
def test_either_may_lack_a_region(page, marked):
    work = (450, 400, 100)
    ranks = [{"step": 450, "step/a": each if marked == "work" else 450 - each} for each in work]
    time, _ = page(ranks)
    assert cards(time) == ["step / a" if marked == "work" else "step", "rank 0, thread 0"]
    assert ("(waiting)" in time) == (marked == "wait")


def test_idle_ranks_may_skip_the_work(page):
    time, _ = page([{"b": 450}, {"a": 449, "b": 1}, {"b": 450}])
    assert cards(time) == ["a", "rank 1, thread 1"]


def test_each_phase_has_its_own_wait(page):
    ranks = [
        {"a": a, "b": 300 - a, "c": c, "d": 500 - c} for a, c in [(300, 50), (100, 500), (280, 60)]
    ]
    time, _ = page(ranks)
    assert cards(time) == ["c", "rank 1, thread 1"]
    assert hot_regions(time) == {"a", "c"}


@pytest.mark.parametrize("parent", ["", "solve/"])
@pytest.mark.parametrize("has_barrier", [False, True])
def test_a_master_is_not_marked_for_holding_the_outer_region(page, parent, has_barrier):
    def team(*work):
        threads = [{f"{parent}a": each} for each in work]
        threads[0] = {"solve": 700, "solve/a": work[0]}
        for times, each in zip(threads, work if has_barrier else ()):
            times["solve/b" if "solve" in times else f"{parent}b"] = max(work) - each
        return page(threads, are_ranks=False)

    for tab in team(400, 400, 400, 400):
        assert cards(tab)[1] == "None"
        assert 'class="hot"' not in tab
    time, _ = team(600, 100, 110, 100)
    assert set(re.findall(r'class="hot"[^>]*title="rank 0, thread (\d)', time)) == {"0"}
    time, spin = team(100, 100, 600, 100)
    assert cards(time)[0].endswith("a")
    assert cards(time)[1] == cards(spin)[1] == "rank 0, thread 2"
    assert hot_threads(time) == hot_threads(spin) == {2}


def test_a_teams_work_is_no_wait_for_the_region_that_its_master_holds(page):
    time, _ = page([{"a": 1, "solve": 500, "solve/a": 50}, {"a": 450}], are_ranks=False)
    assert cards(time)[1] == "rank 0, thread 1"
    assert "(waiting)" not in time


def test_the_slowest_region_is_the_one_that_was_open_longest():
    recorder = papi.Recorder(CLOCK)
    together = threading.Barrier(8)

    def stay(name, seconds, meet):
        with recorder.region(name):
            meet()
            threading.Event().wait(seconds)

    for _ in range(4):
        on_another_thread(stay, "serial", 0.1, list)
    team = [threading.Thread(target=stay, args=("parallel", 0.15, together.wait)) for _ in range(8)]
    for thread in team:
        thread.start()
    for thread in team:
        thread.join()
    report = recorder.report()
    longest = max(report.totals(), key=lambda total: total.elapsed_ns)
    text = report.html()
    assert cards(text)[0] == longest.region[0]
    assert ">Elapsed time</label>" in text
    assert "<th>Summed over threads</th>" in text


def test_a_file_with_no_elapsed_time_is_not_said_to_have_one(page):
    tab, _ = page([{"a": 100}, {"a": 100}], are_ranks=False)
    assert "Elapsed" not in tab
    assert "<td>100.0 ms</td><td>200.0 ms</td>" in tab


def test_the_headline_prefers_the_thread_that_takes_longest_in_all(page):
    work = [(20, 700), (20, 880), (20, 1250), (600, 300)]
    time, _ = page([{"a": a, "b": b / 2, "c": b / 2} for a, b in work], are_ranks=False)
    assert cards(time)[1] == "rank 0, thread 2"
