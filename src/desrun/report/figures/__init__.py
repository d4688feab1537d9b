"""Which figures a report has, and the numbers in them. Each kind comes as a `Section`."""

from desrun.report.figures.confusion import confusion_section
from desrun.report.figures.curves import curves_section
from desrun.report.figures.standings import cost_picture, rank_section
from desrun.report.figures.sweeps import grid_section, sweep_sections, swept_settings

__all__ = [
    "confusion_section",
    "cost_picture",
    "curves_section",
    "grid_section",
    "rank_section",
    "sweep_sections",
    "swept_settings",
]
