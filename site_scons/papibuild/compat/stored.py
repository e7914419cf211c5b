"""Has the release write what users keep, and the checkout open it."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from papibuild.commands import output
from papibuild.compat import python
from papibuild.compat.sides import Side

SAMPLES = Path(__file__).with_name("samples")
_GENERATE = ["generate", "--papi", "snapshot.json", "--overlay", "overlay.toml", "--out"]


def write(release: Side, files: Path, header: Path) -> None:
    shutil.rmtree(files, ignore_errors=True)
    shutil.copytree(SAMPLES, files)
    output([*release.python, "record.py"], cwd=files)
    papigen = release.programs["papigen"]
    with tempfile.TemporaryDirectory() as folder:
        for file in header.parent.glob("papi*.h"):
            shutil.copyfile(file, Path(folder, file.name))
        additions = (files / "additions.h.in").read_bytes()
        Path(folder, "papi.h").write_bytes(header.read_bytes() + additions)
        snapshot = output([*papigen, "inspect", "--papi", folder, "--json"], with_errors=False)
    (files / "snapshot.json").write_text(snapshot)
    output([*papigen, *_GENERATE, "tree"], cwd=files)


def breaks(old: Side, new: Side, files: Path) -> Iterator[str]:
    for name in _readers(old):
        before, after = (
            json.loads(output(_readers(side)[name], cwd=files, with_errors=False))
            for side in (old, new)
        )
        yield from losses(before, after, name)


def _readers(side: Side) -> dict[str, list[str]]:
    """Commands that print as JSON all that they read."""
    papi, papigen = side.programs["papi"], side.programs["papigen"]
    return {
        "report": [*papi, "report", "report.json", "--json"],
        "profile": [*side.python, "read_profile.py"],
        "snapshot": [*papigen, "inspect", "--papi", "snapshot.json", "--json"],
        "diff": [*papigen, "diff", "6.0", "snapshot.json", "--json"],
        "reverse diff": [*papigen, "diff", "snapshot.json", "6.0", "--json"],
    }


def losses(old: object, new: object, path: str) -> Iterator[str]:
    """Where the new JSON value lacks something of the old one. Objects may gain members."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key in new:
                yield from losses(value, new[key], f"{path}.{key}")
            else:
                yield f"{path}.{key} is missing"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from losses(before, after, f"{path}[{index}]")
    elif isinstance(old, list) and isinstance(new, list):
        yield f"{path} has {len(new)} items, not {len(old)}"
    elif old != new:
        yield f"{path} is {new!r}, not {old!r}"


def tree_breaks(new: Side, files: Path) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        clean, over = Path(folder, "clean"), Path(folder, "over")
        shutil.copytree(files / "tree", over)
        for tree in clean, over:
            (tree / "c_core").mkdir(parents=True, exist_ok=True)
            (tree / "c_core/notes.txt").write_text("A user's own file.")
            output([*new.programs["papigen"], *_GENERATE, tree], cwd=files)
        yield from differences(clean, over)
        if not (over / "c_core/notes.txt").exists():
            yield "regenerating removed a user's own file"
        # The overlay is read whole if it gives the same interface, with all of its descriptions.
        yield from python.source_breaks(files / "tree/bindings/python", clean / "bindings/python")
        text = b"".join(file.read_bytes() for file in clean.rglob("*") if file.is_file())
        for doc in re.findall(r"sample \w+", (files / "overlay.toml").read_text()):
            if doc.encode() not in text:
                yield f"the overlay's description is lost: {doc}"


def differences(clean: Path, over: Path) -> Iterator[str]:
    wanted, found = (
        {path.relative_to(tree): path.is_dir() or path.read_bytes() for path in tree.rglob("*")}
        for tree in (clean, over)
    )
    for name in sorted(wanted.keys() | found.keys()):
        if wanted.get(name) != found.get(name):
            state = "stale" if name not in wanted else "different" if name in found else "missing"
            yield f"after regenerating over the release's tree, {name} is {state}"
