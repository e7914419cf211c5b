"""The rows about a server with a region on every request, and 500 requests that wait at once."""

import re
import subprocess
from pathlib import Path

from harness.drivers import SOURCES, Workshop
from harness.sampling import Figure, Round, figure, medians
from harness.table import Cell, Results
from papibuild.commands import BuildError, Command, output

_ROUNDS = 5
_CASES = ["plain", "region"]


def _java_with_virtual_threads() -> Path:
    for release in sorted(Path("/usr/lib/jvm").glob("*/release")):
        version = re.search(r'JAVA_VERSION="(\d+)', release.read_text())
        if version and int(version[1]) >= 21:
            return release.with_name("bin") / "java"
    raise BuildError("the server on virtual threads needs Java 21 or later in /usr/lib/jvm")


def _load(port: int, case: str) -> tuple[float, int]:
    """Gives the requests in a second, and how many failed."""
    printed = output(["wrk", "-t1", "-c500", "-d3s", f"http://127.0.0.1:{port}/{case}"])
    errors = re.findall(r"(?:Socket errors|Non-2xx or 3xx responses):(.*)", printed)
    failures = sum(map(int, re.findall(r"\d+", " ".join(errors))))
    return float(re.findall(r"Requests/sec: *([\d.]+)", printed)[0]), failures


def _serve(workshop: Workshop, results: Results, language: str, command: Command) -> None:
    limited = ["prlimit", "--nofile=1024", *command]
    rounds: list[Round] = []
    failures = 0
    with subprocess.Popen(limited, env=workshop.environment, stdout=subprocess.PIPE) as server:
        try:
            port = int(next(server.stdout or iter([b""])))
            for _ in range(1 + _ROUNDS):
                loads = {case: _load(port, case) for case in _CASES}
                rounds.append({case: rate for case, (rate, _) in loads.items()})
                failures += loads["region"][1]
        finally:
            server.kill()
    del rounds[0]  # which warmed it up
    results.add_times(f"{language} server", "requests a second", medians(rounds))
    lost = figure(rounds, lambda each: 100 * (1 - each["region"] / each["plain"]))
    results.cells += [
        Cell("A server's throughput lost to regions (%)", language, lost, 5, decimals=1),
        Cell("Its requests that failed", language, Figure(*[failures] * 3), 0, decimals=0),
    ]


def measure(workshop: Workshop, results: Results) -> None:
    layout, program = workshop.layout, workshop.folder / "server"
    build: Command = ["go", "build", "-o", program, SOURCES / "servers/server.go"]
    output(build, workshop.environment, layout.tree)
    _serve(workshop, results, "Go", [program])
    java: Command = [_java_with_virtual_threads(), "--enable-native-access=ALL-UNNAMED"]
    _serve(workshop, results, "Java", [*java, "-cp", layout.jar, SOURCES / "servers/Server.java"])
