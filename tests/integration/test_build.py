"""The build redoes what a change affects, and nothing else. The tests edit a copy."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from outside import ROOT, copy_papi, run

from papibuild.languages import LANGUAGES

EVERYTHING = {"c", *LANGUAGES}


class Checkout:
    def __init__(self, folder):
        self.root = folder / "my checkout"
        self.papi = copy_papi(folder / "my papi")
        for name in ["bindings", "c_core", "generator", "site_scons", "templates"]:
            shutil.copytree(ROOT / name, self.root / name, ignore=shutil.ignore_patterns("build"))
        for name in [".papigen-manifest.json", "LICENSE", "SConstruct", "sconsw"]:
            shutil.copy(ROOT / name, self.root)

    def scons(self, *arguments, status=0, **variables):
        command = [sys.executable, "-m", "SCons", "-Q", *arguments]
        return run(*command, cwd=self.root, status=status, **{"PAPI_DIR": self.papi, **variables})

    def rebuilt(self):
        return set(re.findall(r"^Building (\w+)$", self.scons(), re.MULTILINE))


def append(file, text):
    file.write_bytes(file.read_bytes() + text.encode())


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    checkout = Checkout(tmp_path_factory.mktemp("build"))
    assert checkout.rebuilt() == EVERYTHING
    return checkout


def test_a_second_run_does_nothing(checkout):
    assert all(line.endswith("is up to date.") for line in checkout.scons().splitlines())


def test_a_template_rebuilds_only_its_language(checkout):
    for template in (checkout.root / "templates/python").glob("*.pyi.j2"):
        append(template, "# changed\n")
    assert checkout.rebuilt() == {"python"}


def test_a_change_that_leaves_the_output_alone_rebuilds_nothing(checkout):
    append(checkout.root / "generator/papigen/papi.toml", "# changed\n")
    assert "Generating" in checkout.scons("--dry-run")
    assert checkout.rebuilt() == set()


def test_an_overlay_change_rebuilds_everything(checkout):
    overlay = checkout.root / "generator/papigen/papi.toml"
    overlay.write_text(overlay.read_text().replace('\ndoc = "', '\ndoc = "Changed. '))
    assert checkout.rebuilt() == EVERYTHING


def test_a_changed_value_in_an_included_header_reaches_the_bindings(checkout):
    header = checkout.papi / "include/papiStdEventDefs.h"
    header.write_bytes(re.sub(rb"(PAPI_MAX_USER_EVENTS\s+)\d+", rb"\g<1>47", header.read_bytes()))
    assert checkout.rebuilt() == EVERYTHING
    show = [sys.executable, "-c", "import papi; print(papi.MAX_USER_EVENTS)"]
    assert run(*show, PYTHONPATH=checkout.root / "build/python") == "47\n"


def test_deleted_results_come_back(checkout):
    deleted = [
        checkout.root / "build" / n for n in ["tree/c_core/include/papigen.h", "lib/libpapigen.so"]
    ]
    for file in deleted:
        file.unlink()
    assert checkout.rebuilt() == {"c"}
    assert all(file.exists() for file in deleted)


def test_a_prefix_without_papi_is_an_error_and_not_the_systems_papi(checkout, tmp_path):
    missing = f"{tmp_path}/include/papi.h does not exist"
    assert missing in checkout.scons(f"papi={tmp_path}", status=2)
    assert missing in checkout.scons(status=2, PAPI_DIR=tmp_path)


def test_a_bad_header_fails_without_a_traceback(checkout, tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/papi.h").touch()
    message = checkout.scons(f"papi={tmp_path}", f"build={tmp_path}/build", status=2)
    assert f"{tmp_path}/include/papi.h" in message
    assert "Traceback" not in message


def test_c_python_and_install_need_neither_go_nor_a_jdk(checkout, tmp_path):
    """Without apt-get and sudo, sconsw can install nothing: it names what it lacks and fails."""
    hidden = {"go", "gofmt", "java", "javac", "javadoc", "jar", "mvn", "apt-get", "sudo"}
    tools, prefix = tmp_path / "bin", tmp_path / "prefix"
    tools.mkdir()
    for folder in os.get_exec_path():
        for tool in Path(folder).glob("*"):
            # ccache's stand-ins would hide the compilers that they stand for.
            is_wanted = tool.name not in hidden and tool.parent.name != "ccache"
            if is_wanted and not os.path.lexists(tools / tool.name):
                (tools / tool.name).symlink_to(tool)
    (checkout.root / ".venv").symlink_to(sys.prefix)
    (checkout.root / "build/lib/libpapigen.so").unlink()

    def sconsw(*arguments, status=0):
        variables = {"PATH": tools, "JAVA_HOME": None, "PAPI_DIR": checkout.papi}
        variables["PYTHON"] = sys.executable
        return run(checkout.root / "sconsw", *arguments, status=status, **variables)

    assert "Building c" in sconsw("c", "python")
    assert "Left out papi.jar" in sconsw("install", f"prefix={prefix}")
    assert (prefix / "lib/libpapigen.so").exists()
    assert "usage" in run(prefix / "bin/papi", "--help")
    assert not (prefix / "share/java").exists()
    assert "packages: golang-go default-jdk-headless\n" in sconsw(status=1)


def test_mistakes_on_the_command_line_are_named(checkout):
    assert "unknown setting ppai=" in checkout.scons("ppai=/usr", status=2)
    assert "install prefix=DIR" in checkout.scons("install", status=2)
    assert "choose from plain" in checkout.scons("test-c", "variant=msan", status=2)


def test_add_release_writes_the_snapshot_and_regenerates(tmp_path):
    checkout = Checkout(tmp_path)
    snapshots = checkout.root / "generator/papigen/snapshots"
    header = checkout.papi / "include/papi.h"
    text = re.sub(
        rb"PAPI_VERSION_NUMBER\(\d+,\s*\d+", b"PAPI_VERSION_NUMBER(99,1", header.read_bytes()
    )
    header.write_bytes(text + b"\n#define PAPI_BRAND_NEW 1\n")
    checkout.scons("add-release", f"papi={checkout.papi}")
    assert "PAPI_BRAND_NEW" in (snapshots / "99.1.json").read_text()
    assert "PAPI_BRAND_NEW" in (checkout.root / "c_core/base/generated/constants.c").read_text()
