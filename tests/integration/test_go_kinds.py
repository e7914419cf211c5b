"""Builds the Go binding with overlay entries of shapes that PAPI itself does not have."""

import shutil
import sys
from pathlib import Path

from outside import ROOT, run


def test_every_kind_of_value_crosses_in_both_directions(tmp_path: Path) -> None:
    kinds = Path(__file__).with_name("go_kinds")
    checkout = tmp_path / "checkout"
    for folder in ("generator", "templates", "c_core", "bindings/go"):
        shutil.copytree(ROOT / folder, checkout / folder)
    shutil.copy(ROOT / "LICENSE", checkout)
    shutil.copy(kinds / "kinds.toml", checkout / "generator/papigen")
    tree = tmp_path / "tree"
    generate = ["-m", "papigen", "generate", "--lang=go", f"--out={tree}"]
    run(sys.executable, *generate, PYTHONPATH=checkout / "generator")
    shutil.copy(kinds / "kinds.c.txt", tree / "c_core/system/kinds.c")
    shutil.copy(kinds / "kinds_test.go.txt", tree / "bindings/go/papi/kinds_test.go")
    assert run("gofmt", "-l", ".", cwd=tree) == ""
    assert "--- PASS: TestKinds" in run("go", "test", "-v", "./bindings/go/papi", cwd=tree)
