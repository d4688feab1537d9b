import numpy as np
import pandas as pd
import pytest

from desrun.core.errors import InputError
from desrun.data import read_dataset


def test_a_file_large_enough_for_threads_reads_as_it_was_written(tmp_path):
    rng = np.random.default_rng(0)
    n_rows = 120_000
    table = pd.DataFrame(rng.normal(size=(n_rows, 4)).round(6)).add_prefix("f")
    # Sorted, so that each block of the file meets other words.
    table["site"] = np.sort(rng.choice(["a, b", "süd", "two\nlines", "west"], n_rows))
    table["class"] = np.sort(rng.choice(["no", "None", "yes"], n_rows))
    path = tmp_path / "large.csv"
    table.to_csv(path, index=False)
    assert path.stat().st_size > 4_000_000
    dataset = read_dataset(path)
    assert dataset.y.tolist() == table["class"].tolist()
    assert dataset.X["site"].tolist() == table["site"].tolist()
    assert np.array_equal(dataset.X.iloc[:, :4], table.iloc[:, :4])

    with path.open("a") as file:
        file.write("1,2,3\n1,2,3,4,west,yes\n")
    with pytest.raises(InputError, match="3 cells where 6"):
        read_dataset(path)
