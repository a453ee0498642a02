import numpy as np
import polars as pl
import pytest

from realgain.errors import InputError
from realgain.readers.column import Column, class_name


def column(cells, decimal=None):
    return Column(pl.Series("x", cells), "t.csv", decimal=decimal)


@pytest.mark.parametrize(
    ("cells", "decimal", "numbers"),
    [
        (["91.2%", "5 %", "0"], None, [0.912, 0.05, 0]),
        (["0,5", "1.234,5", "−2", "1e-3"], None, [0.5, 1234.5, -2, 0.001]),
        (["1,234", "0.5"], None, [1234, 0.5]),
        (["1,234", "0,125"], None, [1.234, 0.125]),
        (["1,234"], ",", [1.234]),
        (["1,234"], ".", [1234]),
        (["1.234", "12"], ",", [1234, 12]),
        (["1\u00a0234,5", "1'000"], None, [1234.5, 1000]),
        (["TRUE", "no", "Pass", "fail", "1"], None, [1, 0, 1, 0, 1]),
        ([True, False], None, [1, 0]),
        (["1", None, "NA"], None, [1, np.nan, np.nan]),
    ],
)
def test_numbers(cells, decimal, numbers):
    assert column(cells, decimal).is_numeric()
    np.testing.assert_array_equal(column(cells, decimal).numbers(), numbers)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["12", "1,234"], "decimal comma or a thousands separator"),
        (["0.5", "0,5"], "decimal comma"),
        (["91%", "90"], "percent sign in every cell"),
        (["1", "inf"], "not a finite number"),
        ([1.0, -np.inf], "not a finite number"),
        (["1", "(0.5)"], "not a finite number"),
    ],
)
def test_what_is_not_a_number_is_named(cells, message):
    assert not column(cells).is_numeric()
    with pytest.raises(InputError, match=f't.csv, column "x", row 2: .*{message}'):
        column(cells).numbers()


def test_a_class_has_one_spelling():
    assert {class_name(v) for v in (1, 1.0, "1", "1.0", " +1", True, "TRUE", np.int8(1))} == {"1"}
    assert class_name("Yes") == "yes"
    assert class_name("cafe\u0301") == "café"
    assert class_name("9007199254740993") == "9007199254740993"
    for cells in ([10, 2, 10], [10.0, 2.0, 10.0], ["10", "2.0", "1e1"]):
        found = column(cells).classes()
        assert (found.names, found.codes.tolist()) == (["2", "10"], [1, 0, 1])
    assert column([True, None, False]).classes().codes.tolist() == [1, -1, 0]
    assert column([-(2**62), 2**62]).classes().codes.tolist() == [0, 1]
    assert column([0.0, -0.0]).classes().names == ["0"]


def test_levels_keep_their_spelling_and_sort_naturally():
    assert column(["7", "007", "10", None]).levels().names == ["007", "7", "10"]
    assert column(["fold10", "fold2"]).levels().codes.tolist() == [1, 0]


def test_cells_remember_their_rows():
    taken = column([5, 6, 7]).take(np.array([2, -1, 0])).take(np.array([True, True, False]))
    assert taken.texts() == ["7", None]
    assert (taken.place(0), taken.place(1)) == ('t.csv, column "x", row 3', 't.csv, column "x"')
