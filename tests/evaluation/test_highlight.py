from bayesmill.evaluation.highlight import excerpt, highlight
from bayesmill.model.explanation import Contribution


def test_overlapping_evidence_adds_and_the_text_is_kept_whole():
    evidence = [(3.0, [(0, 2)]), (1.0, [(1, 2)]), (-4.0, [(5, 6), (6, 7)]), (0.01, [(2, 3)])]
    pieces = highlight("央行发布😀报告", [Contribution("", weight, spans) for weight, spans in evidence])
    assert pieces == [("央", 0.75), ("行", 1.0), ("发布😀", 0.0), ("报告", -0.5)]


def test_no_evidence_marks_nothing():
    assert highlight("abc", []) == [("abc", 0.0)]
    assert excerpt(highlight("", []), 10) == []


def test_an_excerpt_surrounds_the_evidence():
    pieces = highlight("a" * 100 + "word" + "b" * 100, [Contribution("word", 1.0, [(100, 104)])])
    assert excerpt(pieces, 10) == [("…", 0), ("aaa", 0), ("word", 1), ("bbb", 0), ("…", 0)]
    assert excerpt(pieces, 204) == pieces
