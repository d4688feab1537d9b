"""Reading 500,000 rows as CSV, KEEL and ARFF, beside pandas.read_csv on the same rows."""

import tempfile
from functools import partial
from pathlib import Path

import harness
import numpy as np
import pandas as pd
import pyarrow

from desrun.data import read_dataset

ROWS = 500_000


def tables():
    rng = np.random.default_rng(0)
    decimals = pd.DataFrame(rng.normal(size=(ROWS, 20)).round(4)).add_prefix("f")
    integers = pd.DataFrame(rng.integers(16, size=(ROWS, 16))).add_prefix("f")
    words = pd.DataFrame(rng.choice(["north", "south", "east", "west"], (ROWS, 6))).add_prefix("w")
    gapped = decimals.iloc[:, :10].mask(rng.random((ROWS, 10)) < 0.02)
    label = {"class": rng.choice(["yes", "no", "maybe"], ROWS)}
    yield "20 decimals", decimals.assign(**label)
    yield "16 small integers", integers.assign(**label)
    yield "10 decimals with gaps, 6 words", gapped.join(words).assign(**label)
    yield "the same, with accents", gapped.join(words.replace("south", "südlich")).assign(**label)


def files(frame):
    body = frame.to_csv(index=False, header=False, na_rep="?")
    declared = "@relation rows\n" + "".join(
        f"@attribute {name} real\n"
        if pd.api.types.is_numeric_dtype(column)
        else f"@attribute {name} {{{', '.join(column.unique())}}}\n"
        for name, column in frame.items()
    )
    roles = f"@inputs {', '.join(frame.columns[:-1])}\n@outputs class\n"
    yield "CSV", ",".join(frame.columns) + "\n" + body
    yield "KEEL", declared + roles + "@data\n" + body
    yield "ARFF", declared + "@data\n" + body


def main():
    table = harness.Table(
        f"Reading {ROWS:,} rows, detection and checks included",
        *("columns", "format", "threads", "desrun (s)", "pandas.read_csv (s)", "time ratio"),
    )
    with tempfile.TemporaryDirectory() as folder:
        for columns, frame in tables():
            for kind, text in files(frame):
                path = Path(folder) / kind
                path.write_text(text, encoding="utf-8")
                plain = partial(pd.read_csv, Path(folder) / "CSV", na_values="?")
                for threads in (1, 2):
                    pyarrow.set_cpu_count(threads)
                    pd.set_option("mode.max_threads", threads)
                    theirs = harness.best_seconds(plain)
                    ours = harness.best_seconds(partial(read_dataset, path))
                    table.row(columns, kind, threads, ours, theirs, ours / theirs)


if __name__ == "__main__":
    harness.pin_environment()
    main()
