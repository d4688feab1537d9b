import numpy as np
import pytest

from desrun.core.errors import InputError
from desrun.data import read_dataset
from tests.data.tables import WRITERS, assert_same, table_for

DEBRIS = [
    *(bytes([byte]) for byte in b",;\t \n\r\"'{}@%?:\\-#\0\xff9"),
    b"1e999",
    b"9" * 30,
    b"@data",
]


def damaged(raw, rng):
    for _ in range(rng.integers(1, 4)):
        at = int(rng.integers(len(raw) + 1) * rng.choice([1, 0.1]))
        debris = DEBRIS[rng.integers(len(DEBRIS))]
        raw = [
            raw[:at],
            raw[:at] + raw[at + int(rng.integers(1, 40)) :],
            raw[:at] + debris + raw[at:],
            raw[:at] + debris + raw[at + len(debris) :],
            raw.replace(debris, DEBRIS[rng.integers(len(DEBRIS))]),
        ][rng.integers(5)]
    return raw


@pytest.mark.parametrize("kind", WRITERS)
def test_generated_tables_survive_each_format(kind, tmp_path):
    for seed in range(10):
        table = table_for(kind, seed)
        WRITERS[kind](table, tmp_path / "table")
        assert_same(read_dataset(tmp_path / "table"), table)


@pytest.mark.parametrize("kind", WRITERS)
def test_damaged_files_give_data_or_a_one_line_error(kind, tmp_path):
    path = tmp_path / "table"
    WRITERS[kind](table_for(kind, 3), path)
    intact, rng, messages = path.read_bytes(), np.random.default_rng(0), []
    for _ in range(25):
        path.write_bytes(damaged(intact, rng))
        try:
            dataset = read_dataset(path)
        except InputError as error:
            messages.append(str(error))
        else:
            assert len(dataset.X) == len(dataset.y) > 1
            assert not np.isinf(dataset.X.select_dtypes("number")).any(axis=None)
    assert messages
    assert all("table" in message and "\n" not in message for message in messages)
