"""Imports that are put off until first use."""

from __future__ import annotations

import _thread
import posix  # os would take longer to import
import sys

# Held around every import that is put off until first use. A child that was forked in the middle
# of another thread's import would wait for ever for that module.
importing = _thread.RLock()
posix.register_at_fork(
    before=importing.acquire, after_in_parent=importing.release, after_in_child=importing.release
)


def load(module: str, name: str) -> object:
    """Gives a name from a module that may not be imported yet. The extension calls this too."""
    with importing:
        __import__(module)
    return getattr(sys.modules[module], name)
