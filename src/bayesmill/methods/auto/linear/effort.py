"""How much the linear views learn, by what it costs. Work is counted in cells that are read."""

from typing import NamedTuple


class Effort(NamedTuple):
    highest_support: int  # a feature needs a document for each doubling of SUPPORT_BYTES, from two up to this
    epoch_limits: tuple[float, float]  # work in a pass, under which there is a second epoch, and a third
    work_a_byte: int  # of SPARE_WORK, reading the texts has used up so much
    few_texts: int  # with fewer there are at least two models, so that every fold is held out


SUPPORT_BYTES = 500_000
SPARE_WORK = 4e8  # that the regressions may take for each fold to have a model of its own
FOLDS_A_MODEL = 3
FREE_WORK, MOST_WORK = 2e9, 8e9  # in a pass. Past the first, a regression learns from ENOUGH_A_CLASS documents
ENOUGH_A_CLASS, LEAST_A_CLASS = 200, 10  # where MOST_WORK pays for fewer than the least, it learns from none

BESIDE_COUNTS = Effort(5, (5e7, 3e7), 40, 20_000)  # the counted views speak for the rare features
ALONE = Effort(2, (1.5e9, 4e7), 0, 50_000)  # with several labels
