"""How the build compiles, lints and tests the Go package."""

import re
from pathlib import Path

from papibuild import sources
from papibuild.checks import NoTestError
from papibuild.commands import BuildError, Command, output, run
from papibuild.language import Language, Product
from papibuild.layout import ROOT, Layout
from papibuild.selection import Selection
from papibuild.toolchains import go_modfile


def _archive(layout: Layout) -> Path:
    return layout.build / "go/papi.a"


def _build(layout: Layout) -> None:
    command = ["go", "build", "-o", str(_archive(layout)), "./bindings/go/papi"]
    output(command, layout.build_environment(), layout.tree)


def _test(selection: Selection) -> str:
    module = ROOT / "tests/go"
    words = selection.only or [subject.title() for subject in selection.subjects] or [""]
    tests = [
        test
        for file in module.rglob("*_test.go")
        for test in re.findall(r"^func ((?:Test|Example|Fuzz)\w*)", file.read_text(), re.M)
        if any(word in test or (selection.only and word in file.name) for word in words)
    ]
    if not tests:
        raise NoTestError
    pattern = [f"-run=^({'|'.join(tests)})$"] if selection.only or selection.subjects else []
    go_test = ["go", "test", go_modfile(selection.layout, module), "-count=1", "-v"]
    go_test += ["-vet=off"]  # lint runs it
    return selection.run([*go_test, *pattern, "./..."], module)


def _example(layout: Layout, folder: Path) -> Command:
    build: Command = ["go", "build", "-o", folder / "go", ROOT / "examples/go/demo/main.go"]
    output(build, layout.build_environment(), layout.tree)
    return [folder / "go"]


def _gofmt(layout: Layout) -> None:
    if differences := output(["gofmt", "-d", *sources.code(layout, ".go")]):
        raise BuildError(differences)


def _go_vet(layout: Layout) -> None:
    env = layout.build_environment()
    run(["go", "vet", "./c_core/...", "./bindings/go/..."], env, layout.tree)
    for system in "linux", "darwin", "windows":
        without_core = {**env, "GOOS": system, "CGO_ENABLED": "0"}
        run(["go", "vet", "./bindings/go/..."], without_core, layout.tree)
    modules = [file.parent for file in sources.files(ROOT, sources.BESIDE_TREE, ".mod")]
    for module in modules:
        run(["go", "vet", go_modfile(layout, module), "./..."], env, module)
    for file in sources.files(ROOT, sources.BESIDE_TREE, ".go"):
        if not any(file.is_relative_to(module) for module in modules):
            # A test needs the rest of its package. Any other such file is a program.
            is_in_package = any(file.parent.glob("*_test.go"))
            files = sorted(file.parent.glob("*.go")) if is_in_package else [file]
            run(["go", "vet", *files], env, layout.tree)


LANGUAGE = Language(
    name="go",
    package=Product(_build, lambda layout: [_archive(layout)]),
    test=_test,
    example=_example,
    lint={"gofmt": _gofmt, "go vet": _go_vet},
    reformat=lambda: run(["gofmt", "-w", *sources.hand_written(".go")]),
    other_paths=["go.mod"],
    variables=["CGO_CFLAGS", "CGO_CPPFLAGS"],
)
