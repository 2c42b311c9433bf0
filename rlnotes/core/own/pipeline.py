"""Numba's compiler with our rules and checks put in, and the functions that it compiles."""

import functools
import inspect
import types as python_types
from typing import Any

from numba.core import compiler, errors, registry, typed_passes, types, untyped_passes
from numba.core.compiler_machinery import register_pass

from rlnotes.core import compilation
from rlnotes.core.code_cache import CodeCache
from rlnotes.core.own import messages
from rlnotes.core.own.lowering import CheckedLower, ReadersLower
from rlnotes.core.own.typing_rules import ReadersRules, Rules
from rlnotes.core.own.variables import WatchVariables

_OPTIONS = {"nopython": True, "boundscheck": True, "forceinline": True, "_nrt": True}
_OPTIONS |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


class Checked(registry.CPUDispatcher):
    """A function for compiled code to call, with checked indices. It may be a reader's ``own``.

    Attributes:
        attributes: The names that follow a dot in it, or in its helpers.
        assigned: Those of them that are assigned to.
        holds_copies: Whether it or a helper has frozen a value that can change in place.
    """

    def __init__(self, function: Any, own: bool = False, **options: Any) -> None:
        self._own = function.own = own
        self.attributes: set[str] = set()
        self.assigned: set[str] = set()
        self.holds_copies = False
        vars(function).setdefault("precondition", None)
        vars(function).setdefault("is_helper", False)
        options = _OPTIONS | {"error_model": "python" if own else "numpy"} | options
        super().__init__(function, targetoptions=options, pipeline_class=_Compiler)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba would compile a version for each constant that it is called with."""
        by_name = {name: types.unliteral(kind) for name, kind in kws.items()}
        found = super().get_call_template(tuple(map(types.unliteral, args)), by_name)
        template, _, given, _ = found
        # To Numba a list from outside fits as well as a tuple, and it takes the first that fits.
        template.cases.sort(key=lambda case: case.args != tuple(given))
        return found

    def compile(self, signature: Any) -> Any:
        try:
            return super().compile(signature)
        except Exception as error:  # Numba fails in many ways on code that it was not made for
            if self._own:
                raise messages.placed(error, self.py_func.__code__) from None
            if isinstance(error, errors.NumbaError) or not self.py_func.is_helper:
                raise
            raise errors.TypingError(str(error)) from None


@functools.cache
def checked_twin(helper: Any) -> Checked:
    """One of the package's functions or methods, for a reader's code to call."""
    original = inspect.unwrap(helper)
    code = original.__code__
    named = {name: original.__globals__.get(name) for name in code.co_names}
    twins = {name: checked_twin(f) for name, f in named.items() if compilation.is_helper(f)}
    function: Any = python_types.FunctionType(
        code, original.__globals__ | twins, None, original.__defaults__
    )
    function.__qualname__ = f"checked.{original.__qualname__}"
    function.is_helper = not original.__module__.startswith("rlnotes.core.own.")
    if require := compilation.preconditions.get(helper):
        function.precondition = checked_twin(require)
        function.precondition.py_func.is_helper = False
    allocates = helper is not original or not function.is_helper
    twin = Checked(function, _nrt=allocates)
    twin._cache = _TwinCache(f"{original.__module__}.{function.__qualname__}")
    return twin


class _TwinCache(CodeCache):
    """A twin is the package's code, so it may be kept, unless it is made for a reader's type."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        return super().load_overload(signature, context) if all(map(_is_ours, signature)) else None

    def save_overload(self, signature: Any, result: Any) -> None:
        if all(map(_is_ours, signature)):
            super().save_overload(signature, result)


def _is_ours(kind: Any) -> bool:
    if isinstance(kind, types.BaseTuple):
        is_known = (
            not isinstance(kind, types.BaseNamedTuple) or kind.instance_class in compilation.records
        )
        return is_known and all(map(_is_ours, kind))
    plain = types.Number, types.Boolean, types.Array, types.NumPyRandomGeneratorType, types.Omitted
    return isinstance(kind, plain)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Inference(typed_passes.NopythonTypeInference):
    _name = "rlnotes_inference"

    def run_pass(self, state: Any) -> bool:
        context = state.typingctx
        state.typingctx = (ReadersRules if state.func_id.func.own else Rules)(context, checked_twin)
        try:
            return super().run_pass(state)
        finally:
            state.typingctx = context


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "rlnotes_lowering"

    @property
    def lowering_class(self) -> Any:
        def lower(context: Any, library: Any, description: Any, code: Any, **more: Any) -> Any:
            kind = ReadersLower if code.func_id.func.own else CheckedLower
            return kind(context, library, description, code, **more)

        return lower


class _Compiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        swaps = {
            typed_passes.NopythonTypeInference: _Inference,
            typed_passes.NativeLowering: _Lowering,
        }
        if self.state.func_id.func.own:
            swaps[untyped_passes.MakeFunctionToJitFunction] = WatchVariables
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [(swaps.get(step, step), about) for step, about in pipeline.passes]
        pipeline.finalize()
        return [pipeline]
