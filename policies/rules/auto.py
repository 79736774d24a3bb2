from typing import ClassVar, Literal

import numpy as np
from scipy.special import betaln, rel_entr

from policies.base import Policy
from policies.beliefs import Beliefs, Floats

_STRENGTHS = np.array([1.0, 2.0, 4.0, 8.0])


class Auto(Policy):
    """Explore each arm by how plausibly it leads, under a prior learned from all the arms."""

    name: Literal["auto"] = "auto"

    number: ClassVar[int] = 9
    randomised: ClassVar[bool] = True

    def probabilities(self, beliefs: Beliefs) -> Floats:
        shared = ~beliefs.has_prior
        won, lost = beliefs.successes * shared, beliefs.failures * shared
        wins, losses = won.sum(-1, keepdims=True) + 1, lost.sum(-1, keepdims=True) + 1
        rarer = np.minimum(wins, losses)
        a, b = (_STRENGTHS * (count / rarer) for count in (wins, losses))
        fit = betaln(a[..., None] + won[..., None, :], b[..., None] + lost[..., None, :])
        fit = (fit - betaln(a, b)[..., None]).sum(-1)
        fit = np.exp(fit - fit.max(-1, keepdims=True))
        fit /= fit.sum(-1, keepdims=True)
        alpha = np.where(shared, (fit * a).sum(-1, keepdims=True) + won, beliefs.alpha)
        beta = np.where(shared, (fit * b).sum(-1, keepdims=True) + lost, beliefs.beta)
        size = alpha + beta
        mean, rest = alpha / size, beta / size
        x = rel_entr(mean, mean.max(-1, keepdims=True))
        x = size * np.maximum(x + rel_entr(rest, rest.min(-1, keepdims=True)), 0)
        weight = np.exp(-2 * x) / (size * (1 + x) ** 3)
        return np.asarray(weight / weight.sum(-1, keepdims=True))
