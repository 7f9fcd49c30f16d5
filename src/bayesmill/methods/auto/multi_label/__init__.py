"""`auto` for texts with several labels: each label against the rest."""

from bayesmill.methods.auto.multi_label.tuning import fit_multi_label

__all__ = ["fit_multi_label"]
