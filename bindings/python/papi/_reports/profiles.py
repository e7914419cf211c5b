"""Merges saved profiles, with the checks that reports get. The core reads all but their origins."""

from __future__ import annotations

import os
from urllib.parse import unquote

from papi._errors import PapiError, refusal
from papi._profiler import Profiler
from papi._reports import runs
from papi._reports.model import DamageError, Recording


def files_in(folder: str) -> list[str]:
    """Gives the profiles in a folder."""
    names = sorted(name for name in os.listdir(folder) if name.lower().endswith(".profile"))
    return [os.path.join(folder, name) for name in names]


def is_one(path: str) -> bool:
    """Whether it is meant as a profile. A pipe can be read only once, so its name must tell."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return path.lower().endswith(".profile")
    with open(path, "rb") as file:
        return b"papigen-profile\t" in file.read(20) or path.lower().endswith(".profile")


def origins_in(path: str) -> dict[str, runs.Origin]:
    """Gives where each of its recordings came from, by its unique name, or raises DamageError."""
    if not (os.path.isfile(path) and is_one(path)):
        return {}
    origins = {}
    try:
        with open(path, encoding="latin-1") as file:
            for line in (line for line in file if line.startswith("recording\t")):
                _, source, host, job, run, launcher, *numbers = map(unquote, line.split("\t"))
                rank, ranks, start_us, end_us = map(int, numbers)
                recording = Recording(
                    host, job=job, run=run, launcher=launcher, run_start_us=start_us, end_us=end_us
                )
                origins[source] = runs.Origin(path, recording, frozenset([rank]), ranks)
    except OSError as error:
        raise DamageError(f"it cannot be read: {error.strerror}") from None
    except ValueError:
        raise DamageError("a recording in it is damaged") from None
    return origins


class Merger:
    """Adds up files. One that is refused changes nothing."""

    def __init__(self) -> None:
        self._profiler = Profiler()
        self._origins: dict[str, runs.Origin] = {}
        self._paths: dict[str, str] = {}

    def add(self, path: str) -> None:
        """Fails with EINVAL for a file that is unfit."""
        try:
            origins = origins_in(path)
            # A file of an older format has only its path to be known by.
            keys = [os.path.realpath(path), *origins]
            if twin := next(filter(None, map(self._paths.get, keys)), None):
                raise DamageError(f"it holds the same recording as {twin}, which would count twice")
            self._profiler.merge(path)
        except DamageError as error:
            raise refusal("EINVAL", "merge", f"{path}: {error}", "Leave it out.") from None
        except PapiError as error:
            cause = error.cause if path in error.cause else f"{path}: {error.cause}"
            raise refusal("EINVAL", "merge", cause, "Leave it out.") from None
        self._paths.update(dict.fromkeys(keys, path))
        self._origins.update(origins)

    def finish(self, left_out: list[str], *, across_runs: bool) -> Profiler:
        """Gives the sum. Separate programs add up freely, but ranks must be of one launch."""
        ranks = [origin for origin in self._origins.values() if origin.is_launched]
        if len({origin.path for origin in ranks}) > 1 and (why := runs.why_several_runs(ranks)):
            cause = f"these files are not of one run: {why}"
            if not across_runs:
                cure = "Remove those of the other run, or use --across-runs to add them up."
                raise refusal("EINVAL", "merge", cause, cure)
            self._profiler._warn(f"Several runs were added up: {why}.")
        for cause in left_out:
            self._profiler._warn(f"A file was left out: {cause}.")
        return self._profiler
