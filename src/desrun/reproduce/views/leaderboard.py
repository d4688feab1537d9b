"""The leaderboard: the ordinary report's summary, diagram and scores, of one sweep's runs."""

from desrun.report.document import Report
from desrun.report.results import Results
from desrun.reproduce.views.page import Part, Picture
from desrun.reproduce.views.sheet import Sheet


def leaderboard(sheet: Sheet) -> list[Part]:
    if not sheet.results:
        return []
    runs = {result.run.path: result.run for _, result in sheet.results}
    report = Report(Results(list(runs.values())))
    tables = [report.readable[name] for name in ("summary", "scores") if name in report.readable]
    return [*(Picture(name, svg) for name, svg in report.diagrams.items()), *tables]
