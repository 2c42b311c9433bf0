"""Lists from outside, which compiled code holds as tuples whose types record that they are not.

In Python a list never equals a tuple, so a comparison of the two is refused.
"""

import functools
import operator
from typing import Any

import numba
from numba.core import boxing, ir, types
from numba.core.registry import cpu_target
from numba.extending import box, intrinsic, register_model, typeof_impl

from rlnotes.core.own.instance_type import bare
from rlnotes.core.own.messages import refusal

_COMPARISONS = operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge
_ADVICE = "write both as tuples, in round brackets"


class FrozenList(tuple[Any, ...]):
    """What was a list."""


class Incomparable(tuple[Any, ...]):
    """What was a set or a range, or is a list at some times and a tuple at others."""


class _Frozen(types.Tuple):
    def __new__(cls, *_: Any) -> Any:
        return object.__new__(cls)

    def __init__(self, items: Any, origin: type) -> None:
        self.origin = origin
        super().__init__(items)

    @property
    def key(self) -> Any:
        return self.types, self.origin

    def __unliteral__(self) -> Any:
        return _tuple_type([types.unliteral(item) for item in self], self.origin)


class _UniFrozen(types.UniTuple):
    def __init__(self, dtype: Any, count: int, origin: type) -> None:
        self.origin = origin
        super().__init__(dtype, count)

    @property
    def key(self) -> Any:
        return self.dtype, self.count, self.origin

    def __unliteral__(self) -> Any:
        return _UniFrozen(types.unliteral(self.dtype), self.count, self.origin)


register_model(_Frozen)(numba.extending.models.TupleModel)
register_model(_UniFrozen)(numba.extending.models.UniTupleModel)


@typeof_impl.register(FrozenList)
@typeof_impl.register(Incomparable)
def _type_of(value: Any, context: Any) -> Any:
    return _tuple_type([typeof_impl(item, context) for item in value], type(value))


@box(_Frozen)
@box(_UniFrozen)
def _box(kind: Any, value: Any, c: Any) -> Any:
    """An attribute that is given a list from outside is still known for one in the next run."""
    plain = boxing.box_tuple(kind, value, c)
    if kind.origin is not FrozenList:
        return plain
    origin = c.pyapi.unserialize(c.pyapi.serialize_object(kind.origin))
    made = c.pyapi.call_function_objargs(origin, [plain])
    c.pyapi.decref(origin)
    c.pyapi.decref(plain)
    return made


def _tuple_type(items: list[Any], origin: type) -> Any:
    plain = types.Tuple(items)
    if origin is tuple:
        return plain
    is_uniform = isinstance(plain, types.UniTuple)
    return _UniFrozen(plain.dtype, len(items), origin) if is_uniform else _Frozen(items, origin)


def _origin(kind: Any) -> type:
    return getattr(kind, "origin", tuple)


def shared(origins: set[type]) -> type:
    return next(iter(origins)) if len(origins) == 1 else Incomparable


def _holds_frozen(kind: Any) -> bool:
    kind = kind.type if isinstance(kind, types.Optional) else kind
    return isinstance(kind, types.BaseTuple) and (
        _origin(kind) is not tuple or any(map(_holds_frozen, set(kind)))
    )


def marked_like(kind: Any, *sources: Any) -> Any:
    """``kind``, for a value that is one of the ``sources``. Numba makes plain tuples of them."""
    if not any(map(_holds_frozen, sources)):
        return kind
    if isinstance(kind, types.Optional):
        return types.Optional(marked_like(kind.type, *sources))
    if not isinstance(kind, types.BaseAnonymousTuple):
        return kind
    tuples = [s for s in map(bare, set(sources)) if isinstance(s, types.BaseTuple)]
    items = [marked_like(*column) for column in zip(kind, *tuples, strict=False)]
    return _tuple_type(items, shared(set(map(_origin, tuples))))


def unified(context: Any, *kinds: Any) -> Any:
    """The one type that can hold all of these, or None."""
    return marked_like(context.unify_types(*kinds), *kinds)


def part_of(kind: Any, *wholes: Any) -> Any:
    """``kind``, for a slice of one of the ``wholes``, or for them all joined."""
    origins = {_origin(bare(whole)) for whole in wholes}
    is_plain = tuple in origins or not isinstance(kind, types.BaseAnonymousTuple)
    return kind if is_plain else _tuple_type(list(kind), shared(origins))


def _differ(first: Any, second: Any) -> bool:
    """Whether a tuple in one may stand where the other has something that only looks like one."""
    first, second = bare(first), bare(second)
    if isinstance(first, types.List) and isinstance(second, types.List):
        return _differ(first.dtype, second.dtype)
    if not (isinstance(first, types.BaseTuple) and isinstance(second, types.BaseTuple)):
        return False
    if shared({_origin(first), _origin(second)}) is Incomparable:
        return True
    return any(_differ(*pair) for pair in set(zip(first, second, strict=False)))


def refuse_comparison(key: Any, given: list[Any]) -> None:
    if key in _COMPARISONS and _differ(*given):
        raise refusal(f"a list or set is compared with a tuple, which it never equals; {_ADVICE}")


def refuse_search(holder: Any, item: Any) -> None:
    holder = bare(holder)
    if isinstance(holder, types.BaseTuple | types.List | types.Set):
        for known in set(holder) if isinstance(holder, types.BaseTuple) else [holder.dtype]:
            refuse_comparison(operator.eq, [known, item])


def refuse_as_key(*kinds: Any) -> None:
    if any(map(_holds_frozen, kinds)):
        raise refusal("a list cannot be a dict's key; write it as a tuple, in round brackets")


def refuse_mixing(holder: Any, item: Any) -> None:
    if (
        isinstance(holder, types.List)
        and marked_like(holder.dtype, holder.dtype, item) != holder.dtype
    ):
        raise refusal(f"a list is given both lists and tuples; {_ADVICE}")


def with_marked_global(statement: Any, scope: Any) -> list[Any]:
    """``statement``, and for a global with lists in it, a step that puts back what Numba drops."""
    source = getattr(statement, "value", None)
    if not isinstance(source, ir.Global | ir.FreeVar) or not isinstance(source.value, tuple):
        return [statement]
    if not _holds_frozen(kind := numba.typeof(source.value)):
        return [statement]
    loc = statement.loc
    plain, function = scope.make_temp(loc), scope.make_temp(loc)
    named = ir.Global("frozen", _marker(kind), loc)
    cpu_target.typing_context.refresh()  # so that it knows of a new function
    return [
        ir.Assign(source, plain, loc),
        ir.Assign(named, function, loc),
        ir.Assign(ir.Expr.call(function, [plain], (), loc), statement.target, loc),
    ]


@functools.cache
def _marker(model: Any) -> Any:
    def same(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        context.nrt.incref(builder, signature.return_type, arguments[0])
        return arguments[0]

    def typed(_: Any, value: Any) -> Any:
        kind = marked_like(types.unliteral(value), model)
        return kind(kind), same

    return intrinsic(typed)
