"""The papigen command. Each subcommand imports what it needs, to keep start-up short."""

import argparse
import gc
import os
import re
import signal
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from papigen import __version__, data
from papigen.errors import InputError

_STALE = 1
_BAD_INPUT = 2
_SOURCE_HELP = (
    "A SOURCE is an install prefix, an include folder, a papi.h, a snapshot file, or a known "
    "release such as 7.2."
)
_DEFAULT_HELP = (
    " Without --papi, papigen tries PAPI_DIR, pkg-config, the C compiler's default path, and last "
    "its own snapshots."
)
_GO_PATH_ELEMENT = re.compile(r"[A-Za-z0-9_](?:[A-Za-z0-9._~-]*[A-Za-z0-9_~-])?")


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command, and returns its exit status."""
    options = _parser().parse_args(arguments)
    gc.disable()  # A run makes many objects and hardly any garbage.
    try:
        status: int = options.run(options)
        sys.stdout.flush()
    except InputError as error:
        _tell([f"error: {error}"])
        return _BAD_INPUT
    except BrokenPipeError:
        # The reader has left, as head does. Keep Python from flushing again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        cure = "Check the path, its permissions and the free space."
        _tell([f"error: {InputError(error.strerror or str(error), cure, file=error.filename)}"])
        return _BAD_INPUT
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    finally:
        gc.enable()
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="papigen",
        description="Generate bindings from PAPI's papi.h.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"papigen {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, summary: str, epilog: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=summary, description=summary, epilog=epilog, allow_abbrev=False
        )

    generate = command("generate", "write a tree of bindings", _SOURCE_HELP + _DEFAULT_HELP)
    generate.set_defaults(run=_generate)
    generate.add_argument(
        "--papi",
        action="append",
        default=[],
        metavar="SOURCE",
        help="the PAPI to generate for; repeat it for one tree that builds against each",
    )
    generate.add_argument(
        "--lang",
        action="append",
        metavar="LIST",
        help=f"languages among {','.join(data.languages())} (default: all)",
    )
    generate.add_argument(
        "--overlay",
        action="append",
        default=[],
        type=_path,
        metavar="FILE",
        help="a TOML overlay to apply over the built-in one; may be repeated",
    )
    generate.add_argument(
        "--go-module", default="papigen", metavar="PATH", help="the Go module (default: papigen)"
    )
    generate.add_argument(
        "--check", action="store_true", help="write nothing; list stale files and exit with 1"
    )
    generate.add_argument(
        "--out", required=True, type=_path, metavar="DIR", help="the folder to write the tree in"
    )

    inspect = command("inspect", "show what a PAPI declares", _SOURCE_HELP + _DEFAULT_HELP)
    inspect.set_defaults(run=_inspect)
    inspect.add_argument("--papi", action="append", metavar="SOURCE", help="the PAPI to show")
    inspect.add_argument("--json", action="store_true", help="print a snapshot")

    diff = command("diff", "show what changed between two PAPIs", _SOURCE_HELP)
    diff.set_defaults(run=_diff)
    diff.add_argument("old", metavar="SOURCE", help="the PAPI to compare from")
    diff.add_argument("new", metavar="SOURCE", help="the PAPI to compare to")
    diff.add_argument("--json", action="store_true", help="print JSON")
    return parser


def _path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(os.path.expanduser(text))


def _tell(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"papigen: {note}", file=sys.stderr)


def _print(text: str) -> None:
    """Prints text from a header or a path, whatever the terminal's encoding."""
    encoding = sys.stdout.encoding
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def _languages(lists: Sequence[str] | None, known: Sequence[str]) -> list[str]:
    if lists is None:
        return list(known)
    names = ",".join(lists).lower().replace("c++", "cpp").replace(",", " ").split()
    unknown = [name for name in names if name not in known]
    if unknown or not names:
        problem = f"unknown language '{unknown[0]}'" if unknown else "--lang names no language"
        raise InputError(problem, f"Give --lang some of {','.join(known)}.")
    return [name for name in known if name in names]


def _check_go_module(module: str) -> None:
    if not all(_GO_PATH_ELEMENT.fullmatch(element) for element in module.split("/")):
        raise InputError(
            f"{module!r} is not a Go module path",
            "Give --go-module names of letters, digits and '-._~' joined by '/', with no scheme.",
        )


def _generate(options: argparse.Namespace) -> int:
    from papigen import output, sources
    from papigen.tree import build_tree

    languages = _languages(options.lang, data.languages())
    _check_go_module(options.go_module)
    resolved = sources.resolve(options.papi)
    _tell(resolved.notes)
    tree = build_tree(
        resolved.model,
        resolved.location,
        known=resolved.known,
        languages=languages,
        overlays=options.overlay,
        go_module=options.go_module,
    )
    _tell(tree.notes)
    subject = f"{options.out} (PAPI {', '.join(resolved.model.releases)})"
    if options.check:
        stale = output.check_tree(options.out, tree.generated, tree.copied)
        for name, problem in stale.items():
            _print(f"{options.out / name}: {problem}")
        if stale:
            _tell([f"{subject} is out of date. Run the same command without --check."])
            return _STALE
        _print(f"{subject} is up to date")
        return 0
    done = output.write_tree(options.out, tree.generated, tree.copied)
    _tell(done.notes)
    changes = f"{len(done.write)} written, {len(done.remove)} removed"
    _print(f"{subject}: {changes}" if done.write or done.remove else f"{subject} is up to date")
    return 0


def _inspect(options: argparse.Namespace) -> int:
    from papigen import snapshot, sources

    if options.papi and len(options.papi) > 1:
        raise InputError("inspect takes one --papi", "To compare two, use 'papigen diff'.")
    source = sources.load(options.papi[0]) if options.papi else sources.load_installed()
    _tell(source.notes)
    if options.json:
        sys.stdout.write(snapshot.dumps(source.model))
    else:
        from papigen.listing import describe

        _print(describe(source.model, source.path))
    return 0


def _diff(options: argparse.Namespace) -> int:
    from papigen import diff, sources

    old, new = sources.load(options.old), sources.load(options.new)
    _tell([*old.notes, *new.notes])
    difference = diff.compare(old.model, new.model)
    _print(diff.as_json(difference) if options.json else diff.as_text(difference))
    return 0
