"""Questions for Chapter 12: replay and distributions of returns, and then continuous control."""

import itertools
import math
from functools import partial

import numpy as np

import rlnotes as rl
from rlnotes.core.types import Floats
from rlnotes.exercises import PLANTED, Case, Draw, FunctionQuestion, ValueQuestion


def replay_resting_point() -> ValueQuestion:
    def rest(power: float) -> float:
        return float(8 / (1 + (4 / 1) ** (1 / power)))

    omega, beta = 1.0, 0.5
    mistakes = {
        "That is the mean, which needs the full correction.": rest(1),
        "That is the answer without any weights.": rest(1 + omega),
        "The update has a factor δ of its own, besides the priority.": rest(omega * (1 - beta)),
    }
    hint = "Each error pulls with its size to the power 1 + ω(1 − β). Balance the pulls."
    return ValueQuestion(rest(1 + omega * (1 - beta)), mistakes, hint, decimals=2)


def categorical_target_by_hand() -> ValueQuestion:
    atoms, p, reward, gamma = np.array([0.0, 2, 4]), np.array([0.5, 0.25, 0.25]), 1.5, 0.75
    moved, shrunk_last = reward + gamma * atoms, gamma * (reward + atoms)
    project = partial(rl.categorical_projection, probabilities=p, atoms=atoms)
    mistakes = {
        "The discount shrinks the atoms before the reward is added.": project(shrunk_last),
        "The discount is missing.": project(reward + atoms),
        "That projects the mean, and loses the shape.": project([moved @ p], probabilities=[1]),
    }
    hint = "The masses move to 1.5, 3 and 4.5. The nearer atom gets the larger share."
    return ValueQuestion(project(moved), mistakes, hint)


def projection_bug() -> FunctionQuestion:
    def leaky(values: Floats, probabilities: Floats, atoms: Floats) -> Floats:
        kept = probabilities * ~np.isin(values.clip(atoms[0], atoms[-1]), atoms)
        return rl.categorical_projection(values, kept / kept.sum(), atoms) * kept.sum()

    def rescaled(values: Floats, probabilities: Floats, atoms: Floats) -> Floats:
        result = leaky(values, probabilities, atoms)
        return result / result.sum()

    def draw(d: Draw) -> Case:
        # These gaps are exact in binary, so that a value on an atom is exactly on it.
        gap, count = d.pick(0.25, 0.5, 1.0, 2.0, 8.0), d.width() + 1
        atoms = d.pick(-10, -0.5, 0, 3) + gap * np.arange(count)
        values = atoms[0] + gap * d.rng.integers(-8, 8 * count, d.n) / 8
        values = np.where(d.flags(d.n), d.rng.choice(atoms, d.n), values)
        return values, d.distributions(d.n), atoms

    past_the_ends = [-5, 0.5, 2, 9], [0.1, 0.2, 0.3, 0.4], [-2, 0, 2, 4]
    examples = [([1, 1.5, 2], [0.2, 0.3, 0.5], [0, 1, 2]), past_the_ends]
    mistakes = {
        PLANTED: leaky,
        "Rescaling hides the loss, but the mass is then in the wrong place.": rescaled,
    }
    hint = "The two shares of each value must add up to 1, also at the ends."
    return FunctionQuestion(rl.categorical_projection, mistakes, hint, examples, draw)


def worst_share_mean() -> FunctionQuestion:
    def right(values: Floats, probabilities: Floats, share: float) -> float:
        counted = np.diff(np.minimum(np.cumsum(probabilities), share), prepend=0)
        return float(counted @ values / share)

    def quantile(values: Floats, probabilities: Floats, share: float) -> float:
        return values[np.searchsorted(np.cumsum(probabilities), share)]

    def whole_atoms(values: Floats, probabilities: Floats, share: float) -> float:
        kept = values <= quantile(values, probabilities, share)
        return float(np.average(values[kept], weights=probabilities[kept]))

    def draw(d: Draw) -> Case:
        values = np.unique(d.values(d.n))
        return values, d.distributions(len(values)), d.pick(0.001, 0.05, 0.25, 0.5, 0.7, 1.0)

    values, p = [-4, 0, 2, 10], [0.125, 0.25, 0.5, 0.125]
    examples = [(values, p, share) for share in (0.25, 0.1, 0.5, 1.0)]
    examples.append(([-100, 1], [1 / 64, 63 / 64], 0.05))
    mistakes = {
        "Only part of the last atom belongs to the worst share.": whole_atoms,
        "That is the quantile. Average what lies below it.": quantile,
        "Divide by the share.": lambda values, p, share: share * right(values, p, share),
    }
    hint = "Take mass from the left until you have the share, and find its mean."
    return FunctionQuestion(right, mistakes, hint, examples, draw)


def slope_in_the_gain() -> ValueQuestion:
    gamma, gain, h = 0.5, 1.0, 1e-5
    problem = rl.envs.LinearQuadratic(noise=0, gamma=gamma)
    above, below = (float(problem.value(1, gain=gain + step)) for step in (h, -h))
    slope = (above - below) / (2 * h)
    mistakes = {
        "The action is −gs, so its derivative in g is −s.": -slope,
        "The state is 0 after one step, so only the first step counts.": slope / (1 - gamma),
    }
    hint = "Find the slope of q(1, a) at a = −1, and multiply by the derivative of the action."
    return ValueQuestion(slope, mistakes, hint)


def best_of_the_worst() -> ValueQuestion:
    # The axes are the case, the critic and the action.
    errors = np.reshape(list(itertools.product([-1, 1], repeat=4)), (-1, 2, 2))
    first, cautious = errors[:, 0], errors.min(axis=1)
    chosen = cautious[np.arange(len(errors)), first.argmax(axis=1)]
    mistakes = {
        "That is the first critic's own opinion of its choice.": first.max(axis=1).mean(),
        "That is the minimum at a fixed action, but the first critic chose.": cautious.mean(),
        "Only the first critic chooses, not the minimum.": cautious.max(axis=1).mean(),
    }
    hint = "The minimum is +1 only if both critics err upwards at the chosen action."
    return ValueQuestion(chosen.mean(), mistakes, hint)


def price_of_loitering() -> ValueQuestion:
    gamma, cost = 0.9, 1.0
    # At v = 0 all four actions are worth −cost, so the equation reads 0 = τ log 4 − cost.
    mistakes = {
        "Leaving is one of the choices too, so there are four.": cost / math.log(3),
        "Entropy is measured with the natural logarithm.": cost / math.log2(4),
        "The discount multiplies a value of 0, so it drops out.": (1 - gamma) / math.log(4),
    }
    hint = "Put v = 0 on both sides of the soft Bellman equation."
    return ValueQuestion(cost / math.log(4), mistakes, hint, decimals=2)


def squashed_density_bug() -> FunctionQuestion:
    def log_density(u: Floats, scale: float, guard: float = 0) -> Floats:
        stable = 2 * (math.log(2) - np.logaddexp(u, -u))
        log_slope = np.log(1 - np.tanh(u) ** 2 + guard) if guard else stable
        return -(u**2 + math.log(2 * math.pi)) / 2 - log_slope - math.log(scale)

    def draw(d: Draw) -> Case:
        return d.features(1)[0] * d.pick(0.25, 1, 2, 4, 16), d.pick(0.01, 0.5, 1.0, 3.0, 100.0)

    examples = [(np.float64(u), k) for u, k in [(10, 2.0), (0, 2.0), (20, 1.0), (-20, 0.5)]]
    guarded = partial(log_density, guard=1e-6)
    mistakes = {
        PLANTED: lambda u, _: guarded(u, scale=1),
        "The scale is right now. At u = 20 the guard swamps the slope.": guarded,
        "The tails are right now. Stretching by the scale thins the density too.": (
            lambda u, _: log_density(u, scale=1)
        ),
    }
    hint = "What is the log of the slope of scale·tanh(u), and what is its stable form?"
    return FunctionQuestion(log_density, mistakes, hint, examples, draw)
