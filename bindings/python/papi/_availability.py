"""Whether this machine can count."""

from papi import _papi


def available() -> bool:
    """Tells whether PAPI loads and the default events count. If not, doctor() says why."""
    return _papi._available()
