"""The check of the Python package's imports can fail."""

import shutil
from pathlib import Path

import pytest

from papibuild import imports
from papibuild.commands import BuildError

PACKAGE = Path(__file__).parents[2] / "bindings/python/papi"


def test_the_package_passes():
    imports.check(PACKAGE)


@pytest.mark.parametrize(
    ("module", "line", "complaint"),
    [
        ("_eventset", "from papi._cli import options", "_eventset imports _cli.options, which is"),
        ("_reports/model", "import papi._pages.html", "_reports.model imports _pages.html, which"),
        ("_report", "from papi._pages import report", "_report imports _pages.report, which is"),
        ("_greenlets", "def f(): from papi._recorder import Region", "import each other"),
        ("_pages/notebook", "from papi._measure import Counts", "import each other"),
        ("_enums", "import papi", "import each other"),
    ],
)
def test_an_import_the_wrong_way_fails(tmp_path, module, line, complaint):
    package = shutil.copytree(PACKAGE, tmp_path / "papi")
    with (package / f"{module}.py").open("a") as file:
        print(line, file=file)
    with pytest.raises(BuildError, match=complaint):
        imports.check(package)
