"""How often neighbours in a list change places, so that the exposure can be learned.

A settled list shows each arm at one position, and cannot tell a good arm from a good position.
"""

from policies.ranking.exposure import Exposure

MOST = 0.2  # the chance of a swap while the exposure is far less known than it should be
# The standard error that every log exposure should be down to, and after how many lists.
TARGET, BY_LISTS = 0.05, 50_000


def chances(exposure: Exposure, lists: float) -> list[float]:
    """For each position, the chance that its arm changes places with the next. The last has 0."""
    covariance, trials = exposure.covariance.tolist(), exposure.trials.tolist()
    # Where lists are cut short, no swap could teach anything about the positions left out.
    used = [min(count / (trials[0] + 1.0), 1.0) for count in trials]
    doubt = max(covariance[p][p] * share for p, share in enumerate(used))
    if doubt <= 0:
        return [0.0] * len(used)
    behind = (doubt / TARGET**2 * min((lists + 10) / BY_LISTS, 1.0)) ** 3
    chance = MOST * behind / (1 + behind)
    steps = [
        (covariance[p][p] + covariance[p + 1][p + 1] - 2 * covariance[p][p + 1]) * used[p + 1]
        for p in range(len(used) - 1)
    ]
    # Neighbours that are better known than their part of the doubt swap less.
    return [chance * min(max(step, 0.0) * len(steps) / doubt, 1.0) for step in steps] + [0.0]
