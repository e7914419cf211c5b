"""What users stored with any release opens whole."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from record import COMPARE, DIFF, SAMPLES
from releases import STORED, git, losses, output

from papigen.locate import installed_header

each_release = pytest.mark.parametrize("stored", STORED, ids=lambda folder: folder.name)
MANIFEST = ".papigen-manifest.json"


def papigen(*arguments):
    return output(sys.executable, "-m", "papigen", *arguments)


def read(folder):
    return json.loads(output(sys.executable, SAMPLES / "read_files.py", folder))


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def members(value):
    """The same JSON value with nothing but the names of its members."""
    if isinstance(value, dict):
        return {name: members(each) for name, each in value.items()}
    is_table = isinstance(value, list) and value and isinstance(value[0], dict)
    return [members(value[0])] if is_table else None


@each_release
def test_reports_profiles_and_groups_give_what_their_release_read(stored):
    assert not list(losses(json.loads((stored / "read.json").read_text()), read(stored), "read"))


def test_a_changed_count_or_sample_would_be_noticed(tmp_path):
    stored = shutil.copytree(STORED[0], tmp_path / "stored")
    report = json.loads((stored / "report.json").read_text())
    report["rows"][0]["counts"]["perf::PAGE-FAULTS"] += 1
    (stored / "report.json").write_text(json.dumps(report))
    profile = stored / "run.profile"
    profile.write_text(profile.read_text().replace("touch_pages", "other"))
    found = "\n".join(losses(json.loads((stored / "read.json").read_text()), read(stored), "read"))
    assert "read.report.rows[0].counts[0] is" in found
    assert "read.profile.functions[0].function is 'other'" in found


@each_release
def test_snapshots_read_back_whole(stored, tmp_path):
    paths = git("ls-tree", "--name-only", stored.name, "generator/papigen/snapshots/").split()
    assert paths
    for path in paths:
        text = git("show", f"{stored.name}:{path}")
        (tmp_path / "snapshot.json").write_text(text)
        again = json.loads(papigen("inspect", "--papi", tmp_path / "snapshot.json", "--json"))
        assert not list(losses({**json.loads(text), "format": again["format"]}, again, path))


@each_release
def test_regenerating_over_a_released_tree_gives_a_clean_one(stored, tmp_path):
    """The repository is itself a tree, which that release wrote."""
    over, clean = tmp_path / "over", tmp_path / "clean"
    files = json.loads(git("show", f"{stored.name}:{MANIFEST}"))["files"]
    git("archive", "--prefix=over/", "-o", tmp_path / "tree.tar", stored.name, MANIFEST, *files)
    output("tar", "-xf", "tree.tar", cwd=tmp_path)
    for tree in over, clean:
        (tree / "c_core").mkdir(parents=True, exist_ok=True)
        (tree / "c_core/notes.txt").write_text("A user's own file.")
        papigen("generate", "--papi", "7.2", "--out", tree)
    found, wanted = contents(over), contents(clean)
    assert [path for path in {*found, *wanted} if found.get(path) != wanted.get(path)] == []
    assert (over / "c_core/notes.txt").exists()


def test_an_overlay_with_every_key_of_format_1_takes_effect(tmp_path):
    header = installed_header()
    for file in header.parent.glob("papi*.h"):
        shutil.copyfile(file, tmp_path / file.name)
    (tmp_path / "papi.h").write_bytes(
        header.read_bytes() + (SAMPLES / "additions.h.in").read_bytes()
    )
    overlay, tree = SAMPLES / "overlay.toml", tmp_path / "tree"
    papigen("generate", "--papi", tmp_path / "papi.h", "--overlay", overlay, "--out", tree)
    text = re.sub(rb"\s+", b" ", b" ".join(contents(tree).values())).decode(errors="replace")
    wanted = re.findall(r"sample \w+", overlay.read_text())
    wanted += (SAMPLES / "overlay_effects.txt").read_text().splitlines()
    assert [each for each in wanted if each not in text] == []
    assert "papigen_unsafe(" not in text


@pytest.mark.parametrize(
    "file",
    [file for each in STORED for name in ("diff.json", "compare.json") for file in each.glob(name)],
    ids=lambda file: f"{file.parent.name}-{file.stem}",
)
def test_json_output_keeps_its_members_or_takes_a_higher_number(file):
    """Users' own scripts read these, and go by the number."""
    command = [sys.executable, *{"diff": DIFF, "compare": COMPARE}[file.stem]]
    done = subprocess.run(command, cwd=file.parent, capture_output=True, text=True, check=False)
    assert done.stdout, done.stderr  # the status is the comparison's verdict
    old, new = json.loads(file.read_text()), json.loads(done.stdout)
    assert new["format"] >= old["format"]
    if new["format"] == old["format"]:
        assert not list(losses(members(old), members(new), file.stem))
