import errno
import json
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from desrun.core.errors import InputError
from desrun.store import FoldResult, Run, RunWriter, find_runs, load_results, run_folder

LABELS = np.array(["None", "NA", "=1+1", "007", 'a,"b"\nc', "d\re"])
SETTINGS = {"dataset": "toy", "method": "m", "protocol": "3fold", "seed": 0, "method.k": 3}


def writer(folder, key="a" * 16, **settings):
    settings = SETTINGS | settings
    return RunWriter(
        run_folder(folder, settings, key),
        config=settings,
        settings=settings,
        provenance=dict.fromkeys(["code_version", "data_checksum", "folds_checksum"], "c"),
        classes=sorted(LABELS.tolist()),
        n_folds=3,
    )


def result(fold):
    return FoldResult(
        scores={"dataset": "123", "fold": fold, "accuracy": 1 / (fold + 3), "n_rules": None},
        rows=np.arange(6) + 6 * fold,
        true=LABELS,
        predicted=LABELS[::-1],
        grid=pd.DataFrame({"k": [1, 2], "accuracy": [0.1 + fold, np.nan]}),
        rules=pd.DataFrame({"rule": [f"@x is {fold}"], "class": ["007"], "weight": [0.5]}),
        probabilities=np.roll(np.eye(6), fold, axis=1),
    )


def fill(run, until=3, restart=False):
    with run.locked(lambda _: not restart):
        for fold in range(run.finished, until):
            run.add(result(fold))
    return Run.open(run.path)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_run_reads_back_as_it_was_written(tmp_path):
    run = fill(writer(tmp_path))
    assert run.complete
    assert run.settings == SETTINGS
    assert run.folds()["accuracy"].tolist() == [1 / 3, 1 / 4, 1 / 5]
    assert run.folds()["dataset"].tolist() == ["123"] * 3
    assert run.predictions()["true"].tolist() == LABELS.tolist() * 3
    pd.testing.assert_frame_equal(run.rules(1), result(1).rules)
    assert run.grid()["accuracy"].dropna().tolist() == [0.1, 1.1, 2.1]


def test_formulas_stay_text_in_a_spreadsheet(tmp_path):
    text = (fill(writer(tmp_path)).path / "predictions.csv").read_text()
    assert text.count("'=1+1") == text.count("=1+1") == 6


@pytest.mark.parametrize("writes", range(21))
def test_a_disk_that_fills_at_any_write_loses_no_finished_fold(tmp_path, monkeypatch, writes):
    expected = contents(fill(writer(tmp_path / "whole")).path)
    allowed = iter(range(writes))
    write_bytes = Path.write_bytes

    def write_until_full(path, content):
        if next(allowed, None) is None:
            write_bytes(path, content[: len(content) // 2])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_until_full)
        with pytest.raises(OSError, match="No space"):
            fill(writer(tmp_path / "cut"))
    finished = max(0, writes - 3) // 6
    runs = find_runs(tmp_path / "cut")
    assert [len(run.predictions()) for run in runs] == [6 * finished] * (finished > 0)
    assert contents(fill(writer(tmp_path / "cut")).path) == expected


def test_a_restart_replaces_every_fold(tmp_path):
    fill(writer(tmp_path))
    run = fill(writer(tmp_path), until=1, restart=True)
    assert not run.complete
    assert run.predictions()["fold"].unique().tolist() == [0]


def test_load_results_has_a_row_a_fold_and_a_column_a_setting(tmp_path):
    fill(writer(tmp_path))
    fill(writer(tmp_path, key="b" * 16, **{"method.k": 5}), until=2)
    results = load_results(tmp_path)
    assert results["method.k"].tolist() == [3, 3, 3, 5, 5]
    assert results["complete"].tolist() == [True] * 3 + [False] * 2
    assert results["run"].nunique() == 2


def test_names_cannot_lead_out_of_the_results_folder(tmp_path):
    folder = run_folder(tmp_path, SETTINGS | {"dataset": "../..", "method": "é" * 300}, "k")
    assert folder.resolve().parents[1] == tmp_path
    assert len(folder.name.encode()) < 255


def test_newer_and_damaged_runs_are_refused_by_name(tmp_path):
    manifest = fill(writer(tmp_path)).path / "run.json"
    manifest.write_text(json.dumps({"desrun_results_format": 3}))
    with pytest.raises(InputError, match="upgrade desrun"):
        find_runs(tmp_path)
    manifest.write_text("{")
    with pytest.raises(InputError, match=manifest.parent.name):
        find_runs(tmp_path)


FILES = ["folds.csv", "predictions.csv", "grid.csv", "rules.csv", "probabilities-2.npz"]
HARMS = {
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-5]),
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "altered": lambda path: path.write_bytes(path.read_bytes()[::-1]),
    "a line less": lambda path: path.write_bytes(path.read_bytes()[:-1].rpartition(b"\n")[0]),
}


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("name", [*FILES, "run.json", "checksums.json"])
def test_damage_is_named_by_readers_and_mended_by_a_rerun(tmp_path, name, harm):
    path = fill(writer(tmp_path)).path
    whole = contents(path)
    HARMS[harm](path / name)
    with pytest.raises(InputError, match=name):
        load_results(tmp_path)
    if harm == "cut" and name in FILES:
        assert Run.inspect(path).finished == 2
    assert contents(fill(writer(tmp_path)).path) == whole


def test_an_edited_score_is_damage(tmp_path):
    folds = fill(writer(tmp_path)).path / "folds.csv"
    folds.write_bytes(folds.read_bytes().replace(b"0.25", b"0.95"))
    assert Run.inspect(folds.parent).finished == 1


def test_scores_come_from_the_stored_predictions_and_probabilities(tmp_path):
    run = fill(writer(tmp_path))
    assert run.probabilities().to_numpy()[6:12].tolist() == result(1).probabilities.tolist()
    assert run.scores(run.measure("recall_NA")).tolist() == [0, 0, 0]
    truth = np.argsort(np.argsort(LABELS))
    squares = [((result(fold).probabilities - np.eye(6)[truth]) ** 2).sum() for fold in range(3)]
    assert run.scores(run.measure("brier")) == pytest.approx(np.array(squares) / 6)


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("resumed_at", [1, 2, 3])
def test_the_folds_rules_may_have_different_columns_or_be_absent(tmp_path, order, resumed_at):
    plain = pd.DataFrame({"rule": ['a,"b"\nc', "=d"], "weight": [0.5, 1.5]})
    wider = pd.DataFrame({"note": ["007"], "rule": ["e"], "weight": [2.5], "member": [3]})
    tables = [[None, plain, wider][at] for at in order]
    for until in (resumed_at, 3):
        with (run := writer(tmp_path)).locked():
            assert run.damaged is None
            for fold in range(run.finished, until):
                run.add(replace(result(fold), rules=tables[fold]))
    stored = Run.open(run.path)
    assert stored.complete
    for fold, table in enumerate(tables):
        found = stored.rules(fold).dropna(axis=1, how="all").to_dict("records")
        assert found == ([] if table is None else table.to_dict("records"))
