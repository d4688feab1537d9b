"""The files of a run's folder."""

FORMAT = 2
FORMAT_KEY = "desrun_results_format"

MANIFEST = "run.json"
CONFIG = "config.yaml"
FOLDS = "folds.csv"
PREDICTIONS = "predictions.csv"
GRID = "grid.csv"
RULES = "rules.csv"
DETAILS = (PREDICTIONS, GRID, RULES)
PROBABILITIES_KEY = "probabilities"
# A fold is finished once it has an entry here, so this file is always written last.
CHECKSUMS = "checksums.json"


def probabilities_file(fold: int) -> str:
    """The name of one fold's class probabilities."""
    return f"probabilities-{fold}.npz"
