"""The Fortran row: its calls against C's in the same process, and its share of generating."""

import tempfile
from functools import partial

from harness.drivers import SOURCES, Driver, Workshop
from harness.sampling import figure, medians, time_calls, time_commands
from harness.table import Cell, Results
from papibuild.commands import Command, output
from papibuild.languages import fortran
from papibuild.layout import PYTHON
from papigen.data import languages


class Fortran(Driver):
    name = "Fortran"

    def build(self) -> Command:
        loops, program = self.workshop.compile("fortran/in_c.c", "in_c.o", "-c"), "fortran"
        sources = ["-O2", SOURCES / "fortran/driver.f90", loops]
        command: Command = [*fortran.compiler(), *map(str, sources), "-o", program]
        output([*command, *fortran.flags(self.layout)], cwd=self.workshop.folder)
        return [self.workshop.folder / program]


def measure(workshop: Workshop, results: Results) -> None:
    rounds = time_calls(Fortran(workshop), ["read", "c_read", "region", "c_region"], 5000, 40)
    results.add_times("Fortran", "ns", medians(rounds))
    read = figure(rounds, lambda each: each["read"] / each["c_read"])
    region = figure(rounds, lambda each: each["region"] / each["c_region"])

    def generate(*chosen: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            arguments = ["generate", f"--lang={','.join(chosen)}", f"--out={folder}"]
            output([PYTHON, "-m", "papigen", *arguments], workshop.environment)

    others = [name for name in languages() if name != "fortran"]
    commands = {"with": partial(generate, *languages()), "without": partial(generate, *others)}
    rounds = time_commands(commands, 11)
    results.add_times("Generating", "ms", medians(rounds))
    longer = figure(rounds, lambda each: each["with"] / each["without"])
    results.cells += [
        Cell("Read / C's", "Fortran", read, 1.2),
        Cell("Empty region / C's", "Fortran", region, 1.2),
        Cell("papigen generate, with Fortran / without", "Fortran", longer, 1.2),
    ]
