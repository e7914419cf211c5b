"""Runs a command in an emulated aarch64 Debian, whose PMU counts instructions exactly.

The guest has no disk and no network. Its files come in an initramfs, and its output on the console.
"""

import compileall
import fcntl
import hashlib
import os
import re
import shlex
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from papibuild import debian
from papibuild.commands import BuildError, Command, Environment, attempt
from papibuild.layout import ROOT

JAVA = "/usr/lib/jvm/java-17-openjdk-arm64/bin/java"
PYTHON = "/usr/bin/python3.11"

_SUITE = "bookworm"
_LIBRARIES = "libc6 libpapi7.0 libsde1 libpfm4 libcmocka0"
_LAYERS = {
    "sysroot": f"{_LIBRARIES} libc6-dev linux-libc-dev libpapi-dev libcmocka-dev libpython3.11-dev",
    "base": f"{_LIBRARIES} busybox-static libgcc-s1 libstdc++6 libgomp1 zlib1g",
    "libdw": "libdw1 libelf1 libbz2-1.0 liblzma5",
    "java": "openjdk-17-jre-headless",
    "python": "python3.11-minimal libpython3.11-minimal libpython3.11-stdlib libexpat1 libffi8",
}
_KERNEL_ARGUMENTS = [
    "console=ttyAMA0 quiet loglevel=3 panic=-1",
    "cryptomgr.notests rodata=off",  # these checks slow the boot
    "nokaslr mitigations=off",  # or QEMU forgets its address translations at each system call
    "norandmaps",  # or it translates the libraries again for each process
]
_SYSCTLS = {
    "kernel.perf_event_paranoid": 2,  # at Debian's 3, libpapi refuses even root
    "kernel.perf_user_access": 1,  # allows reading a counter with no system call
}
_UNUSED = ["lib/modules", "usr/share/doc", "usr/lib/aarch64-linux-gnu/gconv"]

_INIT = """\
#!/bin/busybox sh
/bin/busybox mkdir -p /proc /sys /tmp /sbin /usr/bin /usr/sbin
/bin/busybox mount -t proc proc /proc
/bin/busybox --install -s
export PATH=/usr/bin:/bin:/usr/sbin:/sbin HOME=/root LANG=C.UTF-8
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
chmod 1777 /tmp
({script}; printf '\\nguest status %d\\n' $?) </dev/null 2>&1 | cat
stty sane # waits until the console has drained
poweroff -f
"""


@dataclass(frozen=True)
class Guest:
    cpu: str = "cortex-a57"  # a model of QEMU's; libpfm does not know "max"
    cpus: int = 1  # with more, threads that run at the same time count too much
    sysctls: Mapping[str, int] = field(default_factory=dict)

    def run(
        self,
        command: Command,
        files: Iterable[Path] = (),
        env: Environment | None = None,
        cwd: Path = ROOT,
        layers: Iterable[str] = (),
        seconds: int = 900,
    ) -> str:
        """Boots, runs the command as root, and returns what it printed. Raises if it fails.

        Files and folders keep their paths. `layers` may name "libdw", "java" and "python".
        """
        sysctls = {**_SYSCTLS, **self.sysctls}
        steps: list[Command] = [
            *(["sysctl", "-qw", setting] for setting in _assignments(sysctls)),
            ["mkdir", "-p", cwd],
            ["cd", cwd],
            ["env", *_assignments(env or {}), *command],
        ]
        script = " && ".join(shlex.join(map(str, step)) for step in steps)
        with tempfile.TemporaryDirectory() as work:
            init, initrd = Path(work, "init"), Path(work, "initrd")
            init.write_text(_INIT.replace("{script}", script))
            init.chmod(0o755)
            contents = {Path("init"): init}
            for root in map(layer, ["base", *layers]):
                contents |= {path.relative_to(root): path for path in root.rglob("*")}
            for file in files:
                for path in [*reversed(file.parents[:-1]), file]:
                    contents[path.relative_to("/")] = path.resolve(strict=True)
                contents |= {path.relative_to("/"): path for path in file.rglob("*")}
            with initrd.open("wb") as stream:
                stream.writelines(_cpio(contents))
            console = attempt(["timeout", "--foreground", str(seconds), *self._qemu(initrd)]).stdout
        ending = re.search(r"^guest status (\d+)$", console, re.MULTILINE)
        if not ending:
            raise BuildError(f"{console}\nthe guest crashed, or ran for over {seconds} s")
        printed = console[: ending.start()].rstrip()
        if ending[1] != "0":
            raise BuildError(f"{printed}\n{command[0]} ended with status {ending[1]} in the guest")
        return printed

    def _qemu(self, initrd: Path) -> Command:
        [kernel] = layer("kernel").glob("boot/vmlinuz-*")
        return [
            *["qemu-system-aarch64", "-M", "virt", "-m", "1G", "-no-reboot", "-nic", "none"],
            *["-cpu", self.cpu, "-smp", str(self.cpus)],
            *["-icount", "shift=0,sleep=off"],  # an instruction takes 1 ns, and idling no time
            *["-display", "none", "-monitor", "none", "-serial", "file:/dev/stdout"],
            *["-kernel", str(kernel), "-initrd", str(initrd)],
            *["-append", " ".join(_KERNEL_ARGUMENTS)],
        ]


def layer(name: str) -> Path:
    """A folder of unpacked arm64 packages. "sysroot" is the one to compile against."""
    return _downloads() / name


@cache
def _downloads() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "papigen")
    folder = home / f"arm64-{hashlib.sha256(repr([_SUITE, _LAYERS]).encode()).hexdigest()[:8]}"
    home.mkdir(parents=True, exist_ok=True)
    with (home / "arm64.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # other checkouts share the folder
        if not folder.exists():
            print(f"Downloading the guest into {folder}")
            with tempfile.TemporaryDirectory(dir=home) as work:
                _download(debian.Archive(_SUITE, Path(work), "arm64"), Path(work, "layers"))
                Path(work, "layers").rename(folder)
    return folder


def _download(archive: debian.Archive, folder: Path) -> None:
    folder.mkdir()
    [kernel] = archive.dependencies("linux-image-cloud-arm64")
    for name, packages in {**_LAYERS, "kernel": kernel}.items():
        archive.unpack(packages.split(), folder / name)
        for unused in _UNUSED:
            shutil.rmtree(folder / name / unused, ignore_errors=True)
    _confine_links(folder / "sysroot")
    # Otherwise each boot compiles Python's library, under emulation.
    compileall.compile_dir(folder / "python/usr/lib", quiet=2)


def _confine_links(root: Path) -> None:
    """The linker would follow an absolute link, such as libm.so, out to the host."""
    for link in [path for path in root.rglob("*") if path.is_symlink()]:
        if (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(root / target.relative_to("/"), link.parent))


def _assignments(values: Mapping[str, object]) -> list[str]:
    return [f"{name}={value}" for name, value in values.items()]


def _cpio(contents: Mapping[Path, Path]) -> Iterator[bytes]:
    """An archive in the "newc" format, which gives each name the file that it maps to."""
    for name, path in contents.items():
        status = path.lstat()
        if stat.S_ISLNK(status.st_mode):
            data = os.fsencode(path.readlink())
        else:
            data = path.read_bytes() if path.is_file() else b""
        label = os.fsencode(name) + b"\0"
        mode = status.st_mode | 0o555  # some tests drop their privileges
        fields = [0, mode, 0, 0, 1, int(status.st_mtime), len(data), 0, 0, 0, 0, len(label), 0]
        header = b"070701" + b"".join(b"%08x" % number for number in fields) + label
        for part in header, data:
            yield part
            yield bytes(-len(part) % 4)
