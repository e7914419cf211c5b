"""The rows about what a whole command costs."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from papi._simulation.valgrind import MODEL_OPTIONS

from harness import drivers, large_header
from harness.sampling import figure, medians, time_commands
from harness.table import Cell, Results
from papibuild.commands import BuildError, output, run
from papibuild.install import install
from papibuild.layout import PYTHON, ROOT
from papigen.locate import installed_header

_FIRST_COUNT = """\
import papi
with papi.measure("perf::PAGE-FAULTS") as counts:
    pass
counts["perf::PAGE-FAULTS"]
"""
_RAW_START = "import native; native.library_init()"
_SWIG_INTERFACE = """\
%module papi
%{
#include <papi.h>
%}
%include "papiStdEventDefs.h"
%include "papi.h"
"""
_SWIG_LANGUAGES = [["-go", "-intgosize", "64"], ["-java"], ["-python"]]


class Commands:
    def __init__(self, workshop: drivers.Workshop, results: Results) -> None:
        self.workshop = workshop
        self.results = results

    def _python(self, *arguments: str | Path) -> None:
        output([PYTHON, *arguments], self.workshop.environment)

    def start_up(self) -> None:
        drivers.Python(self.workshop).build()
        programs = {"first_count": _FIRST_COUNT, "raw_init": _RAW_START}
        commands = {name: partial(self._python, "-c", text) for name, text in programs.items()}
        rounds = time_commands(commands, 40)
        self.results.add_times("Python", "ms", medians(rounds))
        more = figure(rounds, lambda each: each["first_count"] - each["raw_init"])
        measure = "Import and first count, less Python and raw init (ms)"
        self.results.cells.append(Cell(measure, "Python", more, 30, decimals=1))

    def stat(self) -> None:
        prefix = self.workshop.folder / "prefix"
        install(self.workshop.layout, prefix)
        tools: dict[str, str | Path] = {"papi": prefix / "bin/papi", "perf": "perf"}
        commands = {
            name: partial(output, [tool, "stat", "--", "true"], self.workshop.environment)
            for name, tool in tools.items()
        }
        rounds = time_commands(commands, 40)
        self.results.add_times("stat", "ms", medians(rounds))
        ratio = figure(rounds, lambda each: each["papi"] / each["perf"])
        self.results.cells.append(Cell("papi stat -- true / perf stat", "Python", ratio, 4))

    def simulate(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            work = ["gzip", "-9", "-k", "-f", f"{folder}/text"]
            Path(work[-1]).write_text(" ".join(str(i * i) for i in range(150_000)))
            plain = ["valgrind", *MODEL_OPTIONS, f"--callgrind-out-file={folder}/out", *work]
            commands: dict[str, Callable[[], object]] = {
                "papi": partial(self._python, "-m", "papi", "stat", "--simulate", "--", *work),
                "callgrind": partial(output, plain),
            }
            rounds = time_commands(commands, 5)
        self.results.add_times("Simulating gzip", "ms", medians(rounds))
        ratio = figure(rounds, lambda each: each["papi"] / each["callgrind"])
        self.results.cells.append(Cell("papi stat --simulate / Callgrind", "Python", ratio, 1.2))

    def generate(self) -> None:
        header = installed_header()
        if header is None:
            raise BuildError("found no papi.h")
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "papi.i").write_text(_SWIG_INTERFACE)
            tenfold = large_header.write(header, folder / "tenfold", 10)

            def papigen(*arguments: str) -> None:
                out = tempfile.mkdtemp(dir=folder)
                self._python("-m", "papigen", "generate", *arguments, "--out", out)

            def swig() -> None:
                for language in _SWIG_LANGUAGES:
                    out = tempfile.mkdtemp(dir=folder)
                    places = [f"-I{header.parent}", "-outdir", out, "-o", f"{out}/wrap.c"]
                    output(["swig", *language, *places, folder / "papi.i"])

            commands = {"papigen": papigen, "swig": swig, "tenfold": lambda: papigen(*tenfold)}
            rounds = time_commands(commands, 7)
        self.results.add_times("Generating", "ms", medians(rounds))
        seconds = figure(rounds, lambda each: each["papigen"] / 1e3)
        over_swig = figure(rounds, lambda each: each["papigen"] / each["swig"])
        growth = figure(rounds, lambda each: each["tenfold"] / each["papigen"])
        self.results.cells += [
            Cell("papigen generate, all languages (s)", "Python", seconds, 1, is_strict=True),
            Cell("papigen generate / SWIG", "Python", over_swig, 1, is_strict=True),
            Cell("Ten times the declarations / papi.h", "Python", growth, 12, decimals=2),
        ]

    def script(self, name: str) -> None:
        """Runs a benchmark that prints its own verdicts."""
        env = dict(self.workshop.environment)
        env["PYTHONPATH"] += f":{ROOT / 'site_scons'}"  # which the harness imports
        run([PYTHON, drivers.SOURCES / name], env)
