"""Input past a limit is refused by name, and a run that is killed leaves nothing for good."""

import itertools
import os
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from papigen import manifest
from papigen.errors import InputError
from papigen.output import check_tree, write_tree
from papigen.overlay import load_overlay
from papigen.preprocess import preprocess

OLD = {"core/shim.c": b"one", "go/deep/glue.go": b"two"}, {"core/set.c": b"three"}
NEW = {"core/shim.c": b"four", "java/Glue.java": b"five"}, {"core/set.c": b"six", "a/b.c": b"7"}


@pytest.mark.parametrize("form", ["{} = 1", "[{}]", "a = {{ b = 1, {} = 1 }}"])
@pytest.mark.parametrize("part", ["a.", '"a" . '])
def test_a_key_of_very_many_parts(tmp_path: Path, form: str, part: str) -> None:
    (tmp_path / "overlay.toml").write_text("\n" + form.format(part * 2000 + "a"))
    with pytest.raises(InputError, match=r"overlay\.toml:2: .* limit of 32 parts"):
        load_overlay([tmp_path / "overlay.toml"])


def test_macros_that_double(tmp_path: Path) -> None:
    lines = [f"#define PAPI_A{n + 1} (PAPI_A{n} + PAPI_A{n})\n" for n in range(40)]
    (tmp_path / "papi.h").write_text(f"#define PAPI_A0 {'1' * 200}\n{''.join(lines)}")
    with pytest.raises(InputError, match=r"papi\.h: .* limit of 2 MB"):
        preprocess(tmp_path / "papi.h")


@pytest.mark.parametrize("name", [manifest.NAME, "core/shim.c"])
def test_a_huge_file_in_the_output(tmp_path: Path, name: str) -> None:
    write_tree(tmp_path, *OLD)
    os.truncate(tmp_path / name, 8_000_001)
    with pytest.raises(InputError, match="limit is 8 MB"):
        write_tree(tmp_path, *NEW)


def is_killed_while_writing(folder: Path, last_step: int) -> bool:
    """Writes NEW in a child, which is killed before that change to a folder."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return status != 0
    steps = itertools.count()

    def deadly(change: Callable[..., Any]) -> Callable[..., Any]:
        def perhaps(*arguments: Any, **options: Any) -> Any:
            if next(steps) == last_step:
                os.kill(os.getpid(), signal.SIGKILL)
            return change(*arguments, **options)

        return perhaps

    try:
        for name in ("rename", "replace", "mkdir", "rmdir", "unlink"):
            setattr(os, name, deadly(getattr(os, name)))
        write_tree(folder, *NEW)
        os._exit(0)
    finally:
        os._exit(1)


def everything(folder: Path) -> dict[Path, object]:
    return {p.relative_to(folder): p.is_dir() or p.read_bytes() for p in folder.rglob("*")}


@pytest.mark.parametrize(("before", "after"), [(None, NEW), (OLD, NEW), (OLD, OLD)])
def test_the_run_after_a_kill_is_as_a_clean_one(tmp_path: Path, before: Any, after: Any) -> None:
    write_tree(tmp_path / "clean", *after)
    for step in itertools.count():
        folder = tmp_path / str(step)
        if before:
            write_tree(folder, *before)
        if not is_killed_while_writing(folder, step):
            break
        assert check_tree(folder, *NEW)
        write_tree(folder, *after)
        assert everything(folder) == everything(tmp_path / "clean")
    assert step > 10
