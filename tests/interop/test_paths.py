import pytest

from bayesmill.interop.paths import place_in, plain_path


@pytest.mark.parametrize(
    ("given", "plain"),
    [
        ("file:///a/b", "/a/b"),
        ("file:/a", "/a"),
        ("file:///C:/a", "C:/a"),
        ("a/file:", "a/file:"),
    ],
)
def test_the_file_scheme_is_dropped(given, plain):
    assert plain_path(given) == plain


def test_a_place_is_found_under_any_name(here):
    (here / "link").symlink_to("model")
    assert place_in("model", f"file://{here}/link/more/labels") == "more/labels"
    assert place_in("model/", "./model") == "."
    assert place_in("model", "models") is None
