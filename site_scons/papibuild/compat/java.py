"""Compares two jars with japicmp, and in the inherited members that japicmp leaves out."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from papibuild.commands import attempt, output
from papibuild.toolchains import java, jdk_tool, maven_class_path

_CLASS = re.compile(
    r"^(?P<public>public )?[\w ]*class (?P<name>[\w.$]+)(<.*?>)?( extends (?P<base>[\w.$]+))?"
    r".*?( implements (?P<interfaces>.*))? \{\n(?P<body>( .*\n)*)",
    re.MULTILINE,
)


def breaks(old: Path, new: Path, tools: Path) -> Iterator[str]:
    path = maven_class_path(Path(__file__).with_name("pom.xml"), tools / "japicmp.classpath")
    errors = ["--error-on-binary-incompatibility", "--error-on-source-incompatibility"]
    done = attempt([*java(path), "japicmp.JApiCmp", *errors, "-m", "-o", old, "-n", new])
    if done.returncode != 0:
        yield f"japicmp ended with status {done.returncode}\n{done.stdout}"
    inherited = {line for line, is_hidden in _members(old) if is_hidden}
    for line in sorted(inherited - {line for line, _ in _members(new)}):
        yield f"removed or changed in a base class: {line}"


def _members(jar: Path) -> Iterator[tuple[str, bool]]:
    """Each public class's members and interfaces, and whether a package-private base gives them."""
    with zipfile.ZipFile(jar) as archive:
        files = [name for name in archive.namelist() if re.fullmatch(r"[\w/$]+\.class", name)]
    names = [file.removesuffix(".class") for file in files]
    listing = output([jdk_tool("javap"), "-protected", "-cp", jar, *names])
    classes = {match["name"]: match for match in _CLASS.finditer(listing)}
    for name in (name for name, match in classes.items() if match["public"]):
        part = classes.get(name)
        while part:
            body = re.sub(r"\b(abstract|final|native|synchronized) ", "", part["body"])
            interfaces = re.findall(r"[\w.$]+(?:<.*?>)?", part["interfaces"] or "")
            for member in [*body.splitlines(), *(f"implements {each}" for each in interfaces)]:
                yield f"{name}: {member.strip()}", not part["public"]
            part = classes.get(part["base"])
