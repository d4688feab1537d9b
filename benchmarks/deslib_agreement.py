"""How often desrun and DESlib give the same answer, from the same outputs of a weak pool.

The rows are synthetic, so that no two distances are equal: DESlib breaks such ties arbitrarily.
"""

import json
import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import harness

harness.pin_environment()

import numpy as np  # noqa: E402
from deslib_methods import METHODS, parts  # noqa: E402
from sklearn.base import clone  # noqa: E402
from sklearn.datasets import make_classification  # noqa: E402

import desrun  # noqa: E402

N_MEMBERS, DEPTH = 20, 4
OLDER_PROCESSOR = {"NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4 AVX512_ICL AVX512_SPR"}
DRAWING = ("MCB", "APriori", "APosteriori")  # These draw a member unless told otherwise.
WHOLE_SET = ("RRC", "DESKL", "MinimumDifference", "Exponential", "Logarithmic")


def case(name, theirs=None, around=None, **ours):
    """DESlib's class and options, and our selector."""
    options, selector = METHODS[name]
    selector = clone(selector).set_params(**ours)
    return name, options | (theirs or {}), around(selector) if around else selector


def cases():
    for name in METHODS:
        if name in DRAWING:
            yield case(name, {"selection_method": "best"}, selection="best")
        else:
            yield case(name)
    for name in WHOLE_SET:
        yield case(name, {"k": None}, k=None)
    yield case("OLA", {"selection_method": "all"}, selection="all")
    for name, mode in (("DESP", "weighting"), ("DESP", "hybrid"), ("METADES", "hybrid")):
        yield case(name, {"mode": mode}, mode=mode)
    for name in ("DESP", "KNORAE", "KNOP"):
        yield case(name, {"voting": "soft"}, voting="soft")
    yield case("DESKNN", {"more_diverse": False}, more_diverse=False)
    yield case("SingleBest", {"scoring": "f1_macro"}, scoring="f1_macro")
    yield case("StackedClassifier", {"passthrough": True}, passthrough=True)
    for name in ("OLA", "KNORAU"):
        yield case(name, {"DFP": True}, desrun.FIRE)
        yield case(name, {"with_IH": True}, desrun.HardnessShortcut)
        yield case(name, {"knne": True}, desrun.BalancedNeighbourhood)
    yield case("OLA", {"selection_method": "random", "random_state": 0}, selection="random")
    yield case("MCB", {"random_state": 0})


def ensemble(selector, data, outputs):
    model = desrun.DynamicEnsemble(selector, desrun.Precomputed(), random_state=0, n_jobs=1)
    return model.fit(data["X_selection"], data["y_selection"], outputs=outputs)


def main():
    X, y = make_classification(
        3000, 10, n_informative=6, n_classes=5, weights=[0.3, 0.25, 0.2, 0.15], random_state=0
    )
    data = parts((X - X.min(axis=0)) / np.ptp(X, axis=0), y, (1000, 1000))
    listed = list(cases())
    # Both sides start k-means from one seed.
    seed = ensemble(desrun.Majority(), data, data["y_selection"][:, None]).selection_.seed
    seeds = {"DESClustering": {"random_state": seed}}
    asked = [(name, options | seeds.get(name, {})) for name, options, _ in listed]
    with tempfile.TemporaryDirectory() as folder:
        data_path, outputs_path = Path(folder, "data.npz"), Path(folder, "outputs.npz")
        np.savez(data_path, **data)

        def peer(in_order):
            arguments = json.dumps([N_MEMBERS, DEPTH, asked, str(outputs_path), in_order])
            return harness.run_peer("deslib_peer.py", "answers", data_path, arguments)

        with patch.dict(os.environ, OLDER_PROCESSOR):
            elsewhere = peer(in_order=False)
        runs = zip(listed, peer(in_order=False), peer(in_order=True), elsewhere, strict=True)
        outputs = dict(np.load(outputs_path))
    truth = data["y_test"]
    members = np.mean(outputs["test"].argmax(axis=2) == truth[:, None])
    table = harness.Table(
        f"Agreement (%) on 1,000 rows, 5 classes; {N_MEMBERS} trees, {members:.0%} accurate",
        "DESlib",
        "same answer",
        "with its ties in order",
        "DESlib with itself, without AVX",
        "accuracy",
        "DESlib's accuracy",
    )
    for (name, options, selector), released, ordered, older in runs:
        model = ensemble(selector, data, outputs["selection"])
        ours = model.predict(data["X_test"], outputs=outputs["test"])
        shown = (f"{key}={value!r}" for key, value in options.items() if key != "random_state")
        agreements = (ours, released), (ours, ordered), (released, older)
        pairs = (*agreements, (ours, truth), (released, truth))
        shares = (f"{100 * np.mean(np.equal(*pair)):.1f}" for pair in pairs)
        table.row(f"`{name}({', '.join(shown)})`", *shares)


if __name__ == "__main__":
    main()
