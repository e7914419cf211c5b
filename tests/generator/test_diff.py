"""papigen diff, for people and for programs."""

import json
import re


def test_text_puts_changed_values_first(papigen):
    status, text, _ = papigen("diff", "7.1", "7.2")
    assert status == 0
    changed, added = text.split("\n\n")[1:3]
    assert changed.startswith("Changed constants")
    assert re.search(r"PAPI_NTV_ENUM_UMASKS +15 -> 18", changed)
    assert added.startswith("Added constants")
    assert re.search(r"PAPI_PARTIAL +-28", added)


def test_json_of_known_releases(papigen):
    data = json.loads(papigen("diff", "7.1", "7.2", "--json").out)
    assert (data["format"], data["old"], data["new"]) == (1, "7.1", "7.2")
    assert {"name": "PAPI_NTV_ENUM_UMASKS", "old": 15, "new": 18} in data["constants"]["changed"]
    assert {"name": "PAPI_PARTIAL", "value": -28} in data["constants"]["added"]


def test_a_release_does_not_differ_from_itself(papigen):
    assert papigen("diff", "7.0", "7.0").out == "PAPI 7.0 -> PAPI 7.0: no differences\n"


def test_functions_and_fields(papigen, tiny_header):
    old = tiny_header(
        "int PAPI_gone(void); int PAPI_wider(int a); int PAPI_renamed(int a);"
        "typedef struct { char text[4]; int flag:1; } PAPI_t;",
        folder="old",
    )
    new = tiny_header(
        "int PAPI_wider(long a); int PAPI_renamed(int b); void PAPI_come(int, ...);"
        "typedef struct { char text[8]; float rate; } PAPI_t;",
        folder="new",
    )
    data = json.loads(papigen("diff", old, new, "--json").out)
    assert data["functions"] == {
        "changed": [{"name": "PAPI_wider", "old": "int (int)", "new": "int (long)"}],
        "removed": [{"name": "PAPI_gone", "type": "int (void)"}],
        "added": [{"name": "PAPI_come", "type": "void (int, ...)"}],
    }
    assert data["fields"] == {
        "changed": [{"name": "PAPI_t.text", "old": "char[4]", "new": "char[8]"}],
        "removed": [{"name": "PAPI_t.flag", "type": "int:1"}],
        "added": [{"name": "PAPI_t.rate", "type": "float"}],
    }
