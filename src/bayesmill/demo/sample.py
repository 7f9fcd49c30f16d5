"""Where the sample lies in the installed package, and how to get a copy."""

from pathlib import Path

from bayesmill.corpus import storage, write_aside
from bayesmill.errors import BayesmillError

TRAIN = Path(__file__).with_name("train.tsv")
TEST = Path(__file__).with_name("test.tsv")
REVIEWS = Path(__file__).with_name("reviews.jsonl")  # with several labels for a text
SENTENCE = "球队在决赛最后一分钟进球，夺得联赛冠军"  # in neither file


def copy_sample(folder: str, multi_label: bool = False) -> list[Path]:
    """These are common names, so a file of the user's own is never replaced."""
    copies = {
        Path(folder, source.name): source.read_bytes() for source in ([REVIEWS] if multi_label else [TRAIN, TEST])
    }
    for copy, content in copies.items():
        if copy.exists() and not (copy.is_file() and copy.read_bytes() == content):
            raise BayesmillError(f"{copy} already exists: give --copy-to another folder")
    storage.make_folder(str(Path(folder)))
    for copy, content in copies.items():
        with write_aside(str(copy)) as file:
            file.write(content)
    return list(copies)
