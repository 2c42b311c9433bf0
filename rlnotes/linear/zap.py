"""Zap Q-learning: Q-learning with the matrix gain of Newton's method, estimated on the way."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks
from rlnotes.core.compilation import compiled
from rlnotes.core.types import Rng
from rlnotes.exact.bellman import backup
from rlnotes.exact.termination import can_circle
from rlnotes.linear.basis import BasisSetup, LinearControlRun, LinearQ
from rlnotes.linear.gain import MatrixGain, matrix_gain
from rlnotes.problems.environment import Environment, Problem
from rlnotes.problems.mdp import MDP
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor
from rlnotes.running.schedules import Rate, Schedule, decay, step_size
from rlnotes.tabular.setup import ControlSetup, takes_options


def _power_of_time(power: float) -> Schedule:
    """(n + 1) ** -power at step n. It starts below 1, so the first matrix is never wiped out."""
    return decay(2**-power, rate=0.5, power=power, by="step")


_HARMONIC = _power_of_time(1)


@compiled
def zap_q_learning_loop(
    env: Monitor,
    behaviour: Actor,
    q: LinearQ,
    gain: MatrixGain,
    lam: float,
    alpha: Rate,
    beta: Rate,
    rng: Rng,
) -> None:
    z, slope = np.zeros_like(q.w), np.zeros_like(q.w)
    while env.has_budget():
        s, done = env.reset(rng), False
        z[:] = 0
        while not done:
            q.refresh_row(s)
            a = behaviour.act(s, rng)
            s_next, r, terminated, truncated = env.step(s, a, rng)
            q.refresh_row(s_next)
            best = np.argmax(q.table[s_next])
            discount = 0.0 if terminated else env.gamma
            delta = r + discount * q.table[s_next, best] - q.table[s, a]
            for i in range(len(z)):
                z[i] = lam * env.gamma * z[i] + q.phi[s, a, i]
                slope[i] = discount * q.phi[s_next, best, i] - q.phi[s, a, i]
            gain.average_in(z, slope, beta.next(s, a))  # Â += β (z slopeᵀ − Â)
            gain.move(q.w, z, alpha.next(s, a) * delta)  # w −= α δ Â⁻¹ z
            s, done = s_next, terminated or truncated


@takes_options(ControlSetup)
def zap_q_learning(
    env: Environment,
    *,
    features: ArrayLike | None = None,
    lam: float = 0.0,
    rho: float = 0.85,
    alpha: float | Schedule = _HARMONIC,
    **options: Any,
) -> LinearControlRun:
    """Estimate the optimal action values by Zap Q(λ). See :ref:`learner-options`.

    A step costs about d² operations, for d features. Convergence is known for a table, λ = 0 and
    a fixed ``behaviour`` that keeps trying every action. The advantage is in the long run: where
    some pairs are rarely tried, as on the cliff, :func:`q_learning` gets near much sooner.

    Args:
        env: An MDP, or your own :class:`Environment`. Its discount must be below 1, unless it is
            an MDP in which every policy terminates.
        features: Shape (S, A, d), with d at most 2,000; by default, one for each entry of the
            table. Those of terminal states and unavailable actions are not read. Only their span
            matters, and ``initial`` is fitted to it by least squares.
        lam: The trace's decay λ, from 0 to 1.
        rho: The matrix is averaged with step (n + 1) ** -rho at step n. From 0.5 to 1.
        alpha: The weights' step size; by default 1 / (n + 1) at step n. Keep it below the
            matrix's step: a constant one soon exceeds that, and then rare pairs overshoot wildly.
        **options: Those of :func:`q_learning`.
    """
    lam = checks.fraction("lam", lam)
    if not 0.5 <= checks.number("rho", rho) <= 1:
        raise ValueError(f"rho must be between 0.5 and 1, not {rho}")
    setup = BasisSetup(env, features, alpha=alpha, **options)
    if setup.problem.gamma == 1:
        _require_every_policy_to_end(setup.problem)
    q = setup.linear_q
    # Â starts as minus the mean of φφᵀ over the live pairs, which is right at γ = 0.
    gain = matrix_gain(len(q.w), scale=float(setup.live.sum()))
    beta = step_size(_power_of_time(rho), setup.env.clock, setup.problem.shape)
    zap_q_learning_loop(setup.env, setup.behaviour, q, gain, lam, setup.alpha, beta, setup.rng)
    return setup.result()


def _require_every_policy_to_end(problem: Problem) -> None:
    """Newton's step evaluates the greedy policy, and at γ = 1 an endless one has no value."""
    if not isinstance(problem, MDP) or can_circle(backup(problem), problem.available).any():
        raise ValueError(
            "at gamma = 1 Zap's matrix is singular for a policy that never ends, so it needs an "
            "MDP in which every policy does. Use a gamma below 1, as in mdp.replace(gamma=0.99)"
        )
