"""The row about the user instructions between a start and a stop, on the emulated Arm PMU."""

import re

from harness.drivers import SOURCES
from harness.sampling import Figure
from harness.table import Cell, Results
from papibuild import cross, guest, products
from papibuild.commands import Command, output
from papibuild.layout import Layout
from papibuild.toolchains import class_path, go_modfile, jdk_tool

_LIMITS = {"C": 120, "Go": 600, "Java": 300, "Python": 450}
_PROGRAMS = SOURCES / "instructions"


def count_added(host: Layout, results: Results) -> None:
    """Each program prints the least count of many empty measurements."""
    arm = cross.build(host, "c", "go", "java", "python")
    folder = arm.build / "bench"
    folder.mkdir(exist_ok=True)
    c: Command = [*cross.compiler(), *arm.c_flags, _PROGRAMS / "added.c", "-o", folder / "c"]
    output([*c, *products.link_flags(arm.build)])
    module = SOURCES / "go"
    go: Command = ["go", "build", go_modfile(arm, module), "-o", folder / "go", "./added"]
    output(go, arm.build_environment() | cross.variables(), module)
    javac = [jdk_tool("javac"), "--release", "17"]
    output([*javac, "-cp", arm.jar, "-d", folder, _PROGRAMS / "Added.java"])
    commands: dict[str, Command] = {
        "C": [folder / "c"],
        "Go": [folder / "go"],
        "Java": [guest.JAVA, "-Xbatch", "-cp", class_path(arm.jar, folder), "Added"],
        "Python": [guest.PYTHON, _PROGRAMS / "added.py"],
    }
    files = [folder, _PROGRAMS, arm.library.parent, arm.jar, arm.python_module.parent]
    env = {"PYTHONPATH": str(arm.build / "python")}
    for language, command in commands.items():
        layers = [language.lower()] if language in ("Java", "Python") else []
        printed = guest.Guest().run(command, files, env, layers=layers)
        added = int(re.findall(r"^\d+", printed, re.MULTILINE)[-1])
        measure = "User instructions from start to stop, on Arm"
        exact = Figure(added, added, added)
        results.cells.append(Cell(measure, language, exact, _LIMITS[language], decimals=0))
