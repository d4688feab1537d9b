"""A rule model as a Python function that needs only the standard library."""

from collections.abc import Sequence

from desrun.fuzzy.export.program import LastStep, Program
from desrun.fuzzy.model import RuleModel

_HEAD = '''"""A fuzzy rule classifier, exported by desrun. It needs only Python."""

from math import exp, isfinite, log


def is_empty(cell):
    """None, and the missing values of numpy and pandas."""
    return cell is None or (not isinstance(cell, str) and str(cell) in ("nan", "<NA>", "NaT"))


def number(cell):
    """The cell as a float, or None if it is missing."""
    if isinstance(cell, str):
        cell = {"": None, "true": 1, "false": 0}.get(cell.strip().lower(), cell)
    return float(cell) if not is_empty(cell) and isfinite(float(cell)) else None


def category(cell, codes, unseen):
    """The category's code, or None if it is missing."""
    if is_empty(cell):
        return None
    text = str(cell).strip(" ")
    return codes.get(text, unseen if text else None)


def predict(row):
    """The prediction and each class's probability, for a dict from column name to cell."""
'''


class PythonProgram(Program):
    """The formulas of a model, in Python."""

    AND, EQUALS = " and ", "=="

    def number(self, value: float) -> str:
        return repr(float(value))

    def label(self, value: object) -> str:
        return repr(value if type(value) in (bool, int, float) else str(value))

    def read_number(self, column: str, may_be_flag: bool) -> str:
        return f"number(row[{column!r}])"

    def read_category(self, column: str, codes: dict[str, int], unseen: int | None) -> str:
        return f"category(row[{column!r}], {codes!r}, {unseen})"

    def is_missing(self, name: str) -> str:
        return f"{name} is None"

    def choose(self, cases: Sequence[tuple[str, str]], otherwise: str) -> str:
        return f"({' '.join(f'{value} if {test} else' for test, value in cases)} {otherwise})"

    def extreme(self, texts: Sequence[str], largest: bool) -> str:
        return f"{'max' if largest else 'min'}({', '.join(texts)})"

    def exp(self, text: str) -> str:
        return f"exp({text})"

    def log(self, text: str) -> str:
        return f"log({text})"


def as_python(model: RuleModel, ids: Sequence[str], last_step: LastStep | None) -> str:
    """The source of a module whose `predict(row)` gives `model`'s answer, after the row's `ids`."""
    program, lines = PythonProgram(model, last_step), []
    for name, text, comment in program.formulas:
        if comment:
            lines.append(f"# {comment}")
        lines.append(f"{name} = {text}")
    results = {name: f"row[{name!r}]" for name in ids} | program.results
    lines += ["return {", *(f"    {name!r}: {text}," for name, text in results.items()), "}"]
    return _HEAD + "".join(f"    {line}\n" for line in lines)
