import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayesmill.corpus.readers.labels import are_plain
from bayesmill.corpus.readers.labels import labels_of as read_cell


def labels_of(read, save, cells, **options):
    return [label for label, _ in read(save("a.tsv", "label\ttext\n" + "".join(f"{c}\tx\n" for c in cells)), **options)]


@pytest.mark.parametrize("labels", [None, "fold"])
def test_only_a_whole_numbers_point_zero_is_dropped(read, save, labels):
    kept = ["1.00", "1.50", "v1.0", "2.1.0", ".0", "01", "1e3"]
    assert labels_of(read, save, ["1.0", "1", "-2.0", "10.0", *kept], labels=labels) == ["1", "1", "-2", "10", *kept]


@given(
    st.lists(
        st.lists(st.sampled_from([*"a1 \t\n[]\u3000\u200b", ".0", "#N/A", "__label__"]), max_size=3).map("".join),
        max_size=2,
    )
)
def test_the_quick_check_passes_only_cells_that_are_their_own_labels(cells):
    assert not are_plain(cells) or [read_cell(cell).names for cell in cells] == [[cell] for cell in cells]


def test_exact_keeps_cells_as_they_are_written(read, save):
    cells = ["1.0", "1", "[0, 5]", "['a']"]
    assert labels_of(read, save, cells, labels="exact") == cells


def test_a_list_of_one_item_is_that_item(read, save):
    cells = ['["a"]', "['b']", "[3]", '["a", "a"]', "[哈哈]", "[x] y"]
    assert labels_of(read, save, cells) == ["a", "b", "3", "a", "[哈哈]", "[x] y"]


def test_a_guard_against_formulas_comes_off_only_in_csv_with_a_byte_order_mark(read, save):
    content = "label,text\n'+,''=1\n'-,'tis\n"
    assert read(save("a.csv", "\ufeff" + content)) == [("+", "'=1"), ("-", "'tis")]
    assert read(save("a.csv", content)) == [("'+", "''=1"), ("'-", "'tis")]
