"""Stored results. This is the only package that knows their layout (docs/results.md)."""

from desrun.store.reading import find_runs, folds_table, load_results
from desrun.store.run import Run, grid_means
from desrun.store.writing import FoldResult, RunWriter, run_folder

__all__ = [
    "FoldResult",
    "Run",
    "RunWriter",
    "find_runs",
    "folds_table",
    "grid_means",
    "load_results",
    "run_folder",
]
