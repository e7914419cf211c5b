"""Flame graphs and collapsed stacks, and what `papi profile` makes of its arguments."""

import gzip
import os
import re
import signal
import subprocess
import sys
import time
from html.parser import HTMLParser

import papi
import pytest

HOSTILE = "</span><script>alert(1)</script>\"';&amp;"
SAVED = f"""papigen-profile\t2
event\tE\t10\t0
module\t/lib<b>.so\t\t0\t0\t0
frame\t0\t0\tmain\t\t0\t0\t0
frame\t0\t0\t{HOSTILE}%0A%1B%FF\t\t0\t0\t0
frame\t0\t0\t\t\t0\t0\t0
call\t0\t\t0\t1
call\t0\t0\t2\t3
call\t0\t0\t1\t6
warning\t<img src=x>
end
"""


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.boxes = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        named = dict(attributes)
        assert not {"src", "href"} & named.keys()
        if tag == "button":
            place = re.match(r"--row:(\d+);--left:([\d.]+);--width:([\d.]+)", named["style"])
            self.boxes.append((*map(float, place.groups()), named["title"]))


@pytest.fixture
def saved(tmp_path):
    (tmp_path / "run.profile").write_text(SAVED)
    profiler = papi.Profiler()
    profiler.merge(tmp_path / "run.profile")
    return profiler


def test_the_table_explains_an_empty_or_unattributed_profile(tmp_path, saved):
    assert "note:" not in saved.top()
    for samples, advice in (0, "less than one period"), (50, "the kernel's share"):
        (tmp_path / "run.profile").write_text(f"papigen-profile\t1\nevent\tE\t10\t{samples}\nend\n")
        profiler = papi.Profiler()
        profiler.merge(tmp_path / "run.profile")
        assert advice in profiler.top()


@pytest.mark.covers("Profiler._call_tree", "Profiler._write")
def test_the_flame_graph_puts_callees_under_callers_and_keeps_names_as_text(tmp_path, saved):
    saved.write_flame_graph(tmp_path / "run.html")
    page = Page(tmp_path / "run.html")
    assert [box[:3] for box in page.boxes] == [(0, 0, 1), (1, 0, 1), (2, 0, 0.6), (2, 0.6, 0.3)]
    assert page.boxes[2][3].startswith(f"{HOSTILE}\\n\\x1b")
    assert page.boxes[3][3].startswith("[lib<b>.so]: 30.0% (3 samples")
    assert page.tags.count("script") == 1
    assert not {"b", "img"} & set(page.tags)


def test_the_flame_graph_says_when_its_shares_are_lower_bounds(tmp_path, saved):
    saved.write_flame_graph(tmp_path / "whole.html")
    (tmp_path / "cut").write_text(SAVED.replace("0\t0\tmain", "\t0\t[truncated]"))
    saved.merge(tmp_path / "cut")
    saved.write_flame_graph(tmp_path / "cut.html")
    assert "lower bounds" not in (tmp_path / "whole.html").read_text()
    assert "lower bounds" in (tmp_path / "cut.html").read_text()


@pytest.mark.parametrize("label", ["", "[lost]"])
def test_samples_with_no_stack_make_shares_lower_bounds(tmp_path, saved, label):
    assert ">=" not in saved.top()
    records = f"event\tE\t10\t0\nframe\t\t0\t{label}\t\t0\t0\t0\ncall\t0\t\t0\t10"
    (tmp_path / "more").write_text(f"papigen-profile\t2\n{records}\nend\n")
    saved.merge(tmp_path / "more")
    assert re.search(r">= 50.0% +1 +5.0%  main", saved.top())
    saved.write_flame_graph(tmp_path / "run.html")
    assert "lower bounds" in (tmp_path / "run.html").read_text()


@pytest.mark.covers("Profiler._warn", "_write_page")
def test_an_added_warning_is_on_the_page_as_text(tmp_path, saved):
    saved._warn("100%s <b>")
    papi._papi._write_page(str(tmp_path / "run.html"), saved._flame_graph())
    assert "100%s &lt;b&gt;" in (tmp_path / "run.html").read_text()


def test_a_merge_gives_its_missing_time_once(tmp_path):
    merged = papi.Profiler()
    for seconds in 0.02, 0.05:
        with papi.Profiler("task-clock:u=1", period=100_000) as part:
            end = time.thread_time() + seconds
            while time.thread_time() < end:
                os.urandom(1 << 16)
        part.save(tmp_path / "part")
        merged.merge(tmp_path / "part")
    merged.save(tmp_path / "sum")
    merged.merge(tmp_path / "sum")
    (warning,) = (each for each in merged.warnings() if "has no samples" in each)
    missing = next(each for each in merged.functions() if not each.module and not each.function)
    figures = [int(each) for each in re.search(r"(\d+)% of the time \((\d+) of", warning).groups()]
    assert figures == pytest.approx([100 * missing.share, missing.samples / 10], abs=0.51)
    assert warning in merged.top()


def test_a_merge_counts_the_time_of_parts_that_missed_none(tmp_path):
    merged = papi.Profiler()
    for gap in "of this\t3000000\t4000000", "\t0\t5000000", "of that\t1000000\t1000000":
        (tmp_path / "part").write_text(f"papigen-profile\t3\nevent\tE\t10\t0\ngap\t0\t{gap}\nend\n")
        merged.merge(tmp_path / "part")
    assert list(merged.warnings()) == [
        "E has no samples for 40% of the time (4 of 10 ms), because of this, and because of that."
    ]


def test_a_profile_with_no_samples_still_gives_files(tmp_path):
    profiler = papi.Profiler("page-faults")
    profiler.write_flame_graph(tmp_path / "run.html")
    profiler.write_collapsed(tmp_path / "run.folded")
    assert "No samples" in (tmp_path / "run.html").read_text()
    assert (tmp_path / "run.folded").read_text() == ""
    with pytest.raises(papi.PapiError, match="its folder does not exist"):
        profiler.write_flame_graph(tmp_path / "no/run.html")


@pytest.mark.covers("Profiler.write_collapsed")
def test_a_name_cannot_break_a_collapsed_line(tmp_path, saved):
    saved.write_collapsed(tmp_path / "run.folded")
    spelled = HOSTILE.replace(";", "\\x3b") + "\\x0a\\x1b\\xff"
    expected = ["main 1", "main;[lib<b>.so] 3", f"main;{spelled} 6"]
    assert (tmp_path / "run.folded").read_text().splitlines() == expected


def profile(folder, *words):
    command = [sys.executable, "-m", "papi", "profile", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_the_command_writes_each_form_and_leaves_standard_output_alone(tmp_path):
    names = ["a.html", "a.folded", "a.txt", "a.profile", "default.pgo"]
    options = ["-e", "page-faults,minor-faults", "-c", "5", *(f"-o{name}" for name in names)]
    done = profile(tmp_path, *options, "--", "echo", "-e", "--", "-o")
    assert (done.returncode, done.stdout) == (0, "-- -o\n")
    assert "perf::MINOR-FAULTS: " in done.stderr
    assert Page(tmp_path / "a.html").tags.count("section") == 2
    assert (tmp_path / "a.folded").read_text().startswith("perf::")
    assert "one in every 5\n" in (tmp_path / "a.txt").read_text()
    assert b"perf::PAGE-FAULTS" in gzip.decompress((tmp_path / "default.pgo").read_bytes())
    papi.Profiler().merge(tmp_path / "a.profile")


@pytest.mark.parametrize(
    ("words", "status", "reason"),
    [
        ("", 2, "either a command, or -p"),
        ("-p 1 -- true", 2, "either a command, or -p"),
        ("-p 0", 2, "not a whole number from 1"),
        ("-p 2147483647", 1, "there is no process 2147483647"),
        ("-o no/run.html -- touch ran", 2, "its folder is missing"),
        ("-e page-fualts -- touch ran", 1, "PAGE-FAULTS"),
        ("-c 10 -- touch ran", 1, "Give a period from 100000"),
        ("-c 99999999999999999999 -- touch ran", 2, "not a whole number"),
        ("-- no-such-command", 127, "no-such-command: command not found"),
    ],
)
def test_bad_input_is_named_before_anything_runs(tmp_path, words, status, reason):
    done = profile(tmp_path, *words.split())
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
    assert reason in done.stderr
    assert not list(tmp_path.iterdir())


def test_interrupting_gives_the_profile_and_leaves_the_process_running():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as job:
        command = [sys.executable, "-m", "papi", "profile", "-p", str(job.pid)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as watcher:
            assert "until it ends" in watcher.stderr.readline()
            watcher.send_signal(signal.SIGINT)
            assert "perf::TASK-CLOCK: " in watcher.communicate()[1]
        assert (watcher.returncode, job.poll()) == (0, None)
