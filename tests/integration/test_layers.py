"""The lint that keeps the core's layers apart."""

import pytest

from papibuild import layers
from papibuild.commands import BuildError

SOUND = {
    "base/text.h": "",
    "libpapi/calls.h": '#include "base/text.h"\nPAPI_option_t option;',
    "sets/set.h": '#include "libpapi/calls.h"\n/* PAPI_start */ f("PAPI_stop", PAPI_OK);',
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("base/a.c", '#include "sets/set.h"', "base/a.c includes sets/set.h"),
        ("base/a.c", '#include "../sets/set.h"', "base/a.c includes sets/set.h"),
        ("base/a.c", "#include <sets/set.h>", "base/a.c includes sets/set.h"),
        ("sets/a.c", "pg_papi.f();", "sets/a.c uses pg_papi"),
        ("sets/a.c", "PAPI_option_t option;", "sets/a.c uses PAPI_option_t"),
        ("base/text.h", '#include "base/text.h"', "include each other: base/text.h"),
        ("extras/a.c", "", "extras/a.c is in no layer"),
    ],
)
def test_a_fault_is_named(tmp_path, name, text, fault):
    write(tmp_path, SOUND)
    layers.check(tmp_path)
    write(tmp_path, {name: text})
    with pytest.raises(BuildError, match=fault):
        layers.check(tmp_path)
