"""All that a stored run can be asked, as plain JSON values."""

import json


def contents(run):
    tables = {
        "folds": run.folds(),
        "predictions": run.predictions(),
        "probabilities": run.probabilities(),
        "grid": run.grid(),
        **{f"rules {fold}": run.rules(fold) for fold in range(run.finished)},
    }
    found = {
        name: None if table is None else table.to_dict("list") for name, table in tables.items()
    }
    facts = ("settings", "provenance", "classes", "n_folds", "finished")
    return json.loads(json.dumps(found | {name: getattr(run, name) for name in facts}))
