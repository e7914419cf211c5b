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


ONE_WAY = {
    "recorder/low.h": "int low(void);\nint high(void);\nextern int table[2];",
    "recorder/low.c": "static int own(void) { return 0; }\nint low(void) { return own(); }",
    "recorder/middle.c": "struct pair *middle(void) { low(); return 0; }",
    "recorder/high.h": "",
    "recorder/high.c": """
        static int own(void) { return 1; }
        int table[2];
        const struct engine engine = {own};
        __attribute__((noinline)) int high(void) { return middle() != 0; }""",
}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("low.c", "static int f(void) { return high(); }"),
        ("low.c", "static int (*f)(void) = high;"),
        ("low.c", "static const struct hooks hooks = {.exit = high};"),
        ("low.c", "static int f(void) { return table[0]; }"),
        ("low.c", "static void f(void) { run(&engine); }"),
        ("low.c", '#include "recorder/high.h"'),
        ("low.h", "static inline int f(void) { return high(); }"),
        ("low.h", "#define F() \\\n    high()"),
    ],
)
def test_a_circle_between_the_files_of_a_folder_is_named(tmp_path, name, text):
    write(tmp_path, ONE_WAY)
    layers.check(tmp_path)
    write(tmp_path, {f"recorder/{name}": f"{ONE_WAY[f'recorder/{name}']}\n{text}"})
    with pytest.raises(BuildError, match=r"in a circle: .*recorder/low -> recorder/high"):
        layers.check(tmp_path)


def test_comments_texts_and_members_are_not_uses(tmp_path):
    harmless = 'static void f(void) { /* high() */ puts("high()"); a.high(); b->table = 0; }'
    write(tmp_path, {**ONE_WAY, "recorder/low.c": f"{ONE_WAY['recorder/low.c']}\n{harmless}"})
    layers.check(tmp_path)
