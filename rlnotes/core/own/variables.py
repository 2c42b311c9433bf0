"""A pass over a reader's function, before its types are known, that looks at its variables."""

from typing import Any

from numba.core import errors, ir
from numba.core.analysis import compute_use_defs
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions
from numba.extending import register_jitable

from rlnotes.core.own import messages
from rlnotes.core.own.frozen import with_marked_global
from rlnotes.core.own.lists import with_typed_lists


@register_jitable
def _require_assigned(is_assigned: bool) -> None:
    if not is_assigned:
        raise UnboundLocalError("a variable is used before it has been given a value")


@register_pass(mutates_CFG=False, analysis_only=False)
class WatchVariables(FunctionPass):
    """Where a variable may be used before it has a value, which Numba would take for 0, check."""

    _name = "rlnotes_watch_variables"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        blocks = state.func_ir.blocks
        first = blocks[min(blocks)]
        state.func_ir._definitions = build_definitions(blocks)
        for block in blocks.values():
            typed = (with_typed_lists(old, state.func_ir, first.scope) for old in block.body)
            block.body = [new for statements in typed for new in statements]
        for block in blocks.values():
            block.body = [new for old in block.body for new in with_marked_global(old, first.scope)]
        flags = {name: first.scope.make_temp(first.loc) for name in sorted(_doubtful(blocks))}
        for block in blocks.values():
            block.body = [new for old in block.body for new in _watched(old, flags, first.scope)]
        first.body[:0] = [_set(flag, False) for flag in flags.values()]
        state.func_ir._definitions = build_definitions(blocks)
        return True


def _doubtful(blocks: dict[int, Any]) -> set[str]:
    """The variables that some path from the start reads before it assigns to them."""
    found, changed = compute_use_defs(blocks), True
    needed = {label: set(found.usemap[label]) for label in blocks}
    while changed:
        changed = False
        for label, block in blocks.items():
            later = set().union(*(needed[target] for target in block.terminator.get_targets()))
            if new := later - found.defmap[label] - needed[label]:
                needed[label], changed = needed[label] | new, True
    return {name for name in needed[min(blocks)] if name[0] != "$"}


def _watched(statement: Any, flags: dict[str, Any], scope: Any) -> list[Any]:
    """``statement``, after a check of each flag that it reads, and before any that it sets."""
    is_assignment, loc = isinstance(statement, ir.Assign), statement.loc
    source = statement.value if is_assignment else statement
    if isinstance(source, ir.Expr) and source.op == "make_function":
        # Numba has written out those that are only called. Any other would go unchecked.
        cause = messages.refusal("a function that is made here can only be called, not passed on")
        raise errors.TypingError(str(cause), loc=loc)
    read = source.list_vars() if isinstance(source, ir.Inst) else [source]
    before = []
    for name in sorted({v.name for v in read if isinstance(v, ir.Var)} & flags.keys()):
        check = scope.make_temp(loc)
        before.append(ir.Assign(ir.Global("check", _require_assigned, loc), check, loc))
        before.append(
            ir.Assign(ir.Expr.call(check, [flags[name]], (), loc), scope.make_temp(loc), loc)
        )
    flag = flags.get(statement.target.name) if is_assignment else None
    return [*before, statement, *([] if flag is None else [_set(flag, True)])]


def _set(flag: Any, value: bool) -> Any:
    return ir.Assign(ir.Const(value, flag.loc), flag, flag.loc)
