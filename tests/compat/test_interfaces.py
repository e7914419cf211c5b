"""Each language's comparison names what a small package loses, and lets it grow."""

import os
import sysconfig
from collections.abc import Callable, Iterable
from pathlib import Path
from textwrap import dedent

import pytest

from papibuild.commands import BuildError, compiler, output
from papibuild.compat import c, go, headers, java, python
from papibuild.layout import ROOT
from papibuild.toolchains import jdk_tool

TOOLS = Path(os.environ.get("PAPIGEN_TEST_BUILD", ROOT / "build"), "compat/tools")
Files = dict[str, str]


def write(folder: Path, files: Files, edits: dict[str, str]) -> Path:
    assert all(any(old in text for text in files.values()) for old in edits)
    for name, text in files.items():
        edited = text
        for old, new in edits.items():
            edited = edited.replace(old, new)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(edited)
    return folder


def check(
    folder: Path,
    files: Files,
    build: Callable[[Path], Path],
    breaks: Callable[[Path, Path], Iterable[str]],
    growth: dict[str, str],
    damage: dict[str, str],
    named: list[str],
) -> None:
    versions = {"old": {}, "grown": growth, "damaged": damage}
    old, grown, damaged = (build(write(folder / n, files, e)) for n, e in versions.items())
    assert list(breaks(old, grown)) == []
    found = "\n".join(breaks(old, damaged))
    assert [name for name in named if name not in found] == [], found
    assert "kept" not in found.lower()


def test_c_and_cpp(tmp_path: Path) -> None:
    def build(prefix: Path) -> Path:
        (prefix / "lib").mkdir()
        shared = [*compiler(), "-g", "-shared", "-fPIC", "-o", "lib/libpapigen.so"]
        output([*shared, "library.c"], cwd=prefix)
        return prefix

    files = {
        "library.c": """
            #include "include/papigen.h"
            int kept(void) { return 0; }
            int removed(void) { return 0; }
            int changed(int count) { return count; }
            int unexported(void) { return 0; }
            int fill(struct record *out) { return out->first; }
        """,
        "include/papigen.h": """
            #define PAPIGEN_VERSION "1"
            #define PAPIGEN_GONE(x) x
            #define PAPIGEN_SIZE 16
            enum color { RED, GREEN };
            struct record { int first; int second; };
            int kept(void), removed(void), changed(int count), unexported(void);
            int fill(struct record *out);
        """,
        "include/papigen_region.h": """
            namespace papigen {
            namespace detail { template <class T> struct Base { void inherited(); }; }
            class Region : public detail::Base<int> {
                int secret;
            public:
                void kept(int depth);
                void close();
                void limit(int most = 0);
            };
            }
        """,
        "include/papiwrapper.h": "#ifdef NOPAPIW\ninline void START() {}\n#endif\n",
    }
    growth = {
        '"1"': '"2"\nint added(void);',
        "int kept(void) {": "int added(void) { return 0; }\nint kept(void) {",
        "GREEN": "GREEN, BLUE",
        "int depth": "int depth, int more = 0",
        "secret": "other",
        "Base": "Parent",
    }
    damage = {
        "removed(": "other(",
        "int count": "long count",
        "int unexported(void) { return 0; }": "",
        "int first; int second;": "int second; int first;",
        "PAPIGEN_GONE": "PAPIGEN_OTHER",
        "SIZE 16": "SIZE 8",
        "RED, GREEN": "GREEN, RED",
        "void close();": "",
        "void inherited();": "",
        "most = 0": "most",
        "START": "BEGIN",
    }
    named = ["removed()", "changed(int)", "unexported", "struct record", "PAPIGEN_GONE"]
    named += ["PAPIGEN_SIZE", "RED", "Region::close", "Region::inherited", "limit()", "START"]
    check(tmp_path, files, build, c.breaks, growth, damage, named)


def test_cpp_classes(tmp_path: Path) -> None:
    def breaks(*folders: Path) -> set[str]:
        flags = ["-xc++", "-std=c++17"]
        return headers.lost(*(headers.declarations(each / "classes.h", flags) for each in folders))

    source = """
        namespace papigen {
        namespace detail {
        template <class T> struct Owner { Owner(Owner &&); Owner &operator=(Owner &&); };
        struct Handle { int handle(); };
        }
        struct Failure {};
        struct Options { bool skip = false; bool multiplex = false; };
        struct Event { Event(int code); operator int(); };
        struct Error : public Failure { public: int code(); };
        class Report : public detail::Owner<int> {};
        class Recorder : public detail::Handle {};
        class Region { protected: void hook(); };
        class Kept { int hidden; protected: void helper(); public: explicit Kept(int); int shown; };
        }
    """
    growth = {
        "multiplex = false;": "multiplex = false; int added = 0;",
        "protected: void helper": "public: void helper",
        "explicit Kept": "Kept",
        "int hidden;": "int hidden, more;",
    }
    damage = {
        "bool skip = false; bool multiplex = false;": "bool multiplex = false; bool skip = false;",
        "Event(int": "explicit Event(int",
        "operator int": "explicit operator int",
        "public: int code": "protected: int code",
        "public Failure": "protected Failure",
        "public detail::Handle": "protected detail::Handle",
        "Owner(Owner &&);": "Owner(Owner &&) = delete;",
        "void hook();": "",
    }
    named = ["skip is field 1", "Event(int) is implicit", "operator int is implicit", "hook()"]
    named += ["Error::code()", "Error is a Failure", "Recorder::handle()", "Report can be moved"]
    check(tmp_path, {"classes.h": source}, Path, breaks, growth, damage, named)


def test_an_old_go_is_named(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    write(tmp_path, {"go": "#!/bin/sh\necho go version go1.19.8 linux/amd64\n"}, {})
    (tmp_path / "go").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BuildError, match=r"needs Go 1\.26 .* go1\.19\.8"):
        go.check_version()


def test_go(tmp_path: Path) -> None:
    def build(package: Path) -> Path:
        go.export(package, package / "exports", TOOLS)
        return package / "exports"

    files = {
        "go.mod": "module papi\ngo 1.19\n",
        "papi.go": "package papi\nfunc Kept() {}\nfunc Removed() {}\nfunc Changed(count int) {}\n",
    }
    growth = {"func Kept": "func Added() {}\nfunc Kept"}
    damage = {"Removed": "removed", "count int": "count int64"}
    named = ["Removed: removed", "Changed: changed"]
    check(tmp_path, files, build, lambda a, b: go.breaks(a, b, TOOLS), growth, damage, named)


def test_java(tmp_path: Path) -> None:
    def build(folder: Path) -> Path:
        output([jdk_tool("javac"), "-d", "classes", "Papi.java"], cwd=folder)
        output([jdk_tool("jar"), "cf", "papi.jar", "-C", "classes", "."], cwd=folder)
        return folder / "papi.jar"

    source = """
        abstract class Calls implements Cloneable {
            public final void inherited() {}
            public java.util.List<String> listed() { return null; }
        }
        public class Papi extends Calls {
            public void kept() {}
            public void removed() {}
            public void changed(int count) {}
            public void throwing() {}
        }
    """
    growth = {
        "public void kept": "public void added() {}\npublic void kept",
        "public final void inherited() {}": "",
        "extends Calls {": "extends Calls { public final void inherited() {}",
    }
    damage = {
        "public void removed() {}": "",
        "int count": "long count",
        "throwing()": "throwing() throws Exception",  # Old classes still link, but not compile.
        "public final void inherited() {}": "",
        "<String>": "<Long>",
        "implements Cloneable": "",
    }
    named = ["removed()", "changed(int)", "throwing()", "inherited()", "listed()", "Cloneable"]
    files = {"Papi.java": source}
    check(tmp_path, files, build, lambda a, b: java.breaks(a, b, TOOLS), growth, damage, named)


def test_python(tmp_path: Path) -> None:
    """The real package's shape: names are found at run time, and stubs describe the extension."""

    def build(site: Path) -> Path:
        include = f"-I{sysconfig.get_path('include')}"
        shared = [*compiler(), "-shared", "-fPIC", include, "-o", "papi/_papi.abi3.so"]
        output([*shared, "extension.c"], cwd=site)
        return site

    files = {
        "extension.c": """
            #include <Python.h>
            static PyObject *f(PyObject *self, PyObject *arguments) { Py_RETURN_NONE; }
            static PyMethodDef all[] = {
                {"kept", f, 1}, {"changed", f, 1}, {"retyped", f, 1}, {"unbuilt", f, 1}, {0}};
            static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_papi", 0, -1, all};
            PyObject *PyInit__papi(void) { return PyModule_Create(&module); }
        """,
        "papi/__init__.py": dedent("""
            from papi import _papi, _sets
            __version__ = "1"
            def __getattr__(name):
                found = {k: v for k, v in (vars(_papi) | vars(_sets)).items() if k[0] != "_"}
                return list(found) if name == "__all__" else found[name]
        """),
        "papi/__init__.pyi": dedent("""
            from papi._papi import kept as kept, changed as changed
            from papi._papi import retyped as retyped, unbuilt as unbuilt, Stubbed as Stubbed
            from papi._sets import EventSet as EventSet
            __all__ = ["EventSet", "Stubbed", "changed", "kept", "retyped", "unbuilt"]
        """),
        "papi/_papi.pyi": dedent("""
            def kept(event: int) -> None: ...
            def changed(count: int) -> None: ...
            def retyped() -> bytes: ...
            def unbuilt() -> None: ...
            class Stubbed:
                @staticmethod
                def load(path): ...
        """),
        "papi/_sets.py": dedent("""
            class EventSet:
                __slots__ = ("_a",)
                def removed(self): ...
                def __len__(self): ...
                @staticmethod
                def read(path): ...
                def add(self, name, strict=False): ...
        """),
    }
    growth = {
        "event: int": "event: int | str, more: int = 0",
        "    def add(": "    def added(self): ...\n    def add(",
        '"1"': '"2"',
        '"_a"': '"_b"',
    }
    damage = {
        "def removed": "def _removed",
        "def __len__": "def _len",
        "count: int": "count: int, extra: int",
        "strict=False": "strict=True",
        "-> bytes": "-> str",
        '{"unbuilt", f, 1},': "",
        "    @staticmethod\n": "",
    }
    named = ["EventSet.removed", "__len__", "changed(extra)", "add(strict)", "retyped", "unbuilt"]
    named += ["run time: papi.EventSet.read needs no instance", "Stubbed.load needs no instance"]
    check(tmp_path, files, build, python.breaks, growth, damage, named)
