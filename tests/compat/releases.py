"""What the releases offered and stored, and the breaks that the changelog allows."""

import os
import re
import subprocess
from fnmatch import fnmatchcase
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ.get("PAPIGEN_TEST_BUILD", ROOT / "build"))
TREE = Path(os.environ.get("PAPIGEN_TEST_TREE", BUILD / "tree"))
CHANGELOG = (ROOT / "CHANGELOG.md").read_text()
# The first section after Unreleased is the release's.
RELEASE = re.findall(r"^## (\w+)", CHANGELOG, re.MULTILINE)[1]
STORED = sorted(path for path in (HERE / "released").glob("*") if path.is_dir())
INTERFACE = HERE / "released/interface.txt"
_FOR_DEVELOPERS = {"docs/architecture.md", "docs/arm.md", "docs/extending.md", "docs/testing.md"}


def output(*command, cwd=None, given=None, **variables):
    env = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    done = subprocess.run(
        command, cwd=cwd, env=env, input=given, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def git(*arguments):
    try:
        return output("git", *arguments, cwd=ROOT)
    except AssertionError as error:
        cure = "compat needs a clone with the released commits: try `git fetch --unshallow`."
        raise AssertionError(f"{error}\n{cure}") from None


def user_docs(commit):
    """The text of each page, by its path."""
    paths = git("ls-tree", "--name-only", commit, "README.md", "docs/").split()
    pages = [path for path in paths if path.endswith(".md") and path not in _FOR_DEVELOPERS]
    return {page: git("show", f"{commit}:{page}") for page in pages}


def listed_breaks(changelog):
    """The names that the unreleased breaks give before their upgrade steps."""
    unreleased = changelog.split("\n## ")[1]
    breaks = unreleased.partition("\n### Breaks\n")[2].split("\n### ")[0]
    entries = [entry.partition("Upgrade:") for entry in re.split(r"^[-*] ", breaks, flags=re.M)]
    spans = [span for what, step, _ in entries if step for span in re.findall("`(.+?)`", what)]
    return {span.partition("(")[0] for span in spans}


def is_listed(name, listed):
    """`papi.EventSet.Start` may be listed whole, as `EventSet.Start` or as `Start`."""
    endings = [name, *(name[mark.end() :] for mark in re.finditer("[. ]", name))]
    return any(fnmatchcase(ending, pattern) for ending in endings for pattern in listed)


def unlisted_breaks(released, current, listed):
    """Compares two sets of (name, fact). The members of a name that is gone go with it."""
    gone = {name for name, _ in released} - {name for name, _ in current}
    breaks = set()
    for name, fact in released - current:
        if name.rpartition(".")[0] not in gone and not is_listed(name, listed):
            breaks.add(f"{name} is gone" if name in gone else f"{name} was: {fact}")
    return sorted(breaks)


def losses(old, new, path):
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
    elif old != new:
        yield f"{path} is {new!r}, not {old!r}"


def fails_on_a_listed_name(code, complaint, listed):
    """Only a name with a dot or an underscore counts, since prose quotes words such as `papi`."""
    used = {*re.findall(r"\w+", code)} & {*re.findall(r"\w+", complaint)}
    names = {each.rpartition(".")[2] for each in listed if re.fullmatch(r"\w+[._][\w.*]+", each)}
    return any(is_listed(word, names - {"*"}) for word in used)
