"""Copy a reader's objects so that each environment among them is still the same problem.

``copy.deepcopy`` and ``pickle`` are not enough. Gymnasium's ``EzPickle`` builds the environment
anew from its constructor's arguments, a wrapper's function goes on reading the environment that
it closed over, and an array stops being a view of its neighbour. A *handle* is a part that
can only be built anew, such as a Box2D world.
"""

import copy
import functools
import inspect
import io
import pickle
import random
import weakref
from collections.abc import Iterator, Mapping
from types import BuiltinFunctionType, CellType, FunctionType, MethodType
from typing import Any, Generic, TypeVar

import numpy as np

from rlnotes.core.types import Rng

T = TypeVar("T")
_Memo = dict[int, Any]
_PICKLING = ("__reduce_ex__", "__reduce__", "__getstate__", "__setstate__")
_DEEPEST = 4
_PLAIN = (bool, int, float, complex, str, bytes, np.generic)
_NEVER_COPIED = (type, FunctionType, BuiltinFunctionType, weakref.ref)


class Original(Generic[T]):
    """A value to make copies of, in this process or in one to which the ``Original`` is sent.

    One that cannot be copied gets a ValueError that names the obstacle, and then the ``remedy``.
    """

    def __init__(self, value: T, remedy: str) -> None:
        self._value = value
        self._repairs: list[tuple[Any, bool, dict[str, Any]]] = []
        memo: _Memo = {}
        try:
            self._immutable = copy.deepcopy(value, memo) is value
            # deepcopy lists there all that it has copied, and the list grows as we go.
            environments = filter(_is_environment, memo.get(id(memo), []))
            found = [(env, _lost_attributes(env, memo)) for env in environments]
        except Exception as error:  # a reader's class may refuse in any way
            raise ValueError(f"an argument cannot be copied ({error}); {remedy}") from None
        for env, lost in found:
            if attributes := lost | _links(env, memo):
                has_handles = _uses_ezpickle(env) and len(lost) < len(vars(env))
                self._repairs.append((env, has_handles, attributes))

    def copy(self, rng: Rng | None = None) -> T:
        """A copy. With ``rng`` its generators are reseeded, so that it has noise of its own."""
        if self._immutable:  # finding that out again would take as long as a short run
            return self._value
        memo: _Memo = {}
        duplicate = copy.deepcopy(self._value, memo)
        for env, has_handles, attributes in copy.deepcopy(self._repairs, memo):
            if has_handles:
                _construct_again(env)
            vars(env).update({name: _built(value) for name, value in attributes.items()})
        if rng is not None:
            for item in memo.values():
                _reseed(item, rng)
        return duplicate


def _reseed(item: Any, rng: Rng) -> None:
    if isinstance(item, np.random.Generator):
        item.bit_generator.state = type(item.bit_generator)(rng.integers(2**63)).state
    elif isinstance(item, (np.random.RandomState, random.Random)):
        item.seed(int(rng.integers(2**32)))


def _is_environment(item: Any) -> bool:
    acts = hasattr(type(item), "step") and hasattr(type(item), "reset")
    return hasattr(item, "__dict__") and (acts or _uses_ezpickle(item))


def _uses_ezpickle(item: Any) -> bool:
    return "_ezpickle_args" in vars(item)


def _lost_attributes(env: Any, memo: _Memo) -> dict[str, Any]:
    """The attributes that a class with its own way of being pickled may leave behind."""
    if all(getattr(type(env), name, None) is getattr(object, name, None) for name in _PICKLING):
        return {}
    copiable = {name: value for name, value in vars(env).items() if not _is_handle(value, env)}
    lost = {name: value for name, value in copiable.items() if not _is_remade(env, name, memo)}
    copy.deepcopy(lost, memo)  # they may hold further environments
    handles = [name for name in vars(env) if name not in lost]
    if handles and _uses_ezpickle(env):  # any other class has said what becomes of its handles
        rebuilt = copy.deepcopy(env)
        _construct_again(rebuilt)
        vars(rebuilt).update(copy.deepcopy(lost, {id(env): rebuilt}))
        _require_rebuilt_alike(env, rebuilt, handles)
    return lost


def _is_remade(env: Any, name: str, memo: _Memo) -> bool:
    """Whether the class gives each copy its own such function. A lambda could not be pickled."""
    own, made = vars(env)[name], getattr(memo[id(env)], "__dict__", {}).get(name)
    if own is made or not (isinstance(own, FunctionType) and isinstance(made, FunctionType)):
        return False
    theirs = _named_by(made)
    return own.__code__ is made.__code__ and all(
        value is env or value is theirs.get(key) for key, value in _named_by(own).items()
    )


class _Link(functools.partial[Any]):
    """How to make an attribute from copied parts, so that it refers to them."""


def _built(value: Any) -> Any:
    return value() if isinstance(value, _Link) else value


def _links(env: Any, memo: _Memo) -> dict[str, _Link]:
    held = {name: value for name, value in vars(env).items() if not _is_remade(env, name, memo)}
    links = {name: _view_link(v, env) or _function_link(v, memo) for name, v in held.items()}
    return {name: link for name, link in links.items() if link}


def _view_link(view: Any, env: Any) -> _Link | None:
    base = view.base if type(view) is np.ndarray else None
    if type(base) is not np.ndarray or not any(base is other for other in vars(env).values()):
        return None
    if not base.flags.c_contiguous or base.dtype.hasobject:
        return None
    offset = view.ctypes.data - base.ctypes.data
    return _Link(np.ndarray, view.shape, view.dtype, base, offset, view.strides)


def _function_link(function: Any, memo: _Memo, callers: tuple[Any, ...] = ()) -> _Link | None:
    """``function`` with the copy in place of each copied object that it names."""
    if not isinstance(function, FunctionType) or function in callers:
        return None
    swaps = {}
    for name, value in _named_by(function).items():
        if id(value.__self__ if isinstance(value, MethodType) else value) in memo:
            swaps[name] = value
        elif getattr(value, "__globals__", None) is function.__globals__ and (
            link := _function_link(value, memo, (*callers, function))
        ):
            swaps[name] = link
    return _Link(_rebound, function, swaps) if swaps else None


def _named_by(function: FunctionType) -> dict[Any, Any]:
    """A function's globals and free variables by name, and its defaults by position."""
    try:
        names = inspect.getclosurevars(function)
    except ValueError:  # a free variable has no value yet
        return {}
    return {**names.globals, **names.nonlocals, **dict(enumerate(function.__defaults__ or ()))}


def _rebound(function: FunctionType, links: dict[Any, Any]) -> FunctionType:
    code, swaps = function.__code__, {name: _built(value) for name, value in links.items()}
    cells = tuple(
        CellType(swaps.pop(name)) if name in swaps else cell
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True)
    )
    defaults = tuple(swaps.pop(i, value) for i, value in enumerate(function.__defaults__ or ()))
    twin = FunctionType(code, function.__globals__ | swaps, function.__name__, defaults, cells)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


def _is_handle(value: Any, owner: Any) -> bool:
    """Whether ``value`` holds something that ``copy.deepcopy`` would refuse.

    It is only taken apart, since a half-built copy of a native object complains as it is freed.
    """

    class Trial(pickle.Pickler):
        def persistent_id(self, part: Any) -> int | None:
            copies_itself = hasattr(type(part), "__deepcopy__")
            return 0 if part is owner or copies_itself or isinstance(part, _NEVER_COPIED) else None

    try:
        Trial(io.BytesIO()).dump(value)
    except Exception:  # a reader's class may refuse in any way
        return True
    return False


def _construct_again(env: Any) -> None:
    """Give ``env`` handles that refer to it. EzPickle's belong to a stand-in that it discards."""
    type(env).__init__(env, *env._ezpickle_args, **env._ezpickle_kwargs)


def _require_rebuilt_alike(env: Any, rebuilt: Any, handles: list[str]) -> None:
    """Refuse unless each handle shows the same settings in both, but for what a reset changes."""

    def settings(owner: Any) -> set[tuple[str, str, Any]]:
        held = vars(owner)
        return {(name, *pair) for name in handles for pair in _settings(held.get(name), owner)}

    def differences(a: set[Any], b: set[Any]) -> set[tuple[str, str]]:
        return {(name, path) for name, path, _ in a ^ b}

    own = settings(env)
    if not (changed := differences(own, settings(rebuilt))):
        return
    _reset(rebuilt, seed=0)
    held, earlier = dict(vars(rebuilt)), settings(rebuilt)
    _reset(rebuilt, seed=1)
    later = settings(rebuilt)
    for name, path in sorted(changed & differences(own, later) - differences(earlier, later)):
        if vars(rebuilt).get(name) is held.get(name):
            fault = f"{type(env).__name__}.{name}{path} has changed since the constructor ran"
            raise ValueError(f"{fault}, and EzPickle can only run that again")


def _reset(env: Any, seed: int) -> None:
    if hasattr(env, "observation_space"):
        env.reset(seed=seed)
    elif hasattr(env, "reset"):
        env.reset(np.random.default_rng(seed))


def _settings(value: Any, owner: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """All that a reader could have set in ``value``, and the path to each."""
    if isinstance(value, _PLAIN):
        yield path, repr(value)
    elif isinstance(value, np.ndarray):
        yield path, value.tobytes()
    else:
        yield path, getattr(value, "__code__", type(value))
        if value is not owner and depth < _DEEPEST:
            for step, part in _parts(value).items():
                yield from _settings(part, owner, path + step, depth + 1)


def _parts(value: Any) -> dict[str, Any]:
    if isinstance(value, (list, tuple, Mapping)):
        items = value.items() if isinstance(value, Mapping) else enumerate(value)
        return {f"[{key!r}]": part for key, part in items}
    kind: Any = type(value)
    names = [*_settable_names(kind), *getattr(value, "__dict__", {})]
    return {f".{name}": getattr(value, name, None) for name in names}


@functools.lru_cache
def _settable_names(kind: type) -> list[str]:
    members = inspect.getmembers(kind, inspect.isdatadescriptor)
    read_only = [name for name, part in members if isinstance(part, property) and not part.fset]
    return [name for name, _ in members if name[0] != "_" and name not in read_only]
