"""Wilson's interval for a share of some texts. It stays sound for few texts, and for shares near 0 or 1."""

from typing import Any

import numpy as np

_Z = 1.959963984540054  # 95% of a normal distribution lies this close to its mean


def wilson_bound(share: Any, count: Any, errors: float) -> Any:
    """So many standard errors above a share of `count` texts; or below, if that is negative. For numbers or arrays."""
    spread = errors**2 / count
    radius = np.sqrt(spread * (share * (1 - share) + spread / 4))
    return np.clip((share + spread / 2 + np.copysign(radius, errors)) / (1 + spread), 0, 1)


def wilson_interval(share: float, count: float) -> tuple[float, float]:
    """The 95% interval."""
    return float(wilson_bound(share, count, -_Z)), float(wilson_bound(share, count, _Z))
