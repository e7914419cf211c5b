"""Builds and runs each language's driver.

A driver takes a quantity (time, allocations or faults), a number of operations and a schedule of
cases. For each case in turn it opens fresh counters, warms them, and gives the quantity
for that many operations. A case whose name starts with raw_ is a C loop over libpapi, run in the
driver's own process. One that ends in +rival also runs on a second thread meanwhile.
"""

import json
import re
import shutil
import sysconfig
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from papibuild.commands import BuildError, Command, compiler, output
from papibuild.layout import PYTHON, ROOT, Layout
from papibuild.products import link_flags
from papibuild.toolchains import class_path, go_modfile, java, jdk_tool, jmh_class_path

SOURCES = ROOT / "benchmarks"
PERF_EVENTS = ("perf::PAGE-FAULTS", "perf::TASK-CLOCK")


class Workshop:
    """The folder that the drivers are built in, with the raw baselines that they share."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.folder = layout.build / "bench"
        self.folder.mkdir(exist_ok=True)
        self.environment = layout.test_environment()
        libraries = [self.folder, *([layout.papi / "lib"] if layout.papi else [])]
        for variable, folders in [
            ("LIBRARY_PATH", libraries),
            ("LD_LIBRARY_PATH", libraries),
            ("PYTHONPATH", [self.folder]),
        ]:
            inherited = self.environment.get(variable)
            self.environment[variable] = class_path(*folders, *([inherited] if inherited else []))
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)
        self.library("c/baseline.c", "libbaseline.so", "-lpapi")
        self.library("c/allocations.c", "liballocations.so")

    def compile(self, source: str, name: str, *flags: str, tool: Command = ()) -> Path:
        file = self.folder / name
        command = [*(tool or compiler()), *self.layout.c_flags, SOURCES / source, "-o", file]
        output([*command, *flags], self.environment)
        return file

    def library(self, source: str, name: str, *flags: str) -> None:
        self.compile(source, name, "-shared", "-fPIC", *flags)


class Driver(ABC):
    name: str

    def __init__(self, workshop: Workshop) -> None:
        self.workshop = workshop
        self.layout = workshop.layout

    @cached_property
    def command(self) -> Command:
        return self.build()

    @abstractmethod
    def build(self) -> Command: ...

    def measure(self, quantity: str, operations: int, cases: Sequence[str]) -> list[float]:
        """Gives a figure for each case: nanoseconds for one operation, or a count for all."""
        with tempfile.TemporaryDirectory() as folder:
            env = self.workshop.environment | {
                "PAPI_EVENTS": ",".join(PERF_EVENTS),
                "PAPI_OUTPUT_DIRECTORY": folder,
            }
            if any("sde" in case for case in cases):
                env["LD_PRELOAD"] = "libsde_events.so"
                env["LD_LIBRARY_PATH"] += f":{self.layout.build}/support"
            if quantity == "allocations":
                env |= {"LD_PRELOAD": "liballocations.so", "PYTHONMALLOC": "malloc"}
            result = Path(folder, "result.json")
            arguments = self.arguments(quantity, operations, ",".join(cases), result)
            printed = output([*self.command, *arguments], env, Path(folder))
            is_time = quantity == "time"
            figures = self.times(printed, result, operations) if is_time else _numbers(printed)
        if len(figures) != len(cases):
            raise BuildError(f"{len(figures)} figures for {len(cases)} cases:\n{printed}")
        return figures

    def arguments(self, quantity: str, operations: int, cases: str, result: Path) -> Command:
        return [quantity, str(operations), cases]

    def times(self, printed: str, result: Path, operations: int) -> list[float]:
        return [total / operations for total in _numbers(printed)]


def _numbers(printed: str) -> list[float]:
    return [float(line) for line in re.findall(r"^-?\d+$", printed, re.MULTILINE)]


class C(Driver):
    name = "C"

    def build(self) -> Command:
        libraries = ["-lbaseline", *link_flags(self.layout.build)]
        return [self.workshop.compile("c/driver.c", "c", *libraries)]


class Process(Driver):
    name = "C"  # the column that it shares

    def build(self) -> Command:
        libraries = ["-pthread", "-lbaseline", *link_flags(self.layout.build)]
        return [self.workshop.compile("c/process.c", "process", *libraries)]


class Cpp(Driver):
    name = "C"  # the column that it shares

    def build(self) -> Command:
        flags = ["-std=c++17", "-fopenmp", f"-I{self.layout.tree}/bindings/cpp", "-lbaseline"]
        libraries = link_flags(self.layout.build)
        return [self.workshop.compile("cpp/driver.cpp", "cpp", *flags, *libraries, tool=["c++"])]


class Go(Driver):
    name = "Go"

    def build(self) -> Command:
        module, program = SOURCES / "go", self.workshop.folder / "go"
        command: Command = ["go", "test", go_modfile(self.layout, module), "-c", "-o", program]
        output(command, self.workshop.environment, module)
        return [program]

    def arguments(self, quantity: str, operations: int, cases: str, result: Path) -> Command:
        if quantity == "time":
            chosen = ["-test.run=^$", "-test.bench=.", f"-test.benchtime={operations}x"]
        else:
            chosen = [f"-test.run={quantity.title()}", f"-operations={operations}"]
        return [*chosen, f"-cases={cases}"]

    def times(self, printed: str, result: Path, operations: int) -> list[float]:
        return [float(time) for time in re.findall(r"([\d.]+) ns/op", printed)]


class Java(Driver):
    name = "Java"

    def build(self) -> Command:
        jdk = Path(shutil.which(jdk_tool("javac")) or "").resolve().parents[1]
        flags = [f"-I{jdk}/include", f"-I{jdk}/include/linux", "-lbaseline", "-lpapi"]
        self.workshop.library("java/baseline_jni.c", "libbaseline_jni.so", *flags)
        classes = self.workshop.folder / "java"
        shutil.rmtree(classes, ignore_errors=True)
        jmh = jmh_class_path(self.layout)
        path = class_path(self.layout.jar, jmh)
        sources = sorted(SOURCES.glob("java/papibench/*.java"))
        output([jdk_tool("javac"), "-cp", path, "-processorpath", jmh, "-d", classes, *sources])
        return java(path, classes)

    def arguments(self, quantity: str, operations: int, cases: str, result: Path) -> Command:
        if quantity != "time":
            # With no JIT compiler, nothing hides an allocation, and compiling adds none.
            mode = ["-Xint"] if quantity == "allocations" else []
            return [*mode, "papibench.Tallies", quantity, str(operations), cases]
        iterations = str(cases.count(",") + 1)
        options = ["-f", "1", "-wi", "0", "-i", iterations, "-foe", "true", "-v", "NORMAL"]
        properties = [f"-Dcases={cases}", f"-Doperations={operations}"]
        return [*properties, "org.openjdk.jmh.Main", *options, "-rf", "json", "-rff", result]

    def times(self, printed: str, result: Path, operations: int) -> list[float]:
        totals = json.loads(result.read_text())[0]["primaryMetric"]["rawData"][0]
        return [total / operations for total in totals]


class Python(Driver):
    name = "Python"

    def build(self) -> Command:
        include = f"-isystem{sysconfig.get_path('include')}"
        self.workshop.library("python/native.c", "native.so", include, "-lpapi")
        return [PYTHON, SOURCES / "python/driver.py"]

    def arguments(self, quantity: str, operations: int, cases: str, result: Path) -> Command:
        values = cases.count(",") + 1
        options = ["--worker", "--quiet", "--warmups=0", f"--values={values}", f"--output={result}"]
        return [quantity, str(operations), cases, *options]

    def times(self, printed: str, result: Path, operations: int) -> list[float]:
        seconds = json.loads(result.read_text())["benchmarks"][0]["runs"][0]["values"]
        return [value * 1e9 for value in seconds]
