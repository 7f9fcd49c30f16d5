"""What each stage of a fit adds to the process's memory, at most, in bytes. The factors are measured."""

from bayesmill.counts import Counts
from bayesmill.counts.memory import fits, release_memory, require_memory
from bayesmill.text.stretches import MOST_BYTES, Stretch

_SMALL_ARRAYS = 64 << 20


def require_room(size: int, counts: Counts) -> None:
    """For the next stage. The message asks for enough for the whole fit, so that following it works."""
    if not fits(size + _SMALL_ARRAYS):
        text = Stretch.whole(counts.sample.texts).size + Stretch.whole(counts.examples.sample().texts).size
        whole = for_tuning_set(counts) + for_matrices(counts, text) + 3 * for_table(counts) + (300 << 20)
        if counts.corrections:  # with several labels, common features get a cell for every one
            whole += min(20 * len(counts.keys) * len(counts.labels), 1 << 30)
        whole = max(whole, size + _SMALL_ARRAYS + for_table(counts))
        require_memory(whole, "tuning", "train with --method complement", is_last=True)


def release_after(size: int) -> None:
    """Once so many bytes of texts have been read. What the threads worked in is of no use to the next stage."""
    if size > 16 * MOST_BYTES:
        release_memory()


def for_tuning_set(counts: Counts) -> int:
    size = Stretch.whole(counts.sample.texts).size
    return 8 * size + 1000 * len(counts.sample) + 30 * len(counts.keys) + _for_threads(size, counts)


def for_matrices(counts: Counts, size: int) -> int:
    """Of `size` bytes of texts, with their cells."""
    return 3 * size + 8 * min(size, 12 << 20) + 20 * len(counts.classes) + _for_threads(size, counts)


def for_table(counts: Counts) -> int:
    """Also for the counts' blocks, which are freed before it is made."""
    return 20 * len(counts.classes) + 50 * len(counts.keys)


def _for_threads(size: int, counts: Counts) -> int:
    return 30 * min(size, counts.jobs * MOST_BYTES)
