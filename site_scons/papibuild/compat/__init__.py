"""Checks that the checkout keeps what the released commit offered, and opens what it stored.

Each comparison gives the breaks that it finds as lines of text.
"""

from papibuild.layout import Layout


def check(layout: Layout) -> None:
    from papibuild.compat import runner  # Other targets run without its libraries.

    runner.check(layout)
