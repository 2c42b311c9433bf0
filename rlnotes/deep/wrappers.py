"""What Gymnasium wrappers learn in training, such as the statistics of ``NormalizeObservation``.

A policy makes sense only behind the statistics that it was trained on, so each run keeps them.
"""

import io
import pickle
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import cloudpickle  # type: ignore[import-untyped]
import gymnasium
import numpy as np
from gymnasium import ActionWrapper, ObservationWrapper
from gymnasium.wrappers import NormalizeObservation, NormalizeReward

# A wrapper's class, and how many more of that class lie inside it.
Place: TypeAlias = tuple[str, int]

_TRANSLATORS = ObservationWrapper, ActionWrapper
_NORMALISERS = NormalizeObservation, NormalizeReward


@dataclass(frozen=True)
class WrapperState:
    """Each wrapper's pickled ``attributes``. Those ``needed`` translate observations or actions."""

    attributes: dict[Place, dict[str, bytes]] = field(default_factory=dict, repr=False)
    needed: tuple[Place, ...] = ()


def layers(env: Any) -> list[Any]:
    """The environment proper, and then each of its wrappers from the inside out."""
    return [*layers(env.env), env] if isinstance(env, gymnasium.Wrapper) else [env]


class Wrappers:
    """The wrappers of one environment, and how they were when this object was made."""

    def __init__(self, env: Any) -> None:
        self._wrappers: dict[Place, Any] = {}
        for wrapper in layers(env)[1:]:
            # The rest of Gymnasium's own keep the books: time limits, videos, episodes' totals.
            gymnasiums = type(wrapper).__module__.startswith("gymnasium.")
            if isinstance(wrapper, _TRANSLATORS + _NORMALISERS) or not gymnasiums:
                kind = type(wrapper).__qualname__
                self._wrappers[kind, sum(kind == other for other, _ in self._wrappers)] = wrapper
        self._at_first = {place: _saved(wrapper) for place, wrapper in self._wrappers.items()}

    def learned(self) -> WrapperState:
        """The attributes that have changed, and statistics that were learned beforehand."""
        state = {}
        for place, wrapper in self._wrappers.items():
            now, first = _saved(wrapper), self._at_first[place]
            if names := [name for name in now if name == "obs_rms" or now[name] != first.get(name)]:
                state[place] = {name: now[name] for name in names}
        needed = (place for place in state if isinstance(self._wrappers[place], _TRANSLATORS))
        return WrapperState(state, tuple(needed))

    def set_normalisers(self, state: WrapperState) -> None:
        """Put Gymnasium's normalisers as they were at first, and then give them ``state``."""
        for place, learned in self.learned().attributes.items():
            if isinstance(wrapper := self._wrappers[place], _NORMALISERS):
                wanted = self._at_first[place] | state.attributes.get(place, {})
                _load(wrapper, {name: x for name, x in wanted.items() if x != learned.get(name, x)})

    @contextmanager
    def lent(self, state: WrapperState) -> Iterator[None]:
        """Give the wrappers a copy of ``state``, frozen if they allow it; then put all back."""
        for kind, _ in set(state.needed) - set(self._wrappers):
            raise ValueError(
                f"the agent was trained behind {kind}, and env lacks that wrapper. Add a new one: "
                "it will be lent what the one in training learned"
            )
        own = {place: dict(vars(wrapper)) for place, wrapper in self._wrappers.items()}
        try:
            for place, wrapper in self._wrappers.items():
                _load(wrapper, state.attributes.get(place, {}))
                if hasattr(wrapper, "update_running_mean"):
                    wrapper.update_running_mean = False
            yield
        finally:
            for place, wrapper in self._wrappers.items():
                vars(wrapper).clear()
                vars(wrapper).update(own[place])


def _saved(wrapper: Any) -> dict[str, bytes]:
    """Each attribute, with any mention of the wrapper or what it wraps kept as a reference."""
    depths = {id(layer): depth for depth, layer in enumerate(reversed(layers(wrapper)))}

    class Pickler(cloudpickle.Pickler):
        def persistent_id(self, item: Any) -> int | None:
            return depths.get(id(item))

    saved = {}
    for name, value in vars(wrapper).items():
        if isinstance(value, np.random.Generator | gymnasium.Space):
            continue
        with suppress(TypeError, pickle.PicklingError):  # a file or a lock is no statistic
            Pickler(stream := io.BytesIO()).dump(value)
            saved[name] = stream.getvalue()
    return saved


def _load(wrapper: Any, attributes: dict[str, bytes]) -> None:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, depth: int) -> Any:
            return layers(wrapper)[::-1][depth]

    for name, saved in attributes.items():
        vars(wrapper)[name] = Unpickler(io.BytesIO(saved)).load()
