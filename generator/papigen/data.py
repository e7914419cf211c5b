"""Where papigen's own files are, and which languages it has."""

from pathlib import Path


def data_root() -> Path:
    """The folder with templates/, c_core/ and bindings/: inside a wheel, or else the checkout."""
    package = Path(__file__).resolve().parent
    return package / "data" if (package / "data").is_dir() else package.parent.parent


def languages() -> list[str]:
    """C, which is in every tree, and each folder of bindings/ that has a target of its name."""
    targets = {path.stem for path in Path(__file__).with_name("targets").iterdir()}
    return ["c", *sorted(p.name for p in (data_root() / "bindings").iterdir() if p.name in targets)]
