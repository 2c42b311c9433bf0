"""Questions for Chapter 11: policy gradients, and then proximal policy optimisation."""

from typing import Any

import numpy as np

import rlnotes as rl
from rlnotes.core.types import Bools, Floats
from rlnotes.exercises import PLANTED, Case, Draw, Function, FunctionQuestion, ValueQuestion
from rlnotes.exercises.slips import if_terminated, if_truncated, swapped


def gradient_by_hand() -> ValueQuestion:
    def gradient(gamma: float) -> Floats:
        rows = [(t, a, t + 1, 1, t * a) for t in (0, 1) for a in (0, 1)]
        two_steps = rl.MDP.from_transitions(rows, gamma=gamma, start=0, terminal=[2])
        features = np.zeros((3, 2, 2))
        features[:2, 1] = np.eye(2)
        return rl.policy_gradient(two_steps, 0, features)

    mistakes = {
        "The second state is reached at time 1, so its visit is discounted.": gradient(1),
        "That is the slope in the probability. The question asks for θ.": 4 * gradient(0.5),
        "The start distribution belongs in J. The gradient counts every visit.": gradient(0),
    }
    hint = "Write J as a function of the two probabilities first."
    return ValueQuestion(gradient(0.5), mistakes, hint)


def softmax_score() -> FunctionQuestion:
    def right(theta: Floats, phi: Floats, a: int) -> Floats:
        return phi[a] - rl.softmax_policy(phi @ theta, tau=1) @ phi

    def of_the_probability(theta: Floats, phi: Floats, a: int) -> Floats:
        return rl.softmax_policy(phi @ theta, tau=1)[a] * right(theta, phi, a)

    def own_row_only(theta: Floats, phi: Floats, a: int) -> Floats:
        return (1 - rl.softmax_policy(phi @ theta, tau=1)[a]) * phi[a]

    def draw(d: Draw) -> Case:
        size = d.width()
        return d.values(size), d.features(d.n, size), int(d.rng.integers(d.n))

    features = [[1, 0], [0.5, 2], [-1, 1]]
    overflowing = [([2000, 500], features, 0), ([-3000, 1], [[1, 0], [1, 2]], 0)]
    examples = [([0.3, -0.2], features, 1), ([0, 0], features, 2), *overflowing]
    mistakes = {
        "That is the gradient of the probability, not of its logarithm.": of_the_probability,
        "The other actions' features are in the denominator too.": own_row_only,
        "Weight the mean of the features by the policy.": lambda _, phi, a: phi[a] - phi.mean(0),
    }
    hint = "If you get NaN, subtract the largest preference before taking exponentials."
    return FunctionQuestion(right, mistakes, hint, examples, draw)


def critic_constant() -> ValueQuestion:
    corridor = rl.envs.short_corridor()
    fair = rl.uniform_policy(corridor)
    # The update is linear in the critic, and the reward is the same for both actions.
    q = rl.action_values(corridor, (~corridor.terminal).astype(float))
    bias = rl.discounted_visits(corridor, fair) @ (fair * q) @ np.array([-0.5, 0.5])
    mistakes = {
        "The terminal state is still worth 0, so the error is not the same everywhere.": 0,
        "Check the sign: does this critic make finishing look better or worse?": -bias,
    }
    hint = "Which step of an episode leads to a state where the critic has no error?"
    return ValueQuestion(bias, mistakes, hint)


def reinforce_bug() -> FunctionQuestion:
    def right(scores: Floats, rewards: Floats, gamma: float) -> float:
        returns = rl.discounted_returns(rewards, gamma)
        return float(gamma ** np.arange(len(rewards)) * returns @ scores)

    def draw(d: Draw) -> Case:
        return d.features(d.n), d.values(d.n), d.discount(episodic=True)

    scores, rewards = [0.5, -0.2, 0.7], [1, 2, 4]
    examples = [(scores, rewards, 0.5), (scores, rewards, 1.0), (scores[:2], rewards[1:], 0.9)]
    mistakes = {
        PLANTED: lambda scores, rewards, gamma: rl.discounted_returns(rewards, gamma) @ scores,
        "That has the right mean, but more noise: it credits actions with earlier rewards.": (
            lambda scores, rewards, gamma: rl.discounted_returns(rewards, gamma)[0] * scores.sum()
        ),
    }
    hint = "Compare each term with the estimate in the theorem. What is special about γ = 1?"
    return FunctionQuestion(right, mistakes, hint, examples, draw)


def ppo_fork_forecast() -> ValueQuestion:
    def policy(enter: float, left: float) -> dict[str, dict[str, float]]:
        at_the_gate = {"enter": enter, "stop": 1 - enter}
        return {"gate": at_the_gate, "fork": {"left": left, "right": 1 - left}}

    change = rl.policy_change(rl.envs.fork(), policy(0.1, 0.9), policy(0.5, 0.6))
    right = {"surrogate": change.surrogate, "true": change.new_value}
    gains = {name: value - change.old_value for name, value in right.items()}
    mistakes = {
        "The surrogate is the one that keeps the old visits.": swapped(right),
        "Those are the changes. Add the old policy's return to each.": gains,
    }
    hint = "Find the one-step gain in both states, and weight each by its visits."
    return ValueQuestion(right, mistakes, hint)


def ppo_clip_leak() -> ValueQuestion:
    common, rare, clip = 0.8, 0.2, 0.2
    left_over = 1 - (1 - clip) * common
    mistakes = {
        "The second action is not in the batch, so nothing clips its ratio.": 1 + clip,
        "That is the first action's ratio.": 1 - clip,
        "That is its new probability. Divide by the old one.": left_over,
    }
    hint = "Where does the first action's term go flat, and who gets the probability it lost?"
    return ValueQuestion(left_over / rare, mistakes, hint)


def ppo_still_learning() -> FunctionQuestion:
    def right(ratio: Floats, advantage: Floats, clip: float) -> Bools:
        return np.where(advantage > 0, ratio < 1 + clip, ratio > 1 - clip)

    def draw(d: Draw) -> Case:
        clip, advantage = d.pick(0.05, 0.1, 0.2, 0.3, 0.5), d.values(d.n)
        past_the_corner = d.rng.choice([-0.04, -0.001, 0.001, 0.04, 0.4], d.n)
        ratio = 1 + d.rng.choice([-1, 1], d.n) * (clip + past_the_corner)
        return ratio.round(3), np.where(advantage == 0, 0.001, advantage), clip

    ratios, advantages = np.tile([0.5, 0.75, 1, 1.25, 1.5], 2), np.repeat([2.0, -0.5], 5)
    examples = [(ratios, advantages, c) for c in (0.2, 0.3)]
    mistakes = {
        "A ratio that has moved the wrong way is never clipped.": lambda r, _, c: abs(r - 1) < c,
        "A negative advantage is clipped on the low side.": lambda r, _, c: r < 1 + c,
        "Those are the steps that have stopped.": lambda *case: ~right(*case),
    }
    hint = "Read the two panels of the figure of the clipped term."
    return FunctionQuestion(right, mistakes, hint, examples, draw)


def gae_boundary_bug() -> FunctionQuestion:
    def estimator(cancels: Function = if_terminated, cuts: Function = max) -> Function:
        def estimate(rewards: Floats, v: Floats, v_next: Floats, *rest: Any) -> Floats:
            terminated, truncated, gamma, lam = rest
            advantages, later = np.zeros(len(rewards)), 0.0
            for t in reversed(range(len(rewards))):
                future = 0 if cancels(terminated[t], truncated[t]) else v_next[t]
                carried = 0 if cuts(terminated[t], truncated[t]) else later
                later = advantages[t] = rewards[t] + gamma * future - v[t] + gamma * lam * carried
            return advantages

        return estimate

    def draw(d: Draw) -> Case:
        v, terminated, truncated = d.values(d.n + 1), d.flags(d.n), d.flags(d.n)
        v_next = np.where(terminated | truncated, d.values(d.n), v[1:])
        ends = terminated, truncated
        return d.values(d.n), v[:-1], v_next, *ends, d.discount(episodic=True), d.fraction()

    rewards, v, v_next = [1, 1, 8, 2], [1, 2, 3, 4], [2, 6, 7, 5]
    examples = [(rewards, v, v_next, [0, 0, 1, 0], [0, 1, 0, 0], 0.9, 0.5)]
    mistakes = {
        PLANTED: estimator(cuts=if_terminated),
        "A time limit cuts the sum, but the last state keeps its value.": estimator(cancels=max),
        "Termination must cut the sum too.": estimator(cuts=if_truncated),
    }
    hint = "Ask two questions of each step: is there a future, and is the next row part of it?"
    names = "rewards, v, v_next, terminated, truncated, gamma, lam"
    return FunctionQuestion(estimator(), mistakes, hint, examples, draw, names=names)
