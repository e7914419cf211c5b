"""Every code block in the README and docs that names a language is a program that runs."""

import os
import re
import sys
from pathlib import Path

import pytest
from outside import AS_BUILT, ROOT, run

_BLOCK = re.compile(r"^```(c|cpp|go|java|python|toml)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(texts):
    """Takes the text of each page, by its name."""
    for page, text in texts.items():
        for block in _BLOCK.finditer(text):
            line = text.count("\n", 0, block.start()) + 1
            yield pytest.param(block[1], block[2], id=f"{page}:{line}")


def built(variable):
    if variable not in os.environ:
        pytest.skip("it needs the built products: run ./sconsw test")
    return Path(os.environ[variable])


def run_native(compiler, source):
    tree, lib = built("PAPIGEN_TEST_TREE"), built("PAPIGEN_TEST_BUILD") / "lib"
    includes = [f"-I{tree}/c_core/include", f"-I{tree}/bindings/cpp"]
    if prefix := os.environ.get("PAPI_DIR"):
        includes.append(f"-I{prefix}/include")
    flags = ["-Wall", "-Wextra", "-Werror", "-O1", "-g", "-fopenmp", *includes]
    link = [f"-L{lib}", f"-Wl,-rpath,{lib}", "-lpapigen", "-lm"]
    run(*compiler, *flags, source, "-o", source.with_suffix(""), *link)
    run(source.with_suffix(""), cwd=source.parent)


def run_c(source):
    run_native(["cc", "-std=c11"], source)


def run_cpp(source):
    run_native(["c++", "-std=c++17"], source)


def run_go(source):
    tree = built("PAPIGEN_TEST_TREE")
    run("go", "build", "-o", source.with_suffix(""), source, cwd=tree, **AS_BUILT)
    run(source.with_suffix(""), cwd=source.parent)


def run_java(source):
    jar = built("PAPIGEN_TEST_BUILD") / "java/papi.jar"
    run("java", "-XX:TieredStopAtLevel=1", "-cp", jar, source, cwd=source.parent)


def run_python(source):
    package = built("PAPIGEN_TEST_BUILD") / "python"
    run(sys.executable, source, cwd=source.parent, PYTHONPATH=package)


def run_toml(source):
    generate = ["generate", "--lang=c", "--overlay", source, "--out", source.with_suffix("")]
    run(sys.executable, "-m", "papigen", *generate, PYTHONPATH=ROOT / "generator")


RUNNERS = {
    "c": run_c,
    "cpp": run_cpp,
    "go": run_go,
    "java": run_java,
    "python": run_python,
    "toml": run_toml,
}


@pytest.mark.parametrize(
    ("language", "code"), list(examples({p.name: p.read_text() for p in PAGES}))
)
def test_example_runs(language, code, tmp_path):
    source = tmp_path / f"example.{language}"
    source.write_text(code)
    RUNNERS[language](source)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for link in re.findall(r"\]\(([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
