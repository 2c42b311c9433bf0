"""Choose the pairs that a reader's planner replays, and keep what it offered."""

import operator
from collections.abc import Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from rlnotes.exercises.judge.recording import RecordingEnv, Run, Step, counted
from rlnotes.exercises.supervision import Stopped

Pair = tuple[int, int]

_PAIRS_SHOWN = 6


class Offer(NamedTuple):
    """One call of ``pick``: the different pairs in its list, the list's length, and the result."""

    pairs: frozenset[Pair]
    size: int
    picked: Pair

    def is_of(self, pairs: Set[Pair]) -> bool:
        """Whether the list held just those pairs, once each."""
        return self.size == len(pairs) and self.pairs == pairs


class Picker:
    """The ``pick`` that a reader's function is given. ``offers[k]`` follow its k-th real step."""

    def __init__(self, env: RecordingEnv) -> None:
        self.offers: dict[int, list[Offer]] = {}
        self._env, self._rng = env, np.random.default_rng(1)

    def __call__(self, offered: Any) -> Any:
        pairs = as_pairs(offered)
        i = int(self._rng.random() * len(pairs))
        offer = Offer(frozenset(pairs), len(pairs), pairs[i])
        self.offers.setdefault(len(self._env.steps), []).append(offer)
        return offered[i]


def as_pairs(offered: Any) -> list[Pair]:
    """The argument of ``pick``. What the lab's own ``pick`` could not index is ``Stopped``."""
    if not isinstance(offered, (list, tuple, np.ndarray)):
        raise Stopped(
            f"Your function gives pick a {type(offered).__name__}. It needs a list of pairs "
            "(s, a), such as list(model)."
        )
    try:
        pairs = [(operator.index(s), operator.index(a)) for s, a in offered]
    except (TypeError, ValueError):
        raise Stopped(
            "Each item that your function gives pick must be a pair (s, a) of integers. It gives "
            f"a list that begins with {offered[0]!r}."
        ) from None
    if not pairs:
        raise Stopped(
            "Your function gives pick an empty list. Record the real step in the model before you "
            "plan, whether or not it ends the episode."
        )
    return pairs


def miscount(run: Run, taken: int) -> str:
    """What to say of a run with the wrong number of picks after so many real steps."""
    offers, n = run.arguments["pick"].offers, run.arguments["n"]
    calls, step = len(offers.get(taken, [])), run.steps[taken - 1]
    rule = f"It should call pick n = {n} times after every real step, once for each update."
    if not offers:
        return f"Your function never calls pick, so it does not plan, or chooses for itself. {rule}"
    if not calls and step.is_last:
        return f"Your function does not plan after the last step of an episode. {rule}"
    if all(k and run.steps[k - 1].is_last for k in offers) and not step.is_last:
        return f"Your function plans only when an episode is over. {rule}"
    opening = f"After step {taken:,}, your function calls pick {counted(calls, 'time')}"
    counts = {len(offers.get(k + 1, [])) for k in range(len(run.steps))}
    if counts == {1} and n > 1:
        opening = "Your function picks only one pair for each real step"
    elif counts in ({n - 1}, {n + 1}):
        amiss = "few" if calls < n else "many"
        opening = f"Your function makes one planning update too {amiss}"
        rule += " The real step's own update is not one of them."
    return f"{opening}. {rule}"


def misoffer(offer: Offer, tried: Set[Pair], steps: Sequence[Step]) -> str:
    """What to say of a list that is not the pairs ``tried`` in the real ``steps`` so far."""
    opening = f"After step {len(steps):,}, the list that your function gives pick"
    if untried := offer.pairs - tried:
        return (
            f"{opening} has {_listed(untried)}, never tried. The model knows nothing of such a "
            "pair. Begin each call with an empty model, and offer only what real steps have taken."
        )
    if missing := tried - offer.pairs:
        latest = {step.s: step.a for step in steps}
        cause = " It has only the latest action of each state." * (offer.pairs == latest.items())
        return (
            f"{opening} lacks {_listed(missing)}.{cause} Offer every (s, a) that a real step has "
            "taken, in this episode or an earlier one."
        )
    return (
        f"{opening} holds a pair more than once, so common pairs would crowd out rare ones. "
        "Offer each pair once, however often it was tried."
    )


def _listed(pairs: Set[Pair]) -> str:
    more = f" and {len(pairs) - _PAIRS_SHOWN} more" * (len(pairs) > _PAIRS_SHOWN)
    return ", ".join(map(str, sorted(pairs)[:_PAIRS_SHOWN])) + more
