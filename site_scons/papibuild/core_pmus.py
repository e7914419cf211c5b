"""Prints the core PMUs that libpfm finds here, as LIBPFM_DISABLED_PMUS takes them.

A program of its own, so that libpfm is not loaded into the build. Its argument is a folder that
may hold a libpfm to prefer to the system's.
"""

import ctypes
import sys
from pathlib import Path

_TYPE_CORE = 1
_MOST_PMUS = 4096


class _PmuInfo(ctypes.Structure):
    """pfm_pmu_info_t"""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("description", ctypes.c_char_p),
        ("size", ctypes.c_size_t),
        ("pmu", ctypes.c_int),
        ("type", ctypes.c_int),
        ("counts", ctypes.c_int * 5),
        ("is_present", ctypes.c_uint, 1),
    )


def main() -> None:
    private = [file for folder in sys.argv[1:] for file in Path(folder).glob("libpfm.so.4")]
    libpfm = ctypes.CDLL(str(private[0]) if private else "libpfm.so.4")
    libpfm.pfm_initialize()
    names = []
    for pmu in range(_MOST_PMUS):
        info = _PmuInfo()
        found = libpfm.pfm_get_pmu_info(pmu, ctypes.byref(info)) == 0
        if found and info.is_present and info.type == _TYPE_CORE:
            names.append(info.name.decode())
    print(",".join(names))


if __name__ == "__main__":
    main()
