"""The C compiler, on the real papi.h, is the oracle. These run against every PAPI release."""

import enum
import os
import pickle
import re
import shlex
import subprocess

import papi
import pytest
from papi._constant_names import CONSTANTS, GROUPS


def compile_c(source, *options):
    headers = os.environ.get("PAPIGEN_TEST_HEADERS")
    include = [f"-I{headers}"] if headers else []
    command = [*shlex.split(os.environ.get("CC", "cc")), *include, *options, "-x", "c", "-"]
    source = f"#include <stdio.h>\n#include <papi.h>\n{source}"
    return subprocess.run(command, input=source, text=True, stdout=subprocess.PIPE, check=True)


@pytest.fixture(scope="module")
def header(tmp_path_factory):
    """The value of each macro and enumerator of papi.h, by its name in Python."""
    macros = re.findall(r"^#define (PAPIF?_\w+) +[^\s\"]", compile_c("", "-E", "-dM").stdout, re.M)
    enums = " ".join(re.findall(r"\benum\b[^{;]*\{(.*?)\}", compile_c("", "-E").stdout, re.S))
    enumerators = re.findall(r"\b(PAPI_[A-Z0-9_]+)\b", enums)
    names = sorted({*macros, *enumerators} - {"PAPI_END"})  # It only marks the last preset.
    prints = "".join(f'printf("%lld\\n", (long long)({name}));' for name in names)
    program = tmp_path_factory.mktemp("oracle") / "oracle"
    compile_c(f"int main(void) {{ {prints} }}", "-o", program)
    values = subprocess.run([program], text=True, stdout=subprocess.PIPE, check=True).stdout
    short_names = (re.sub("^PAPI_(?=[A-Z])", "", name) for name in names)
    return dict(zip(short_names, map(int, values.split())))


def test_every_constant_has_the_compiler_s_value(header):
    assert len(header) > 300
    assert {name: getattr(papi, name, None) for name in header} == header


def test_what_the_header_lacks_is_absent(header):
    assert {name for name in CONSTANTS if hasattr(papi, name)} == set(header)
    assert set(CONSTANTS) & set(dir(papi)) == set(header)
    for name in set(CONSTANTS) - set(header):
        _, group, member = CONSTANTS[name]
        assert not group or member not in getattr(papi, group).__members__
        with pytest.raises(AttributeError, match="built for"):
            getattr(papi, name)


def test_members_are_the_module_s_constants(header):
    for name, (_, group, member) in CONSTANTS.items():
        if group and name in header:
            assert getattr(papi, group)[member] is getattr(papi, name)


def test_presets_know_themselves():
    assert len(papi.Event) >= 108
    for event in papi.Event:
        assert str(event) == f"{event}" == event.symbol == f"PAPI_{event.name}"
        assert event.description
        assert event.counts_here is papi.counts_here(event.symbol)
    assert f"{papi.Event.L1_DCM:d}" == str(-(2**31))


def test_each_error_code_has_one_class():
    classes = {getattr(papi, f"{name}Error") for name in papi.Errno.__members__}
    assert len(classes) == len(papi.Errno) >= 25
    assert {each.code for each in classes} == set(papi.Errno)
    assert all(issubclass(each, papi.PapiError) and each.__doc__ for each in classes)
    assert papi.ESBSTRError is papi.ECMPError


def test_flags_combine():
    both = papi.Domain.USER | papi.Domain.KERNEL
    assert isinstance(both, enum.IntFlag)
    assert papi.Domain.USER in both
    assert both in papi.Domain.ALL


@pytest.mark.parametrize("name", GROUPS)
def test_groups_keep_values_that_the_header_does_not_name(name):
    group = getattr(papi, name)
    assert group.__doc__
    for value in (0x12345678, -0x1234):
        member = group._of(value)
        assert isinstance(member, group)
        assert (member - value) % 2**32 == 0
        assert repr(member)
    for member in group:
        assert pickle.loads(pickle.dumps(member)) is member
