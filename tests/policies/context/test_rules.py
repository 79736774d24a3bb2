import numpy as np
import pytest

from policies.context.posterior import Posterior, Prior, solve
from policies.context.prediction import Prediction
from policies.context.rules import RULES
from policies.context.sums import Sums


def beliefs(generator, contexts, arms):
    """With spreads that differ a thousandfold, as a leader's and a new arm's do."""
    spread = 10 ** generator.uniform(-4, -1, (contexts, arms))
    score = 0.5 + spread * generator.normal(size=spread.shape)
    servable = generator.random(spread.shape) < 0.7
    servable[:, 0] = True
    return Prediction(score, spread**2, spread**2), servable


@pytest.mark.parametrize("rule", RULES)
def test_probabilities_add_up_over_the_servable_arms_whatever_the_batch(rule):
    prediction, servable = beliefs(np.random.default_rng(0), 200, 6)
    shares = RULES[rule](prediction, servable)
    np.testing.assert_allclose(shares.sum(axis=1), 1.0)
    assert (shares >= 0).all()
    assert not shares[~servable].any()
    alone = Prediction(prediction.score[:1], prediction.variance[:1], prediction.doubt[:1])
    np.testing.assert_allclose(RULES[rule](alone, servable[:1]), shares[:1])
    assert not RULES[rule](alone, np.zeros((1, 6), dtype=bool)).any()


@pytest.mark.parametrize("arms", [2, 12])
def test_the_quadrature_agrees_with_sampling(arms):
    generator = np.random.default_rng(1)
    prediction, servable = beliefs(generator, 10, arms)
    draws = generator.normal(prediction.score, np.sqrt(prediction.doubt), (40_000, 10, arms))
    draws = np.where(servable, draws, -np.inf)
    highest = draws.max(axis=2, keepdims=True)
    sampled, (best, loss) = (draws == highest).mean(axis=0), prediction.comparison(servable)
    np.testing.assert_allclose(RULES["thompson"](prediction, servable), sampled, atol=0.012)
    np.testing.assert_allclose(best, sampled, atol=0.01)
    error = loss - np.maximum(highest.mean(axis=0) - prediction.score, 0.0)
    assert (np.abs(error) < 0.03 * highest.std(axis=0)).all()


def test_the_posterior_is_that_of_the_joint_regression():
    generator, size, arms, count = np.random.default_rng(2), 40, 3, 60
    shared, own = (each @ each.T / 80 for each in generator.normal(size=(2, size, 80)))
    design, rewards = generator.normal(size=(count, size)), generator.random(count)
    design[:, 0], shown, ones = 1.0, generator.integers(arms, size=count), np.ones(count)
    sums, prior = Sums.empty(size), Prior.of(shared, own, centre=0.3, square=0.6, noise=0.5)
    sums.add(design, np.column_stack([ones, shown, 0 * ones, ones, rewards, rewards**2]))
    posterior = Posterior(prior, [solve(prior, sums, arm, 1.0) for arm in range(arms)], sums)

    joint = (np.eye(arms)[shown][:, :, None] * design[:, None]).reshape(count, -1)
    before = np.kron(np.ones((arms, arms)), shared) + np.kron(np.eye(arms), own)
    after = np.linalg.inv(np.linalg.inv(before) + joint.T @ joint / 0.5)
    probe = np.kron(np.eye(arms), design[:1])
    mean = 0.3 + probe @ after @ joint.T @ (rewards - 0.3) / 0.5
    np.testing.assert_allclose(design[0] @ posterior.coefficients, mean)
    np.testing.assert_allclose(
        posterior.variances(design[:1])[0][0], np.diag(probe @ after @ probe.T)
    )
