"""The results, and their table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from harness.sampling import Figure

COLUMNS = ["C", "Go", "Java", "Python", "pypapi"]


@dataclass(frozen=True)
class Cell:
    measure: str
    column: str
    figure: Figure
    limit: float | None = None  # None is for comparison only
    is_strict: bool = False  # the figure must be below the limit
    decimals: int = 3

    @property
    def is_missed(self) -> bool:
        if self.limit is None:
            return False
        return (
            self.figure.median >= self.limit if self.is_strict else self.figure.median > self.limit
        )

    def __str__(self) -> str:
        text = f"{self.figure.median:.{self.decimals}f}"
        if self.figure.high > self.figure.low:
            text += f" ±{(self.figure.high - self.figure.low) / 2:.{self.decimals}f}"
        if self.limit is not None:
            verdict = "MISSED" if self.is_missed else "met"
            text += f" ({'<' if self.is_strict else '≤'}{self.limit:g} {verdict})"
        return text


@dataclass
class Results:
    cells: list[Cell] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add_times(self, title: str, unit: str, times: Mapping[str, float]) -> None:
        listed = ", ".join(f"{case} {time:,.1f}" for case, time in times.items())
        print(f"  {title}, in {unit}: {listed}", flush=True)

    def __str__(self) -> str:
        texts = {(cell.measure, cell.column): str(cell) for cell in self.cells}
        used = [cell.column for cell in self.cells]
        columns = [name for name in dict.fromkeys([*COLUMNS, *used]) if name in used]
        lines = [["Measure", *columns]]
        for measure in dict.fromkeys(cell.measure for cell in self.cells):
            lines.append([measure, *(texts.get((measure, name), "") for name in columns)])
        targets = [cell for cell in self.cells if cell.limit is not None]
        met = sum(not cell.is_missed for cell in targets)
        summary = f"{met} of {len(targets)} targets met. ± is half the interquartile range."
        return "\n".join([*_markdown(lines), "", summary, *self.notes])


def _markdown(lines: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    ruled = [lines[0], ["-" * width for width in widths], *lines[1:]]
    return ["| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in ruled]
