"""At γ = 1, refuse a problem in which never ending beats the best policy that ends."""

import numpy as np

from rlnotes.core.matrices import Entries, assembled
from rlnotes.core.types import Bools, Floats, Label
from rlnotes.exact import termination
from rlnotes.exact.bellman import Backup
from rlnotes.exact.improvement import Evaluated, Rounds, UnboundedError
from rlnotes.problems.greedy import TIE_TOLERANCE
from rlnotes.problems.mdp import MDP


def require_ending_is_best(mdp: MDP, model: Backup, best: Bools, last: Evaluated) -> None:
    """Only a loop whose rewards average 0 can do better: a free one, or a fair game."""
    regret, rewards = -last.v - last.noise(), model.table(model.reward)
    if not (regret > 0).any():
        return
    rounding = TIE_TOLERANCE * model.table(model.gross_reward)
    for s in np.flatnonzero(termination.can_circle(model, abs(rewards) <= rounding) & (regret > 0)):
        raise _endless_is_better(mdp.states[s])
    circling = best & ~model.table(model.can_end) & (rewards > rounding)
    if circling.any() and circling[termination.can_circle(model, best)].any():
        _require_no_better_game(mdp, model, best, regret)


def _require_no_better_game(mdp: MDP, model: Backup, best: Bools, regret: Floats) -> None:
    """Tied actions earn v(s) less the mean value of where they lead, for as long as they go on.

    So never ending is better if some loop of them has a negative mean of v. That is so just when
    the problem that pays −v on those actions, and lets one stop for nothing, is unbounded.
    """
    n, goes_on = mdp.n_states, best.T.ravel() & ~model.can_end
    reward = np.append(np.where(goes_on, np.resize(regret, len(goes_on)), -np.inf), np.zeros(n))
    P, ending = model.moves, np.append(model.ending, np.ones(n))
    onward = assembled(P.rows, P.columns, P.values, (len(reward), n), dense=model.is_small)
    stopping = model._replace(onward=onward, quickest=onward, moves=Entries(onward), ending=ending)
    rounds = Rounds(mdp, stopping.paying(reward))
    try:
        rounds.improve(rounds.evaluate(np.full(n, mdp.n_actions)), rounds.hastened)
    except UnboundedError as loop:
        raise _endless_is_better(loop.args[0]) from None


def _endless_is_better(state: Label) -> ValueError:
    return ValueError(
        f"from state {state!r} a policy that never terminates does better than any that does, "
        "which gamma = 1 cannot express; lower gamma or charge for the loop"
    )
