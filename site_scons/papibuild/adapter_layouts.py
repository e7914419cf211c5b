"""Checks an adapter's structs against its release's real header."""

import re
import tempfile
from pathlib import Path

from papibuild.commands import BuildError, compiler, output
from papibuild.releases import Release
from papigen import sources

_LAYOUTS = "c_core/libpapi/generated/layouts.h"
_PROGRAM = """\
#include <papi.h>
#include <stdio.h>
#include <string.h>

#define EXPECT(fact, what) if (!(fact)) {{ puts(what " differs"); wrong++; }}
#define SIZE(real, ours) EXPECT(sizeof(real) == sizeof(ours), "the size of " #real)
#define FIELD(real, ours, f) EXPECT(offsetof(real, f) == offsetof(ours, f) && \\
    sizeof ((real *)0)->f == sizeof ((ours *)0)->f, #real "." #f)
#define BITS(real, ours, f) {{ static real a; static ours b; a.f--; b.f--; \\
    EXPECT(sizeof a == sizeof b && !memcmp(&a, &b, sizeof a), #real "." #f) a.f = b.f = 0; }}

int main(void) {{
    int wrong = 0;
{checks}
    return wrong > 0;
}}
"""


def check(tree: Path, release: Release) -> None:
    prefix = f"pg_{release.version.replace('.', '_')}_"
    declared = set(re.findall(rf"\b{prefix}(\w+);", (tree / _LAYOUTS).read_text()))
    structs = [it for it in sources.load(str(release.prefix)).model.structs if it.name in declared]
    if not structs or len(structs) != len(declared):
        raise BuildError(f"the adapter for {release.version} is missing, or has unknown structs")
    checks = []
    for struct in structs:
        pair = f"{struct.name}, {prefix}{struct.name}"
        checks.append(f"SIZE({pair})")
        checks += [f"{'BITS' if it.bits else 'FIELD'}({pair}, {it.name})" for it in struct.fields]
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "layouts.c"), Path(folder, "layouts")
        source.write_text(_PROGRAM.format(checks="\n".join(checks)))
        includes = [f"-I{release.prefix}/include", "-include", str(tree / _LAYOUTS)]
        output([*compiler(), *includes, source, "-o", program])
        output([program])
    print(f"{len(structs)} structs and {len(checks) - len(structs)} fields are as in the header")
