"""Reads and checks the TOML overlay: what a header cannot say. See docs/overlay.md."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from papigen.errors import InputError

FORMAT = 1
_MOST_BYTES = 8 * 1024 * 1024
_MOST_KEY_PARTS = 32
# tomllib's time and memory grow with the square of a key's parts.
_LONG_KEY = re.compile(
    r"""(?:^|[\[{,])[ \t]*+(?:(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+)"""
    f"{{{_MOST_KEY_PARTS}}}",
    re.MULTILINE,
)
_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_TYPE_NAMES = {str: "a string", bool: "true or false", list: "a list of strings", dict: "a table"}

_Keys = Mapping[str, type]
_CALL_KEYS: _Keys = {"doc": str, "params": list, "name": str, "hot": bool, "cannot_fail": bool}
_FIELD_KEYS: _Keys = {"doc": str, "type": str, "length": str, "used_if": str}
_USER_SECTIONS: Mapping[str, _Keys] = {
    "groups": {
        "doc": str,
        "kind": str,
        "prefix": str,
        "names": list,
        "without": list,
        "flags": bool,
    },
    "structs": {"doc": str, "name": str, "fields": dict},
    "functions": {**_CALL_KEYS, "returns": str, "null_error": str, "withheld": str, "instead": str},
}
# These describe hand-written code, so only papigen's own files may have them.
_CORE_SECTIONS: Mapping[str, _Keys] = {
    "handles": {
        "doc": str,
        "c_name": str,
        "close": str,
        "sizer": str,
        "parameter": str,
        "attaches": bool,
    },
    "translations": {"parameters": list, "bits": str, "fields": list},
    "records": {"doc": str, "fields": list, "internal": bool},
    "core": {
        **_CALL_KEYS,
        "wrapped": bool,
        "internal": bool,
        "enumeration": bool,
        "binds_thread": str,
        "frees_thread": str,
        "for_caller": str,
        "without_core": str,
        "superseded_by": str,
    },
}


@dataclass(frozen=True)
class _File:
    path: Path
    text: str
    is_users: bool

    def line_of(self, *keys: str) -> int:
        """Where the keys appear, each after the one before. tomllib keeps no positions."""
        position = 0
        for key in keys:
            pattern = rf"^(?![ \t]*#)[^\n=]*?(?<![\w])({re.escape(key)})(?![\w])"
            start = self.text.rfind("\n", 0, position) + 1
            if found := re.compile(pattern, re.MULTILINE).search(self.text, start):
                position = found.start(1)
        return self.text.count("\n", 0, position) + 1


@dataclass(frozen=True)
class Entry:
    """One table of the overlay, whose keys have been checked."""

    name: str
    values: Mapping[str, Any]
    file: _File
    keys: tuple[str, ...]

    @property
    def is_users(self) -> bool:
        """Whether it comes from an --overlay file."""
        return self.file.is_users

    def has(self, key: str) -> bool:
        """Whether the table gives the key."""
        return key in self.values

    def text(self, key: str, default: str = "") -> str:
        """A string value."""
        return str(self.values.get(key, default))

    def flag(self, key: str) -> bool:
        """A boolean value, false by default."""
        return bool(self.values.get(key, False))

    def texts(self, key: str) -> list[str]:
        """A list value, empty by default."""
        return list(self.values.get(key, []))

    def identifier(self, key: str, default: str) -> str:
        """A string value that becomes a name in generated code."""
        name = self.text(key, default)
        if not _IDENTIFIER.fullmatch(name):
            raise self.error(f"{name!r} is not a name", "Use letters, digits and _.", key)
        return name

    def error(self, problem: str, cure: str, key: str = "") -> InputError:
        """An error that points at this table, or at one of its keys."""
        line = self.file.line_of(*self.keys, *([key] if key else []))
        place = ".".join(self.keys)
        return InputError(f"[{place}]: {problem}", cure, file=self.file.path, line=line)


@dataclass
class Overlay:
    """papigen's own entries, then the user's. A later entry replaces one of the same name."""

    sections: dict[str, dict[str, Entry]] = field(
        default_factory=lambda: {name: {} for name in (*_USER_SECTIONS, *_CORE_SECTIONS)}
    )
    # By struct, then by field, so that describing one field keeps the entries of the others.
    fields: dict[str, dict[str, Entry]] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)


def load_overlay(user_files: Sequence[Path]) -> Overlay:
    """papigen's own overlay with the user's files applied in order."""
    overlay = Overlay()
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        _apply(overlay, _read(path, is_users=False))
    for path in user_files:
        _apply(overlay, _read(path, is_users=True))
    return overlay


def suggest(word: str, known: Iterable[str]) -> str:
    """A cure for a word that is not among the known ones."""
    choices = sorted(known)
    if close := difflib.get_close_matches(word, choices, n=1):
        return f"Did you mean {close[0]}?"
    return f"Use one of: {', '.join(choices)}."


def _read(path: Path, *, is_users: bool) -> _File:
    try:
        with path.open("rb") as stream:
            data = stream.read(_MOST_BYTES + 1)
    except OSError as error:
        problem = f"cannot read the overlay: {error.strerror}"
        raise InputError(problem, "Give --overlay a TOML file.", file=path) from None
    if len(data) > _MOST_BYTES:
        raise InputError("the overlay is over 8 MB", "Give --overlay a TOML file.", file=path)
    try:
        return _File(path, data.decode("utf-8-sig"), is_users)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        cure = "Save it as UTF-8, as TOML requires."
        raise InputError("the overlay is not UTF-8", cure, file=path, line=line) from None


def _parse(file: _File) -> dict[str, Any]:
    cure = "Mend the TOML. docs/overlay.md has examples."
    if long_key := _LONG_KEY.search(file.text):
        line = file.text.count("\n", 0, long_key.end()) + 1
        problem = f"a key has more than the limit of {_MOST_KEY_PARTS} parts"
        raise InputError(problem, cure, file=file.path, line=line)
    try:
        document = tomllib.loads(file.text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = int(place[1]) if place else len(file.text.splitlines())
        raise InputError(f"not valid TOML: {error}", cure, file=file.path, line=line) from None
    except (RecursionError, ValueError):
        raise InputError("a value is too long or too deep", cure, file=file.path) from None
    version = document.pop("format", FORMAT)
    if type(version) is not int or version != FORMAT:
        raise InputError(
            f"the overlay has format {version!r}, and this papigen reads format {FORMAT}",
            f"Upgrade papigen, or write `format = {FORMAT}`.",
            file=file.path,
            line=file.line_of("format"),
        )
    return document


def _apply(overlay: Overlay, file: _File) -> None:
    sections = _USER_SECTIONS if file.is_users else {**_USER_SECTIONS, **_CORE_SECTIONS}
    for section, tables in _parse(file).items():
        whole = Entry(section, {}, file, (section,))
        if section not in (*sections, "descriptions"):
            raise whole.error("no such section", suggest(section, (*sections, "descriptions")))
        if not isinstance(tables, dict):
            raise whole.error("must be a table", f"Write [{section}.NAME] above its keys.")
        if section == "descriptions":
            _checked(tables, dict.fromkeys(tables, str), file, (section,))
            overlay.descriptions.update(tables)
            continue
        for name, table in tables.items():
            entry = _checked(table, sections[section], file, (section, name))
            if section == "structs":
                entry = _apply_struct(overlay, entry)
            if section == "groups" and name in overlay.sections[section]:
                # Hand-written code relies on the members of papigen's own groups.
                raise entry.error("there is already a group of that name", "Choose another name.")
            overlay.sections[section][name] = entry


def _apply_struct(overlay: Overlay, entry: Entry) -> Entry:
    """Notes the struct's fields, and keeps the name and doc of an earlier entry for it."""
    for name, value in entry.values.get("fields", {}).items():
        table = {"doc": value} if isinstance(value, str) else value
        checked = _checked(table, _FIELD_KEYS, entry.file, (*entry.keys, "fields", name))
        overlay.fields.setdefault(entry.name, {})[name] = checked
    earlier = overlay.sections["structs"].get(entry.name)
    if earlier is None:
        return entry
    if entry.has("name") and entry.text("name") != earlier.text("name"):
        raise entry.error("its record already has a name", "Remove `name`.", "name")
    return Entry(entry.name, {**earlier.values, **entry.values}, entry.file, entry.keys)


def _checked(table: object, keys: _Keys, file: _File, place: tuple[str, ...]) -> Entry:
    entry = Entry(place[-1], table if isinstance(table, dict) else {}, file, place)
    if not isinstance(table, dict):
        raise entry.error("must be a table", f"Write [{'.'.join(place)}] above its keys.")
    entry.identifier("", entry.name)
    for key, value in table.items():
        if key not in keys:
            raise entry.error(f"unknown key {key!r}", suggest(key, keys), key)
        items = value if isinstance(value, list) else []
        if not isinstance(value, keys[key]) or not all(isinstance(item, str) for item in items):
            raise entry.error(f"{key} has the wrong type", f"Give {_TYPE_NAMES[keys[key]]}.", key)
    return entry
