"""The check of CPython's offsets, which `./sconsw matrix` makes with each release's headers."""

import shutil
import sysconfig
from pathlib import Path

import pytest
from profiling import TREE

from papibuild import python_layouts
from papibuild.commands import BuildError

HEADERS = Path(sysconfig.get_path("include"))


def test_the_offsets_are_those_of_this_pythons_headers():
    assert "fields are as in the headers" in python_layouts.check(TREE, HEADERS)


def test_a_wrong_offset_is_found(tmp_path):
    table = (
        shutil.copytree(TREE / "c_core/sampler", tmp_path / "c_core/sampler") / "python_layout.c"
    )
    text = table.read_text().replace("[PG_CODE_FILE]", "[SWAPPED]")
    text = text.replace("[PG_CODE_NAME]", "[PG_CODE_FILE]").replace("[SWAPPED]", "[PG_CODE_NAME]")
    table.write_text(text)
    with pytest.raises(BuildError, match=r"CODE_FILE is \d+, and should be"):
        python_layouts.check(tmp_path, HEADERS)
