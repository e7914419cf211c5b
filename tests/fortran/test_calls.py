"""Texts, arrays, records and errors cross as Fortran's own."""

import re

import pytest
from outside import ROOT, run


@pytest.fixture(scope="module")
def program(build):
    return build("calls.f90", "-fopenmp", "-fcheck=bounds", "-ffpe-trap=invalid,zero,overflow")


def test_a_report_gives_its_names_records_and_metrics(program):
    assert [
        re.sub(" +[|]", "|", line.rstrip()) for line in run(program, "report").splitlines()
    ] == [
        "perf::MAJOR-FAULTS|perf::PAGE-FAULTS",
        'outer|the "inner" é',
        "1 1000 F 1000.0",
        "2.50",
        "1000",
        "T",
    ]


def test_stat_and_errmsg_take_a_failure(program, tmp_path):
    assert run(program, "errors", cwd=tmp_path).splitlines() == [
        "0 untouched",
        "T F 8",
        "T",
        "T papigen_recorder_begin: a text has a NUL character (PAPI_EINVAL). "
        "Pass it without c_null_char.",
        "T",
        "T T",
        "PAPI_TOT_CYC",
    ]


def test_without_stat_a_failure_stops_the_program_with_its_cause_and_cure(program):
    printed = run(program, "no_stat", status=1, GFORTRAN_ERROR_BACKTRACE=0)
    assert "page-fualts" in printed
    assert "perf::PAGE-FAULTS" in printed
    assert "went on" not in printed


def test_a_failure_within_a_write_to_standard_error_does_not_hang(program):
    command = ["timeout", "60", program, "in_write"]
    assert "page-fualts" in run(*command, status=1, GFORTRAN_ERROR_BACKTRACE=0)


def test_a_metric_with_no_value_does_not_trap(program):
    assert re.search(r" -  idle$", run(program, "no_value"), re.MULTILINE)


def test_a_measure_counts_its_thread_or_the_process(program):
    printed = run(program, "measure", OMP_DYNAMIC="false", OMP_THREAD_LIMIT=None)
    process, thread, *facts = printed.split()
    assert 2000 <= int(process) < 2200
    assert 1000 <= int(thread) < 1100
    assert facts == ["T", "T", "F"]


def test_counts_reach_a_row_of_a_matrix(program):
    *other_row, count = run(program, "buffers").split()
    assert other_row == ["-1", "-1"]
    assert 1000 <= int(count) < 1100


def test_every_call_of_the_c_library_is_offered(prefix):
    exported = re.findall(r" T (papigen_\w+)", run("nm", "-D", prefix / "lib/libpapigen.so"))
    offered = re.findall(r" T __papigen_MOD_(\w+)", run("nm", prefix / "lib/libpapigen_fortran.a"))
    assert set(exported) - set(offered) == {
        "papigen_code_text",
        "papigen_constants",
        "papigen_free",
    }


@pytest.mark.parametrize(
    "code",
    re.findall(r"(?ms)^```fortran\n(.*?)^```$", (ROOT / "docs/fortran.md").read_text()),
    ids=lambda code: code.split()[1],
)
def test_the_manuals_example_runs(code, build, tmp_path):
    (tmp_path / "example.f90").write_text(code)
    run(build(tmp_path / "example.f90", "-fopenmp"), cwd=tmp_path)
