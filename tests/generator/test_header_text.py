"""A header's comments stay text in every output, whatever they hold."""

import ast
import shutil
import subprocess
import sysconfig

import pytest

from papigen import cli
from papigen.compiler import find_compiler

# Each would end a comment or a string, or start markup, in one of the outputs.
AWKWARD = (
    r"""a quokka */ /* \"\"\" ''' \N \u000a \user <script> & {{ x }} {% y %} | ` @no {@no ??/"""
)
AWKWARD += ' """ %s é \\ "'
ADDITIONS = """
#define PAPI_ENOVEL -90 // {0}
#define PAPI_NOVEL_OPS (126 | PAPI_PRESET_MASK) // {0}
#define PAPI_NOVEL_LIMIT 5 // {0}
int PAPI_novel(int amount); // {0}
"""


@pytest.fixture(scope="module")
def tree(real_header, tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward") / "with space é"
    folder.mkdir()
    for source in real_header.parent.glob("papi*.h"):
        shutil.copyfile(source, folder / source.name)
    text = real_header.read_text(encoding="latin-1")
    field = f"int novel_field; // {AWKWARD}\n"
    text = text.replace("} PAPI_hw_info_t;", f"{field}}} PAPI_hw_info_t;")
    before_guard_ends, guard_end, rest = text.rpartition("#endif")
    text = before_guard_ends + ADDITIONS.format(AWKWARD) + guard_end + rest
    (folder / "papi.h").write_text(text, encoding="utf-8")
    assert cli.main(["generate", "--papi", str(folder), "--out", str(folder / "tree")]) == 0
    return folder / "tree"


def with_the_text(folder, pattern):
    paths = [path for path in folder.rglob(pattern) if b"quokka" in path.read_bytes()]
    assert paths, f"no {pattern} has the header's comment"
    return paths


def succeeds(*command, cwd=None):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_c(tree):
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-I", tree / "c_core"]
    flags += ["-I", tree / "c_core/include"]
    python = ["-isystem", sysconfig.get_path("include"), "-DPy_LIMITED_API=0x030b0000"]
    succeeds(*find_compiler(), *flags, *with_the_text(tree / "c_core", "*.[ch]"))
    succeeds(*find_compiler(), *flags, *python, *with_the_text(tree / "bindings/python", "*.c"))


@pytest.mark.filterwarnings("error")
def test_python(tree):
    for path in with_the_text(tree / "bindings/python", "*.py*"):
        texts = [
            node.value
            for node in ast.walk(ast.parse(path.read_bytes()))
            if isinstance(node, ast.Constant) and "quokka" in str(node.value)
        ]
        assert all(AWKWARD[1:] in " ".join(text.split()) for text in texts)


def test_go(tree):
    assert succeeds("gofmt", "-l", *with_the_text(tree, "*.go")) == ""


def test_java(tree, tmp_path):
    assert with_the_text(tree, "*.java")
    sources = tree.glob("bindings/java/*/papi/*.java")  # and not the profiler, which needs JMH
    checks = ["-encoding", "UTF-8", "-Xdoclint:all,-missing", "-Werror"]
    succeeds("javac", *checks, "-d", tmp_path, *sources)


def test_markdown(tree):
    for path in with_the_text(tree, "*.md"):
        assert "<script>" not in path.read_text(encoding="utf-8").replace("\\<", "")
