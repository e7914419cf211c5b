"""How the build compiles, checks and tests the Python package, with the papi command.

ruff and mypy cover papigen's own Python too, so they are in lint.py.
"""

import compileall
import shutil
import tempfile
from pathlib import Path

from papibuild import imports
from papibuild.commands import output
from papibuild.language import Language, Product
from papibuild.layout import PYTHON, ROOT, Layout, staged


def _build(layout: Layout) -> None:
    folder = layout.build / "python"
    shutil.rmtree(folder, ignore_errors=True)  # setuptools keeps modules that have gone
    with tempfile.TemporaryDirectory() as work:
        build = ["build", "--build-base", work, "--build-lib"]
        source = layout.tree / "bindings/python"
        printed = output([PYTHON, "setup.py", *build, folder], layout.build_environment(), source)
    (layout.build / "python.log").write_text(printed)


# It finds its package from its own place, so the prefix can move. PYTHONPATH would reach the
# commands that it runs.
_COMMAND = """#!{python} -IS
import os
import sys

prefix = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
sys.path.insert(0, os.path.join(prefix, "{home}"))
from papi._cli import main

sys.exit(main())
"""


def _install_command(layout: Layout, prefix: Path) -> None:
    prefix = staged(prefix)
    home = "lib/papigen/python"
    shutil.rmtree(prefix / home, ignore_errors=True)
    shutil.copytree(layout.build / "python", prefix / home)
    compileall.compile_dir(prefix / home, quiet=1)  # users may not write there
    command = prefix / "bin/papi"
    command.parent.mkdir(exist_ok=True)
    # The build's own environment may be deleted, and the Python that it was made from stays.
    command.write_text(_COMMAND.format(python=Path(PYTHON).resolve(), home=home))
    command.chmod(0o755)


LANGUAGE = Language(
    name="python",
    package=Product(_build, lambda layout: [layout.python_module]),
    test=lambda selection: selection.pytest("python"),
    example=lambda layout, folder: [PYTHON, ROOT / "examples/python/demo.py"],
    lint={"imports": lambda layout: imports.check(layout.tree / "bindings/python/papi")},
    install=_install_command,
)
