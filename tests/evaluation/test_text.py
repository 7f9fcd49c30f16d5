import numpy as np

from bayesmill.cli.evaluation_text import evaluation_text
from bayesmill.evaluation.metrics import Evaluation


def test_chinese_labels_line_up(tally_of):
    tally = tally_of(["IT", "体育新闻"], np.eye(2)[[0, 0, 1, 1, 0]], ["IT", "IT", "体育新闻", "体育新闻", "体育新闻"])
    assert evaluation_text(Evaluation(tally)).split("\n\n")[:2] == [
        "label             precision   recall      F1  support\n"
        "IT                   66.67%  100.00%  80.00%        2\n"
        "体育新闻            100.00%   66.67%  80.00%        3\n"
        "macro average        83.33%   83.33%  80.00%        5\n"
        "weighted average     86.67%   80.00%  80.00%        5",
        "Confusion (rows are true labels, columns predicted)\n"
        "          IT  体育新闻\n"
        "IT         2         .\n"
        "体育新闻   1         2",
    ]


def test_many_classes_fit_a_terminal(tally_of, noisy):
    for classes, most_lines in (22, 75), (119, 155), (10_000, 70):
        lines = evaluation_text(Evaluation(tally_of(*noisy(classes, 600)))).splitlines()
        assert len(lines) <= most_lines
        assert max(map(len, lines)) <= 100


def test_unseen_labels_are_named_and_cannot_control_the_terminal(tally_of):
    text = evaluation_text(Evaluation(tally_of(["a", "b"], [[1, 0]] * 3, ["a", "军事", "\x1b[2J\n"])))
    assert "count as errors (2 of the documents): '\\x1b[2J\\n', '军事'." in text
    assert "\x1b" not in text
