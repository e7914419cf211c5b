"""Points Go and Java code outside the generated tree at that tree."""

import os
import threading
from pathlib import Path

from papibuild.commands import output
from papibuild.layout import ROOT, Layout

_WRITING_MODFILE = threading.Lock()
_JUNIT_JARS = [
    "apiguardian-api.jar",
    "junit-jupiter-api.jar",
    "junit-jupiter-engine.jar",
    "junit-jupiter-params.jar",
    "junit-platform-commons.jar",
    "junit-platform-console.jar",
    "junit-platform-engine.jar",
    "junit-platform-launcher.jar",
    "junit-platform-reporting.jar",
    "opentest4j*.jar",
    "picocli.jar",
    "univocity-parsers.jar",
]


def go_modfile(layout: Layout, module: Path) -> str:
    """The flag that makes a Go module use the tree under test in place of the committed one."""
    copy = layout.build / "go" / f"{module.parent.name}.mod"
    copy.parent.mkdir(parents=True, exist_ok=True)
    edit = [
        "go",
        "mod",
        "edit",
        "-print",
        f"-replace=papigen={layout.tree}",
        str(module / "go.mod"),
    ]
    text = output(edit, with_errors=False)
    with _WRITING_MODFILE:  # suites that run side by side share the file
        if not (copy.exists() and copy.read_text() == text):
            copy.write_text(text)
    return f"-modfile={copy}"


def junit_class_path() -> str:
    debian = (jar for name in _JUNIT_JARS for jar in Path("/usr/share/java").glob(name))
    return os.environ.get("JUNIT_CLASSPATH") or class_path(*debian)


def jmh_class_path(layout: Layout) -> str:
    return maven_class_path(ROOT / "benchmarks/java/pom.xml", layout.build / "jmh.classpath")


def maven_class_path(pom: Path, listing: Path) -> str:
    """Has Maven fetch the POM's dependencies, unless the listing shows that it has done so."""
    is_current = listing.exists() and listing.stat().st_mtime >= pom.stat().st_mtime
    if not (is_current and all(map(os.path.exists, listing.read_text().split(os.pathsep)))):
        listing.unlink(missing_ok=True)
        goal = "org.apache.maven.plugins:maven-dependency-plugin:2.8:build-classpath"
        output(["mvn", "-B", "-q", "-f", pom, goal, f"-Dmdep.outputFile={listing}"])
    return listing.read_text()


def class_path(*entries: str | Path) -> str:
    return os.pathsep.join(map(str, entries))


def java(*path: str | Path) -> list[str]:
    """The start of a command that runs a class. Java 24 and later warn of JNI by default."""
    return [jdk_tool("java"), "--enable-native-access=ALL-UNNAMED", "-cp", class_path(*path)]


def jdk_tool(name: str) -> str:
    home = os.environ.get("JAVA_HOME")
    return f"{home}/bin/{name}" if home else name
