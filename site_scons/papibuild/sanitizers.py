"""The C test programs, built plain and under each sanitizer."""

import platform
import tempfile
from dataclasses import dataclass
from pathlib import Path

from papibuild import products
from papibuild.commands import BuildError, attempt, compiler, last_line, output
from papibuild.layout import ROOT, Layout, tool_environment

TESTS = ROOT / "tests/c"


@dataclass(frozen=True)
class Variant:
    name: str
    flags: tuple[str, ...] = ()

    def programs(self, layout: Layout) -> list[Path]:
        return [self._folder(layout) / test.stem for test in sorted(TESTS.glob("test_*.c"))]

    def build(self, layout: Layout) -> None:
        if self.obstacle():
            for program in self.programs(layout):
                program.touch()  # never run; it keeps the build up to date
            return
        folder = self._folder(layout)
        if self.flags:
            products.library_with(layout, folder, self.flags)
        cc = [*compiler(), *layout.c_flags, *self.flags, f"-I{ROOT}/tests/support"]
        helpers = [file for file in sorted(TESTS.glob("*.c")) if not file.name.startswith("test_")]
        for source in TESTS.glob("*.c"):  # one at a time, or ccache would not keep them
            output([*cc, "-c", source], tool_environment(), folder)
        objects = [folder / f"{helper.stem}.o" for helper in helpers]
        link = [*products.link_flags(folder if self.flags else layout.build), "-lcmocka"]
        for program in self.programs(layout):
            output([*cc, f"{program}.o", *objects, "-o", program, *link])

    def launcher(self) -> list[str]:
        """Older sanitizers crash at random where the kernel randomises addresses widely."""
        fixed_addresses = ["setarch", platform.machine(), "--addr-no-randomize"]
        try:
            usable = self.flags and attempt([*fixed_addresses, "true"]).returncode == 0
        except BuildError:
            usable = False
        return fixed_addresses if usable else []

    def obstacle(self) -> str:
        """Why not even an empty program works with these flags here, or nothing."""
        if not self.flags:
            return ""
        with tempfile.TemporaryDirectory() as folder:
            program, source = Path(folder, "empty"), Path(folder, "empty.c")
            source.write_text("int main(void) { return 0; }\n")
            done = attempt([*compiler(), *self.flags, source, "-o", program])
            if done.returncode == 0:
                done = attempt([*self.launcher(), program])
        if done.returncode == 0:
            return ""
        return f"an empty program fails ({last_line(done.stdout) or done.returncode})"

    def _folder(self, layout: Layout) -> Path:
        return layout.build / "c-tests" / self.name


PLAIN = Variant("plain")
VARIANTS = [
    PLAIN,
    Variant("asan-ubsan", ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")),
    Variant("tsan", ("-fsanitize=thread",)),
]
