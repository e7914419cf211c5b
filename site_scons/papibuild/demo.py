"""Runs the examples and the benchmarks against what was built."""

from papibuild.commands import Command, compiler, output, run
from papibuild.languages import LANGUAGES
from papibuild.layout import PYTHON, ROOT, Layout
from papibuild.products import link_flags

EXAMPLES = ROOT / "examples"


def compile_examples(layout: Layout) -> dict[str, Command]:
    """Returns the command that runs each language's example."""
    folder = layout.build / "examples"
    folder.mkdir(exist_ok=True)
    c = [EXAMPLES / "c/demo.c", "-o", folder / "c"]
    output([*compiler(), *layout.c_flags, *map(str, c), *link_flags(layout.build)])
    others = {name.title(): each.example(layout, folder) for name, each in LANGUAGES.items()}
    return {"C": [folder / "c"], **others}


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
