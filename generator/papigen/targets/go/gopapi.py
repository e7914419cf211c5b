"""The types and constants that bindings/go/gopapi shares with the package papi.

Both packages use the same types, so these have go-papi's fields in place of the naming rule's.
"""

from dataclasses import dataclass

from papigen.interface import Interface
from papigen.targets.go.names import constant_name


@dataclass(frozen=True)
class Field:
    """A record field's Go name and type, where they are not the usual ones.

    With `inner`, the field is that list of the nested record, in place of the record.
    """

    name: str = ""
    type: str = ""
    inner: str = ""


_INT32 = Field(type="int32")
_INT = Field(type="int")

FIELDS: dict[str, dict[str, Field]] = {
    "HardwareInfo": {
        "ncpu": Field("CPUs", "int32"),
        "threads": _INT32,
        "cores": _INT32,
        "sockets": _INT32,
        "nnodes": Field("NUMANodes", "int32"),
        "totalcpus": Field("TotalCPUs", "int32"),
        "vendor": _INT32,
        "vendor_string": Field("VendorName"),
        "model": _INT32,
        "model_string": Field("ModelName"),
        "cpuid_family": Field("CPUIDFamily", "int32"),
        "cpuid_model": Field("CPUIDModel", "int32"),
        "cpuid_stepping": Field("CPUIDStepping", "int32"),
        "cpu_max_mhz": Field("CPUMaxMHz"),
        "cpu_min_mhz": Field("CPUMinMHz"),
        "mem_hierarchy": Field(inner="level"),
        "mhz": Field("MHz"),
        "clock_mhz": Field("ClockMHz", "int32"),
    },
    "MHLevelInfo": {"tlb": Field("TLB")},
    "TLBInfo": dict.fromkeys(("num_entries", "page_size", "associativity"), _INT32),
    "CacheInfo": dict.fromkeys(("size", "line_size", "num_lines", "associativity"), _INT32),
    "ProgramInfo": {"fullname": Field("FullName")},
    "DynMemInfo": {"pagesize": Field("PageSize"), "pte": Field("PTE")},
    "EventInfo": {"event_type": Field(type="EventModifier")},
    "ComponentInfo": {
        "default_domain": _INT,
        "available_domains": _INT,
        "default_granularity": _INT,
        "available_granularities": _INT,
        "pmu_names": Field("PMUNames"),
        "posix1b_timers": Field("POSIX1bTimers"),
        "cpu": Field("CPU"),
    },
}

# The Go type of a constant whose group does not give it. "" leaves it untyped, which lets
# SetDebugLevel take the levels as ints.
CONSTANT_TYPES = {
    "PAPI_PRESET_MASK": "EventMask",
    "PAPI_NATIVE_MASK": "EventMask",
    "PAPI_QUIET": "",
    "PAPI_VERB_ECONT": "",
    "PAPI_VERB_ESTOP": "",
}

_GROUPS = ("Errno", "Event", "EventModifier", "MHAttrs", "Verbosity")

TYPES = (*_GROUPS, "EventMask", "AddressMap", *FIELDS)


def constants(interface: Interface) -> list[str]:
    """The constants that the package gopapi exports again, as it does TYPES."""
    members = [member for group in _GROUPS for member in interface.group(group).members]
    return [*map(constant_name, members), "PRESET_MASK", "NATIVE_MASK"]
