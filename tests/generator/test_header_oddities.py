"""One tiny header for each oddity that a PAPI header has, or may come to have."""

import pytest

from papigen.model import CType
from papigen.parse import parse_header


def by_name(declarations):
    return {each.name: each for each in declarations}


@pytest.mark.parametrize(
    "text",
    [
        "/* #define PAPI_X 1 */",
        "// #define PAPI_X 1",
        "#if 0\n#define PAPI_X 1\n#endif",
        "#define PAPI_X 1\n#undef PAPI_X",
        "#define PAPI_X",
        "#define PAPI_X(a) 1",
        "#define PAPI_X long long",
        '#define PAPI_X "text"',
        "#define PAPI_X 1.5",
        "#define PAPI_X ((void *)0)",
        "#define PAPI_X PAPI_library_init(1)",
        "#define PAPI_X { 0 }",
        "#define OTHER_X 1",
        "enum { PAPI_X_idx, PAPI_END_idx };\n#define PAPI_END (PAPI_END_idx | PAPI_PRESET_MASK)",
    ],
)
def test_what_is_not_a_papi_integer_is_no_constant(tiny_model, text):
    names = [constant.name for constant in tiny_model(text).constants]
    assert names == ["PAPI_VERSION", "PAPI_PRESET_MASK", "PAPI_TOT_CYC"]


@pytest.mark.parametrize(
    "text",
    [
        "#define PAPI_X sizeof(long)",
        "#define PAPI_X (1 / 0)",
        "#define PAPI_X (1 << 40)",
        "#define PAPI_X SIGPROF",
        "#define PAPI_X 08",
        "#define PAPI_X ((mystery_t)1)",
        "enum { OTHER = sizeof(long), PAPI_X };",
    ],
)
def test_an_integer_of_unknown_value_is_reported_and_not_guessed(tiny_header, text):
    header = tiny_header(text)
    model, notes = parse_header(header)
    assert "PAPI_X" not in by_name(model.constants)
    assert notes[-1].startswith(f"{header}:5: PAPI_X is left out: ")


def test_kinds_come_from_structure(tiny_model):
    model = tiny_model("""
        #define PAPI_OK 0
        #define PAPI_ECMP -4
        #define PAPI_ESBSTR -4
        #define PAPI_HALF_DONE -5
        #define PAPI_NUM_ERRORS 6
        #define PAPI_NULL -1
        #define PAPI_EXEINFO 17
        #define PAPI_DOM_HWSPEC 0x80000000
        #define PAPI_UE_MASK ((int)0xC0000000)
        enum { PAPI_ENUM_EVENTS, PAPI_NOVEL_WALK };
        #define PAPI_ENUM_ALL PAPI_ENUM_EVENTS
        #define PAPI_PRESET_BIT_NOVEL (1 << PAPI_NOVEL_WALK)
        #define PAPI_ELATE (-40)
        #define PAPI_GPU_OPS ((int)0x80000080)
    """)

    def of_kind(kind):
        return [each.name[5:] for each in model.constants if each.kind == kind]

    assert of_kind("error") == ["ECMP", "ESBSTR", "HALF_DONE", "ELATE"]
    assert of_kind("preset") == ["TOT_CYC", "GPU_OPS"]
    assert of_kind("modifier") == ["ENUM_EVENTS", "NOVEL_WALK", "ENUM_ALL", "PRESET_BIT_NOVEL"]
    aliases = {each.name: each.alias_of for each in model.constants if each.alias_of}
    assert aliases == {"PAPI_ESBSTR": "PAPI_ECMP", "PAPI_ENUM_ALL": "PAPI_ENUM_EVENTS"}


def test_an_alias_of_an_alias_names_the_original(tiny_model):
    model = tiny_model("#define PAPI_A 1\n#define PAPI_B PAPI_A\n#define PAPI_C (PAPI_B)")
    assert model.constants[-1].alias_of == "PAPI_A"


def test_enumerators_count_on_and_know_their_typedef(tiny_model):
    model = tiny_model("""
        typedef enum { PAPI_A = 4, PAPI_B, PAPI_C = PAPI_B * 2, } PAPI_letter_e;
        #define PAPI_A PAPI_A
    """)
    found = [(each.name, each.value, each.enum, each.is_macro) for each in model.constants[3:]]
    assert found == [
        (name, value, "PAPI_letter_e", False)
        for name, value in (("PAPI_A", 4), ("PAPI_B", 5), ("PAPI_C", 10))
    ]


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        ("unsigned x", "unsigned int"),
        ("long unsigned int x", "unsigned long"),
        ("signed long long int x", "long long"),
        ("signed char x", "signed char"),
        ("long_long x", "long long"),
        ("PAPI_id_t *x", "unsigned long *"),
        ("caddr_t x", "void *"),
        ("uint64_t x", "uint64_t"),
        ("char const *x", "const char *"),
        ("char *const x", "char *"),
        ("char x[2 * 3][4]", "char[6][4]"),
        ("char *x[8]", "char *[8]"),
        ("int (*x)(int)", "function *"),
        ("PAPI_inner_t x[2]", "PAPI_inner_t[2]"),
        ("struct inner *x", "PAPI_inner_t *"),
        ("struct opaque *x", "struct opaque *"),
        ("union { float x; int y; }", "float"),
        ("int x __attribute__((aligned(8)))", "int"),
    ],
)
def test_field_types(tiny_model, declaration, expected):
    model = tiny_model(f"""
        #include <sys/types.h>
        #include <some/system_header.h>
        #define long_long long long
        typedef unsigned long PAPI_id_t;
        typedef char *caddr_t;
        typedef struct inner {{ int i; }} PAPI_inner_t;
        typedef struct {{ {declaration}; }} PAPI_outer_t;
    """)
    field = by_name(model.structs)["PAPI_outer_t"].fields[0]
    assert (field.name, str(field.type)) == ("x", expected)


def test_bitfields_unions_and_a_typedef_ahead_of_its_struct(tiny_model):
    flags, either = tiny_model("""
        typedef struct flags PAPI_flags_t;
        struct flags { unsigned on:1, :3, rest:28; };
        typedef union { int i; } PAPI_either_t;
    """).structs
    assert [(field.name, field.bits) for field in flags.fields] == [("on", 1), ("rest", 28)]
    assert (flags.name, flags.is_union, either.is_union) == ("PAPI_flags_t", False, True)


def test_function_oddities(tiny_model):
    model = tiny_model("""
        int PAPI_empty();
        int PAPI_empty(void);
        extern char *PAPI_unnamed(int, const int, long values[4], void callback(void));
        int PAPI_log(const char *format, ...);
        static inline int PAPI_inline(void) { return 1; }
        int helper(void);
    """)
    _, empty, unnamed, log = model.functions
    assert empty.parameters == ()
    assert unnamed.returns == CType("char", pointers=1)
    assert [(each.name, str(each.type)) for each in unnamed.parameters] == [
        ("", "int"),
        ("", "int"),
        ("values", "long *"),
        ("callback", "function *"),
    ]
    assert log.variadic
    assert not unnamed.variadic


def test_each_comment_goes_to_its_own_declaration(tiny_model):
    model = tiny_model("""
        #define PAPI_A 1 /**< first
                              and more */
        #define PAPI_B 2
        /* a heading */
        #define PAPI_C (PAPI_A + \\
                        2) // third
        enum { PAPI_D, /*!< fourth */
               PAPI_E /* fifth */ };
        /** @ingroup records
          * @brief A record. */
        typedef struct {
            int a; int b; /**< only b */
            char c[PAPI_A];
                          /**< below c */
            int d;
            /* a heading */
            int e;
        } PAPI_record_t;
        int PAPI_long(int a,
                      int b); /**< after the semicolon */
        /** Above. */
        int PAPI_above(void);
        int PAPI_bare(void);
    """)
    (record,) = model.structs
    everything = (*model.constants, record, *record.fields, *model.functions)
    assert {each.name: each.comment for each in everything if each.comment} == {
        "PAPI_A": "first and more",
        "PAPI_C": "third",
        "PAPI_D": "fourth",
        "PAPI_E": "fifth",
        "PAPI_record_t": "A record.",
        "b": "only b",
        "c": "below c",
        "PAPI_long": "after the semicolon",
        "PAPI_above": "Above.",
    }


def test_a_comment_keeps_its_text_but_not_control_characters(tiny_model):
    text = '*/ """ \\u0041 <b> {{ x }} #define PAPI_Y 2; é'
    model = tiny_model(f"#define PAPI_X 1 // \x1b{text}")
    assert (model.constants[-1].name, model.constants[-1].comment) == ("PAPI_X", text)


@pytest.mark.parametrize("folder", [".", "x86_64-linux-gnu"])
@pytest.mark.parametrize("name", ['"papi_more.h"', "<papi_more.h>"])
def test_included_papi_headers_are_part_of_the_model(tiny_header, name, folder):
    header = tiny_header(f"#include {name}")
    (header.parent / folder).mkdir(exist_ok=True)
    (header.parent / folder / "papi_more.h").write_text("#define PAPI_MORE 3 /* more */\n")
    constant = parse_header(header)[0].constants[-1]
    assert (constant.name, constant.value, constant.comment) == ("PAPI_MORE", 3, "more")


@pytest.mark.parametrize(
    ("folder", "change"),
    [
        ("crlf", lambda data: data.replace(b"\n", b"\r\n")),
        ("bom", lambda data: b"\xef\xbb\xbf" + data),
        ("latin1", lambda data: b"/* caf\xe9 */ " + data),
        ("no-final-newline", bytes.rstrip),
        ("with spaces/é ü 'x' \\n", bytes),
    ],
)
def test_the_way_a_header_is_saved_does_not_change_the_model(
    copy_header, real_model, folder, change
):
    assert parse_header(copy_header(folder, change))[0] == real_model


def test_a_latin1_comment_reads_as_its_utf8_twin(tiny_header):
    header = tiny_header("#define PAPI_X 1 /* café */")
    header.write_bytes(header.read_text(encoding="utf-8").encode("latin-1"))
    assert parse_header(header)[0].constants[-1].comment == "café"
