"""Prints as JSON all that a saved profile holds."""

import dataclasses
import json

import papi

profile = papi.Profiler()
profile.merge("run.profile")
tables = {"modules": profile.modules(), "functions": profile.functions(), "lines": profile.lines()}
assert all(tables.values()), "the profile has no samples"
entries = {name: [dataclasses.asdict(entry) for entry in table] for name, table in tables.items()}
print(json.dumps({**entries, "warnings": profile.warnings()}))
