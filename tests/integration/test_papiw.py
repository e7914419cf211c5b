"""papiwrapper.h, driven by a program that runs the calls named in its arguments."""

import re

import pytest
from outside import ROOT, run
from region_programs import FAULTS, PAGES, SOURCES, STRICT, build

FILES = ["papiw_main.cpp", "papiw_other.cpp"]
FLAGS = ["-std=c++17", "-fopenmp"]


@pytest.fixture(scope="module")
def perform(tmp_path_factory):
    program = build("c++", tmp_path_factory.mktemp("papiw") / "papiw", *FILES, flags=FLAGS)
    usual = {"OMP_NUM_THREADS": 4, "OMP_DYNAMIC": "false", "OMP_WAIT_POLICY": "passive"}
    return lambda script, **options: run(program, *script.split(), **usual, **options)


def totals(printed):
    return [int(count) for count in re.findall(r"^@%@ (\d+) $", printed, re.MULTILINE)]


@pytest.mark.parametrize(
    "script",
    [
        "parallel " + "start TOUCH stop " * 10,
        "parallel " + "ROUND " * 10,
        "parallel " + "START TOUCH stop " * 10,
        "parallel " + "start TOUCH STOP " * 10,
        "TOUCH parallel " + "TOUCH start TOUCH stop " * 10,
        "parallel " + "2 start TOUCH stop 6 start TOUCH stop " * 5,
        "parallel " + "7 START TOUCH stop 1 ROUND " * 5,
        "parallel " + "6 start TOUCH 2 TOUCH stop " * 5,
        "parallel ROUND reset " + "ROUND " * 10,
        "single round parallel " + "ROUND " * 10,
    ],
    ids=lambda script: script[:52],
)
def test_four_threads_for_ten_rounds(perform, script):
    printed = perform(f"{script} print")
    assert 40_000 <= totals(printed)[0] <= 40_400
    assert "warning" not in printed


def test_a_single_instance_counts_one_thread(perform):
    printed = perform("single print start TOUCH stop touch round print")
    assert printed.startswith(f"PAPIW Single PapiWrapper instance report:\n{FAULTS} (")
    assert totals(printed)[0] == 0
    assert 2000 <= totals(printed)[1] <= 2050


def test_the_output_is_what_scripts_parse_and_an_unavailable_event_is_left_out(perform):
    presets = {
        "PAPI_CSV_EVENT_FILE": ROOT / "tests/support/presets.csv",
        "LIBPFM_FORCE_PMU": "perf",
    }
    assert re.fullmatch(
        r"PAPIW warning: PAPI_L3_TCM is left out: .+\n"
        r"PAPIW Parallel PapiWrapper instance report:\n"
        r"PAPI_TOT_INS \(.+\): (40\d\d)\n"
        r"PAPI_TOT_CYC \(.+\): (\d+)\n"
        r"@%% PAPI_TOT_INS PAPI_TOT_CYC \n"
        r"@%@ \1 \2 \n",
        perform("presets ROUND print", **presets),
    )


@pytest.mark.parametrize(
    "script",
    [
        "2 start 4 TOUCH stop",
        "2 START 4 TOUCH stop",
        "2 start 4 TOUCH STOP",
        "2 start 6 TOUCH TOUCH TOUCH TOUCH 2 TOUCH TOUCH stop",
    ],
)
def test_threads_that_were_not_counted_get_one_warning(perform, script):
    assert perform(f"parallel {script} {script} print").count("were not counted") == 1


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("start", "START(): no events are chosen"),
        ("parallel start start", "START(): counting has already started"),
        ("parallel START START", "START(): this thread is already counting"),
        ("single start START", "use INIT_PARALLEL()"),
        ("parallel stop", "STOP(): no thread is counting"),
        ("parallel ROUND STOP", "STOP(): this thread is not counting"),
        ("single start print", "PRINT(): counting has not stopped"),
        ("parallel START reset", "RESET(): counting has not stopped"),
        ("single start parallel", "INIT_PARALLEL(): counting has not stopped"),
        ("uncounted", "GetResult(): perf::TASK-CLOCK is not among"),
        ("PARALLEL", "this is a parallel region"),
    ],
)
def test_a_call_in_an_invalid_state_ends_the_program(perform, script, message):
    assert message in perform(script, status=1)


def test_each_object_has_its_own_totals(perform):
    single, minor, parallel, zeroed = map(int, perform("classes").split())
    assert 2000 <= single <= 2050
    assert 1000 <= minor <= 1050
    assert 4000 <= parallel <= 4200
    assert zeroed == 0


def test_a_program_may_exit_while_counting(perform):
    assert perform("parallel start TOUCH") == ""


def test_with_nopapiw_nothing_of_papi_is_needed(tmp_path):
    (tmp_path / "papi.h").write_text("#error PAPI is not installed\n")
    sources = [SOURCES / file for file in FILES]
    program = tmp_path / "papiw"
    run("c++", *STRICT, *FLAGS, "-DNOPAPIW", f"-I{tmp_path}", *sources, *PAGES, "-o", program)
    assert run(program, "stop", "presets", "ROUND", "reset", "print") == ""
    assert run(program, "classes").split() == ["0"] * 4
