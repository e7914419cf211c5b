"""Unpacks packages of any Debian suite and architecture, without touching the system."""

import os
import platform
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from papibuild.commands import BuildError, output

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


class Archive:
    """An apt of its own, which keeps its state in the folder `work`."""

    def __init__(self, suite: str, work: Path, architecture: str = "", kind: str = "deb") -> None:
        (work / "lists/partial").mkdir(parents=True)
        (work / "sources.list").write_text(
            f"{kind} [signed-by={KEYRING}] {_mirror()} {suite} main\n"
        )
        self._options = [
            f"-oDir::Etc::sourcelist={work}/sources.list",
            "-oDir::Etc::sourceparts=-",
            f"-oDir::State::lists={work}/lists",
            f"-oDir::State::status={os.devnull}",
            f"-oDir::Cache={work}",
            "-oDir::Cache::pkgcache=packages.bin",
            "-oAcquire::Retries=3",
        ]
        if architecture:
            self._options += [f"-oAPT::Architecture{s}={architecture}" for s in ["", "s"]]
        output(["apt-get", *self._options, "update", "--error-on=any"])

    def dependencies(self, package: str) -> list[str]:
        listing = output(["apt-cache", *self._options, "depends", package])
        return re.findall(r"Depends: (\S+)", listing)

    def unpack_source(self, package: str, folder: Path) -> None:
        """For an archive of the kind deb-src. Takes upstream's source, without Debian's patches."""
        with tempfile.TemporaryDirectory() as downloads:
            command = [
                "apt-get",
                *self._options,
                "source",
                "--download-only",
                "--tar-only",
                package,
            ]
            output(command, cwd=Path(downloads))
            [source] = Path(downloads).glob("*.orig.tar.?z")
            folder.mkdir(parents=True, exist_ok=True)
            output(["tar", "-xf", source, "-C", folder, "--strip-components=1"])

    def unpack(self, packages: Iterable[str], folder: Path) -> None:
        """Takes just these packages, and none that they depend on."""
        with tempfile.TemporaryDirectory() as downloads:
            output(["apt-get", *self._options, "download", *packages], cwd=Path(downloads))
            for package in Path(downloads).glob("*.deb"):
                output(["dpkg", "-x", package, folder])


def _mirror() -> str:
    if mirror := os.environ.get("DEBIAN_MIRROR"):
        return mirror
    fields = "$(RELEASE) $(COMPONENT) $(REPO_URI)"
    listing = output(["apt-get", "indextargets", "--no-release-info", "--format", fields])
    system = platform.freedesktop_os_release()
    if system["ID"] == "debian":
        for line in listing.splitlines():
            if line.startswith(f"{system.get('VERSION_CODENAME')} main "):
                return line.split()[2]
    raise BuildError("apt knows no Debian mirror here; name one in DEBIAN_MIRROR")
