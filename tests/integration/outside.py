"""For tests that work as a user does: outside the checkout, with none of the build's settings."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from papigen.locate import installed_header, location_of

ROOT = Path(__file__).resolve().parents[2]
_BUILD_SETTINGS = ("PYTHONPATH", "CGO_", "PAPIGEN_TEST_", "LD_LIBRARY_PATH")

# What these tests build is thrown away, so it goes unoptimised, and ccache may take the objects
# from a copy of the tree in another temporary folder.
HASTY = "-O0 -fno-lto"
_HASTE = {
    "CFLAGS": HASTY,
    "CGO_CFLAGS": HASTY,
    "CMAKE_BUILD_TYPE": "None",
    "CCACHE_BASEDIR": tempfile.gettempdir(),
    "CCACHE_NOHASHDIR": 1,
    "CCACHE_SLOPPINESS": "random_seed",
}
# With these, Go reuses the package that the build compiled.
AS_BUILT = {name: os.environ.get(name) for name in ["CGO_CFLAGS", "CGO_CPPFLAGS"]}


def run(*command, cwd=None, status=0, **variables):
    """Returns all that the command printed. A variable given as None is unset."""
    env = {key: value for key, value in os.environ.items() if not key.startswith(_BUILD_SETTINGS)}
    wanted = {**env, **_HASTE, **variables}
    env = {key: str(value) for key, value in wanted.items() if value is not None}
    done = subprocess.run(
        command,
        cwd=cwd,
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def copy_papi(prefix):
    """Makes a prefix with the library under test, and a copy of its headers to edit or remove."""
    header = installed_header()
    (prefix / "include").mkdir(parents=True)
    for file in header.parent.glob("papi*.h"):
        shutil.copy(file, prefix / "include")
    location, _ = location_of(header)
    folder = location.library_dir or Path(run("cc", "-print-file-name=libpapi.so").strip()).parent
    (prefix / "lib").symlink_to(folder.resolve())
    return prefix


def edit(file, pattern, replacement):
    """Replaces the first match in a header, which must have one."""
    text, count = re.subn(pattern, replacement, file.read_text("latin-1"), count=1)
    assert count == 1
    file.write_text(text, "latin-1")
