"""Has each JVM under a sampled command keep its callers, and list its compiled code as it exits."""

from __future__ import annotations

import os
import re
import shutil

_VARIABLES = b"JAVA_TOOL_OPTIONS", b"JDK_JAVA_OPTIONS", b"_JAVA_OPTIONS"
_FIRST_WITH_MAP = 16
# A JVM before that would refuse to start.
_LENIENT = b"-XX:+IgnoreUnrecognizedVMOptions"
# With no flushing, an address never passes to another method. The core knows this pair as ours.
_MAP = b"-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:-MethodFlushing"
_CALLERS = b"-XX:+PreserveFramePointer"


def _is_in(environment: dict[bytes, bytes], flag: bytes) -> bool:
    return any(flag[len("-XX:+") :] in environment.get(name, b"") for name in _VARIABLES)


def with_names(environment: dict[bytes, bytes]) -> dict[bytes, bytes]:
    """The user's own options win. In JAVA_TOOL_OPTIONS, ours would keep Java 8 from starting."""
    callers = None if _is_in(environment, _CALLERS) else _CALLERS
    options = [_LENIENT, callers, _MAP, environment.get(b"JDK_JAVA_OPTIONS")]
    return {**environment, b"JDK_JAVA_OPTIONS": b" ".join(filter(None, options))}


def with_checked_options(words: list[str]) -> list[str]:
    """A `java` that is known to take all of our options can still refuse the user's mistakes."""
    folder, name = os.path.split(os.path.realpath(shutil.which(words[0]) or "/"))
    if name != "java" or _is_in(dict(os.environb), _LENIENT):
        return words
    try:
        with open(os.path.join(folder, "../release"), "rb") as file:
            release = re.search(rb'(?m)^JAVA_VERSION="(\d+)', file.read())
    except OSError:
        return words
    if not release or int(release[1]) < _FIRST_WITH_MAP:
        return words
    return [words[0], "-XX:-IgnoreUnrecognizedVMOptions", *words[1:]]
