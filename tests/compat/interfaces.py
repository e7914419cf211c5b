"""Lists what a build offers, as pairs of a name and one fact about it, such as its signature."""

import re
import sys
import tempfile
from pathlib import Path

from releases import BUILD, HERE, ROOT, TREE, output

_LISTERS = HERE / "listers"


def pairs(listing):
    return {tuple(line.split("\t")) for line in listing.splitlines()}


def c(prefix):
    """What papigen.h declares in an installed library. A function must be exported too."""
    source = ["cc", "-E", "-P", f"-I{prefix}/include", "-xc", "-"]
    text = " ".join(output(*source, given="#include <papigen.h>").split())
    text = text.replace("_Bool", "bool")
    exported = output("nm", "-D", "--defined-only", prefix / "lib/libpapigen.so").split()
    for result, name, parameters in re.findall(r"([\w *]+?)\b(papigen_\w+)\(([^()]*)\);", text):
        if name in exported or "typedef" in result:
            types = re.sub(r" ?(?<=[ *])\w+(?=,|\[|$)", "", parameters)
            yield name, f"{result.strip()} ({types})"
    for kind, body, name in re.findall(
        r"typedef (struct|enum) \w* ?{([^{}]*)} (papigen_\w+);", text
    ):
        yield name, kind
        for member in filter(None, map(str.strip, body.split(";" if kind == "struct" else ","))):
            bare = re.sub(r"\[.*| ?=.*", "", member)
            yield f"{name}.{re.split('[ *]', bare)[-1]}", bare
    for name in re.findall(r"\b(papigen_\w+);", text):
        yield name, "declared"
    macros = output(*source, "-dM", given="#include <papigen.h>")
    for name in re.findall(r"^#define (PAPI\w+)", macros, re.MULTILINE):
        yield name, "macro"


def cpp(prefix):
    """Only the names. The released examples check how they are used."""
    text = (prefix / "include/papigen_region.h").read_text()
    code = re.sub(r"namespace detail {.*?} // namespace detail", "", text, flags=re.DOTALL)
    for name in re.findall(r"^ {0,4}\w[^=(\n]*?\b([A-Za-z]\w*)(?:\(| [={:])", code, re.MULTILINE):
        yield name, "declared"


def go(module, *packages):
    return pairs(output("go", "run", _LISTERS / "list.go", *packages, cwd=module))


def java(jar):
    return pairs(
        output("java", "-XX:TieredStopAtLevel=1", "-cp", jar, _LISTERS / "ListNames.java", jar)
    )


def python(folder):
    return pairs(output(sys.executable, _LISTERS / "list_names.py", PYTHONPATH=folder))


def command(name, *program, **variables):
    """The commands and flags in a program's help."""
    usage = output(*program, "--help", **variables)
    helps = {name: usage}
    for each in re.findall(r"^    (\w+)  ", usage, re.MULTILINE):  # as argparse lists them
        helps[f"{name} {each}"] = output(*program, each, "--help", **variables)
    for owner, text in helps.items():
        yield owner, "command"
        for flag in re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", text):
            yield f"{owner} {flag}", "flag"


def commands():
    package = {"PYTHONPATH": BUILD / "python"}
    yield from command("papigen", sys.executable, "-m", "papigen", PYTHONPATH=ROOT / "generator")
    yield from command("papi", sys.executable, "-m", "papi", **package)
    yield from command("papi.jar", "java", "-jar", BUILD / "java/papi.jar")
    plugin = [sys.executable, "-m", "pytest", "-p", "papi.pytest_plugin", "--noconftest", "--help"]
    for flag in re.findall(r"--papi[\w-]*", output(*plugin, **package)):
        yield f"pytest {flag}", "flag"


def _installed(lister):
    with tempfile.TemporaryDirectory() as prefix:
        output("cmake", "--install", BUILD / "cmake", "--prefix", prefix, DESTDIR="")
        return set(lister(Path(prefix)))


OF_THE_BUILD = {
    "c": lambda: _installed(c),
    "cpp": lambda: _installed(cpp),
    "go": lambda: go(TREE, "./bindings/go/papi", "./bindings/go/papibench"),
    "java": lambda: java(BUILD / "java/papi.jar"),
    "python": lambda: python(BUILD / "python"),
    "commands": lambda: set(commands()),
}
