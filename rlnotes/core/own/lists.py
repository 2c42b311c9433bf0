"""The lists among an object's attributes, which may be empty, and may have several names.

Each is copied in once, so that a change under one name shows under the others. An empty one is
taken to hold ints, until compiling meets an ``append`` that shows what it holds.
"""

import functools
from typing import Any

import numba
from numba.core import ir, types
from numba.core.ir_utils import get_definition, guard
from numba.core.registry import cpu_target
from numba.cpython.listobj import ListInstance
from numba.extending import intrinsic

from rlnotes.core.own.frozen import unified
from rlnotes.core.own.instance_type import Instance, Member, Widen, bare
from rlnotes.core.own.messages import described, refusal

GUESS = types.List(types.int64)


def is_flat(kind: Any) -> bool:
    if isinstance(kind, types.BaseTuple):
        return all(map(is_flat, kind))
    return isinstance(kind, types.Number | types.Boolean)


class LentLists:
    """The lists that compiled code has been lent, each known by the address of its copy."""

    def __init__(self) -> None:
        self._copies: dict[int, tuple[Any, int, list[Any]]] = {}
        self._originals: dict[int, list[Any]] = {}

    def lend(self, original: list[Any], items: list[Any], kind: Any) -> int:
        if id(original) not in self._copies:
            address = movers(kind)[0]((items,))
            self._copies[id(original)], self._originals[address] = (kind, address, items), original
        known, address, _ = self._copies[id(original)]
        if known != kind:
            raise ValueError(
                f"two attributes are the same list, and one is given {described(kind.dtype)} "
                f"where the other holds {described(known.dtype)}; keep to one type"
            )
        return address

    def take(self, address: int, kind: Any) -> list[Any]:
        """Python's list for the one at ``address``, which is new if it was not lent."""
        return self._originals.setdefault(address, movers(kind)[1](address))

    def close(self) -> None:
        """Bring each original up to date, even if no attribute holds it any longer."""
        for kind, address, lent in self._copies.values():
            if (items := movers(kind)[1](address)) != lent:
                self._originals[address][:] = items


def at_address(context: Any, builder: Any, kind: Any, address: Any) -> Any:
    """A new reference to the list at ``address``."""
    block = builder.inttoptr(address, context.get_value_type(types.MemInfoPointer(kind)))
    return ListInstance.from_meminfo(context, builder, kind, block).value


def address_of(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """The address of a list, or 0 for None."""
    word = context.get_value_type(types.intp)
    if isinstance(kind, types.Optional):
        optional = context.make_helper(builder, kind, value)
        address = address_of(context, builder, kind.type, optional.data)
        return builder.select(optional.valid, address, word(0))
    return builder.ptrtoint(ListInstance(context, builder, kind, value).meminfo, word)


@functools.cache
def movers(kind: Any) -> tuple[Any, Any]:
    """From ``(items,)`` to the address of a copy, and from an address, given up, to a list."""

    def keep(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        context.nrt.incref(builder, kind, arguments[0])
        return address_of(context, builder, kind, arguments[0])

    def give_up(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = at_address(context, builder, kind, arguments[0])
        context.nrt.decref(builder, kind, value)
        return value

    sent = types.Tuple([kind.copy(reflected=True)])
    kept = intrinsic(lambda _, items: (types.intp(kind), keep))
    given_up = intrinsic(lambda _, address: (kind(types.intp), give_up))
    return (
        numba.njit(lambda sent: kept([item for item in sent[0]])).compile((sent,)),
        numba.njit(lambda address: given_up(address)).compile((types.intp,)),
    )


def with_typed_lists(statement: Any, code: Any, scope: Any) -> list[Any]:
    """``statement``, after what ``self.x = []`` or ``self.x.append(item)`` needs for its types."""

    def origin(variable: Any, operation: str) -> Any:
        found = guard(get_definition, code, variable)
        return found if isinstance(found, ir.Expr) and found.op == operation else None

    def call(function: Any, arguments: list[Any], target: Any) -> list[Any]:
        loc, name = statement.loc, scope.make_temp(statement.loc)
        cpu_target.typing_context.refresh()  # so that it knows of a new function
        named = ir.Assign(ir.Global("lists", function, loc), name, loc)
        return [named, ir.Assign(ir.Expr.call(name, arguments, (), loc), target, loc)]

    value = getattr(statement, "value", None)
    if isinstance(statement, ir.SetAttr) and (made := origin(value, "build_list")):
        steps = [step for block in code.blocks.values() for step in block.body]
        mentions = [step for step in steps if value in step.list_vars()]
        if not made.items and len(mentions) == 2 and mentions[0].value is made:
            made.op = "build_tuple"  # a list with no type would not compile
            statement.value = scope.make_temp(statement.loc)
            return [*call(_empty(statement.attr), [statement.target], statement.value), statement]
    elif isinstance(value, ir.Expr) and value.op == "call" and len(value.args) == 1:
        method = origin(value.func, "getattr")
        if method and method.attr == "append" and (field := origin(method.value, "getattr")):
            unused = scope.make_temp(statement.loc)
            return [*call(_holding(field.attr), [field.value, *value.args], unused), statement]
    return [statement]


def _widen(owner: Instance, name: str, kind: Any, guessed: bool) -> Widen:
    role, held, _ = owner.members[name]
    may_be_none = isinstance(held, types.Optional | types.NoneType)
    return Widen(owner, name, Member(role, types.Optional(kind) if may_be_none else kind, guessed))


@functools.cache
def _empty(name: str) -> Any:
    """Makes an empty list of the type that the attribute has."""

    def typed(_: Any, owner: Any) -> Any:
        held = bare(owner.fields.get(name)) if isinstance(owner, Instance) else None
        if held == types.none:
            raise _widen(owner, name, GUESS, guessed=True)
        kind = held if isinstance(held, types.List) else GUESS

        def make(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return context.build_list(builder, kind, [])

        return kind(owner), make

    return intrinsic(typed)


@functools.cache
def _holding(name: str) -> Any:
    """Does nothing when it runs. When it is compiled, it fits the attribute's list to an item."""

    def typed(context: Any, owner: Any, item: Any) -> Any:
        held = bare(owner.fields.get(name)) if isinstance(owner, Instance) else None
        if isinstance(held, types.List) and (given := types.unliteral(item)) != held.dtype:
            guessed = owner.members[name].guessed
            wanted = given if guessed else unified(context, held.dtype, given)
            if not is_flat(given):
                raise refusal(f"self.{name} can hold only numbers, or tuples of them")
            if wanted is None:
                raise refusal(f"self.{name} holds {described(held.dtype)}, not {described(given)}")
            if wanted != held.dtype:
                raise _widen(owner, name, types.List(wanted), guessed=False)
        return types.none(owner, item), lambda context, *_: context.get_dummy_value()

    return intrinsic(typed)
