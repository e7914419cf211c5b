"""Runs the generator, and tells which parts of its output have changed."""

import json
from pathlib import Path

from papibuild.commands import BuildError, output, run
from papibuild.languages import LANGUAGES
from papibuild.layout import PYTHON, ROOT, Layout, digest, tool_environment
from papibuild.sources import files_under

PAPIGEN = [PYTHON, "-m", "papigen"]
SNAPSHOTS = ROOT / "generator/papigen/snapshots"
PARTS = {
    "c": ["c_core"],
    "cpp": ["bindings/cpp"],
    **{name: [f"bindings/{name}", *each.other_paths] for name, each in LANGUAGES.items()},
}


def generator_inputs() -> list[Path]:
    folders = ["generator/papigen", "templates", "c_core", "bindings"]
    return [file for folder in folders for file in files_under(ROOT / folder)]


def part_digest(layout: Layout, part: str) -> str:
    return digest(file for path in PARTS[part] for file in files_under(layout.tree / path))


def digest_file(layout: Layout, part: str) -> Path:
    """Stands for a part in the build graph, since its files are unknown until it is generated."""
    return layout.build / "digests" / part


def digests_are_current(layout: Layout) -> bool:
    files = {part: digest_file(layout, part) for part in PARTS}
    return all(f.exists() and f.read_text() == part_digest(layout, p) for p, f in files.items())


def generate(layout: Layout) -> None:
    if layout.given_tree is None:
        source = ["--papi", str(layout.papi)] if layout.papi else []
        run([*PAPIGEN, "generate", *source, "--out", layout.tree], tool_environment())
    elif not (layout.tree / "c_core/include/papigen.h").exists():
        raise BuildError(f"{layout.tree} is not a generated tree: it has no papigen.h")
    for part in PARTS:
        digest_file(layout, part).write_text(part_digest(layout, part))


def regenerate(*options: str) -> None:
    """Renders the committed tree: all the snapshots, merged."""
    releases = sorted(file.stem for file in SNAPSHOTS.glob("*.json"))
    sources = [f"--papi={release}" for release in releases]
    run([*PAPIGEN, "generate", *sources, *options, "--out", "."], tool_environment(), ROOT)


def add_release(layout: Layout) -> None:
    if layout.papi is None:
        raise BuildError("name the release to add: ./sconsw add-release papi=PREFIX")
    inspect = [*PAPIGEN, "inspect", "--json", f"--papi={layout.papi}"]
    snapshot = output(inspect, tool_environment(), with_errors=False)
    file = SNAPSHOTS / f"{json.loads(snapshot)['release']}.json"
    file.write_text(snapshot)
    print(f"Wrote {file.relative_to(ROOT)}")
    regenerate()
