"""From predictions to each arm's exact probability. An arm that is not servable gets 0."""

from collections.abc import Callable

import numpy as np

from policies.arrays import Bools, Floats
from policies.context.prediction import Prediction
from policies.rules.auto import ONSET, RELEASE

# Slower than without context. An arm that trails overall may lead among some visitors, and only
# trying it there can show that a feature matters.
DECAY = 1.75


def auto(prediction: Prediction, servable: Bools) -> Floats:
    """The rule of `Auto`, with a normal belief in the place of the Beta."""
    score, doubt = np.where(servable, prediction.score, -1e6), prediction.doubt
    gap = score.max(axis=1, keepdims=True) - score
    x = gap * gap / (2.0 * doubt)
    haste = (1.0 + RELEASE * x) / (1.0 + ONSET * x)
    weight = np.exp(np.maximum(-DECAY * x, -500.0)) * haste * (haste * doubt) ** 2 * servable
    return np.asarray(weight / np.maximum(weight.sum(axis=1, keepdims=True), 1e-300))


def thompson(prediction: Prediction, servable: Bools) -> Floats:
    return prediction.probability_best(servable)


def random(prediction: Prediction, servable: Bools) -> Floats:
    return np.asarray(servable / np.maximum(servable.sum(axis=1, keepdims=True), 1))


RULES: dict[str, Callable[[Prediction, Bools], Floats]] = {
    "auto": auto,
    "thompson": thompson,
    "random": random,
}
