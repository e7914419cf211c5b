"""Link-time optimisation warns of things that lint, which takes a file at a time, cannot see."""

import re

import pytest
from region_programs import BUILD


@pytest.mark.parametrize("language", ["java", "python"])
def test_the_binding_was_built_without_warnings(language: str) -> None:
    log = (BUILD / f"{language}.log").read_text()
    assert re.findall(r".*\[-W.*", log) == []
