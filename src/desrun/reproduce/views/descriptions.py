"""The tables that describe data and settings. They need no runs, and no data."""

from desrun.data.catalogue import catalogue
from desrun.report.naming import shown
from desrun.report.table import Cell, Heading, Number, ReportTable
from desrun.reproduce.views.page import Part
from desrun.reproduce.views.sheet import Sheet

_FACTS = ("dataset", "rows", "features", "classes")
_RANDOMFIS = {
    "n_terms": "terms for each numeric column",
    "partition": "where the terms peak; tukey is at the minimum, median and maximum",
    "negation": "whether a condition may negate a term",
    "max_conditions": "conditions in a rule, at most",
    "support": "the share of rows on which a premise must fire",
    "similarity": "of two premises more alike than this, one is dropped",
    "pcd": "keep a premise only if one class holds most of its firing; auto: with two classes",
    "r": "bootstraps for each member",
    "subspace_size": "columns for each bootstrap; auto is floor(log2(columns) + 1)",
    "gamma": "each member draws rows ** gamma rows; auto is 0.8 for two classes, 0.9 for more",
    "s": "members; auto is 7 for two classes, 15 for more",
    "combination": "how the members are joined",
}


def datasets(sheet: Sheet) -> list[Part]:
    """Each dataset's size and source."""
    rows = [[*_facts(name), catalogue()[name].credit] for name in sheet.datasets]
    return [ReportTable("The datasets as desrun reads them", [*_FACTS, "source"], rows)]


def splits(sheet: Sheet) -> list[Part]:
    """How each dataset is split and scaled, and the size of its pool."""
    rows: list[list[Cell]] = []
    for name, config in sheet.configs.items():
        pool, settings = config["pool"], [config[key] for key in ("selection_set", "scaling")]
        sizes = _whole(pool["n_features"]), _whole(pool["n_members"])
        rows.append([*_facts(name), _split(name, config["dataset"]["protocol"]), *settings, *sizes])
    header = [*_FACTS, "split", "selection set", "scaling", "subspace size", "subspace members"]
    note = (
        "Members are 1-NN. Bagging has 10, each on 66% of the pool's rows. half: the selection set "
        "is half of the training rows, unless the split gives one. train: the pool's own rows."
    )
    return [ReportTable("The datasets as desrun runs them", header, rows, notes=[note])]


def clusters(sheet: Sheet) -> list[Part]:
    """The number of clusters for each dataset."""
    rows = [[*_facts(name), _whole(catalogue()[name].classes)] for name in sheet.datasets]
    note = "k-means on the selection set, with one cluster for each class."
    return [ReportTable("Clusters", [*_FACTS, "clusters"], rows, notes=[note])]


def settings(sheet: Sheet) -> list[Part]:
    """RandomFIS's parameters and what they mean."""
    method = next(iter(sheet.configs.values()))["method"]
    rows = [[key, shown(method[key]), meaning] for key, meaning in _RANDOMFIS.items()]
    return [ReportTable("The settings of method=randomfis", ["setting", "value", "meaning"], rows)]


def search(sheet: Sheet) -> list[Part]:
    """The rows and columns that each gamma draws on each dataset."""
    gammas = sheet.axes["method.gamma"]
    rows: list[list[Cell]] = []
    for name, config in sheet.configs.items():
        entry, folds = catalogue()[name], config["protocol"]["folds"]
        training = sum(entry.rows) * (folds - 1) // folds
        drawn = [_whole(int(training ** float(gamma))) for gamma in gammas]
        rows.append([name, _whole(training), *drawn, _whole(len(entry.feature_names).bit_length())])
    method = next(iter(sheet.configs.values()))["method"]
    sizes = ", ".join(map(str, [*method["also_s"], method["s"]]))
    header: list[Heading] = ["dataset", "training rows"]
    header += [*(("rows a member", f"γ={gamma}") for gamma in gammas), "columns a bootstrap"]
    note = f"Each gamma is tried with s = {sizes}, joined by mean, vote and fusion."
    return [ReportTable("What each gamma means on each dataset", header, rows, notes=[note])]


def _facts(name: str) -> list[Cell]:
    entry = catalogue()[name]
    return [name, *map(_whole, (sum(entry.rows), len(entry.feature_names), entry.classes))]


def _split(name: str, protocol: str) -> str:
    entry = catalogue()[name]
    if protocol != "predefined":
        return protocol
    parts = zip(entry.rows, ("train", "test", "selection"), strict=False)
    sizes = ", ".join(f"{n} {part}" for n, part in parts)
    return f"{entry.folds} × {sizes}" if entry.folds > 1 else sizes


def _whole(value: int) -> Number:
    return Number(value, ".0f")
