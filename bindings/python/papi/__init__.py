"""Performance counters through PAPI. A count is right, or it is an error that says why.

    with papi.measure("perf::PAGE-FAULTS") as counts:
        work()
    print(counts["perf::PAGE-FAULTS"])

An event is a name, a code or a member of Event. PAPI_foo_bar is papi.foo_bar, or a method of
EventSet if it takes a set, and the constant PAPI_FOO is papi.FOO. Failures raise a subclass of
PapiError. `python -m papi doctor` tells what counts on this machine.
"""

from papi._lookup import find as __getattr__  # noqa: F401
from papi._lookup import list_names as __dir__  # noqa: F401
from papi._names import __version__ as __version__
