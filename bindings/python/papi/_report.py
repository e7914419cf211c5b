"""Reports of named regions."""

from __future__ import annotations

import os

from papi import _papi
from papi._errors import PapiError
from papi._imports import importing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


@_papi.idiom
class Report(_papi.Report):
    """What a recorder held at one moment, from Recorder.report() or Report.read().

    Printing it gives its table. It never changes, outlives the recorder, and is closed when it is
    dropped.
    """

    __slots__ = ("__weakref__",)

    @staticmethod
    def read(*paths: str | os.PathLike[str], across_runs: bool = False) -> Report:
        """Merges JSON reports, such as those of MPI ranks, or fails naming a file that is unfit.

        Files of different runs are refused, unless across_runs is set.
        """
        with importing:
            from papi._reports.merging import Merger

        merger = Merger()
        for path in paths:
            merger.add(os.fsdecode(path))
        report = merger.finish(across_runs=across_runs)
        assert isinstance(report, Report)
        return report

    def write(self, /, path: str | os.PathLike[str]) -> str:
        """Writes a file whole or not at all, and gives its path.

        It is CSV for .csv, the page of html() for .html, the table for .txt, and otherwise JSON.
        {rank} and {pid} in the path are filled in. Under an MPI launcher, a path with no {rank}
        gets one, so that run.json becomes run.rank3.json.
        """
        name = os.fsdecode(path)
        if name.lower().endswith((".html", ".htm")):
            return self._write_page(name, self.html())
        return super().write(name)

    def html(self) -> str:
        """Gives the report as one self-contained page with charts."""
        with importing:
            from papi._pages.report import render

        return render(self)

    def to_pandas(self, *, totals: bool = False) -> Any:
        """Gives the rows, or else each region's total, as a data frame. It needs pandas.

        It has the CSV's columns, and so one for each event, work count and metric.
        """
        with importing:
            from papi._pages.notebook import report_frame

        return report_frame(self, totals)

    def _repr_html_(self) -> str | None:
        with importing:
            from papi._pages.notebook import report_table

        try:
            return report_table(self)
        except PapiError:  # It is closed, which repr says.
            return None

    def __str__(self) -> str:
        return self.table()

    def __repr__(self) -> str:
        try:
            return f"<papi.Report of {', '.join(self.events()) or 'no events'}>"
        except PapiError:
            return "<papi.Report, closed>"
