"""How compiled code sees ``self``: as the address of its attributes, laid end to end."""

import functools
from collections.abc import Hashable
from typing import Any, NamedTuple

from numba.core import types
from numba.extending import models, register_model

FIELDS = "field", "late"


class Member(NamedTuple):
    """What a name means: a ``field``, ``method``, ``property``, ``function`` or ``refusal``.

    A ``late`` field is one that the object has yet to be given, and holds None until then.
    ``detail`` is the field's type, the compiled function, or the refusal's message. The type is
    ``guessed`` for a list that is empty.
    """

    role: str
    detail: Any
    guessed: bool = False


class Instance(types.Type):
    """The type of a reader's object. It changes whenever one of its methods does."""

    def __init__(self, name: str, members: dict[str, Member]) -> None:
        self.members = members
        self.fields = {name: m.detail for name, m in members.items() if m.role in FIELDS}
        self._hash = hash((name, *members.items()))
        super().__init__(name)

    def __hash__(self) -> int:
        return self._hash

    @functools.cached_property
    def layout(self) -> Any:
        return types.Tuple(tuple(self.fields.values()))

    @property
    def key(self) -> Hashable:
        return self.name, tuple(self.members.items())

    def place_of(self, context: Any, builder: Any, address: Any, field: str) -> Any:
        """A pointer to the field, in the object at ``address``."""
        block = builder.inttoptr(address, context.get_value_type(self.layout).as_pointer())
        i32 = context.get_value_type(types.int32)
        return builder.gep(block, [i32(0), i32(list(self.fields).index(field))])


@register_model(Instance)
class _Address(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Instance) -> None:
        super().__init__(manager, kind, manager[types.intp].get_value_type())


def bare(kind: Any) -> Any:
    """The type of a value that is not None."""
    return types.unliteral(kind.type if isinstance(kind, types.Optional) else kind)


class Widen(BaseException):
    """An attribute is given what its type cannot hold, so compile again with a wider one.

    It is no ``Exception``, so that Numba lets it through.
    """

    def __init__(self, owner: Instance, name: str, member: Member) -> None:
        self.owner, self.name, self.member = owner, name, member
