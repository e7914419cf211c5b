"""How the build compiles, lints and tests the Java package."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from papibuild import sources
from papibuild.checks import NoTestError
from papibuild.commands import Command, output, run
from papibuild.language import Language, Product
from papibuild.layout import ROOT, Layout, staged
from papibuild.selection import Selection
from papibuild.toolchains import class_path, java, jdk_tool, jmh_class_path, junit_class_path

_TEST_SOURCES = sorted(ROOT.glob("tests/java/**/*.java"))


def _results(layout: Layout) -> list[Path]:
    others = ["papi-sources.jar", "papi-javadoc.jar", "papi.pom"]
    return [layout.jar, *map(layout.jar.with_name, others)]


def jmh_files(layout: Layout) -> list[Path]:
    return [layout.jar.with_name("papi-jmh.jar"), layout.jar.with_name("papi-jmh.pom")]


def _test_stamp(layout: Layout) -> Path:
    """Stands for the compiled tests, which are in the folder of this name without a suffix."""
    return layout.build / "java-tests.stamp"


def _build(layout: Layout) -> None:
    script = layout.tree / "bindings/java/build.sh"
    printed = output(["sh", script, "--package", layout.jar.parent], layout.build_environment())
    (layout.build / "java.log").write_text(printed)


def jmh_jar(layout: Layout) -> None:
    env = layout.build_environment()
    env["JMH_CLASSPATH"] = env.get("JMH_CLASSPATH") or jmh_class_path(layout)
    output(["sh", layout.tree / "bindings/java/jmh/build.sh", layout.jar.parent], env)


def _compile_tests(layout: Layout) -> None:
    classes = _test_stamp(layout).with_suffix("")
    shutil.rmtree(classes, ignore_errors=True)
    path = class_path(layout.jar, junit_class_path())
    javac = [jdk_tool("javac"), "-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-cp", path]
    output([*javac, "-d", classes, *_TEST_SOURCES])
    _test_stamp(layout).touch()


def _test(selection: Selection) -> str:
    classes = _test_stamp(selection.layout).with_suffix("")
    if selection.only:
        chosen = [f"--select-method={method}" for method in _methods(classes, selection.only)]
        if not chosen:
            raise NoTestError
    else:
        chosen = [f"--scan-classpath={classes}"]
        chosen += [rf"--include-classname=(.*\.)?{word.title()}.*" for word in selection.subjects]
    jvm = [*java(selection.layout.jar, junit_class_path(), classes), "-Xcheck:jni"]
    options = ["--fail-if-no-tests", "--disable-banner", "--disable-ansi-colors"]
    return selection.run([*jvm, "org.junit.platform.console.ConsoleLauncher", *options, *chosen])


def _methods(classes: Path, words: Sequence[str]) -> Iterator[str]:
    """The methods whose own or class's name has one of the words, as JUnit selects them."""
    for_class = re.compile(r"class ([\w.]+).*?{(.*?)^}", re.DOTALL | re.MULTILINE)
    listing = output([jdk_tool("javap"), *classes.rglob("*Test.class")])
    for owner, body in for_class.findall(listing):
        for method, parameters in re.findall(r" (\w+)(\(.*?\))", body):
            if any(word in f"{owner}#{method}" for word in words):
                yield f"{owner}#{method}{re.sub('<.*?>+', '', parameters)}"


def _example(layout: Layout, folder: Path) -> Command:
    output([jdk_tool("javac"), "-cp", layout.jar, "-d", folder, ROOT / "examples/java/Demo.java"])
    return [*java(layout.jar, folder), "Demo"]


def _javac(layout: Layout) -> None:
    files = [file for file in sources.code(layout, ".java") if file.name != "module-info.java"]
    # Debian's JUnit jars name optional jars that are not installed, hence -path.
    javac = [jdk_tool("javac"), "-Xlint:all,-path", "-Werror", "-encoding", "UTF-8"]
    with tempfile.TemporaryDirectory() as classes:
        path = class_path(junit_class_path(), jmh_class_path(layout))
        run([*javac, "-proc:none", "-cp", path, "-d", classes, *files])


def _install(layout: Layout, prefix: Path) -> None:
    folder = staged(prefix) / "share/java"
    folder.mkdir(parents=True, exist_ok=True)
    for file in _results(layout):
        shutil.copy(file, folder)


def _obstacle() -> str:
    if shutil.which(jdk_tool("javac")):
        return ""
    return f"Left out papi.jar: {jdk_tool('javac')} was not found. It needs a JDK, 17 or later."


LANGUAGE = Language(
    name="java",
    package=Product(_build, _results),
    compiled_tests=Product(_compile_tests, lambda layout: [_test_stamp(layout)], _TEST_SOURCES),
    test=_test,
    example=_example,
    lint={"javac": _javac},
    install=_install,
    obstacle=_obstacle,
    variables=["JAVA_HOME"],
)
