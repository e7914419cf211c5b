"""Prints the fewest instructions that lie between a start and a stop."""

from array import array

import papi


def _added(events: papi.EventSet) -> int:
    values = array("q", [0, 0])
    events.start()
    events.stop_into(values)
    return values[0]


with papi.EventSet("PAPI_TOT_INS", "PAPI_TOT_CYC") as counted:
    print(min(_added(counted) for _ in range(100)))
