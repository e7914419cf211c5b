"""The check names what a small package loses, lets it grow, and heeds the changelog."""

import interfaces
import pytest
import releases
from releases import fails_on_a_listed_name, listed_breaks, output, unlisted_breaks


def check(folder, files, lister, growth, damage, lost):
    def listing(version, edits):
        assert all(any(old in text for text in files.values()) for old in edits)
        for name, original in files.items():
            text = original
            for old, new in edits.items():
                text = text.replace(old, new)
            (folder / version / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / version / name).write_text(text)
        return set(lister(folder / version))

    old = listing("old", {})
    assert unlisted_breaks(old, listing("grown", growth), set()) == []
    breaks = unlisted_breaks(old, listing("damaged", damage), set())
    assert {line.split()[0] for line in breaks} == set(lost.split())


def test_c_and_cpp(tmp_path):
    def lister(prefix):
        output("cc", "-shared", "-fPIC", "all.c", "-o", "libpapigen.so", cwd=prefix / "lib")
        return [*interfaces.c(prefix), *interfaces.cpp(prefix)]

    files = {
        "lib/all.c": "int papigen_kept, papigen_removed, papigen_changed, papigen_hidden;",
        "include/papigen.h": """
            #define PAPIGEN_SIZE 16
            typedef struct papigen_row { int calls; int counts[2]; } papigen_row;
            int papigen_kept(const char *name);
            int papigen_removed(void);
            int papigen_changed(int count);
            int papigen_hidden(void);
        """,
        "include/papigen_region.h": "class Region {\n    void close();\n};",
    }
    growth = {"*name": "*text", "int calls;": "int rank; int calls;"}
    damage = {"int papigen_removed(void);": "", "int count)": "long count)", "SIZE": "OTHER"}
    damage |= {", papigen_hidden": "", "int calls": "long calls", "void close();": ""}
    lost = "papigen_removed papigen_changed papigen_hidden PAPIGEN_SIZE papigen_row.calls close"
    check(tmp_path, files, lister, growth, damage, lost)


def test_go(tmp_path):
    source = """package papi
        type Set struct{ Size int }
        func (s *Set) Stop() {}
        func Kept(name string) {}
        func Removed() {}
        func Changed(count int) {}
    """
    files = {"go.mod": "module papi\ngo 1.19\n", "papi.go": source}
    growth = {"name string) {}": "text string) {}\nfunc Added() {}"}
    damage = {"Removed": "removed", "count int": "count int64", "Stop": "stop", "Size": "size"}
    lost = "papi.Removed papi.Changed papi.Set.Stop papi.Set.Size"
    check(tmp_path, files, lambda module: interfaces.go(module, "."), growth, damage, lost)


def test_java(tmp_path):
    def lister(folder):
        output("javac", "-J-XX:TieredStopAtLevel=1", "-d", "classes", "Papi.java", cwd=folder)
        output("jar", "cf", "papi.jar", "-C", "classes", ".", cwd=folder)
        return interfaces.java(folder / "papi.jar")

    source = """
        class Calls {
            public void moved() {}
            public java.util.List<String> listed() { return null; }
        }
        public class Papi extends Calls implements Cloneable {
            public void removed() {}
            public void changed(int count) {}
            public void throwing() {}
        }
    """
    growth = {"public void moved() {}": "", "Cloneable {": "Cloneable { public void moved() {}"}
    damage = {"public void removed() {}": "", "int count": "long count", "<String>": "<Long>"}
    damage |= {"throwing()": "throwing() throws Exception", "implements Cloneable": ""}
    lost = "Papi Papi.removed Papi.changed Papi.throwing Papi.listed"
    check(tmp_path, {"Papi.java": source}, lister, growth, damage, lost)


def test_python(tmp_path):
    source = """if True:
        __all__ = ["Set", "kept", "needy", "renamed", "default"]
        class Set:
            def removed(self): ...
        def kept(event): ...
        def needy(count): ...
        def renamed(*, strict): ...
        def default(skip=False): ...
    """
    growth = {"(event)": "(event=None, more=0)"}
    damage = {"def removed": "def _removed", "(count)": "(count, extra)"}
    damage |= {"strict": "exact", "False": "True"}
    lost = "papi.Set.removed papi.needy papi.renamed papi.default"
    check(tmp_path, {"papi.py": source}, interfaces.python, growth, damage, lost)


def test_commands(tmp_path):
    source = """import argparse
parser = argparse.ArgumentParser()
commands = parser.add_subparsers()
commands.add_parser("list", help="lists").add_argument("--all")
parser.parse_args()
"""

    def lister(folder):
        return interfaces.command("papi", "python3", folder / "papi.py")

    check(tmp_path, {"papi.py": source}, lister, {"lists": "shows"}, {"--all": "--any"}, "papi")


CHANGELOG = """# Changelog

## Unreleased

### Breaks

- `papi.Old()`, `Set.Stop` and `papigen_add_*` are gone, and so is
  `--all`. Upgrade: call `papi.Advised`.
- `papi.NoStep` is gone.

### Fixed

- `papi.Fixed` is right. Upgrade: nothing.

## 1234567

### Breaks

- `papi.Earlier` is gone. Upgrade: nothing.
"""


@pytest.mark.parametrize("name", ["papi.Old", "papi.Set.Stop", "papigen_add_row", "papi ls --all"])
def test_a_listed_break_passes(name):
    assert unlisted_breaks({(name, "fact")}, set(), listed_breaks(CHANGELOG)) == []


@pytest.mark.parametrize("name", ["Advised", "NoStep", "Fixed", "Earlier", "Other.Stop", "Older"])
def test_any_other_mention_excuses_nothing(name):
    found = unlisted_breaks({(f"papi.{name}", "fact")}, set(), listed_breaks(CHANGELOG))
    assert found == [f"papi.{name} is gone"]


def test_an_example_is_excused_only_if_it_fails_on_a_listed_name():
    code, listed = "papi.Old(); papi.Kept()", listed_breaks(CHANGELOG)
    assert fails_on_a_listed_name(code, "undefined: papi.Old", listed)
    assert not fails_on_a_listed_name(code, "undefined: papi.Kept", listed)
    real = listed_breaks(releases.CHANGELOG)
    assert not fails_on_a_listed_name("papi.Measure(f)", "undefined: papi.Measure", real)
    assert not fails_on_a_listed_name("import os, papi", "module 'papi' has no os", real)
