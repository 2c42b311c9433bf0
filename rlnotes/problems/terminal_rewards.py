"""What becomes of the rewards that arrays hold for terminal states."""

import numpy as np

from rlnotes.core.labels import Labels
from rlnotes.core.types import Bools, Floats
from rlnotes.problems.outcomes import Outcomes, last_steps


def paid_on_leaving(given: Outcomes, reward: Floats, paying: Bools, n_actions: int) -> Outcomes:
    """``given``, with every action in a ``paying`` state paying its ``reward`` and terminating.

    To add the reward to the steps that enter the state would tie the model to one discount.
    """
    last = last_steps(np.flatnonzero(paying), n_actions)
    return given.select(~paying[given.state]).joined(last._replace(reward=reward[last.state]))


def pays(reward: Floats) -> Bools:
    """Whether each reward is more than a filler, as 0, NaN and ``-inf`` are."""
    return (reward != 0) & (reward > -np.inf)


def refuse_unpaid(
    given: Outcomes, loops: Outcomes, ends: Bools, states: Labels, actions: Labels
) -> None:
    """Refuse a reward in a terminal state's rows, unless it only repeats a rule of the others.

    It does so if it is what every step into the same next state pays: then the array holds a cost
    for each step, or a reward for arriving, and leaving the row out loses nothing.
    ``loops`` has the rewards for staying in the ``ends``, whose rows of P may be empty.
    """
    if not ends.any() or ends.all():
        return
    unread = given.select(np.flatnonzero(ends[given.state])).joined(loops)
    unread = unread.select(pays(unread.reward))
    if not len(unread.state):
        return
    live = given.select(~ends[given.state])
    least, most = np.full(len(states), np.inf), np.full(len(states), -np.inf)
    with np.errstate(invalid="ignore"):  # a NaN is reported with the model's other faults
        np.fmin.at(least, live.next_state, live.reward)
        np.fmax.at(most, live.next_state, live.reward)
    never_entered = least > most
    least[never_entered], most[never_entered] = least.min(), most.max()
    repeats = (least == most)[unread.next_state] & (least[unread.next_state] == unread.reward)
    for i in np.flatnonzero(~repeats)[:1]:
        raise ValueError(
            f"state {states[unread.state[i]]!r}, action {actions[unread.action[i]]!r}: the state "
            f"is terminal, so its reward of {unread.reward[i]:g} is ambiguous. If it is never "
            "paid, set the terminal states' rewards to 0. If it is paid once, as the episode "
            "ends, put it on the way in, or give R a reward for each state, shape (S,)"
        )
