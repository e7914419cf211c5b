"""Builds a generated tree with each language's own tool."""

import compileall
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from papibuild.commands import compiler, output
from papibuild.layout import PYTHON, ROOT, Layout
from papibuild.toolchains import class_path, has_jdk, jdk_tool, jmh_class_path, junit_class_path

POSED_CPUS = ROOT / "tests/support/posed_cpus.py"


def library(layout: Layout) -> None:
    library_with(layout, layout.build, [])


def library_with(layout: Layout, folder: Path, flags: Sequence[str], **variables: str) -> None:
    """Builds folder/lib/libpapigen.so."""
    env = layout.build_environment() | variables
    env["CFLAGS"] = " ".join([env.get("CFLAGS", ""), layout.rebuild_define, *flags])
    work = folder / "cmake"
    (work / "CMakeCache.txt").unlink(missing_ok=True)  # it would keep the last run's settings
    into = f"-DCMAKE_LIBRARY_OUTPUT_DIRECTORY={folder}/lib"
    output(["cmake", "-S", layout.tree / "c_core", "-B", work, into], env)
    output(["cmake", "--build", work, "--parallel", str(os.cpu_count() or 1)], env)


def go_package(layout: Layout) -> None:
    command = ["go", "build", "-o", str(layout.go_archive), "./bindings/go/papi"]
    output(command, layout.build_environment(), layout.tree)


def jars(layout: Layout) -> None:
    script = layout.tree / "bindings/java/build.sh"
    printed = output(["sh", script, "--package", layout.jar.parent], layout.build_environment())
    (layout.build / "java.log").write_text(printed)


def jmh_jar(layout: Layout) -> None:
    env = layout.build_environment()
    env["JMH_CLASSPATH"] = env.get("JMH_CLASSPATH") or jmh_class_path(layout)
    output(["sh", layout.tree / "bindings/java/jmh/build.sh", layout.jar.parent], env)


def python_package(layout: Layout) -> None:
    folder = layout.build / "python"
    shutil.rmtree(folder, ignore_errors=True)  # setuptools keeps modules that have gone
    with tempfile.TemporaryDirectory() as work:
        build = ["build", "--build-base", work, "--build-lib"]
        source = layout.tree / "bindings/python"
        printed = output([PYTHON, "setup.py", *build, folder], layout.build_environment(), source)
    (layout.build / "python.log").write_text(printed)


def support_libraries(layout: Layout) -> list[Path]:
    return list(_support_sources(layout))


def support(layout: Layout) -> None:
    for file, source in _support_sources(layout).items():
        output([*compiler(), *layout.c_flags, "-shared", "-fPIC", source, "-o", file, "-ldl"])
    output([PYTHON, POSED_CPUS, layout.build / "support/cpus"])


def _support_sources(layout: Layout) -> dict[Path, Path]:
    sources = sorted(ROOT.glob("tests/support/*.c"))
    return {layout.build / f"support/lib{source.stem}.so": source for source in sources}


def java_test_sources() -> list[Path]:
    return sorted(ROOT.glob("tests/java/**/*.java"))


def java_tests(layout: Layout) -> None:
    classes = layout.java_tests.with_suffix("")
    shutil.rmtree(classes, ignore_errors=True)
    path = class_path(layout.jar, junit_class_path())
    javac = [jdk_tool("javac"), "-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-cp", path]
    output([*javac, "-d", classes, *java_test_sources()])
    layout.java_tests.touch()


def link_flags(folder: Path) -> list[str]:
    """For a program that uses folder/lib/libpapigen.so."""
    return [f"-L{folder}/lib", "-Xlinker", f"-rpath={folder}/lib", "-lpapigen", "-ldl", "-lm"]


def install(layout: Layout, prefix: Path) -> None:
    output(["cmake", "--install", layout.build / "cmake", "--prefix", prefix])
    staged = Path(os.environ.get("DESTDIR", "") + str(prefix))
    _install_command(layout, staged)
    if has_jdk():
        (staged / "share/java").mkdir(parents=True, exist_ok=True)
        for file in layout.java_files:
            shutil.copy(file, staged / "share/java")
    else:
        print(f"Left out papi.jar: {jdk_tool('javac')} was not found. It needs a JDK, 17 or later.")
    print(f"Installed into {prefix}")


# It finds its package from its own place, so the prefix can move. PYTHONPATH would reach the
# commands that it runs.
_COMMAND = """#!{python} -IS
import os
import sys

prefix = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
sys.path.insert(0, os.path.join(prefix, "{home}"))
from papi._cli import main

sys.exit(main())
"""


def _install_command(layout: Layout, prefix: Path) -> None:
    home = "lib/papigen/python"
    shutil.rmtree(prefix / home, ignore_errors=True)
    shutil.copytree(layout.build / "python", prefix / home)
    compileall.compile_dir(prefix / home, quiet=1)  # users may not write there
    command = prefix / "bin/papi"
    command.parent.mkdir(exist_ok=True)
    # The build's own environment may be deleted, and the Python that it was made from stays.
    command.write_text(_COMMAND.format(python=Path(PYTHON).resolve(), home=home))
    command.chmod(0o755)
