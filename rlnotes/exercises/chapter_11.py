"""Questions for Chapter 11: policy gradient methods."""

import numpy as np

from rlnotes.actors.exact_gradient import discounted_visits, policy_gradient
from rlnotes.core.types import Floats
from rlnotes.envs import short_corridor
from rlnotes.exact.bellman import action_values
from rlnotes.exercises.cases import Case, Cases, Draw
from rlnotes.exercises.questions import FunctionQuestion, Question, ValueQuestion
from rlnotes.problems.episodes import discounted_returns
from rlnotes.problems.mdp import MDP
from rlnotes.problems.policies import softmax_policy, uniform_policy


def gradient_by_hand() -> Question:
    def gradient(gamma: float) -> Floats:
        rows = [(t, a, t + 1, 1, t * a) for t in (0, 1) for a in (0, 1)]
        two_steps = MDP.from_transitions(rows, gamma=gamma, start=0, terminal=[2])
        features = np.zeros((3, 2, 2))
        features[:2, 1] = np.eye(2)
        return policy_gradient(two_steps, 0, features)

    return ValueQuestion(
        gradient(0.5),
        {
            "The second state is reached at time 1, so its visit is discounted.": gradient(1),
            "That is the slope in the probability. The question asks for θ.": 4 * gradient(0.5),
            "The start distribution belongs in J. The gradient counts every visit.": gradient(0),
        },
        hint="Write J as a function of the two probabilities first.",
    )


def softmax_score() -> Question:
    def right(theta: Floats, phi: Floats, a: int) -> Floats:
        return phi[a] - softmax_policy(phi @ theta, tau=1) @ phi

    def of_the_probability(theta: Floats, phi: Floats, a: int) -> Floats:
        return softmax_policy(phi @ theta, tau=1)[a] * right(theta, phi, a)

    def own_row_only(theta: Floats, phi: Floats, a: int) -> Floats:
        return (1 - softmax_policy(phi @ theta, tau=1)[a]) * phi[a]

    def draw(d: Draw) -> Case:
        size = d.width()
        return d.values(size), d.features(d.n, size), int(d.rng.integers(d.n))

    features = np.array([[1.0, 0], [0.5, 2], [-1, 1]])
    examples = [
        (np.array([0.3, -0.2]), features, 1),
        (np.array([0.0, 0]), features, 2),
        (np.array([2000.0, 500]), features, 0),
        (np.array([-3000.0, 1]), np.array([[1.0, 0], [1, 2]]), 0),
    ]
    return FunctionQuestion(
        Cases("theta, phi, a", examples, draw),
        right,
        {
            "That is the gradient of the probability, not of its logarithm.": of_the_probability,
            "The other actions' features are in the denominator too.": own_row_only,
            "Weight the mean of the features by the policy.": (
                lambda theta, phi, a: phi[a] - phi.mean(axis=0)
            ),
        },
        hint="If you get NaN, subtract the largest preference before taking exponentials.",
    )


def critic_constant() -> Question:
    corridor = short_corridor()
    fair = uniform_policy(corridor)
    # The update is linear in the critic, and the reward is the same for both actions.
    q = action_values(corridor, (~corridor.terminal).astype(float))
    bias = discounted_visits(corridor, fair) @ (fair * q) @ np.array([-0.5, 0.5])
    return ValueQuestion(
        bias,
        {
            "The terminal state is still worth 0, so the error is not the same everywhere.": 0,
            "Check the sign: does this critic make finishing look better or worse?": -bias,
        },
        hint="Which step of an episode leads to a state where the critic has no error?",
    )


def reinforce_bug() -> Question:
    def right(scores: Floats, rewards: Floats, gamma: float) -> float:
        return float(gamma ** np.arange(len(rewards)) * discounted_returns(rewards, gamma) @ scores)

    scores, rewards = np.array([0.5, -0.2, 0.7]), np.array([1.0, 2, 4])
    return FunctionQuestion(
        Cases(
            "scores, rewards, gamma",
            [(scores, rewards, 0.5), (scores, rewards, 1.0), (scores[:2], rewards[1:], 0.9)],
            lambda d: (d.features(d.n), d.values(d.n), d.discount(episodic=True)),
        ),
        right,
        {
            "That has the right mean, but more noise: it credits actions with earlier rewards.": (
                lambda scores, rewards, gamma: discounted_returns(rewards, gamma)[0] * scores.sum()
            ),
        },
        hint="Compare each term with the estimate in the theorem. What is special about γ = 1?",
        planted=lambda scores, rewards, gamma: discounted_returns(rewards, gamma) @ scores,
    )


QUESTIONS = {
    "gradient-by-hand": gradient_by_hand,
    "softmax-score": softmax_score,
    "critic-constant": critic_constant,
    "reinforce-bug": reinforce_bug,
}
