"""Compile a reader's methods, features and policies into functions of fixed types, with addresses.

A real-valued state crosses as a row of floats, and is put back into the ``form`` that the reader
gave it: a number, a tuple, a list or an array. An adapter that writes a row returns its length,
which is ``WHOLE`` for an int, and ``NOTHING`` for None.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import cgutils, errors, types
from numba.core.registry import cpu_target
from numba.core.typing import signature
from numba.extending import intrinsic, overload
from numba.np.unsafe.ndarray import to_fixed_tuple

from rlnotes.core import machine_code
from rlnotes.core.own import messages
from rlnotes.core.own.constants import readable
from rlnotes.core.own.frozen import unified
from rlnotes.core.own.instance_type import Instance, Widen, bare
from rlnotes.core.own.instances import Loan
from rlnotes.core.own.lists import LentLists
from rlnotes.core.own.messages import described, refusal
from rlnotes.core.own.pipeline import Checked
from rlnotes.core.own.swapping import NOTHING, WHOLE, NoStandIn, Swap
from rlnotes.core.own.translation import is_function, translated
from rlnotes.core.own.typing_rules import method

_INT, _REAL, _ROW = types.int64, types.float64, types.float64[::1]
_RNG = numba.typeof(np.random.default_rng(0))
_ANSWER = types.Tuple([_INT, _REAL, _REAL, _REAL])
_NUMBER = types.Integer, types.Float, types.Boolean
_STEP = "(next state, reward, terminated, truncated)"
_known: dict[Any, Any] = {}


def lend(swap: Swap, env: Any, adapter: str, *details: Any) -> tuple[Any, ...]:
    """The address of ``env``'s attributes for one call, and then what the named adapter gives."""
    with messages.reporting(type(env).__name__):
        loan = swap.once(("loan", id(env)), lambda: _settled(env, details))
        adapted = _once(_ADAPTERS[adapter], loan.kind, *details)

    def opened() -> int:
        lent = LentLists()
        swap.callback(lent.close)
        address = loan.open(lent)
        swap.callback(loan.close, lent)
        swap.last_checks.append(loan.require_unchanged)
        return address

    return swap.once(("address", id(env)), opened), *adapted


def _once(compile: Callable[..., Any], *details: Any) -> Any:
    if (key := (compile, *details)) not in _known:
        _known[key] = machine_code.compiling(lambda: compile(*details))
    return _known[key]


def _settled(env: Any, details: tuple[Any, ...]) -> Loan:
    """A loan whose attributes have types that can hold all that the methods put in them."""
    loan = Loan(env, {"reset", "step", "mean_reward"})
    while True:
        try:
            _once(_real if details else _numbered, loan.kind, *details)
            if ("movers", loan.kind, loan.given) not in _known:
                _known["movers", loan.kind, loan.given] = machine_code.compiling(loan.movers)
            return loan
        except Widen as wish:
            loan.widen(wish)


def _answer(env: Instance, name: str, *given: Any) -> Any:
    """The type of what a method returns."""
    role, function, _ = env.members[name]
    if role == "refusal":
        raise errors.TypingError(function)
    if role not in ("method", "function"):
        raise refusal(f"{name} must be a method")
    bound = method(function, env) if role == "method" else types.Dispatcher(function)
    return types.unliteral(bound.get_call_type(cpu_target.typing_context, given, {}).return_type)


def _next_state(answer: Any) -> Any:
    """The type of the state in the ``answer`` of a step, whose other parts must be numbers."""
    if not isinstance(parts := bare(answer), types.BaseTuple) or len(parts) != 4:
        raise refusal(f"step must return a tuple {_STEP}, not {described(answer)}")
    for name, part in zip(["the reward", "terminated", "truncated"], parts[1:], strict=True):
        if not isinstance(bare(part), _NUMBER):
            raise refusal(f"in what step returns, {name} cannot be {described(part)}")
    return parts[0]


def _address(function: Callable[..., Any], signature: Any) -> int:
    checked = Checked(function)
    checked.compile(signature)
    (result,) = checked.overloads.values()
    _known[checked] = result  # the code lasts as long as this does
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


def _numbered(env: Instance) -> tuple[int, int]:
    """``reset`` and ``step``, for states that are indices."""
    states = {"reset": _answer(env, "reset", _RNG)}
    states["step"] = _next_state(_answer(env, "step", _INT, _INT, _RNG))
    for name, state in states.items():
        if not isinstance(bare(state), types.Integer | types.Boolean):
            raise refusal(f"the state from {name} must be an index, not {described(state)}")
    return (
        _address(lambda env, rng: env.reset(rng), _INT(env, _RNG)),
        _address(lambda env, s, a, rng: env.step(s, a, rng), _ANSWER(env, _INT, _INT, _RNG)),
    )


def _means(env: Instance) -> tuple[int]:
    """``mean_reward``."""
    try:
        mean = _answer(env, "mean_reward", _INT, _INT)
    except Widen:
        raise refusal("mean_reward may not change the type of an attribute") from None
    if not isinstance(bare(mean), _NUMBER):
        raise refusal(f"mean_reward must return a number, not {described(mean)}")
    return (_address(lambda env, s, a: env.mean_reward(s, a), _REAL(env, _INT, _INT)),)


def _real(env: Instance, real_actions: bool) -> tuple[int, int, Any]:
    """``reset``, ``step`` and the form, for real-valued states."""
    action, form, last = _REAL if real_actions else _INT, bare(_answer(env, "reset", _RNG)), None
    while form != last:
        _require_flat(form, "a state")
        following = bare(_next_state(_answer(env, "step", form, action, _RNG)))
        last, form = form, unified(cpu_target.typing_context, form, following)
        if form is None:
            raise refusal(
                f"reset gives {described(last)} and step {described(following)}; let a state "
                "always have the same form"
            )
    restored = _restorer(form)

    def reset(env: Any, row: Any, rng: Any) -> Any:
        return _write(env.reset(rng), row)

    def step(env: Any, point: Any, a: Any, row: Any, rng: Any) -> Any:
        state, r, terminated, truncated = env.step(restored(point), action(a), rng)
        return _write(state, row), r, terminated, truncated

    stepping = _ANSWER(env, _ROW, _REAL, _ROW, _RNG)
    return _address(reset, _INT(env, _ROW, _RNG)), _address(step, stepping), form


_ADAPTERS: dict[str, Any] = {"numbered": _numbered, "real": _real, "means": _means}


def form_of(state: Any) -> Any:
    return numba.typeof(readable(state, "a state"))


def of_state(function: Any, form: Any, name: str) -> int:
    """The address of an adapter from a state's row to the row of ``function``'s answer."""
    if not is_function(function):
        raise NoStandIn(f"{name} is a {type(function).__name__}, and only a function compiles")
    try:
        with messages.reporting(name, advice=False):
            return _once(_of_state, translated(function), form)
    except messages.CannotCompile as error:  # the reader has not marked it, so it is no error
        raise NoStandIn(str(error)) from None


def _of_state(function: Checked, form: Any) -> int:
    signature = types.Dispatcher(function).get_call_type(cpu_target.typing_context, (form,), {})
    _require_flat(types.unliteral(signature.return_type), "its answer")
    restored = _restorer(form)
    return _address(lambda point, row: _write(function(restored(point)), row), _INT(_ROW, _ROW))


def _require_flat(kind: Any, name: str) -> None:
    items = kind if isinstance(kind, types.BaseTuple) else [getattr(kind, "dtype", kind)]
    if getattr(kind, "ndim", 1) != 1 or not all(isinstance(item, _NUMBER) for item in items):
        wanted = "a number, or a tuple, list or 1-D array of numbers"
        raise refusal(f"{name} must be {wanted}, not {described(kind)}")


def _caster(wanted: Any) -> Any:
    def generate(context: Any, builder: Any, call: Any, values: Any) -> Any:
        given, kind = call.args[0], wanted
        if isinstance(given, types.BaseTuple):  # Numba will not cast a named one
            items = zip(cgutils.unpack_tuple(builder, values[0]), given, kind, strict=True)
            return context.make_tuple(builder, kind, [context.cast(builder, *i) for i in items])
        cast = context.cast(builder, values[0], given, kind)
        context.nrt.incref(builder, kind, cast)
        return cast

    return intrinsic(lambda _, value: (signature(wanted, value), generate))


@functools.cache
def _restorer(form: Any) -> Checked:
    """From a row of floats to a new state of this form."""
    if isinstance(form, types.Array):
        dtype = numba.np.numpy_support.as_dtype(form.dtype).type
        return Checked(lambda point: point.astype(dtype))
    if isinstance(form, types.List):
        item = _caster(form.dtype)
        return Checked(lambda point: [item(x) for x in point])
    cast = _caster(form)
    if isinstance(form, types.BaseTuple):
        size = len(form)
        return Checked(lambda point: cast(to_fixed_tuple(point, size)))
    return Checked(lambda point: cast(point[0]))


def _write(answer: Any, row: Any) -> Any:
    """Put as much of ``answer`` in ``row`` as fits, and give its length."""


@overload(_write, strict=False, jit_options={"forceinline": True})
def _compiled_write(answer: Any, row: Any) -> Any:
    if isinstance(answer, types.Optional):
        present = _caster(answer.type)
        return lambda answer, row: NOTHING if answer is None else _write(present(answer), row)
    if isinstance(answer, types.Tuple | types.BaseNamedTuple):
        cast = _caster(types.UniTuple(_REAL, len(answer)))
        return lambda answer, row: _write(cast(answer), row)
    length = 1 if isinstance(answer, types.Float) else WHOLE

    def write_one(answer: Any, row: Any) -> int:
        row[0] = answer
        return length

    def write_all(answer: Any, row: Any) -> int:
        for j in range(min(len(answer), len(row))):
            row[j] = answer[j]
        return len(answer)

    return write_one if isinstance(answer, _NUMBER) else write_all
