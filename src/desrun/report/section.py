"""A part of a report."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from desrun.report.draw import Picture
from desrun.report.table import ReportTable


@dataclass(frozen=True)
class Section:
    """Figures, then notes on them, then tables.

    Parameters
    ----------
    title : str
    pictures, tables : dict, optional
        By the stem of each one's file.
    notes : sequence of str, optional
    """

    title: str
    pictures: dict[str, Picture] = field(default_factory=dict)
    tables: dict[str, ReportTable] = field(default_factory=dict)
    notes: Sequence[str] = ()

    def __bool__(self) -> bool:
        return bool(self.pictures or self.tables or self.notes)
