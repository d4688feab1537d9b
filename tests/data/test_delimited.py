import numpy as np
import pytest

from desrun.core.errors import InputError

CLEAN = (
    "width,income,city,class\n1.5,1200,Köln,yes\n2.25,30,Lyon,no\n,4500,Köln,yes\n4.75,7,Lyon,no\n"
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": CLEAN.encode("utf-16"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "separate accents": CLEAN.replace("ö", "o\u0308", 1),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200"),
    "thousands spaces": EUROPEAN.replace("1200", "1\u00a0200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "quoted decimal commas": '"' + EUROPEAN.strip().replace(";", '","').replace("\n", '"\n"') + '"',
    "spaces around cells": CLEAN.replace(",", " , "),
    "spaces before quotes": CLEAN.replace(",Lyon", ', "Lyon"'),
    "empty rows": CLEAN.replace("yes\n", "yes\n\n  \n,,,\n"),
    "empty rows from windows": CLEAN.replace("yes\n", "yes\n \n,,,\n").replace("\n", "\r\n"),
    "title": "Survey, spring 2024\n\n" + CLEAN,
    "padded title": "Survey,,,\nYear,2024,,\n,,,\n" + CLEAN,
    "comments": "# made by hand, with care\n" * 300 + CLEAN + "# the end\n",
    "numpy header": "# " + CLEAN,
    "excel hint": "sep=;\n" + EUROPEAN,
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "trailing delimiter below the header": CLEAN.replace("s\n", "s,\n")
    .replace("o\n", "o,\n")
    .replace("class,", "class"),
    **{f"{word} for missing": CLEAN.replace("\n,", f"\n{word},") for word in ("?", "NA", "#N/A")},
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(form, read):
    dataset = read(SAVED[form])
    assert list(dataset.X) == ["width", "income", "city"]
    np.testing.assert_array_equal(dataset.X["width"], [1.5, 2.25, np.nan, 4.75])
    assert dataset.X["income"].tolist() == [1200, 30, 4500, 7]
    assert dataset.X["city"].tolist() == ["Köln", "Lyon"] * 2
    assert dataset.y.tolist() == ["yes", "no"] * 2


@pytest.mark.parametrize(
    ("text", "message", "settled", "first"),
    [
        ("a;class\n5;x\n1,200;y\n", "line 3.*decimal=comma", {"decimal": "comma"}, [5, 1.2]),
        ("a;class\n5;x\n1,200;y\n", "line 3.*thousands=comma", {"thousands": ","}, [5, 1200]),
        ("a;class\n5;x\n1.200;y\n", "line 3.*thousands=point", {"thousands": "point"}, [5, 1200]),
        ("a;b;c\n5;1.1;x\n1,200;2;y\n", "line 3.*thousands", {"thousands": ","}, [5, 1200]),
        ("a,class\n1,x\n\n-,y\n2,y\n", "line 4: '-'.*dataset.missing", {"missing": "-"}, [1]),
        ("a,class\n1,x\ninf,y\n", "line 3.*infinite", {"missing": "inf"}, [1]),
        ("0,1,2\n7,5,0\n8,4,1\n", "line 1.*dataset.header", {"header": True}, [7, 8]),
        ("0,1,2\n7,5,0\n8,4,1\n", "line 1.*dataset.header", {"header": False}, [0, 7, 8]),
        ("a,b,c\ncm,kg,\n1,2,x\n3,4,y\n", "line 2.*header=2", {"header": 2}, [1, 3]),
        ("p,q,r\na,b,c\n1,2,x\n3,4,y\n", "line 2.*skip_rows=1", {"skip_rows": 1}, [1, 3]),
    ],
)
def test_doubt_names_the_line_and_the_option_that_settles_it(text, message, settled, first, read):
    with pytest.raises(InputError, match=message):
        read(text)
    assert read(text, **settled).X.iloc[: len(first), 0].tolist() == first


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "1,2,Lyon\n", "line 6: 3 cells where 4"),
        (CLEAN + "1,2,Lyon,no,5\n", "line 6: 5 cells where 4"),
        ("1,2\n" + "1,2,3,4,x\n5,6,7,8,y\n" * 2, "line 1: 2 cells where 5"),
        ("a,class\n7,5,x\n3,25,y\n4,5,x\n", "line 1: 2 cells where 3"),
        (CLEAN.replace(",no\n", ',"no\n', 1), "line 3: a quote is not closed"),
        (EUROPEAN + "1.5;2;Lyon;no\n", "line 6: '1.5'"),
        ("a,b,side\n" + "y,n,l\nn,y,r\n" * 9 + "a,b,side\n", "line 20.*repeats the header"),
        ("Votes,of,May\na,b,side\n" + "y,n,l\nn,y,r\n" * 9, "line 2.*second header"),
        ("a,class\n" + "1,x\n2,y\n3,x\n4,y\nunknown,x\n" * 9, "line 6: 'unknown'"),
        (CLEAN.replace("Lyon", "Ly\0on"), "line 3 holds a NUL byte"),
        (CLEAN.encode("utf-16-le"), "dataset.encoding=utf-16-le"),
        ("", "no rows"),
        ("a,b,class\n", "no rows"),
        (bytes(range(256)) * 4, "not text"),
    ],
)
def test_a_broken_file_is_refused_at_its_line(text, message, read):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("late", "message"), [("oops", "line 5002: 'oops'"), ('"1,5"', "line 5002.*decimal")]
)
def test_a_fault_far_below_the_top_is_found(late, message, read):
    with pytest.raises(InputError, match=message):
        read("a,class\n" + "1,x\n2,y\n" * 2500 + f"{late},x\n")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_first_accent_far_below_the_top_is_decoded(encoding, read):
    text = "a,class\n" + "1,x\n2,y\n" * 300_000 + "3,não\n"
    assert read(text.encode(encoding)).y[-1] == "não"


def test_other_encodings_are_read_when_named(read):
    dataset = read("a,class\n1,да\n2,нет\n".encode("cp1251"), encoding="cp1251")
    assert dataset.y.tolist() == ["да", "нет"]


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("1,2,x\n3,4,y\n5,6,x\n", ["x1", "x2"], 3),
        (",,,x\n3,4,5,y\n5,6,7,x\n", ["x1", "x2", "x3"], 3),
        ("red,big,x\nred,small,y\nblue,big,x\n", ["x1", "x2"], 3),
        ("hue,size,kind\nred,small,y\nblue,big,x\n", ["hue", "size"], 2),
        ("400,410,class\n0.5,0.2,x\n0.1,0.3,y\n", ["400", "410"], 2),
        ("0,1,2,y\n0.5,0.2,0.1,1\n0.1,0.3,0.2,0\n", ["0", "1", "2"], 2),
        ("a,a,class\n0.5,0.2,x\n0.1,0.3,y\n", ["a", "a (2)"], 2),
        ("  1.5   2  x\n 10.5  30  y\n", ["x1", "x2"], 2),
    ],
)
def test_names_are_told_from_values(text, names, rows, read):
    dataset = read(text)
    assert (list(dataset.X), len(dataset.y)) == (names, rows)


def test_row_names_from_r_and_pandas_are_not_features(read):
    body = "".join(f'"{row + 1}",{row % 3}.5,{row % 2}\n' for row in range(12))
    for header in ('"a","kind"\n', ",a,kind\n"):
        assert list(read(header + body).X) == ["a"]
