"""Records a release for `compat`: the names that its docs show, and files that it writes.

`./sconsw record-release` runs this, in the checkout of the commit that the changelog names.
"""

import re
import shutil
import sys
import tempfile
from itertools import groupby
from pathlib import Path

import interfaces
from releases import BUILD, HERE, INTERFACE, RELEASE, ROOT, git, output, user_docs

SAMPLES = HERE / "samples"
DIFF = ["-m", "papigen", "diff", "7.1", "7.2", "--json"]
COMPARE = ["-m", "papi", "compare", "before.json", "after.json", "--json", "--fail-over=calls=5%"]


def documented_names(commit):
    """A name counts as shown if its last part is a word of the docs' code."""
    code = re.findall(r"```.*?```|`[^`]+`", "\n".join(user_docs(commit).values()), re.DOTALL)
    words = {*re.findall(r"\w+", " ".join(code)), *re.findall(r"-[\w-]+", " ".join(code))}
    for language, lister in interfaces.OF_THE_BUILD.items():
        for name, pairs in groupby(sorted(lister()), key=lambda pair: pair[0]):
            if re.split("[. ]", name)[-1] in words:
                yield "\t".join([language, name, *(fact for _, fact in pairs)]) + "\n"


def store_files(folder, package, generator):
    """They are written in a temporary folder, so that they hold no path of the checkout."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="sample") as name:
        work = Path(name)
        shutil.copytree(package / "papi", work / "papi")
        for file in [*SAMPLES.glob("*"), *ROOT.glob("tests/support/pages.*")]:
            shutil.copy(file, work)
        output("cc", "-g", "-shared", "-fPIC", "pages.c", "-o", "pages.so", cwd=work)

        def python(*arguments, **variables):
            return output(
                Path(sys.executable).name, *arguments, cwd=work, PYTHONPATH=generator, **variables
            )

        presets = ROOT / "tests/support/derived.csv"
        python("write_files.py", PAPI_CSV_EVENT_FILE=presets, LIBPFM_FORCE_PMU="perf")
        (work / "diff.json").write_text(python(*DIFF))
        if "compare" in python("-m", "papi", "--help"):
            for side in "before.json", "after.json":
                python("-m", "papi", "stat", "-r3", "-e", "page-faults", "-o", side, "--", "true")
            (work / "compare.json").write_text(python(*COMPARE))
        else:
            (work / "own.group").unlink()
        (work / "read.json").write_text(python("read_files.py", "."))
        for pattern in "*.json", "run.profile", "*.group":
            for file in work.glob(pattern):
                shutil.copy(file, folder)


if __name__ == "__main__":
    if git("diff", "--name-only", RELEASE, "--", "bindings", "c_core", "generator", "templates"):
        sys.exit(f"The source is not that of {RELEASE}, which the changelog names as the release.")
    INTERFACE.write_text("".join(documented_names(RELEASE)))
    store_files(HERE / "released" / RELEASE, BUILD / "python", ROOT / "generator")
