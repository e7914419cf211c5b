"""A C compiler that finds every header of this machine but PAPI's."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from papibuild.commands import BuildError, attempt, compiler, output

_SEARCH_PATH = re.compile(r"#include <\.\.\.> search starts here:\n(.*?)End of search", re.DOTALL)


def compiler_without_papi_h(folder: Path) -> Path:
    """Writes the compiler, which is a script, and the headers that it sees into the folder."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    nothing = ["-xc", os.devnull, "-fsyntax-only"]
    listing = output([*compiler(), "-v", *nothing], {**os.environ, "LC_ALL": "C"})
    flags = ["-nostdinc"]
    for number, line in enumerate(_SEARCH_PATH.findall(listing)[0].splitlines()):
        headers = Path(line.strip())
        if (headers / "papi.h").exists():
            others = [each for each in headers.iterdir() if not each.name.startswith("papi")]
            headers = folder / str(number)
            headers.mkdir()
            for each in others:
                (headers / each.name).symlink_to(each)
        flags += ["-isystem", str(headers)]
    script = folder / "cc-without-papi"
    script.write_text(
        f'#!/bin/sh\nunset CPATH C_INCLUDE_PATH\nexec {shlex.join([*compiler(), *flags])} "$@"\n'
    )
    script.chmod(0o755)
    if attempt([script, "-include", "papi.h", *nothing]).returncode == 0:
        raise BuildError("cannot hide papi.h from the C compiler")
    return script


@contextmanager
def papi_h_hidden(folder: Path) -> Iterator[None]:
    """Makes it the compiler of every tool that runs meanwhile."""
    with mock.patch.dict(os.environ, CC=shlex.quote(str(compiler_without_papi_h(folder)))):
        yield
