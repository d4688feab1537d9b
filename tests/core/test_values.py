import numpy as np
import pytest

from desrun.core.values import distinct_categories, match_categories, printable

ONES = [True, np.True_, 1, np.int8(1), 1.0, np.float32(1), "1", "1.0", "+1", "True", "TRUE", " 1"]


@pytest.mark.parametrize("stored", ["True", "1", "1.0", "TRUE", 1, True])
def test_every_form_of_one_finds_every_stored_form(stored):
    assert set(match_categories(ONES, ["0", stored, "2"])) == {1}


def test_codes_and_fractions_stay_apart():
    values = ["01", "1", "1.10", "1.1", "10", "yes", "1,000"]
    assert distinct_categories(values) == values
    assert match_categories(["001", 1.5, "Yes"], values).tolist() == [-1, -1, -1]


def test_a_model_that_stored_two_forms_keeps_them_apart():
    assert match_categories([True, 1, "1.0"], ["1", "1.0", "True"]).tolist() == [2, 0, 1]


def test_only_control_characters_are_spelt_out():
    assert printable("a\x1b[2J\x9b\r\u202eb") == r"a\x1b[2J\x9b\r\u202eb"
    assert printable("C:\\é 猫") == "C:\\é 猫"
