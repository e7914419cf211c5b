"""Builds the Java binding with overlay entries of shapes that PAPI itself does not have."""

import shutil
import sys
from pathlib import Path

from outside import HASTY, ROOT, run

FIXTURE = Path(__file__).with_name("java_kinds")


def test_every_kind_of_value_crosses_both_ways(tmp_path):
    # Only papigen's own overlay files may describe the core, so this works on a copy of papigen.
    for folder in ("generator", "templates", "c_core", "bindings/java"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "LICENSE", tmp_path)
    shutil.copy(FIXTURE / "kinds.toml", tmp_path / "generator/papigen")
    tree = tmp_path / "tree"
    generate = ["-m", "papigen", "generate", "--lang=java", f"--out={tree}"]
    run(sys.executable, *generate, PYTHONPATH=tmp_path / "generator", cwd=tmp_path)
    shutil.copy(FIXTURE / "kinds.c.txt", tree / "c_core/system/kinds.c")

    script = tree / "bindings/java/build.sh"
    built = run("sh", script, "--package", tmp_path, CFLAGS=f"{HASTY} -Werror")
    assert "warning" not in built

    program = shutil.copy(FIXTURE / "Kinds.java.txt", tmp_path / "Kinds.java")
    options = ["-Xcheck:jni", "--enable-native-access=ALL-UNNAMED"]
    assert run("java", *options, "-cp", tmp_path / "papi.jar", program) == "all right\n"
