"""What the release's docs show still works, unless the changelog lists the break."""

import interfaces
import pytest
import test_doc_examples as docs
from releases import (
    CHANGELOG,
    INTERFACE,
    RELEASE,
    fails_on_a_listed_name,
    listed_breaks,
    unlisted_breaks,
    user_docs,
)

LISTED = listed_breaks(CHANGELOG)


@pytest.mark.parametrize("language", interfaces.OF_THE_BUILD)
def test_documented_names_are_kept(language):
    rows = [line.split("\t") for line in INTERFACE.read_text().splitlines()]
    released = {(name, fact) for of, name, *facts in rows if of == language for fact in facts}
    assert released
    breaks = unlisted_breaks(released, interfaces.OF_THE_BUILD[language](), LISTED)
    assert not breaks, "\n".join(["Restore these, or list them in CHANGELOG.md:", *breaks])


@pytest.mark.parametrize(("language", "code"), list(docs.examples(user_docs(RELEASE))))
def test_a_released_example_runs(language, code, tmp_path):
    source = tmp_path / f"example.{language}"
    source.write_text(code)
    try:
        docs.RUNNERS[language](source)
    except AssertionError as failure:
        if not fails_on_a_listed_name(code, str(failure), LISTED):
            raise
        pytest.skip("the changelog lists the break")
