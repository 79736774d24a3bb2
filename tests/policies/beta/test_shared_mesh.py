import numpy as np
import pytest

from policies.beta import shared_mesh
from policies.beta.posterior import probability_best


@pytest.mark.parametrize(
    "priors",
    [
        [(1, 1)] * 2,
        [(0.5, 0.5)] * 3,
        [(0.001, 0.002), (1, 1)],
        [(300, 9000), (1, 1)],
        [(1e9, 1e9), (1e9 + 1e4, 1e9)],
        [(1, 2)] * 30,
    ],
)
def test_rows_together_agree_with_rows_alone(priors):
    counts = 7 * np.random.default_rng(0).integers(0, 6, (2, 300, len(priors)))
    alpha, beta = counts + np.array(priors, dtype=float).T[:, None]
    alone = [probability_best(a, b) for a, b in zip(alpha, beta, strict=True)]
    np.testing.assert_allclose(shared_mesh.probability_best(alpha, beta), alone, rtol=0, atol=1e-6)


def test_rows_with_nothing_in_common_are_left_to_their_own_meshes():
    alpha, beta = np.random.default_rng(0).uniform(1, 50, (2, 300, 2))
    assert shared_mesh.probability_best(alpha, beta) is None
    assert (probability_best(alpha, beta)[7] == probability_best(alpha[7], beta[7])).all()
