"""Lend a reader's object to compiled code: copy its attributes in, and afterwards copy them back.

Arrays are shared rather than copied. Only the attributes that the methods name are touched.
"""

import functools
import inspect
from typing import Any

import numba
import numpy as np
from numba.core import errors, types
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from rlnotes.core import compilation
from rlnotes.core.own import lists
from rlnotes.core.own.constants import Lookup, alike, as_record, is_data, readable
from rlnotes.core.own.instance_type import Instance, Member, Widen, bare
from rlnotes.core.own.pipeline import Checked
from rlnotes.core.own.translation import is_function, require_unchanged, translated

_COMMON = {int: types.int64, float: types.float64, type(None): types.none}  # quicker than typeof
_wider: dict[Instance, dict[str, Member]] = {}  # what compiling has shown that the fields must hold


class Loan:
    """The members of ``target`` that can be reached from those with these ``names``."""

    def __init__(self, target: Any, names: set[str], met: list[Any] | None = None) -> None:
        self._target, self._name = target, type(target).__name__
        self._members: dict[str, Member] = {}
        self._values: dict[str, Any] = {}
        self._lists: dict[str, list[Any]] = {}
        self._parts: dict[str, Loan] = {}
        self._met = [] if met is None else met
        self._met.append(target)
        self._functions: dict[Any, Checked] = {}
        self._names = set(names)
        others: dict[str, Any] = {}
        while waiting := sorted(self._names - self._members.keys() - others.keys()):
            for name in waiting:
                others[name] = self._add(name, self._add_member)
        for name, part in others.items():  # now that all that may be asked of them is known
            if part is not None:
                self._add(name, functools.partial(self._add_part, part))
        self._work_out_type()

    def _add(self, name: str, add: Any) -> Any:
        """A name such as ``shape`` may be something else's, so refuse it only where it is used."""
        try:
            return add(name)
        except errors.TypingError as error:
            self._members[name] = Member("refusal", str(error))
            return None

    def _add_member(self, name: str) -> Any:
        """Add a method or some data. Any other object is returned."""
        declared = inspect.getattr_static(self._target, name, None)
        if isinstance(declared, property):
            return self._add_function(name, "property", declared.fget)
        value = as_record(getattr(self._target, name, None))
        if inspect.ismethod(value) and value.__self__ is self._target:
            return self._add_function(name, "method", value.__func__)
        if is_function(value):
            return self._add_function(name, "function", value)
        if not is_data(value) and not isinstance(value, np.random.Generator):
            return value
        self._values[name] = held = _field_value(value, f"self.{name}")
        if isinstance(held, list):
            self._lists[name] = value
            kind = types.List(numba.typeof(held[0])) if held else lists.GUESS
            self._members[name] = Member("field", kind, guessed=not held)
            return None
        kind = _COMMON.get(type(value)) or numba.typeof(held)
        self._members[name] = Member("field" if hasattr(self._target, name) else "late", kind)
        return None

    def _add_function(self, name: str, role: str, function: Any) -> None:
        self._functions[function] = compiled = translated(function)
        self._members[name] = Member(role, compiled)
        self._names |= compiled.attributes

    def _add_part(self, part: Any, name: str) -> None:
        is_plain = type(part).__module__.split(".")[0] not in ("builtins", "numpy", "random")
        if not is_plain or callable(part) or any(part is other for other in self._met):
            readable(part, f"self.{name}")  # which refuses it
        self._parts[name] = Loan(part, self._names, self._met)

    def _work_out_type(self) -> None:
        """Set ``kind``, the object's type as far as is known, and the types now ``given`` to it."""
        parts = {name: Member("field", part.kind) for name, part in self._parts.items()}
        self._first_guess = guess = Instance(self._name, self._members | parts)
        wider = _wider.get(guess)
        self.kind: Instance = Instance(self._name, guess.members | wider) if wider else guess
        addressed = parts.keys() | self._lists.keys()
        self.given = tuple(types.intp if n in addressed else k for n, k in guess.fields.items())

    def widen(self, wish: Widen) -> None:
        for part in self._parts.values():
            part.widen(wish)
        if wish.owner == self.kind:
            _wider.setdefault(self._first_guess, {})[wish.name] = wish.member
        self._work_out_type()

    def movers(self) -> tuple[Any, Any, int]:
        """Compiled functions that fill and empty the object's memory, and its size in words."""
        for part in self._parts.values():
            part.movers()
        return _movers(self.given, self.kind.layout)

    def open(self, lent: lists.LentLists) -> int:
        """Copy the attributes in, and give their address."""
        fill, self._empty, words = self.movers()
        self._memory, self._fields = np.zeros(words + 1, np.int64), list(self.kind.fields)
        values = self._values | {name: part.open(lent) for name, part in self._parts.items()}
        for name, original in self._lists.items():
            values[name] = lent.lend(original, self._values[name], bare(self.kind.fields[name]))
        fill(self._memory.ctypes.data, tuple(values[name] for name in self._fields))
        return self._memory.ctypes.data

    def close(self, lent: lists.LentLists, assigned: frozenset[str] = frozenset()) -> None:
        """Give the object whatever has changed. Its owner's methods may have ``assigned`` some."""
        assigned = assigned.union(*(function.assigned for function in self._functions.values()))
        for part in self._parts.values():
            part.close(lent, assigned)
        members = self.kind.members
        for name, value in zip(self._fields, self._empty(self._memory.ctypes.data), strict=True):
            if name in self._parts:
                continue
            if _is_list(kind := members[name].detail):
                value = lent.take(value, bare(kind)) if value else None
            old = self._lists.get(name, self._values[name])
            is_new = self._members[name].role == "late" and members[name].role == "field"
            if name in assigned and (is_new or not _is_same(value, old)):
                setattr(self._target, name, value)

    def require_unchanged(self) -> None:
        for function, compiled in self._functions.items():
            require_unchanged(function, compiled)
        for part in self._parts.values():
            part.require_unchanged()


def _field_value(value: Any, name: str) -> Any:
    if isinstance(value, np.random.Generator) or compilation.is_record(value):
        return value
    if isinstance(value, list):
        if set(map(type, value)) in ({float}, {int}, {bool}, set()):  # it may be long
            return value.copy()
        items = list(alike([readable(item, name) for item in value]))
        if len(kinds := set(map(numba.typeof, items))) == 1 and lists.is_flat(*kinds):
            return items
    return readable(value, name)


def _is_list(kind: Any) -> bool:
    return isinstance(bare(kind), types.List)


def _is_same(new: Any, old: Any) -> bool:
    if isinstance(new, tuple) and isinstance(old, tuple):
        return len(new) == len(old) and all(map(_is_same, new, old))
    if isinstance(new, np.ndarray | list) or isinstance(old, np.ndarray | list):
        return new is old
    return isinstance(old, Lookup) or bool(new == old)


@functools.cache
def _movers(given: tuple[Any, ...], layout: Any) -> tuple[Any, Any, int]:
    # Python is given nothing for an object or a dict, which compiled code cannot replace.
    shown = [types.none if isinstance(k, Instance | types.Dummy) else k for k in layout]
    source = types.Tuple(given)
    result = types.Tuple([types.intp if _is_list(kind) else kind for kind in shown])
    for kind in filter(_is_list, layout):
        lists.movers(bare(kind))

    def memory(context: Any, builder: Any, address: Any) -> Any:
        return builder.inttoptr(address, context.get_value_type(layout).as_pointer())

    def put(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        fields = []
        for i, (kind, wanted) in enumerate(zip(given, layout, strict=True)):
            value = builder.extract_value(arguments[1], i)
            if _is_list(wanted) and kind == types.intp:
                kind, value = bare(wanted), lists.at_address(context, builder, bare(wanted), value)
            else:
                context.nrt.incref(builder, kind, value)
            is_part = isinstance(wanted, Instance)
            fields.append(value if is_part else context.cast(builder, value, kind, wanted))
        builder.store(
            context.make_tuple(builder, layout, fields), memory(context, builder, arguments[0])
        )
        return context.get_dummy_value()

    def take(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        fields = builder.load(memory(context, builder, arguments[0]))
        kept = [
            context.get_dummy_value() if kind == types.none else builder.extract_value(fields, i)
            for i, kind in enumerate(shown)
        ]
        for i, kind in enumerate(shown):
            if _is_list(kind):
                kept[i] = lists.address_of(context, builder, kind, kept[i])
        return context.make_tuple(builder, result, kept)

    put_all = intrinsic(lambda _, address, values: (types.none(types.intp, source), put))
    take_all = intrinsic(lambda _, address: (result(types.intp), take))
    fill = numba.njit(lambda address, values: put_all(address, values)).compile(
        (types.intp, source)
    )
    empty = numba.njit(lambda address: take_all(address)).compile((types.intp,))
    context = cpu_target.target_context
    return fill, empty, context.get_abi_sizeof(context.get_value_type(layout)) // 8
