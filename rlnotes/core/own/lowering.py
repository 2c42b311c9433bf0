"""The checks that go into a reader's machine code, where Numba alone would give a wrong number."""

import math
import operator
from typing import Any

from llvmlite import ir as llvm
from numba.core import cgutils, ir, lowering, types, utils
from numba.core.analysis import compute_cfg_from_blocks

from rlnotes.core import machine_code
from rlnotes.core.own import messages, strict
from rlnotes.core.own.instance_type import Instance, bare

_WITH_OVERFLOW = {
    operator.add: "sadd_with_overflow",
    operator.sub: "ssub_with_overflow",
    operator.mul: "smul_with_overflow",
}
_ROUNDINGS = int, round, math.floor, math.ceil, math.trunc
_GROWING = math.exp, math.expm1, math.cosh, math.sinh
# The helpers' parameters that would wrap round if they were negative.
_POSITIONS = {"s": "state", "s_next": "state", "a": "action"}
_TAKE_REAL_ACTIONS = "step", "outcome", "add_score"


class CheckedLower(lowering.Lower):
    """Any checked function. One of the package's also checks what its callers promise it."""

    def pre_lower(self) -> None:
        super().pre_lower()
        self.check_arguments()

    def check_arguments(self) -> None:
        function, kinds = self.func_ir.func_id.func, self.fndesc.argtypes
        if require := function.precondition:
            self._call(require, kinds, self.fnargs)
        positions = dict(_POSITIONS) if function.is_helper else {}
        if function.__name__ in _TAKE_REAL_ACTIONS:
            positions.pop("a", None)
        for name, kind, value in zip(self.fndesc.args, kinds, self.fnargs, strict=True):
            if name in positions and isinstance(kind, types.Integer):
                negative = self.builder.icmp_signed("<", value, value.type(0))
                self._raise_if(negative, IndexError, f"the {positions[name]} is negative")

    def _call(self, function: Any, kinds: Any, values: Any) -> Any:
        kind = types.Dispatcher(function)
        signature = kind.get_call_type(self.context.typing_context, tuple(kinds), {})
        return self.context.get_function(kind, signature)(self.builder, values)

    def _raise_if(self, condition: Any, error: type, message: str) -> None:
        with cgutils.if_unlikely(self.builder, condition):
            self.call_conv.return_user_exc(self.builder, error, (message,))


class ReadersLower(CheckedLower):
    """A reader's function, with Python's arithmetic, and a way out of every loop."""

    def check_arguments(self) -> None:
        graph = compute_cfg_from_blocks(self.blocks)
        self._loop_heads = [self.blocks[head] for head in graph.loops()]

    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        if any(block is head for head in self._loop_heads):
            machine_code.heed_alarm(self.context, self.builder)

    def lower_inst(self, inst: Any) -> None:
        """Lower a statement, and have each of its ways of failing note its line."""
        first, known = self.builder.block, len(self.function.blocks)
        if isinstance(inst, ir.SetAttr):
            self._store(inst)
        else:
            super().lower_inst(inst)
        for block in [first, *self.function.blocks[known:]]:
            if isinstance(block.terminator, llvm.Ret) and not isinstance(inst, ir.Return):
                place = messages.numbered(self.func_ir.func_id.code, inst.loc.line)
                number = self.context.get_constant(types.int64, place)
                with self.builder.goto_block(block):
                    machine_code.visit_python(
                        self.context, self.builder, messages.note_failure, [number], True
                    )

    def _load(self, variable: Any, kind: Any) -> Any:
        value, actual = self.loadvar(variable.name), self.typeof(variable.name)
        return self.context.cast(self.builder, value, actual, kind)

    def _store(self, inst: Any) -> None:
        owner = self.typeof(inst.target.name)
        kind, address = owner.fields[inst.attr], self.loadvar(inst.target.name)
        place = owner.place_of(self.context, self.builder, address, inst.attr)
        old, new = self.builder.load(place), self._load(inst.value, kind)
        self.incref(kind, new)
        self.builder.store(new, place)
        self.decref(kind, old)

    def lower_expr(self, resty: Any, expr: Any) -> Any:
        owner = self.typeof(expr.value.name) if expr.op == "getattr" else None
        if not isinstance(owner, Instance) or isinstance(resty, types.BoundFunction):
            return super().lower_expr(resty, expr)
        address = self.loadvar(expr.value.name)
        role, detail, _ = owner.members[expr.attr]
        if role == "property":
            return self._call(detail, [owner], [address])
        if role == "function":
            return self.context.get_dummy_value()
        value = self.builder.load(owner.place_of(self.context, self.builder, address, expr.attr))
        if role == "late":
            is_set = self._holds_value(detail, value)
            self._raise_if(
                self.builder.not_(is_set), AttributeError, f"{expr.attr} has not been set"
            )
        self.incref(detail, value)
        return self.context.cast(self.builder, value, detail, resty)

    def lower_binop(self, resty: Any, expr: Any, op: Any) -> Any:
        signature = self.fndesc.calltypes[expr]
        are_arrays = all(isinstance(k, types.Array) and k.ndim for k in signature.args)
        if are_arrays and op in utils.INPLACE_BINOPS_TO_OPERATORS.values():
            return self._update_array(resty, expr, op, signature)
        kind = signature.return_type
        optional = [
            v for v in (expr.lhs, expr.rhs) if isinstance(self.typeof(v.name), types.Optional)
        ]
        if op in (operator.eq, operator.ne) and len(optional) == 1 and resty == types.boolean:
            return self._compare_optional(expr, op, *optional)
        is_whole = kind == types.int64 and (op in _WITH_OVERFLOW or op in strict.ON_INTS)
        if not is_whole and not (kind == types.float64 and op is operator.pow):
            return super().lower_binop(resty, expr, op)
        operands = [self._load(expr.lhs, kind), self._load(expr.rhs, kind)]
        if op in _WITH_OVERFLOW:
            both = getattr(self.builder, _WITH_OVERFLOW[op])(*operands)
            self._raise_if(self.builder.extract_value(both, 1), OverflowError, strict.TOO_LARGE)
            value = self.builder.extract_value(both, 0)
        else:
            function = strict.ON_INTS[op] if is_whole else strict.real_power
            value = self._helper(function, kind(kind, kind), *operands)
        return self.context.cast(self.builder, value, kind, resty)

    def _update_array(self, resty: Any, expr: Any, op: Any, signature: Any) -> Any:
        """``x += y`` and its like, where Numba heeds neither a wrong shape nor an overlap."""
        left, right = signature.args
        target, other = self._load(expr.lhs, left), self._load(expr.rhs, right)
        other = self._helper(strict.operand, right(left, right), target, other)
        value = self.context.get_function(op, signature)(self.builder, (target, other))
        self.decref(right, other)
        return self.context.cast(self.builder, value, signature.return_type, resty)

    def _compare_optional(self, expr: Any, op: Any, variable: Any) -> Any:
        """None equals no number, where Numba would raise."""
        kind, value = self.typeof(variable.name), self.loadvar(variable.name)
        is_number = self._holds_value(kind, value)
        other = self.typeof((expr.rhs if variable is expr.lhs else expr.lhs).name)
        answer = cgutils.alloca_once(self.builder, cgutils.bool_t)
        self.builder.store(cgutils.bool_t((other == types.none) == (op is operator.eq)), answer)
        with self.builder.if_then(is_number):
            self.builder.store(super().lower_binop(types.boolean, expr, op), answer)
        return self.builder.load(answer)

    def lower_call(self, resty: Any, expr: Any) -> Any:
        callee, real = self.typeof(expr.func.name), types.float64
        key = getattr(callee, "typing_key", None)
        signature = self.fndesc.calltypes[expr]
        rounds = any(key is f for f in _ROUNDINGS) or callee == types.NumberClass(types.int64)
        if rounds and signature.args == (real,):
            self._helper(strict.require_whole, types.none(real), self._load(expr.args[0], real))
        value = super().lower_call(resty, expr)
        if getattr(key, "__module__", None) == "math" and resty == real:
            fails = self.builder.not_(self._is_finite(value))
            for argument in expr.args:
                fails = self.builder.and_(fails, self._is_finite(self._load(argument, real)))
            if key in _GROWING:
                self._raise_if(fails, OverflowError, "math range error")
            else:
                self._raise_if(fails, ValueError, "math domain error")
        return value

    def _is_finite(self, x: Any) -> Any:
        return self.builder.fcmp_ordered("ord", self.builder.fsub(x, x), x)

    def lower_getitem(self, resty: Any, expr: Any, value: Any, index: Any, signature: Any) -> Any:
        self._check_array_index(value, index)
        return super().lower_getitem(resty, expr, value, index, signature)

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> Any:
        self._check_array_index(target, index)
        holds_ints = getattr(signature.args[0], "dtype", None) == types.int64
        if holds_ints and (real := self.typeof(value.name)) == types.float64:
            self._helper(strict.require_whole, types.none(real), self.loadvar(value.name))
        return super().lower_setitem(target, index, value, signature)

    def _check_array_index(self, target: Any, index: Any) -> None:
        """Numba checks an index of ints and slices, but no part of one that holds an array."""
        array, kind = bare(self.typeof(target.name)), bare(self.typeof(index.name))
        is_tuple = isinstance(kind, types.BaseTuple)
        parts = list(kind) if is_tuple else [kind]
        listed = [p for p in parts if isinstance(p, types.Array | types.List | types.BaseTuple)]
        if not isinstance(array, types.Array) or not listed:
            return
        others = [p for p in parts if not isinstance(p, types.Integer | types.SliceType)]
        if len(others) > 1 or getattr(others[0], "ndim", 0) != 1:
            raise messages.refusal("an index may hold ints, slices and one 1-D array, and no more")
        shape = self.context.make_helper(self.builder, array, self._load(target, array)).shape
        whole = self._load(index, kind)
        for axis, part in enumerate(parts):
            if not isinstance(part, types.SliceType):
                given = self.builder.extract_value(whole, axis) if is_tuple else whole
                size = self.builder.extract_value(shape, axis)
                check = strict.INDEX_CHECKS[getattr(part, "dtype", None)]
                self._helper(check, types.none(part, types.intp), given, size)

    def _helper(self, function: Any, signature: Any, *arguments: Any) -> Any:
        return self.context.compile_internal(self.builder, function, signature, arguments)

    def _holds_value(self, kind: Any, optional: Any) -> Any:
        valid = self.context.make_helper(self.builder, kind, optional).valid
        return cgutils.as_bool_bit(self.builder, valid)
