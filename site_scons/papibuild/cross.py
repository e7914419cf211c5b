"""Builds the ordinary products for the aarch64 guest."""

from papibuild import guest
from papibuild.commands import run
from papibuild.layout import PYTHON, ROOT, Layout, tool_environment


def compiler() -> list[str]:
    sysroot = guest.layer("sysroot")
    return [
        "aarch64-linux-gnu-gcc",
        f"--sysroot={sysroot}",
        # Even with a sysroot it prefers its own glibc, which may be newer than the guest's.
        f"-isystem{sysroot}/usr/include/aarch64-linux-gnu",
        f"-isystem{sysroot}/usr/include",
        f"-B{sysroot}/usr/lib/aarch64-linux-gnu",
        # Python's build would otherwise take the headers of the interpreter that runs it.
        f"-I{sysroot}/usr/include/python3.11",
    ]


def variables() -> dict[str, str]:
    """Makes each package's own build compile for the guest, with none of the host's flags."""
    cc = " ".join(compiler())
    flags = {"CFLAGS": "-O2 -g", "CGO_CFLAGS": "-O2 -g", "CPPFLAGS": "", "LDFLAGS": ""}
    return {"CC": cc, "LDSHARED": f"{cc} -shared", "GOARCH": "arm64", **flags}


def build(host: Layout, *targets: str) -> Layout:
    """Brings these targets of SConstruct up to date for the guest, and says where they are."""
    arm = Layout(host.build / "arm", guest.layer("sysroot") / "usr", host.given_tree)
    settings = [f"build={arm.build}", f"papi={arm.papi}", f"tree={arm.given_tree or ''}"]
    env = tool_environment() | variables()
    run([PYTHON, "-m", "SCons", "-Q", *settings, *targets], env, ROOT)
    return arm
