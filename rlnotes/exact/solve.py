"""The exact solver to use when the method does not matter."""

from rlnotes.exact.bellman import backup, refusing_overflow
from rlnotes.exact.head_start import head_start
from rlnotes.exact.policy_iteration import policy_iteration, policy_iteration_from
from rlnotes.exact.solution import Solution
from rlnotes.problems.mdp import MDP

_FEW_STATES = 100


@refusing_overflow()
def solve(mdp: MDP) -> Solution:
    """The optimal values and an optimal policy of ``mdp``. See :ref:`accuracy`.

    Cheap rounds of modified policy iteration find a good policy, and :func:`policy_iteration`
    proves it optimal or improves it. See that function for what γ = 1 requires.
    """
    model = backup(mdp)
    guess = head_start(model) if mdp.n_states > _FEW_STATES else None
    if guess is None:
        return policy_iteration(mdp)
    policy, v, q = guess
    return policy_iteration_from(mdp, policy, (v, q))
