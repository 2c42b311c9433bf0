"""The deep labs' networks in NumPy, with gradients by hand, and an optimiser to hand over.

A network is a list of (matrix, bias), with a ReLU after each layer but the last.
"""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlnotes.core.types import Floats, Rng

Weights = list[tuple[Any, Any]]


def new_weights(sizes: Sequence[int], rng: Rng) -> Weights:
    """Odd sixteenths below 1, which print briefly and which single precision holds exactly."""

    def drawn(*shape: int) -> Any:
        return ((2 * rng.integers(-8, 8, shape) + 1) / 16).astype(np.float32)

    return [(drawn(m, n), drawn(n)) for m, n in itertools.pairwise(sizes)]


class Pass:
    """A network's ``output`` for each row of ``x``, and what its gradient needs.

    Attributes:
        kink: How near any hidden unit is to the ReLU's corner.
    """

    def __init__(self, weights: Weights, x: Any) -> None:
        self._weights, self._inputs, self.kink = weights, [np.asarray(x, dtype=float)], np.inf
        for matrix, bias in weights[:-1]:
            hidden = self._inputs[-1] @ matrix + bias
            self.kink = min(self.kink, np.abs(hidden).min())
            self._inputs.append(np.maximum(hidden, 0))
        self.output: Floats = self._inputs[-1] @ weights[-1][0] + weights[-1][1]

    def gradient(self, slope: Floats) -> Weights:
        """The gradient of a loss whose slope in each output is ``slope``."""
        layers = []
        for (matrix, _), x in zip(self._weights[::-1], self._inputs[::-1], strict=True):
            layers.append((x.T @ slope, slope.sum(axis=0)))
            slope = slope @ matrix.T * (x > 0)
        return layers[::-1]


def mapped(function: Callable[..., Any], tree: Any, *others: Any) -> Any:
    """``jax.tree.map``, for nests of lists, tuples and dicts."""
    each = functools.partial(mapped, function)
    if isinstance(tree, dict):
        return {key: each(tree[key], *(other[key] for other in others)) for key in tree}
    if isinstance(tree, (list, tuple)):
        parts = itertools.starmap(each, zip(tree, *others, strict=True))
        return getattr(tree, "_make", type(tree))(parts)
    return function(tree, *others)


def named(name: str, tree: Any) -> dict[str, Any]:
    """Each array of a nest of lists and tuples, under a name such as ``weights[1][0]``."""
    if not isinstance(tree, (list, tuple)):
        return {name: tree}
    parts = (named(f"{name}[{i}]", part) for i, part in enumerate(tree))
    return {key: array for part in parts for key, array in part.items()}


@dataclass(frozen=True)
class Momentum:
    """``optax.sgd(rate, momentum=0.5)``, in arithmetic that JAX can trace.

    Unlike Adam it keeps a gradient's scale, and unlike plain SGD it shows when its state is lost.
    """

    rate: float

    def init(self, params: Any) -> Any:
        return mapped(lambda w: 0 * w, params)

    def update(self, updates: Any, state: Any, params: Any = None) -> tuple[Any, Any]:
        state = mapped(lambda g, trace: g + trace / 2, updates, state)
        return mapped(lambda trace: -self.rate * trace, state), state


# Mistakes in using an optimiser. `descended` makes them.
OPTIMISER_SLIPS = {
    "discarded": (
        "The weights come back as they went in. JAX changes nothing in place, so keep the new "
        "weights that optax.apply_updates returns, pass them on, and return the last ones."
    ),
    "uphill": (
        "Your steps go up the loss. The optimiser's updates already point downhill, so give it "
        "the gradient of the loss itself, and add its updates to the weights."
    ),
    "lost state": (
        "The optimiser starts afresh at each gradient step. Call optimiser.init once, and give "
        "optimiser.update the state that it returned last time."
    ),
    "gradient applied": (
        "You add the gradient itself to the weights. Give optax.apply_updates the updates that "
        "optimiser.update makes of it."
    ),
    "updates kept": (
        "You take the optimiser's updates for the new weights. They are only the changes: "
        "optax.apply_updates adds them to the old weights."
    ),
}


def descended(
    optimiser: Momentum, weights: Any, state: Any, gradient: Any, slips: frozenset[str]
) -> tuple[Any, Any]:
    """The weights and the optimiser's state after one step."""
    updates, after = optimiser.update(gradient, state)
    updates = gradient if "gradient applied" in slips else updates
    kept = 0 if "updates kept" in slips else 1
    sign = 0 if "discarded" in slips else -1 if "uphill" in slips else 1
    weights = mapped(lambda w, change: kept * w + sign * change, weights, updates)
    return weights, state if "lost state" in slips else after
