"""Counts a piece of real work with the events that this machine offers."""

import random

import papi


def main() -> None:
    """Sorts half a million numbers, and prints what that cost."""
    generator = random.Random(1)
    with papi.measure() as counts:
        numbers = sorted(generator.random() for _ in range(500_000))
    print(f"Python: sorting {len(numbers):,} numbers")
    for event, count in counts.items():
        print(f"  {event:<24}{count:>16,}")


if __name__ == "__main__":
    main()
