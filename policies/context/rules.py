"""From predictions to each arm's exact probability. An arm that is not servable gets 0."""

from collections.abc import Callable

import numpy as np

from policies.arrays import Bools, Floats
from policies.context.prediction import Prediction

P = {"decay": 2.75, "onset": 4.0, "release": 0.4, "power": 2.0, "lead": 0.0}


def auto(prediction: Prediction, servable: Bools) -> Floats:
    score, doubt = np.where(servable, prediction.score, -1e6), prediction.doubt
    gap = score.max(axis=1, keepdims=True) - score
    x = gap * gap / (2.0 * doubt)
    haste = (1.0 + P["release"] * x) / (1.0 + P["onset"] * x)
    weight = np.exp(np.maximum(-P["decay"] * x, -500.0)) * haste**3 * doubt ** P["power"] * servable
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
