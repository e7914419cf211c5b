"""Call stacks in each language, as the real pprof and the Go compiler read them."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from profiling import TREE, build_java, c_flags, load, may_sample_kernel, pprof, run

SOURCES = Path(__file__).with_name("stacks")
FRAME_POINTERS = "-XX:+PreserveFramePointer"
PAPI_PROFILE = [sys.executable, "-m", "papi", "profile"]
PREFIXES = {"c": "", "go": "main.", "java": "Stacks.", "python": ""}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return tmp_path_factory.mktemp("stacks")


@pytest.fixture(scope="module")
def c(built):
    flags = ["-O2", "-g", *c_flags()]
    run("cc", SOURCES / "stacks.c", *flags, "-o", built / "c")
    return [built / "c"]


@pytest.fixture(scope="module")
def go(built):
    """Stripped, as go run and go test have it."""
    run("go", "build", "-ldflags=-s -w", "-o", built / "go", SOURCES / "go/main.go", cwd=TREE)
    return [built / "go"]


@pytest.fixture(scope="module")
def java(built):
    launcher, *rest = build_java(built, SOURCES / "Stacks.java")
    return [launcher, FRAME_POINTERS, *rest]


@pytest.fixture(scope="module")
def python():
    return [sys.executable, SOURCES / "stacks.py"]


def shares(folder, *options):
    """Cumulative percentages, apart from what a busy or virtual machine keeps from the sampler."""
    left_out = r"-ignore=^\[(unattributed|lost|Python not read)"
    lines = stacks(folder)
    dropped = sum(
        n for stack, n in lines if re.search(r"\[(unattributed|lost|Python not read)", stack)
    )
    assert dropped < sum(n for _, n in lines) / 2
    table = pprof(folder, "-top", "-cum", "-relative_percentages", left_out, *options)
    rows = re.findall(r"% +\S+ +([\d.]+)% +(.*?)(?: \((?:partial-)?inline\))?$", table, re.M)
    return {name: float(share) for share, name in rows}


def stacks(folder):
    load(folder).write_collapsed(folder / "run.folded")
    lines = (line.rpartition(" ") for line in (folder / "run.folded").read_text().splitlines())
    return [(stack, int(samples)) for stack, _, samples in lines]


def check_three_to_one(folder, prefix, caller="caller"):
    found = shares(folder)
    assert 70 <= found[f"{prefix}heavy"] <= 80, found
    assert 20 <= found[f"{prefix}light"] <= 30, found
    for callee in "heavy", "light":
        within = [(s, n) for s, n in stacks(folder) if f"{prefix}{callee}" in s.split(";")]
        under = sum(n for stack, n in within if f"{prefix}{caller};{prefix}{callee}" in stack)
        assert under > 0.97 * sum(n for _, n in within), within


@pytest.mark.parametrize("language", PREFIXES)
def test_work_is_three_to_one_under_its_caller(tmp_path, request, language):
    run(*request.getfixturevalue(language), "task-clock", cwd=tmp_path)
    check_three_to_one(tmp_path, PREFIXES[language])
    assert shares(tmp_path)[f"{PREFIXES[language]}caller"] > 97
    assert not [warning for warning in load(tmp_path).warnings() if FRAME_POINTERS in warning]


@pytest.mark.parametrize("language", PREFIXES)
def test_page_faults_go_to_the_function_that_touched_the_pages(tmp_path, request, language):
    run(*request.getfixturevalue(language), "page-faults", cwd=tmp_path)
    assert shares(tmp_path)[f"{PREFIXES[language]}toucher"] > 90


def test_java_needs_no_flag_for_names_and_says_once_what_it_adds(tmp_path, java):
    run(*(word for word in java if word != FRAME_POINTERS), "task-clock", cwd=tmp_path)
    found = shares(tmp_path)
    assert 70 <= found["Stacks.heavy"] <= 80, found
    assert load(tmp_path).top().count(FRAME_POINTERS) == 1
    assert not [stack for stack, _ in stacks(tmp_path) if stack.startswith("Stacks.")]
    assert found["[truncated]"] > 50
    assert "papi.Native.so" not in "".join(load(tmp_path).warnings())
    hottest = load(tmp_path).lines()[0]
    source = (SOURCES / hottest.file).read_text().splitlines()
    assert re.search(r"local \* local|step\+\+", source[hottest.line - 1])


def test_interpreted_java_methods_are_named(tmp_path, java):
    run(java[0], "-Xint", *java[2:], "task-clock", "400", cwd=tmp_path)
    check_three_to_one(tmp_path, "Stacks.")


def test_inlined_java_methods_are_named(tmp_path, java):
    options = [f"-XX:CompileCommand={order},Stacks::*" for order in ("compileonly", "inline")]
    options += ["-Xcomp", "-XX:-TieredCompilation"]
    run(java[0], *options, *java[1:], "task-clock", "3000", cwd=tmp_path)
    check_three_to_one(tmp_path, "Stacks.")
    assert re.search(r"Stacks.heavy \((partial-)?inline\)", pprof(tmp_path, "-top"))


def test_go_as_a_process_agrees_with_its_own_profiler(tmp_path, go):
    run(*go, "workers", cwd=tmp_path)
    tables = (
        run("go", "tool", "pprof", "-top", "-unit=ms", name, cwd=tmp_path)
        for name in ("run.pprof", "runtime.pprof")
    )
    ours, its_own = (float(re.search(r"of ([\d.]+)ms total", table)[1]) for table in tables)
    # A hypervisor's time is in the clock's count, and may not be in the time that Go samples.
    taken_away = sum(e.samples * e.period for e in load(tmp_path).modules() if not e.module) / 1e6
    assert taken_away < ours / 2
    assert 0.9 * its_own <= ours <= 1.1 * its_own + taken_away
    check_three_to_one(tmp_path, "main.")


def test_go_that_writes_files_is_ranked_as_by_its_own_profiler(tmp_path, go):
    if not may_sample_kernel():
        pytest.skip("this user may not sample the kernel")
    run(*go, "files", cwd=tmp_path)
    ours = shares(tmp_path)
    (tmp_path / "runtime.pprof").replace(tmp_path / "run.pprof")
    its_own = shares(tmp_path)
    for found in ours, its_own:
        assert found["main.files"] > found["main.writer"] > found["main.heavy"] > 0, found
    assert 65 <= ours["main.writer"] <= 85, ours


def test_the_go_compiler_takes_a_clocks_profile(tmp_path, go):
    """go build -pgo would rebuild the standard library, and first runs this on the profile."""
    if "preprofile" not in run("go", "list", "cmd/...", cwd=tmp_path):
        pytest.skip("this Go is older than 1.23, which has the tool that reads profiles")
    run(*go, "task-clock", cwd=tmp_path)
    edges = run("go", "tool", "preprofile", "-i", "run.pprof", cwd=tmp_path)
    assert re.search(r"^main.heavy\nmain.square\n1 \d+$", edges, re.MULTILINE), edges


def test_a_full_profiler_counts_what_it_cannot_keep(tmp_path):
    run("cc", "-O0", SOURCES / "wandering.c", *c_flags(), "-o", tmp_path / "wandering")
    table = run(tmp_path / "wandering")
    assert 16_000 <= int(re.search(r"(\d+) samples", table)[1]) < 16_200
    assert 1000 < int(re.search(r"(\d+) +\S+%  \[over the limit\]\n", table)[1]) < 6000
    assert "no room for more stacks" in table


OUTPUTS = ["-o", "run.profile", "-o", "run.pprof"]


def test_a_command_is_sampled_from_its_exec_and_through_its_children(tmp_path, c):
    line = f"'{c[0]}'; exit 3"
    table = run(*PAPI_PROFILE, "-c250000", *OUTPUTS, "--", "sh", "-c", line, cwd=tmp_path, status=3)
    assert re.search(r"heavy +c\n", table)
    check_three_to_one(tmp_path, "")
    assert not [entry for entry in load(tmp_path).modules() if "python" in Path(entry.module).name]


def test_a_python_script_has_its_functions_named(tmp_path):
    script = shutil.copyfile(SOURCES / "stacks.py", tmp_path / "a script.py")
    run(*PAPI_PROFILE, *OUTPUTS, script, cwd=tmp_path)
    check_three_to_one(tmp_path, "")
    hottest = next(entry for entry in load(tmp_path).lines() if entry.function == "heavy")
    assert re.search(r"value \* value", script.read_text().splitlines()[hottest.line - 1])


def test_a_running_process_is_sampled_until_it_ends(tmp_path, c):
    with subprocess.Popen(["sh", "-c", f"read line; exec '{c[0]}'"], stdin=subprocess.PIPE) as job:
        command = [*PAPI_PROFILE, "-c250000", *OUTPUTS, "-p", str(job.pid)]
        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as watcher:
            assert "until it ends" in watcher.stderr.readline()
            job.communicate(b"\n")
            assert "heavy" in watcher.communicate()[1]
    assert watcher.returncode == 0
    check_three_to_one(tmp_path, "")
