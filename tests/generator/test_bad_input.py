"""Bad input gets a short message with the place and the cure, and changes no output."""

import os

import pytest


@pytest.fixture
def refused(papigen, tmp_path):
    """Runs generate, checks that it fails cleanly, and returns its message."""

    def run(*arguments):
        out = tmp_path / "never-made"
        status, printed, message = papigen("generate", *arguments, "--out", out)
        assert (status, printed) == (2, "")
        assert not out.exists()
        problem, cure = message.splitlines()
        assert problem.startswith("papigen: error: ")
        assert cure.endswith(".")
        return message

    return run


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", ":1: the header is empty"),
        (b"int main(void);\n", ":1: not a PAPI header"),
        (b"Dear reader,\n", ":1: not a PAPI header"),
        (b"#define PAPI_VERSION 1\n", "PAPI_library_init"),
        (b"#define PAPI_VERSION 1\nint PAPI_library_init(int);\n", "any preset"),
        (b'#define PAPI_VERSION "7"\n', "as a version number"),
        (b"\x7fELF\0\0", ":1: not a C header"),
        ("#define PAPI_VERSION 1\n".encode("utf-16"), "UTF-16"),
        (b"\n" * (8 * 2**20 + 1), "the limit is 8 MB"),
    ],
    ids=range(9),
)
def test_a_file_that_is_not_papis_header(refused, tmp_path, content, expected):
    header = tmp_path / "papi.h"
    header.write_bytes(content)
    message = refused("--papi", header)
    assert str(header) in message
    assert expected in message


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/* never closed", "looks truncated"),
        ("#ifndef GUARD", "looks truncated"),
        ("#error wrong machine", "wrong machine"),
        ('#include "papiStdEventDefs.h"', "includes papiStdEventDefs.h"),
        ('#include "papi.h"', "nested"),
        ("int PAPI_cut(int a,", "not valid C"),
        ("typedef struct { int a;", "not valid C"),
        ("}", "not valid C"),
        ("mystery_t PAPI_f(void);\nint PAPI_g(void);", "mystery_t"),
        ("int PAPI_f(int @);\nint PAPI_g(void);", "not valid C"),
        ("enum { PAPI_A = };\nint PAPI_g(void);", "not valid C"),
        ("#define PAPI_F(x) x\n#define PAPI_X PAPI_F(", ""),
    ],
)
def test_a_fault_is_reported_with_its_line(refused, tiny_header, text, expected):
    header = tiny_header(text)
    message = refused("--papi", header)
    assert f"{header}:{'5: ' if expected else ''}" in message
    assert expected in message


@pytest.mark.parametrize("percent", [1, 20, 45, 70, 99])
def test_a_truncated_real_header(refused, copy_header, percent):
    header = copy_header()
    content = header.read_bytes()
    header.write_bytes(content[: len(content) * percent // 100])
    assert f"{header}:" in refused("--papi", header)


def test_an_expression_nested_beyond_reason(refused, tiny_header):
    header = tiny_header(f"#define PAPI_X {'-(' * 5000}1{')' * 5000}")
    assert "nested too deeply" in refused("--papi", header)


def test_a_source_that_is_not_there(refused, tmp_path):
    assert "absent: no such file" in refused("--papi", tmp_path / "absent")
    assert "has no papi.h" in refused("--papi", tmp_path)
    assert "6.0, 7.0, 7.1, 7.2" in refused("--papi", "4.4")
    assert "is empty" in refused("--papi", "")
    os.mkfifo(tmp_path / "pipe.h")
    assert "not a regular file" in refused("--papi", tmp_path / "pipe.h")


@pytest.mark.parametrize("compiler", ["no-such-cc", "false", "true", "cc 'unclosed"])
def test_an_unusable_compiler(refused, tiny_header, monkeypatch, compiler):
    monkeypatch.setenv("CC", compiler)
    assert "Set CC" in refused("--papi", tiny_header())


def test_no_compiler_at_all(refused, papigen, tiny_header, monkeypatch, tmp_path):
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "needs a C compiler" in refused("--papi", tiny_header())
    assert papigen("generate", "--papi", "7.0", "--lang=c", "--out", tmp_path / "out").status == 0


@pytest.mark.parametrize("module", ["", "/a", "a/", "a//b", "a b", 'a"', "a/../b", "x://a", "a\nb"])
def test_a_bad_go_module(refused, module):
    assert "not a Go module path" in refused(f"--go-module={module}")


def test_a_bad_language(refused):
    assert "unknown language 'rust'" in refused("--lang", "go,rust")
    assert "no language" in refused("--lang", ",")


def test_a_bad_overlay(refused, tmp_path):
    overlay = tmp_path / "mine.toml"
    assert str(overlay) in refused("--papi", "7.0", "--overlay", overlay)
    overlay.write_text("format = 1\n[functions\n")
    assert f"{overlay}:2" in refused("--papi", "7.0", "--overlay", overlay)


def test_earlier_output_survives_a_failure(papigen, tiny_header, tmp_path, contents):
    out = tmp_path / "out"
    assert papigen("generate", "--papi", "7.0", "--lang", "c", "--out", out).status == 0
    before = contents(out)
    assert papigen("generate", "--papi", tiny_header("int ("), "--out", out).status == 2
    assert contents(out) == before
