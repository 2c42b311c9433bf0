"""The one-step look-ahead that every exact method is built from."""

import contextlib
import weakref
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks, frames
from rlnotes.core.matrices import Entries, Matrix, as_array, assembled, sums
from rlnotes.core.types import Bools, Floats, Ints
from rlnotes.problems.fitted_mdp import computed, reported
from rlnotes.problems.mdp import MDP, require_mdp

EPS = float(np.finfo(np.float64).eps)
OVERFLOW = "the values overflow: scale the rewards down"
_FEW_MOVES = 100_000
_KEPT_ENTRIES = 25_000_000


class Backup(NamedTuple):
    """An MDP arranged for sweeps. Row a*S + s is the pair (s, a): maxima are faster that way.

    A Markov chain is the case of one action.

    Attributes:
        onward: The probability of each next state *with the episode going on*. It is a dense
            array if the model is small, and otherwise sparse.
        quickest: The same matrix, as a dense array if it is large and mostly full.
        moves: Its entries that are not 0.
        reward: The mean reward, or ``-inf`` if the action is unavailable.
        gross_reward: The mean absolute reward, which sets the rounding error in the mean.
        ending: The probability that the pair ends the episode. It may be too small to show in
            the sum of the others.
    """

    onward: Matrix
    quickest: Matrix
    moves: Entries
    reward: Floats
    gross_reward: Floats
    ending: Floats
    gamma: float

    @property
    def n_states(self) -> int:
        """The number of states."""
        return self.onward.shape[1]

    @property
    def is_small(self) -> bool:
        """Whether the model is dense, and so needs no SciPy."""
        return isinstance(self.onward, np.ndarray)

    @property
    def can_end(self) -> Bools:
        """Whether each pair may end the episode."""
        return self.ending > 0

    @property
    def leak(self) -> Floats:
        """The share of the future that each pair loses, by ending or by the discount."""
        return (1 - self.gamma) + self.gamma * self.ending

    @property
    def available(self) -> Bools:
        """Whether each action can be taken, shape (S, A)."""
        return self.table(self.reward > -np.inf)

    def table(self, by_row: np.ndarray) -> np.ndarray:
        """An entry for each row, as an (S, A) view."""
        return by_row.reshape(-1, self.n_states).T

    def paying(self, reward: Floats) -> "Backup":
        """The same transitions with other rewards."""
        return self._replace(reward=reward, gross_reward=np.abs(np.nan_to_num(reward, neginf=0)))

    def ahead(self, v: Floats) -> Floats:
        """Pv. If a dense P is nearly all 0, it is quicker to add up the rest."""
        moves = self.moves
        if self.is_small and len(moves.values) < max(300, self.onward.size // 20):
            return sums(moves.rows, moves.values * v[moves.columns], len(self.reward))
        return self.quickest @ v

    def q(self, v: Floats) -> Floats:
        """The action values r + γPv, shape (S, A)."""
        return self.table(self.reward + self.ahead(self.gamma * v))

    def gross_q(self, v: Floats, q: Floats) -> Floats:
        """For each entry of ``q``, which is ``self.q(v)``, the sum of its terms' sizes."""
        if v.min() < 0 < v.max():
            return self._replace(reward=self.gross_reward).q(np.abs(v))
        future = np.zeros_like(self.reward)  # no terms cancel, which saves a product
        np.subtract(q.T.ravel(), self.reward, out=future, where=self.reward > -np.inf)
        return self.table(self.gross_reward + np.abs(future))

    def rows(self, policy: Ints) -> Ints:
        """The row that a deterministic policy uses in each state."""
        return policy * self.n_states + np.arange(self.n_states)

    def following(self, policy: Ints) -> "Backup":
        """The chain that a deterministic policy leaves."""
        rows = self.rows(policy)
        return self._reduced(lambda part: part[rows])

    def chain(self, table: Floats) -> "Backup":
        """The chain that an (S, A) table of probabilities leaves."""
        (s, a), n = np.nonzero(table), self.n_states
        if self.is_small:  # a dense product would take n times as long
            rows, starts = a * n + s, np.searchsorted(s, np.arange(n))
            return self._reduced(
                lambda part: np.add.reduceat((part[rows].T * table[s, a]).T, starts)
            )
        mix = assembled(s, a * n + s, table[s, a], (n, len(self.reward)), dense=False)
        return self._reduced(lambda part: mix @ part)

    def _reduced(self, reduce: Callable[[Any], Any]) -> "Backup":
        onward = reduce(self.onward)
        quickest = onward if self.quickest is self.onward else reduce(self.quickest)
        per_pair = map(reduce, (self.reward, self.gross_reward, self.ending))
        return Backup._make([onward, quickest, Entries(onward), *per_pair, self.gamma])


def is_full(moves: Entries, P: Matrix) -> bool:
    """Whether P has so many ``moves`` that only dense products are quick."""
    return len(moves.values) > max(_FEW_MOVES, P.shape[0] * P.shape[1] / 3)


def first_best(q: Floats) -> Ints:
    """``q.argmax(axis=1)``, several times faster for a large table from :meth:`Backup.q`."""
    if len(q) < 100 * q.shape[1]:
        return q.argmax(axis=1)
    best, found = q.max(axis=1), np.zeros(len(q), dtype=bool)
    passed = np.zeros(len(q), dtype=np.min_scalar_type(q.shape[1]))
    for column in q.T[:-1]:
        found |= column == best
        passed += ~found
    return passed.astype(np.int64)


_arranged: weakref.WeakKeyDictionary[MDP, Backup] = weakref.WeakKeyDictionary()


def backup(mdp: MDP) -> Backup:
    """``mdp`` arranged for sweeps, once for each model."""
    if (model := _arranged.get(require_mdp(mdp))) is not None:
        return model
    o, shape = mdp.outcomes, (mdp.n_actions * mdp.n_states, mdp.n_states)
    # A state that can only stay put for nothing is an end, declared terminal or not.
    ends = o.terminated | ~o.restless(mdp.n_states)[o.state]
    row = o.action * mdp.n_states + o.state
    onward = assembled(row[~ends], o.next_state[~ends], o.probability[~ends], shape)
    moves, ending = Entries(onward), sums(row[ends], o.probability[ends], shape[0])
    quickest = as_array(onward) if is_full(moves, onward) else onward
    gross = o.per_pair(o.probability * np.abs(o.reward), mdp.shape).T.ravel()
    model = Backup(onward, quickest, moves, mdp.mean_rewards.T.ravel(), gross, ending, mdp.gamma)
    if model.is_small and len(_arranged) * onward.size > _KEPT_ENTRIES:
        _arranged.clear()  # a dense matrix can dwarf its model, and each run may draw its own
    _arranged[mdp] = model
    return model


@contextlib.contextmanager
def refusing_overflow() -> Iterator[None]:
    """Turn an overflow into an error, before it fills the values with NaN."""
    try:
        with np.errstate(over="raise", invalid="raise"):
            yield
    except FloatingPointError:
        raise ValueError(OVERFLOW) from None


def action_values(mdp: MDP, v: ArrayLike) -> Floats:
    """Look one step ahead: q(s, a) = E[R + γ v(S′)], shape (S, A).

    Nothing is added after an outcome that ends the episode, and an unavailable action has
    ``-inf``. With v = v_π this is q_π, and its row maxima are the optimality backup of ``v``.
    """
    model, values = backup(mdp), checks.finite_floats("v", computed(mdp, v))
    if values.shape != (mdp.n_states,):
        raise ValueError(f"v must have shape {(mdp.n_states,)}, not {values.shape}")
    if frames.is_pandas(v) and not np.array_equal(frames.in_order("v", v, mdp.states), values):
        raise ValueError("v has its states in another order; pass v.loc[list(mdp.states)]")
    with refusing_overflow():
        return reported(mdp, np.ascontiguousarray(model.q(values)))
