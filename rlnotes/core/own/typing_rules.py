"""Rules for Numba's type inference: what a reader's names mean, and what to refuse."""

import functools
import inspect
import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import errors, types, typing, utils
from numba.core.typing.templates import AbstractTemplate
from numba.extending import lower_cast, register_model

from rlnotes.core import compilation
from rlnotes.core.own import frozen, library
from rlnotes.core.own.constants import NARROW, LookupType
from rlnotes.core.own.instance_type import Instance, Member, Widen, bare
from rlnotes.core.own.messages import described, is_refusal, refusal

_WIDE = types.float64, types.int64
_DTYPES = {int: types.int64, float: types.float64, bool: types.boolean}
_SYMBOLS = {**utils.OPERATORS_TO_BUILTINS, operator.getitem: "indexing"}
_ONLY_READ = (
    "a global array, and a list, set or dict from outside, can only be read; change a copy, or "
    "an array that is passed by keyword or kept in an attribute"
)

lower_cast(types.Function, types.NumberClass)(lambda context, *_: context.get_dummy_value())


class Method(types.BoundFunction):
    """A compiled function that has been given its first argument."""

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        return self.typing_key.get_call_type(context, (self.this, *args), kws).as_method()

    def get_impl_key(self, signature: Any) -> Any:
        return self.typing_key.get_impl_key(signature)


register_model(Method)(lambda manager, kind: manager[kind.this])


def method(function: Any, this: Any) -> Method:
    return Method(_template(function), this)


@functools.cache
def _template(function: Any) -> type:
    return type("Method", (AbstractTemplate,), {"key": types.Dispatcher(function)})


class Rules:
    """Numba's typing context, with checked twins in place of the package's methods."""

    def __init__(self, context: Any, twin: Callable[[Any], Any]) -> None:
        self._context, self._twin = context, twin

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def unify_types(self, *kinds: Any) -> Any:
        return frozen.unified(self._context, *kinds)

    def unify_pairs(self, first: Any, second: Any) -> Any:
        return frozen.marked_like(self._context.unify_pairs(first, second), first, second)

    def resolve_static_getitem(self, value: Any, index: Any) -> Any:
        signature = self._context.resolve_static_getitem(value, index)
        if signature is None or not isinstance(index, slice):
            return signature
        return signature.replace(return_type=frozen.part_of(signature.return_type, value))

    def resolve_getattr(self, kind: Any, name: str) -> Any:
        if isinstance(kind, Instance):
            return self._member(kind, name)
        if getattr(kind, "instance_class", None) in compilation.records:
            found = getattr(kind.instance_class, name, None)
            if inspect.isfunction(found):
                return method(self._twin(found), kind)
        return self._context.resolve_getattr(kind, name)

    def _member(self, kind: Instance, name: str) -> Any:
        role, detail, _ = kind.members[name]
        if role == "refusal":
            raise errors.TypingError(detail)
        if role == "method":
            return method(detail, kind)
        if role == "property":
            return method(detail, kind).get_call_type(self._context, (), {}).return_type
        if role == "function":
            return types.Dispatcher(detail)
        if role == "late" and detail == types.none:
            raise refusal(f"{kind.name} has no attribute {name}")
        if role == "late":
            return detail.type
        return detail


class ReadersRules(Rules):
    """Those rules, and a plain refusal of whatever would not behave as it does in Python."""

    def resolve_getattr(self, kind: Any, name: str) -> Any:
        if isinstance(kind, types.NumPyRandomGeneratorType):
            if name in library.DRAWS:
                return method(self._twin(library.DRAWS[name]), kind)
            if name not in library.NUMBAS_DRAWS:
                offered = ", ".join(sorted([*library.DRAWS, *library.NUMBAS_DRAWS]))
                raise refusal(f"rng.{name} does not compile; these do: {offered}")
        if isinstance(bare(kind), types.Array) and name not in library.ARRAY_MEMBERS:
            raise refusal(f"an array's .{name} does not compile")
        if isinstance(bare(kind), types.Set):
            raise refusal("a set does not compile, except to ask what is in it")
        if (found := super().resolve_getattr(kind, name)) is None:
            if isinstance(kind, types.BaseAnonymousTuple | LookupType):
                raise refusal(f".{name} does not compile here: {_ONLY_READ}")
            raise refusal(f"{described(kind)} has no attribute {name}")
        return found

    def resolve_setattr(self, kind: Any, name: str, value: Any) -> Any:
        if not isinstance(kind, Instance):
            raise refusal(f"{name} cannot be set, since only an environment's attributes can")
        (role, held, guessed), value = kind.members[name], types.unliteral(value)
        if role == "refusal":
            raise errors.TypingError(held)
        if name not in kind.fields or isinstance(held, Instance | LookupType):
            raise refusal(f"self.{name} cannot be replaced in compiled code")
        if not value.is_precise():
            raise refusal(f"self.{name} is given a list of no type; write self.{name} = []")
        is_news = guessed and isinstance(value, types.List) and value != bare(held)
        if is_news:
            held = types.Optional(value) if isinstance(held, types.Optional) else value
        if (wanted := self.unify_pairs(held, value)) is None:
            raise refusal(f"self.{name} is {described(held)}, and cannot become {described(value)}")
        role = "field" if isinstance(value, types.NoneType | types.Optional) else role
        member = Member(role, wanted, guessed and not is_news)
        if member != kind.members[name]:
            raise Widen(kind, name, member)
        return typing.signature(types.none, kind, held)

    def resolve_setitem(self, target: Any, index: Any, value: Any) -> Any:
        is_frozen = isinstance(target, types.Array) and not target.mutable
        if is_frozen or isinstance(target, types.BaseTuple | LookupType):
            raise refusal(f"{described(target)} cannot be changed: {_ONLY_READ}")
        holder = bare(target)
        if isinstance(holder, types.DictType):
            frozen.refuse_as_key(index)
        frozen.refuse_mixing(holder, value)
        held = (
            holder.value_type
            if isinstance(holder, types.DictType)
            else getattr(holder, "dtype", None)
        )
        if isinstance(holder, types.List | types.DictType) and holder.is_precise():
            given = value.dtype if isinstance(index, types.SliceType) else types.unliteral(value)
            if self._context.unify_pairs(held, given) != held:
                raise refusal(
                    f"{described(given)} cannot go where {described(held)} was; for numbers with "
                    "fractions, begin with 0.0 rather than 0"
                )
        resolve = functools.partial(self._context.resolve_setitem, target, index, value)
        return _or_refused("setting an item", resolve, [target, index, value])

    def resolve_function_type(self, function: Any, args: Any, kws: Any) -> Any:
        key = getattr(function, "typing_key", function)
        if vars(np).get(getattr(key, "__name__", "")) is key or key == "array.astype":
            args, kws = tuple(map(_as_dtype, args)), {k: _as_dtype(v) for k, v in kws.items()}
        given = [*args, *kws.values()]
        if key is round and len(given) > 1:
            raise refusal("round to some decimals would round otherwise; use np.round(x, 2)")
        _refuse_differences(key, given)
        _refuse_lists_in_disguise(key, given)
        this = getattr(function, "this", None)
        operands = given if this is None else [this, *given]
        _refuse_lists_for_tuples(key, operands)
        resolve = functools.partial(self._context.resolve_function_type, function, args, kws)
        signature = _or_refused(_called(key) + "".join(f" with {k}=" for k in kws), resolve, given)
        _refuse_narrow(signature.return_type)
        answer = _with_lists_marked(key, operands, signature.return_type)
        return (
            signature if answer == signature.return_type else signature.replace(return_type=answer)
        )


def _as_dtype(kind: Any) -> Any:
    """``dtype=int`` and its like, which Numba does not take."""
    key = getattr(kind, "typing_key", None)
    return types.NumberClass(_DTYPES[key]) if isinstance(key, type) and key in _DTYPES else kind


def _called(key: Any) -> str:
    if isinstance(key, types.Dispatcher):
        return key.dispatcher.py_func.__name__
    if isinstance(key, types.Type):
        return f"calling {described(key)}"
    name = key[-1] if isinstance(key, tuple) else _SYMBOLS.get(key) or getattr(key, "__name__", key)
    return str(name).lstrip("_")


def _or_refused(name: str, resolve: Callable[[], Any], given: list[Any]) -> Any:
    try:
        if (signature := resolve()) is not None:
            return signature
    except (errors.TypingError, TypeError) as error:  # the second is for a missing argument
        if is_refusal(error):
            raise
    advice = ""
    if name == "indexing" and isinstance(given[0], types.Tuple):
        advice = "; its items must have one type"
    raise refusal(
        f"{name} does not compile for {', '.join(map(described, given)) or 'no arguments'}{advice}"
    )


def _refuse_narrow(kind: Any) -> None:
    number = types.unliteral(kind.dtype if isinstance(kind, types.Array) else kind)
    if isinstance(number, types.Number) and number not in _WIDE:
        raise refusal(NARROW.format(number))


def _refuse_lists_in_disguise(key: Any, given: list[Any]) -> None:
    """A list from outside has become a tuple, and Numba's words on that would puzzle."""
    tuples = [kind for kind in given if isinstance(kind, types.BaseTuple)]
    if tuples and key in (operator.mul, operator.imul):
        raise refusal("* cannot repeat a tuple, or a list from outside; write list(x) * n")
    is_mixed = tuples and any(isinstance(kind, types.List) for kind in given)
    if is_mixed and key in (operator.add, operator.eq, operator.ne):
        raise refusal("a list meets a tuple, or a list from outside; put that one in list()")


def _refuse_lists_for_tuples(key: Any, operands: list[Any]) -> None:
    if len(operands) < 2:
        return
    holder, name = bare(operands[0]), _called(key).rpartition(".")[2]
    is_method = isinstance(key, str | tuple)
    frozen.refuse_comparison(key, operands)
    if isinstance(holder, LookupType | types.DictType):
        if is_method or key in (operator.contains, operator.getitem):
            frozen.refuse_as_key(operands[1], getattr(holder, "key_type", None))
    elif key is operator.contains or (is_method and name in ("index", "count", "remove")):
        frozen.refuse_search(holder, operands[1])
    elif is_method and name in ("append", "insert"):
        frozen.refuse_mixing(holder, operands[-1])
    elif is_method and name == "extend":
        frozen.refuse_mixing(holder, getattr(operands[1], "dtype", None))


def _with_lists_marked(key: Any, operands: list[Any], answer: Any) -> Any:
    """The type of an ``answer`` that may be a list from outside, which Numba would forget."""
    if key in (operator.add, operator.iadd):
        return frozen.part_of(answer, *operands)
    is_look_up = key is operator.getitem or isinstance(key, tuple)
    if is_look_up and isinstance(operands[0], LookupType):
        return frozen.marked_like(answer, *numba.typeof(operands[0].values), *operands[2:])
    return answer


def _refuse_differences(key: Any, given: list[Any]) -> None:
    for kind in given:
        _refuse_narrow(kind)
    if isinstance(key, np.ufunc) and len(given) > key.nin:
        raise refusal(f"np.{key.__name__} cannot be given out; write x[:] = np.{key.__name__}(...)")
    are_flags = all(isinstance(kind, types.Boolean) for kind in given)
    if are_flags and key in (operator.add, operator.iadd, operator.invert):
        raise refusal("Python and NumPy differ on + and ~ for True and False; use int(), or not")
    if key is not operator.contains and any(isinstance(kind, types.Set) for kind in given):
        raise refusal("a set does not compile, except to ask what is in it")
    if _SYMBOLS.get(key, "").endswith("=") and key in utils.INPLACE_BINOPS_TO_OPERATORS.values():
        target, other = given
        if isinstance(target, types.Array) and not target.mutable:
            raise refusal(_ONLY_READ)
        are_lists = all(isinstance(k, types.List) and k.is_precise() for k in given)
        if are_lists and target.dtype != other.dtype:
            raise refusal("+= joins lists of different types; for floats, begin with 0.0")
        is_whole = isinstance(target, types.Array) and target.dtype != types.float64
        if is_whole and (
            key is operator.itruediv or getattr(other, "dtype", other) == types.float64
        ):
            raise refusal(f"{described(target)} cannot hold fractions")
