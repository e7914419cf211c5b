"""Compares two Go packages with apidiff."""

import os
import re
from pathlib import Path

from papibuild.commands import BuildError, Environment, output

_VERSION = "v0.0.0-20261121134650-e1094eeca1b5"
_OLDEST_GO = 26  # the minor version in that module's go.mod


def check_version() -> None:
    version = output(["go", "version"]).strip()
    minor = re.search(r"go1\.(\d+)", version)
    if minor and int(minor[1]) < _OLDEST_GO:
        raise BuildError(
            f"compat needs Go 1.{_OLDEST_GO} or later to build apidiff, but found {version}. "
            "Put a newer go first in PATH; https://go.dev/dl has them."
        )


def export(package: Path, file: Path, tools: Path, env: Environment | None = None) -> None:
    """Compiles the package, and writes its interface to the file."""
    output([_apidiff(tools), "-w", file, "."], env, package)


def breaks(old: Path, new: Path, tools: Path) -> list[str]:
    """Compares two files that export() wrote."""
    return output([_apidiff(tools), "-incompatible", old, new]).splitlines()


def _apidiff(tools: Path) -> Path:
    # A build of apidiff reads the output of no later Go than its own.
    folder = tools / f"apidiff-{_VERSION}-{output(['go', 'version']).split()[2]}"
    if not (folder / "apidiff").exists():
        install = ["go", "install", f"golang.org/x/exp/cmd/apidiff@{_VERSION}"]
        output(install, dict(os.environ, GOBIN=str(folder)))
    return folder / "apidiff"
