"""Report which PAPI is in use, what counts here, and what to do next."""

import argparse

import papi


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The command takes none."""


def run(arguments: argparse.Namespace) -> int:
    """Prints the report."""
    print(papi.doctor().rstrip("\n"))
    return 0
