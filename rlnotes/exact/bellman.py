"""The one-step look-ahead that every exact method is built from."""

import contextlib
import weakref
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from rlnotes.core import checks, frames
from rlnotes.core.types import Bools, Floats, Ints
from rlnotes.problems.fitted_mdp import computed, reported
from rlnotes.problems.mdp import MDP, require_mdp

EPS = float(np.finfo(np.float64).eps)
OVERFLOW = "the values overflow: scale the rewards down"
_FEW_ENTRIES = 100_000


class Backup(NamedTuple):
    """An MDP arranged for sweeps. Row a*S + s is the pair (s, a): maxima are faster that way.

    A Markov chain is the case of one action.

    Attributes:
        onward: The probability of each next state *with the episode going on*.
        quickest: The same matrix, as a dense array if it is large and mostly full.
        reward: The mean reward, or ``-inf`` if the action is unavailable.
        gross_reward: The mean absolute reward, which sets the rounding error in the mean.
        ending: The probability that the pair ends the episode. It may be too small to show in
            the sum of the others.
    """

    onward: sparse.csr_array
    quickest: sparse.csr_array | Floats
    reward: Floats
    gross_reward: Floats
    ending: Floats
    gamma: float

    @property
    def n_states(self) -> int:
        """The number of states."""
        return self.onward.shape[1]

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

    def q(self, v: Floats) -> Floats:
        """The action values r + γPv, shape (S, A)."""
        return self.table(self.reward + self.quickest @ (self.gamma * v))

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
        s, a = np.nonzero(table)
        shape = self.n_states, len(self.reward)
        mix = sparse.csr_array((table[s, a], (s, a * self.n_states + s)), shape=shape)
        return self._reduced(lambda part: mix @ part)

    def _reduced(self, reduce: Callable[[Any], Any]) -> "Backup":
        onward = reduce(self.onward)
        quickest = onward if self.quickest is self.onward else reduce(self.quickest)
        per_pair = map(reduce, (self.reward, self.gross_reward, self.ending))
        return Backup._make([onward, quickest, *per_pair, self.gamma])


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
    if require_mdp(mdp) not in _arranged:
        o = mdp.outcomes
        # A state that can only stay put for nothing is an end, declared terminal or not.
        restless = np.zeros(mdp.n_states, dtype=bool)
        restless[o.state[(o.next_state != o.state) | (o.reward != 0)]] = True
        ends = o.terminated | ~restless[o.state]
        shape = mdp.n_actions * mdp.n_states, mdp.n_states
        index = sparse.get_index_dtype(maxval=max(shape[0], len(ends)))  # small ones are quicker
        row = (o.action * mdp.n_states + o.state).astype(index)
        entries = o.probability[~ends], (row[~ends], o.next_state[~ends].astype(index))
        ending = np.bincount(row[ends], o.probability[ends], minlength=shape[0]).astype(np.float64)
        onward = sparse.csr_array(entries, shape=shape)
        gross = o.per_pair(o.probability * np.abs(o.reward), mdp.shape).T.ravel()
        full = onward.nnz > max(_FEW_ENTRIES, shape[0] * shape[1] / 3)
        quickest = onward.toarray() if full else onward
        _arranged[mdp] = Backup(
            onward, quickest, mdp.mean_rewards.T.ravel(), gross, ending, mdp.gamma
        )
    return _arranged[mdp]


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
