"""Prints as JSON all that this papi reads from the stored files in a folder."""

import dataclasses
import json
import os
import sys
import tempfile
from pathlib import Path

import papi

REPORT = """events kinds units ratios formulas work is_multiplexed counts_processes skipped warnings
coverage rows totals"""


def plain(value):
    if dataclasses.is_dataclass(value):
        return {each.name: plain(getattr(value, each.name)) for each in dataclasses.fields(value)}
    if isinstance(value, (list, tuple)):
        return [plain(each) for each in value]
    return f"{value:.12g}" if isinstance(value, float) else value  # so that NaN equals NaN


def told_by(source, methods):
    """An earlier release lacks some of the methods."""
    return {name: plain(getattr(source, name)()) for name in methods if hasattr(source, name)}


os.chdir(sys.argv[1])
profile = papi.Profiler()
profile.merge("run.profile")
read = {
    "report": told_by(papi.Report.read("report.json"), REPORT.split()),
    "profile": told_by(profile, ["modules", "functions", "lines", "warnings"]),
}
if hasattr(profile, "write_collapsed"):
    with tempfile.TemporaryDirectory() as scratch:
        profile.write_collapsed(f"{scratch}/stacks")
        read["stacks"] = sorted(Path(scratch, "stacks").read_text().splitlines())
if Path("own.group").exists():
    group = plain(papi.find_group("own.group"))
    read["group"] = {key: value for key, value in group.items() if key != "path"}
if Path("before.json").exists():
    read["runs"] = told_by(papi.Report.read("before.json"), REPORT.split())
print(json.dumps(read))
