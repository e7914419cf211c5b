"""The comparisons of command lines and stored files name what was lost."""

from pathlib import Path

import pytest

from papibuild.commands import BuildError
from papibuild.compat import flags, sides, stored
from papibuild.layout import PYTHON, Layout

PROGRAM = """
import argparse
parser = argparse.ArgumentParser("papi")
commands = parser.add_subparsers()
commands.add_parser("list", help="lists").add_argument("--all", action="store_true")
commands.add_parser("show", help="shows")
parser.parse_args()
"""


def test_a_removed_flag_is_named(tmp_path: Path) -> None:
    [failure] = flags.failures([PYTHON, "-c", PROGRAM], ["list --all", "list --json"], tmp_path)
    assert "unrecognized arguments: --json" in failure


def test_commands_and_flags_without_a_line_are_named() -> None:
    assert flags.untried([PYTHON, "-c", PROGRAM], ["list"]) == ["--all", "show"]


def test_json_may_gain_members_but_lose_nothing() -> None:
    old = {"rows": [{"calls": 1, "rank": 0}], "events": ["a", "b"]}
    assert not list(stored.losses(old, {**old, "added": 1}, "report"))
    assert list(stored.losses(old, {"rows": [{"calls": 2}], "events": ["a"]}, "report")) == [
        "report.rows[0].calls is 2, not 1",
        "report.rows[0].rank is missing",
        "report.events has 1 items, not 2",
    ]


def test_what_regenerating_got_wrong_is_named(tmp_path: Path) -> None:
    for name in "clean/same", "over/same", "clean/absent", "over/left", "clean/old", "over/old":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("before" if name == "over/old" else "now")
    found = stored.differences(tmp_path / "clean", tmp_path / "over")
    ends = ["absent is missing", "left is stale", "old is different"]
    assert [line.rpartition(", ")[2] for line in found] == ends


def test_a_clone_without_the_release_is_told_how_to_get_it(tmp_path: Path) -> None:
    with pytest.raises(BuildError, match=r"released commit 1{40}.*--unshallow"):
        sides.release(Layout(tmp_path), "1" * 40)
