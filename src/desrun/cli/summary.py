"""What the terminal says about a finished run."""

import pandas as pd

from desrun.reproduce.published import published_accuracy
from desrun.store import Run


def headline(run: Run) -> str:
    """One line, for a sweep."""
    folds = run.folds()
    rules = f", {folds['n_rules'].mean():.1f} rules" if folds["n_rules"].notna().any() else ""
    bound = " (an upper bound)" if run.settings.get("method.bound") else ""
    return f"accuracy {_percent(folds['accuracy'])}{bound}{rules}"


def summary(run: Run, computed: int) -> str:
    """A few lines, for a single run. `computed` folds are new; the others were stored."""
    settings, folds = run.settings, run.folds()
    pool = f", pool {settings['pool']}" if "pool" in settings else ""
    title = f"{settings['method']} on {settings['dataset']} ({settings['protocol']}{pool}"
    caveat = "  an upper bound: it knows the labels" if settings.get("method.bound") else ""
    rows = {
        "accuracy": _percent(folds["accuracy"]) + caveat,
        "balanced accuracy": _percent(folds["balanced_accuracy"]),
        "macro F1": _percent(folds["macro_f1"]),
    }
    if folds["n_rules"].notna().any():
        rows["rules"] = f"{folds['n_rules'].mean():.1f}"
    if "majority_accuracy" in folds:
        rows["pool's majority vote"] = _percent(folds["majority_accuracy"])
        rows["pool's oracle"] = f"{_percent(folds['oracle_accuracy'])}  an upper bound"
    if (best := _best_on_test(run.grid())) is not None:
        rows["best-on-test"] = f"{100 * best:.2f} %  chosen with the test rows, so optimistic"
    if run.provenance["data_source"] == "catalogue" and (figure := published_accuracy(settings)):
        rows["published"] = f"{figure.percent:.2f} %  {figure.source}"
    if settings.get("scaling") == "thesis":
        rows["scaling"] = "the thesis's: the ranges include the test rows"
    fit, predict = folds["fit_seconds"].mean(), folds["predict_seconds"].mean()
    rows["seconds a fold"] = f"{fit:.3f} to fit, {predict:.3f} to predict"

    lines = [f"{title}, seed {settings['seed']})"]
    lines += [f"  {name:21} {value}" for name, value in rows.items()]
    if stored := run.n_folds - computed:
        lines.append(f"{stored} of {run.n_folds} folds were already stored; force=true recomputes")
    return "\n".join([*lines, f"Results: {run.path}"])


def _best_on_test(grid: pd.DataFrame | None) -> float | None:
    """The best mean accuracy of a setting that every fold has, as Vriesmann reports it."""
    if grid is None or "tuning_accuracy" not in grid or grid["fold"].is_unique:
        return None
    searched = list(grid.columns.difference(["fold", "tuning_accuracy", "accuracy"]))
    scores = grid.groupby(searched)["accuracy"].agg(["mean", "size"])
    return float(scores["mean"][scores["size"] == scores["size"].max()].max())


def _percent(fractions: pd.Series) -> str:
    spread = f" ± {100 * fractions.std():.2f}" if len(fractions) > 1 else ""
    return f"{100 * fractions.mean():.2f}{spread} %"
