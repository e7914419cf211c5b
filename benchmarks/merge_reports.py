"""Times `python -m papi report` on the files of many ranks, against a target of 5 s for 1,000.

Each file is a real report of this process, with its rank and recording renamed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import papi

TARGET_SECONDS_PER_RANK = 5 / 1000


def record(threads: int, regions: int) -> str:
    """Gives the JSON of a report with that many regions on each thread."""
    recorder = papi.Recorder("perf::PAGE-FAULTS", "perf::MINOR-FAULTS", "perf::TASK-CLOCK")

    @recorder.region("solve")
    def solve() -> None:
        for step in range(1, regions):
            with recorder.region(f"step {step}"):
                bytearray(100_000 * step)

    workers = [threading.Thread(target=solve) for _ in range(threads)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    return recorder.report().json()


def main() -> int:
    """Prints the times, and fails if a merged report lacks any call."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=1000)
    parser.add_argument("--threads", type=int, default=8)
    parser.add_argument("--regions", type=int, default=12)
    sizes = parser.parse_args()
    target = TARGET_SECONDS_PER_RANK * sizes.ranks
    document = json.loads(record(sizes.threads, sizes.regions))
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, f"run.rank{rank}.json") for rank in range(sizes.ranks)]
        for rank, file in enumerate(files):
            rows = [{**row, "rank": rank} for row in document["rows"]]
            file.write_text(json.dumps({**document, "rows": rows, "sources": [str(rank)]}))
        print(f"{sizes.ranks:,} ranks, {sizes.threads} threads each, {sizes.regions} regions each")
        for form, option in (("txt", "--output"), ("json", "--output"), ("html", "--html")):
            command = [sys.executable, "-m", "papi", "report", *map(str, files)]
            start = time.perf_counter()
            subprocess.run([*command, option, f"merged.{form}"], cwd=scratch, check=True)
            seconds = time.perf_counter() - start
            verdict = "met" if seconds < target else "MISSED"
            print(f"merge to {form:4}  {seconds:5.2f} s  target {target:g} s  {verdict}")
        totals = json.loads(Path(scratch, "merged.json").read_text())["totals"]
    calls = sum(total["calls"] for total in totals)
    return 0 if calls == sizes.ranks * sizes.threads * sizes.regions else 1


if __name__ == "__main__":
    sys.exit(main())
