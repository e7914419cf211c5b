"""Times `python -m papi report` on the files of many ranks, against a target of 5 s for 1,000.

It also times `papi compare` on two such runs, against 3 times a merge.
Each file is a real report of this process, with its rank and recording renamed.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import papi

TARGET_SECONDS_PER_RANK = 5 / 1000
MOST_MERGES_TO_COMPARE = 3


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


def seconds_for(*arguments: str | Path) -> float:
    """Times a command of papi."""
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "papi", *arguments], stdout=subprocess.DEVNULL, check=True
    )
    return time.perf_counter() - start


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
        run = Path(scratch, "run")
        run.mkdir()
        for rank in range(sizes.ranks):
            rows = [{**row, "rank": rank} for row in document["rows"]]
            text = json.dumps({**document, "rows": rows, "sources": [str(rank)]})
            (run / f"run.rank{rank}.json").write_text(text)
        print(f"{sizes.ranks:,} ranks, {sizes.threads} threads each, {sizes.regions} regions each")
        for form, option in (("txt", "--output"), ("json", "--output"), ("html", "--html")):
            seconds = seconds_for("report", run, option, Path(scratch, f"merged.{form}"))
            verdict = "met" if seconds < target else "MISSED"
            print(f"merge to {form:4}  {seconds:5.2f} s  target {target:g} s  {verdict}")
        ratio = statistics.median(
            seconds_for("compare", run, run, "--fail-over", "page-faults=5%")
            / seconds_for("report", run)
            for _ in range(3)
        )
        verdict = "met" if ratio <= MOST_MERGES_TO_COMPARE else "MISSED"
        print(f"compare / merge {ratio:5.2f}    target {MOST_MERGES_TO_COMPARE}    {verdict}")
        totals = json.loads(Path(scratch, "merged.json").read_text())["totals"]
    calls = sum(total["calls"] for total in totals)
    return 0 if calls == sizes.ranks * sizes.threads * sizes.regions else 1


if __name__ == "__main__":
    sys.exit(main())
