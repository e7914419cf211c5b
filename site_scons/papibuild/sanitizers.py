"""The C test programs, built plain and under each sanitizer."""

import platform
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from papibuild import products
from papibuild.commands import BuildError, attempt, compiler, last_line, output
from papibuild.layout import ROOT, Layout, tool_environment

TESTS = ROOT / "tests/c"
# Lets ccache take objects from another checkout. Their debug information may name that one's
# folder, so this is only for what is never installed.
_ANY_CHECKOUT = {"CCACHE_BASEDIR": str(ROOT), "CCACHE_NOHASHDIR": "1"}


def sources() -> list[Path]:
    """Each is the source of one program."""
    return sorted(TESTS.glob("test_*.c"))


def shared_sources() -> list[Path]:
    return sorted(set(TESTS.glob("*.[ch]")) - set(sources()))


def chosen_tests(words: Sequence[str]) -> dict[Path, list[str]]:
    """The sources that the words choose, each with the arguments that choose its tests."""
    chosen: dict[Path, list[str]] = {}
    for source in sources():
        tests = re.findall(r"\bTEST\(\s*(\w+)", source.read_text())
        if not words or any(word in source.name for word in words):
            chosen[source] = []
        elif named := [test for test in tests if any(word in test for word in words)]:
            chosen[source] = ["--only", *named]
    return chosen


@dataclass(frozen=True)
class Variant:
    name: str
    flags: tuple[str, ...] = ()

    def program(self, layout: Layout, source: Path) -> Path:
        return self._folder(layout) / source.stem

    def programs(self, layout: Layout) -> list[Path]:
        return [self.program(layout, source) for source in sources()]

    def shared_objects(self, layout: Layout) -> list[Path]:
        names = [f"{file.stem}.o" for file in shared_sources() if file.suffix == ".c"]
        return [self._folder(layout) / name for name in names]

    def build_shared(self, layout: Layout) -> None:
        """Builds what all the programs link: the harness, and the core under this sanitizer."""
        if self.flags and not self.obstacle():
            # A build type's own -O2 would come after the flags.
            variables = {"CMAKE_BUILD_TYPE": "Debug", **_ANY_CHECKOUT}
            products.library_with(layout, self._folder(layout), self.flags, **variables)
        # The harness finds the tests' data through __FILE__, which must stay a whole path.
        for file in self.shared_objects(layout):
            self._compile(layout, file, "-c", TESTS / f"{file.stem}.c")

    def build_program(self, source: Path, layout: Layout) -> None:
        program = self.program(layout, source)
        own = program.with_suffix(".o")
        # Apart from linking, or ccache would not keep it.
        self._compile(layout, own, "-c", source, **_ANY_CHECKOUT)
        link = products.link_flags(self._folder(layout) if self.flags else layout.build)
        self._compile(layout, program, own, *self.shared_objects(layout), *link, "-lcmocka")

    def _compile(self, layout: Layout, result: Path, *arguments: str | Path, **env: str) -> None:
        if self.obstacle():
            result.touch()  # never run; it keeps the build up to date
            return
        cc = [*compiler(), *layout.c_flags, *self.flags, f"-I{ROOT}/tests/support"]
        output([*cc, "-o", result, *arguments], tool_environment() | env, result.parent)

    def launcher(self) -> list[str]:
        return _fixed_addresses() if self.flags else []

    def obstacle(self) -> str:
        return _obstacle(self.flags) if self.flags else ""

    def _folder(self, layout: Layout) -> Path:
        return layout.build / "c-tests" / self.name


@cache
def _fixed_addresses() -> list[str]:
    """Older sanitizers crash at random where the kernel randomises addresses widely."""
    launcher = ["setarch", platform.machine(), "--addr-no-randomize"]
    try:
        return launcher if attempt([*launcher, "true"]).returncode == 0 else []
    except BuildError:
        return []


@cache
def _obstacle(flags: tuple[str, ...]) -> str:
    """Why not even an empty program works with these flags here, or nothing."""
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder, "empty"), Path(folder, "empty.c")
        source.write_text("int main(void) { return 0; }\n")
        done = attempt([*compiler(), *flags, source, "-o", program])
        if done.returncode == 0:
            done = attempt([*_fixed_addresses(), program])
    if done.returncode == 0:
        return ""
    return f"an empty program fails ({last_line(done.stdout) or done.returncode})"


PLAIN = Variant("plain")
VARIANTS = [
    PLAIN,
    # -O1 builds much sooner than -O2, and leaves more accesses for the sanitizers to check.
    Variant("asan-ubsan", ("-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")),
    Variant("tsan", ("-O1", "-fsanitize=thread")),
]
