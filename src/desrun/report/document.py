"""A whole report, and each form in which it is shown."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from desrun.report import notes, page, paper
from desrun.report.contents import Contents
from desrun.report.draw import Picture
from desrun.report.folder import write_folder
from desrun.report.measuring import factor
from desrun.report.table import ReportTable, to_csv, to_frame, to_latex, to_markdown, to_terminal
from desrun.report.table.plain import markdown_text
from desrun.report.wording import count

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS_AT_A_GLANCE = 24


class Report:
    """Tables, significance tests and figures of stored results. `make_report` makes one.

    A notebook shows its scores, summaries and rank diagrams; `print` shows what the terminal does.
    DataFrames name methods and datasets by their ids, and hold figures as the tables show them,
    so accuracy is in percent.

    Parameters
    ----------
    contents : Contents

    Attributes
    ----------
    scores : DataFrame
        The first measure's means, as datasets by methods. Bounds and incomplete runs are left out.
    summary : DataFrame
        One row a method: its mean rank, mean score, wins and times.
    tables : dict of DataFrame
        Every table, as its CSV file has it, by the stem of that file.
    figures : dict of matplotlib.figure.Figure
        Every figure, by the stem of its files. They are drawn when this is first read.
    notes : list of str
        The settings, and whatever a reader must know before comparing the scores.
    """

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._first = contents.standings[0]

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The first measure's means, as datasets by methods."""
        first = self._first
        methods = [method for method in first.methods if method in first.scores]
        return factor(first.measure) * first.scores[methods].rename_axis("dataset")

    @property
    def summary(self) -> pd.DataFrame:
        """One row a method."""
        return self.tables["summary"]

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, indexed by the columns that name its rows."""
        return {
            name: to_frame(table).set_index(table.names[: table.labels])
            for name, table in self._contents.tables.items()
        }

    @property
    def figures(self) -> "dict[str, Figure]":
        """Every figure."""
        return {name: picture.figure for name, picture in self._pictures().items()}

    @property
    def notes(self) -> list[str]:
        """The notes under the tables of scores."""
        results = self._first.results
        cautions = [note for each in self._contents.standings for note in notes.cautions(each)]
        return [*notes.setup(results), *dict.fromkeys(cautions), *notes.format_1(results)]

    def terminal(self, width: int = 120) -> str:
        """The scores, the summary, and whichever other tables can be taken in at a glance.

        Parameters
        ----------
        width : int, default=120
            Wider tables are split.
        """
        return "\n".join(
            to_terminal(table, width)
            for name, table in self._printed().items()
            if name.startswith(("scores", "summary"))
            or (name != "times" and len(table.rows) <= _MOST_ROWS_AT_A_GLANCE)
        )

    def markdown(self) -> str:
        """The tables, as GitHub's Markdown."""
        return "\n".join(map(to_markdown, self._printed().values()))

    def latex(self) -> str:
        """The tables, as LaTeX floats labelled ``tab:scores`` and so on."""
        floats = (to_latex(table, f"tab:{name}") for name, table in self._printed().items())
        return "% Needs \\usepackage{booktabs}.\n" + "\n".join(floats)

    def csv(self) -> str:
        """The table of scores. With several measures, a first column says whose each row is."""
        contents = self._contents
        frames = {
            standings.measure.name: to_frame(contents.tables[f"scores{suffix}"])
            for standings, suffix in zip(contents.standings, contents.suffixes, strict=True)
        }
        stacked = pd.concat(frames, names=["measure", None])
        return to_csv(stacked.reset_index("measure", drop=len(frames) == 1))

    def html(self) -> str:
        """One web page with every table and figure."""
        return page.html_page(self._title(), self._contents.sections)

    def write(self, folder: str | Path, pdf: bool = False) -> Path:
        """Write the web page, the Markdown and LaTeX reports, and every table and figure.

        Parameters
        ----------
        folder : str or Path
            An earlier report there is replaced. No other file is overwritten.
        pdf : bool, default=False
            Also run pdflatex, to make report.pdf. If that fails, the other files are written and
            an InputError says why.

        Returns
        -------
        Path
            The web page.
        """
        folder = Path(folder).expanduser()
        files = self._files()
        try:
            if pdf:
                files["report.pdf"] = paper.compiled(files)
        finally:
            write_folder(folder, files)
        return folder / "report.html"

    def __repr__(self) -> str:
        return f"<Report of {self._title()}>"

    def __str__(self) -> str:
        return self.terminal()

    def _repr_html_(self) -> str:
        tables = self._contents.readable
        scores = [tables[name] for name in tables if name.startswith(("scores", "summary"))]
        return page.notebook_view(scores, self._contents.rank_sections)

    def _title(self) -> str:
        results = self._first.results
        return (
            f"{count(len(results.methods), 'method')} on {count(len(results.datasets), 'dataset')}"
        )

    def _printed(self) -> dict[str, ReportTable]:
        return {
            name: table for name, table in self._contents.readable.items() if name != "settings"
        }

    def _pictures(self) -> dict[str, Picture]:
        sections = self._contents.sections
        return {name: picture for each in sections for name, picture in each.pictures.items()}

    def _files(self) -> dict[str, bytes]:
        contents, pictures = self._contents, self._pictures()
        images = (f"\n![{markdown_text(p.caption)}]({name}.svg)\n" for name, p in pictures.items())
        texts = {
            "report.html": self.html(),
            "report.md": self.markdown() + "".join(images),
            "report.tex": paper.document(self._title(), contents.sections),
        }
        for name, table in contents.tables.items():
            texts[f"{name}.tex"] = to_latex(contents.readable[name], f"tab:{name}")
            texts[f"{name}.csv"] = to_csv(table)
        texts |= {f"{name}.svg": picture.svg for name, picture in pictures.items()}
        files = {name: text.encode() for name, text in texts.items()}
        return files | {f"{name}.pdf": picture.pdf for name, picture in pictures.items()}
