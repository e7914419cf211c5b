"""Packs each language's cross-compiled tests as a function that runs them in a guest."""

import importlib.util
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from papibuild import cross, guest, products, sanitizers
from papibuild.commands import BuildError, Command, output
from papibuild.guest import Guest
from papibuild.layout import ROOT, Layout
from papibuild.toolchains import class_path, go_modfile, jdk_tool, junit_class_path

_PYTEST_MODULES = ["pytest", "_pytest", "iniconfig", "packaging", "pluggy", "py", "pygments"]
_GO_TEST_OF_PMU = "TestCountingTheInstructionsOfADoubledLoop"

Test = Callable[[Guest], str]


def c(arm: Layout, name: str) -> Test:
    [program] = [file for file in sanitizers.PLAIN.programs(arm) if file.name == name]
    files = [program, arm.library.parent]
    return _test(arm, [program], files, "libdw")


def go(arm: Layout) -> Test:
    module, program = ROOT / "tests/go", arm.build / "go/tests"
    env = arm.build_environment() | cross.variables()
    output(["go", "test", go_modfile(arm, module), "-c", "-o", program], env, module)
    in_module = ["sh", "-c", 'cd tests/go && exec "$0" -test.v -test.run=Counting', str(program)]
    test = _test(arm, in_module, [program])

    def strictly(where: Guest) -> str:
        printed = test(where)  # Go succeeds even if the pattern matches no test
        if f"--- PASS: {_GO_TEST_OF_PMU} " not in printed:
            raise BuildError(f"{printed}\n{_GO_TEST_OF_PMU} did not pass")
        return printed

    return strictly


def java(arm: Layout) -> Test:
    classes = arm.build / "java-tests"
    shutil.rmtree(classes, ignore_errors=True)
    jars = [arm.jar, *map(Path, junit_class_path().split(os.pathsep))]
    sources = sorted(ROOT.glob("tests/java/**/*.java"))
    javac = Path(shutil.which(jdk_tool("javac")) or "javac").resolve()
    options = ["--release", "17", "-encoding", "UTF-8", "-cp", class_path(*jars)]
    output([javac, *options, "-d", classes, *sources])
    # The tests compile this themselves where there is a compiler.
    library, include = classes / "libjava_support.so", javac.parents[1] / "include"
    cc = [*cross.compiler(), "-shared", "-fPIC", f"-I{include}", f"-I{include}/linux"]
    link = ["-Wl,--as-needed,-z,now", *map(str, products.support_libraries(arm))]
    output([*cc, ROOT / "tests/java/support.c", "-o", library, *link])
    jvm = [guest.JAVA, "-XX:TieredStopAtLevel=1"]  # C2 is slow to emulate
    jvm += [f"-Dpapitest.support={library}", "-cp", class_path(*jars, classes)]
    junit = ["org.junit.platform.console.ConsoleLauncher", "--disable-ansi-colors"]
    junit += [f"--scan-classpath={classes}", r"--include-classname=.*\.Counting.*"]
    command = [*jvm, *junit, "--fail-if-no-tests", "--disable-banner"]
    return _test(arm, command, [*jars, classes], "java")


def python(arm: Layout) -> Test:
    """pytest is pure Python, so the guest borrows the host's."""
    specs = filter(None, map(importlib.util.find_spec, _PYTEST_MODULES))
    modules = [Path((spec.submodule_search_locations or [str(spec.origin)])[0]) for spec in specs]
    package = arm.python_module.parent
    files = [*modules, package, ROOT / "pyproject.toml"]
    path = os.pathsep.join(map(str, {module.parent for module in [*modules, package]}))
    tests = sorted(ROOT.glob("tests/python/test_*counting*.py"))
    return _test(
        arm, [guest.PYTHON, "-m", "pytest", "-q", *tests], files, "python", PYTHONPATH=path
    )


def _test(arm: Layout, command: Command, files: list[Path], layer: str = "", **env: str) -> Test:
    env |= {
        "PAPIGEN_TEST_TREE": str(arm.tree),
        "PAPIGEN_TEST_BUILD": str(arm.build),
        "PAPIGEN_TEST_REQUIRE_PMU": "1",
    }
    files = [*files, ROOT / "tests", arm.build / "support"]
    return lambda where: where.run(
        command, files, env | {"PAPIGEN_TEST_GUEST_CPUS": str(where.cpus)}, layers=layer.split()
    )
