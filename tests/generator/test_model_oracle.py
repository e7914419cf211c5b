"""The C compiler decides whether a model is right."""

import random
import re
import subprocess
from collections import Counter

import pytest

from papigen import sources
from papigen.compiler import find_compiler
from papigen.parse import parse_header


def compile_with(header, source, *flags):
    include = ["-I", header.parent, "-include", header]
    command = [*find_compiler(), "-w", *include, *flags, "-x", "c", "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_all_hold(header, conditions):
    source = "".join(f'_Static_assert({each}, "{each}");\n' for each in conditions)
    assert source
    compile_with(header, source, "-fsyntax-only")


def has_value(name, value):
    # The sign is compared apart, since == would convert a negative value to unsigned.
    return f"(({name}) < 0) == {int(value < 0)} && (unsigned long long)({name}) == {value % 2**64}U"


def test_every_constant_has_the_compilers_value(real_header, real_model):
    assert_all_hold(
        real_header, [has_value(each.name, each.value) for each in real_model.constants]
    )


def test_no_macro_or_function_is_missed(real_header, real_model):
    macros = re.findall(r"#define (PAPIF?_\w+) \S", compile_with(real_header, "", "-E", "-dM"))
    modelled = {each.name for each in real_model.constants if each.is_macro}
    assert {name for name in macros if not name.endswith("_END")} == modelled
    functions = re.findall(r"\b(PAPI_\w+)\s*\(", compile_with(real_header, "", "-E", "-P"))
    assert functions == [each.name for each in real_model.functions]


def test_fields_and_functions_have_the_compilers_types(real_header, real_model):
    def is_exact(*types):
        # The model keeps neither a callback's signature nor the char of a caddr_t.
        return all(str(each) not in ("function *", "void *") for each in types)

    conditions = [
        f"__builtin_types_compatible_p(__typeof__((({struct.name} *)0)->{it.name}), {it.type})"
        for struct in real_model.structs
        for it in struct.fields
        if is_exact(it.type) and not it.bits
    ]
    for function in real_model.functions:
        types = [each.type for each in function.parameters]
        if is_exact(*types):
            prototype = f"{function.returns} ({', '.join(map(str, types)) or 'void'})"
            conditions.append(
                f"__builtin_types_compatible_p(__typeof__({function.name}), {prototype})"
            )
    assert len(conditions) > 200
    assert_all_hold(real_header, conditions)


LITERALS = "0 1 7 010 31 0x7fffffff 0x80000000 0xBFFFFFFF 2147483648 3u 5L 9ULL 'a' '\\n'"
OPERATORS = "+ - * / % & | ^ < <= > >= == != && ||"


def random_expression(rng, depth):
    if depth == 0:
        return rng.choice(LITERALS.split())
    a, b, c = (random_expression(rng, rng.randrange(depth)) for _ in range(3))
    operator = rng.choice(OPERATORS.split())
    cast = rng.choice(["int", "unsigned", "short", "unsigned char", "long long", "unsigned long"])
    return rng.choice(
        [
            f"({a} {operator} {b})",
            f"({a} {operator} -{b})",
            f"({a} {rng.choice(['<<', '>>'])} {rng.randrange(32)})",
            f"({rng.choice('-~!+')}{a})",
            f"(({cast}){a})",
            f"({a} ? {b} : {c})",
        ]
    )


def test_random_expressions_have_the_compilers_value(tiny_header, tmp_path):
    rng = random.Random(1)
    header = tiny_header(
        "".join(f"#define PAPI_X{index} {random_expression(rng, 4)}\n" for index in range(400))
    )
    model, notes = parse_header(header)
    assert len(model.constants) + len(notes) == 403
    assert all(note.endswith("it divides by zero") for note in notes)
    checks = "".join(
        f'if (!({has_value(each.name, each.value)})) puts("{each.name}");\n'
        for each in model.constants
    )
    program = tmp_path / "check"
    source = f"#include <stdio.h>\nint main(void) {{ {checks} }}"
    compile_with(header, source, "-fwrapv", "-o", program)
    assert subprocess.run([program], capture_output=True, text=True, check=True).stdout == ""


def census(model):
    kinds = Counter(each.kind for each in model.constants if not each.alias_of)
    return kinds["preset"], kinds["error"], len(model.functions)


CENSUS = {"6.0": (108, 25, 86), "7.0": (108, 27, 89), "7.1": (108, 27, 89), "7.2": (108, 28, 89)}


@pytest.mark.parametrize("release", CENSUS)
def test_snapshots_have_the_known_numbers_of_presets_errors_and_functions(release):
    assert census(sources.load(release).model) == CENSUS[release]


def test_the_installed_header_has_the_known_numbers(real_model):
    (release,) = real_model.releases
    if release not in CENSUS:
        pytest.skip(f"the numbers of PAPI {release} are not known")
    presets, *others = census(real_model)
    assert tuple(others) == CENSUS[release][1:]
    # From 7.2, components can bring presets of their own.
    assert presets >= 108 if release == "7.2" else presets == 108
