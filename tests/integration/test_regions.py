"""The same program in each language gives the same report."""

import json
import sys

import pandas
import papi
import pytest
from outside import AS_BUILT, run
from region_programs import BUILD, FAULTS, SOURCES, TREE, build

LOAD = '=load, "é"'


def in_c(folder):
    return [build("cc", folder / "same", "same.c")]


def in_go(folder):
    run("go", "build", "-o", folder / "same", SOURCES / "go/main.go", cwd=TREE, **AS_BUILT)
    return [folder / "same"]


def in_java(folder):
    library = build("cc", folder / "libsame.so", "same_native.c", flags=["-shared", "-fPIC"])
    run("javac", "-cp", BUILD / "java/papi.jar", "-d", folder, SOURCES / "Same.java")
    return ["java", f"-Dpages={library}", "-cp", f"{BUILD}/java/papi.jar:{folder}", "Same"]


def in_python(folder):
    return [sys.executable, SOURCES / "same.py"]


@pytest.mark.parametrize("prepare", [in_c, in_go, in_java, in_python])
def test_every_language_gives_the_same_report(prepare, tmp_path):
    paths = [tmp_path / f"run.{form}" for form in ("json", "csv", "txt")]
    variables = {"PYTHONPATH": BUILD / "python", "PAGES": BUILD / "support/libpages.so"}
    run(*prepare(tmp_path), *paths, PAPI_EVENTS="page-faults", **variables)
    texts = [path.read_text(encoding="utf-8") for path in paths]

    document = json.loads(texts[0])
    assert (document["format"], document["events"], document["warnings"]) == (3, [FAULTS], [])
    rows = pandas.json_normalize(document["rows"])
    assert list(rows.region) == [["solve"], ["solve", LOAD]] * 4
    assert list(rows.calls) == [1, 3] * 4
    assert (rows[f"counts.{FAULTS}"] - [2500, 1500] * 4).between(0, 50).all()
    assert (rows.thread.nunique(), set(rows["rank"]), rows.partial.any()) == (4, {0}, False)

    table = pandas.read_csv(paths[1])
    assert list(table.region) == ["solve", f"solve/{LOAD}"] * 4
    assert list(table.name) == ["solve", f"'{LOAD}"] * 4
    assert list(table[FAULTS]) == list(rows[f"counts.{FAULTS}"])
    assert (list(table.wall_ns), table.partial.dtype) == (list(rows.wall_ns), bool)

    report = papi.Report.read(paths[0])
    assert [report.json(), report.csv(), report.table()] == texts


def test_the_scope_guard_ends_a_region_on_an_exception(tmp_path):
    printed = run(build("c++", tmp_path / "guard", "guard.cpp", flags=["-std=c++17"]))
    assert printed.split() == ["lost", "lost", "1000", "1"]
