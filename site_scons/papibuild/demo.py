"""Runs the examples and the benchmarks against what was built."""

from pathlib import Path

from papibuild.commands import Command, compiler, output, run
from papibuild.layout import PYTHON, ROOT, Layout
from papibuild.products import link_flags
from papibuild.toolchains import java, jdk_tool

EXAMPLES = ROOT / "examples"


def compile_examples(layout: Layout) -> dict[str, Command]:
    """Returns the command that runs each language's example."""
    folder = layout.build / "examples"
    folder.mkdir(exist_ok=True)
    c = [EXAMPLES / "c/demo.c", "-o", folder / "c"]
    output([*compiler(), *layout.c_flags, *map(str, c), *link_flags(layout.build)])
    go = ["go", "build", "-o", str(folder / "go"), str(EXAMPLES / "go/demo/main.go")]
    output(go, layout.build_environment(), layout.tree)
    output([jdk_tool("javac"), "-cp", layout.jar, "-d", folder, EXAMPLES / "java/Demo.java"])
    return {
        "C": [folder / "c"],
        "Go": [folder / "go"],
        "Java": [*java(layout.jar, folder), "Demo"],
        "Python": [Path(PYTHON), EXAMPLES / "python/demo.py"],
    }


def run_examples(layout: Layout) -> None:
    commands = compile_examples(layout)
    commands["C, simulated"] = [PYTHON, "-m", "papi", "simulate", "--", *commands["C"]]
    for language, command in commands.items():
        print(f"==== {language}")
        run(command, layout.test_environment())


def run_benchmarks(layout: Layout, rows: str | None) -> None:
    env = layout.test_environment()
    env["PYTHONPATH"] += f":{ROOT}/site_scons"
    run([PYTHON, ROOT / "benchmarks/run.py", *(rows.split(",") if rows else [])], env, ROOT)
