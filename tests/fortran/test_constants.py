"""Each constant has the value that the C compiler gives it."""

from outside import ROOT, run

from papigen import sources


def test_every_constant_of_the_header_has_its_value(build, header, tmp_path):
    names = [constant.name for constant in sources.load(str(header)).model.constants]
    assert len(names) > 300
    prints = "".join(f'printf("{name} %d\\n", (int)({name}));\n' for name in names)
    (tmp_path / "in_c.c").write_text(
        f'#include <stdio.h>\n#include "{header}"\nint main(void) {{\n{prints}}}\n'
    )
    run("cc", f"-I{header.parent}", "in_c.c", "-o", "in_c", cwd=tmp_path)
    prints = "".join(f'call show("{name}", &\n{name})\n' for name in names)
    show = (
        'subroutine show(name, k)\ncharacter(*) name\nprint "(a, 1x, i0)", name, k\nend subroutine'
    )
    (tmp_path / "all.f90").write_text(f"use papigen\n{prints}contains\n{show}\nend\n")
    assert run(build(tmp_path / "all.f90")) == run(tmp_path / "in_c")


def test_a_constant_that_the_header_lacks_is_absent(header, tmp_path):
    files = [ROOT / "bindings/fortran/constants.c", ROOT / "c_core/base/generated/constants.c"]
    flags = [f"-I{ROOT}/c_core/include", f'-DPAPIGEN_PAPI_HEADER="{header}"']
    run("cc", *flags, *files, "-o", "constants", cwd=tmp_path)
    has_it = "PAPI_PARTIAL" in header.read_text("latin-1")
    assert ("PAPI_PARTIAL" in run(tmp_path / "constants")) == has_it
