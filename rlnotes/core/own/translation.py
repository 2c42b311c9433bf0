"""Turn a Python function into a checked one that Numba can compile, with all that it names.

Numba freezes a function's globals when it compiles it. So a reader's function is read afresh for
every run, and its machine code is used again only if its code, its helpers and every value that
they name are the same. The package's helpers have checked twins, which never change.
"""

import builtins
import collections
import dis
import functools
import inspect
import types
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from numba.core import errors

from rlnotes.core import compilation, limits
from rlnotes.core.own import library, messages
from rlnotes.core.own.constants import as_record, detached, fingerprint, is_data, readable
from rlnotes.core.own.pipeline import Checked, checked_twin
from rlnotes.core.own.swapping import MARK

_ATTRIBUTE = "LOAD_ATTR", "LOAD_METHOD"
_UNCHANGING = int, float, str, types.ModuleType
_GLOBAL_NOISE = "random", "numpy.random"
_translated: dict[Hashable, Checked] = {}
_versions: collections.Counter[types.CodeType] = collections.Counter()


class _Use(NamedTuple):
    """A name's first line, and what follows it after a dot."""

    line: int | None
    members: dict[str, "_Use"]


def translated(function: Any, callers: tuple[Any, ...] = ()) -> Checked:
    """``function`` as it is now. ``callers`` are those that are waiting for it."""
    function = vars(function).get(MARK) or getattr(function, "py_func", function)
    if compilation.is_helper(function):
        return checked_twin(function)
    if (function.__module__ or "").startswith("rlnotes."):
        raise messages.refusal(f"the package's {function.__name__} runs only as plain Python")
    if function in callers:
        raise messages.refusal(f"{function.__name__} calls itself, which compiled code may not")
    code, reader = function.__code__, _Reader((*callers, function))
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    values = {}
    for name, use in _uses(code).items():
        try:
            values[name] = reader.read(_value_of(name, function, cells), name, use)
        except errors.TypingError as error:
            raise messages.placed(error, code, use.line) from None
    given = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    defaults = tuple(reader.read(value, "a default", _Use(None, {})) for value in given)
    key = code, tuple(reader.key)
    if key not in _translated:
        made = Checked(_rebuilt(function, values, defaults), own=True)
        made.assigned = _names(code, "STORE_ATTR").union(*(h.assigned for h in reader.helpers))
        made.attributes = made.assigned.union(*(h.attributes for h in reader.helpers))
        made.attributes |= _names(code, *_ATTRIBUTE)
        made.holds_copies = reader.has_copied or any(h.holds_copies for h in reader.helpers)
        _translated.setdefault(key, made)
        _versions[code] += 1
    return _translated[key]


def require_unchanged(function: Any, compiled: Checked) -> None:
    """Refuse a run in which a value that was frozen has changed, under some other name."""
    if compiled.holds_copies and translated(function) is not compiled:
        raise ValueError(
            f"a value that {function.__name__} names from outside changed during the run, and "
            "compiled code reads a copy of it. Pass it by keyword, or keep it in an attribute"
        )


def is_compiled_too_often(function: Any) -> bool:
    """Whether the latest version of ``function`` is the one that deserves a warning."""
    if due := _versions[function.__code__] == limits.RECOMPILATIONS:
        _versions[function.__code__] += 1
    return due


def is_function(value: Any) -> bool:
    return inspect.isfunction(getattr(value, "py_func", value))


class _Reader:
    """Reads the values that one function names, and keeps the ``key`` of all that it has read."""

    def __init__(self, callers: tuple[Any, ...]) -> None:
        self._callers = callers
        self.key: list[Hashable] = []
        self.helpers: list[Checked] = []
        self.has_copied = False

    def read(self, value: Any, name: str, use: _Use) -> Any:
        if inspect.ismodule(value) and value.__name__ in _GLOBAL_NOISE:
            raise messages.refusal(f"{name} has another stream when compiled, so draw from rng")
        self.has_copied |= not (callable(value) or isinstance(value, _UNCHANGING))
        if use.members.keys() & {"reset", "step"}:
            value = as_record(value)
        if use.members and not is_data(value):
            return self._namespace(value, name, use)
        if id(value) in library.FUNCTIONS:
            value = library.FUNCTIONS[id(value)]
        elif is_data(value):
            value = readable(value, name)
        elif is_function(value) and not (value.__module__ or "").startswith("numpy"):
            value = translated(value, self._callers)
            self.helpers.append(value)
        elif not _can_be_made(value):
            raise messages.refusal(_why_not(value, name))
        self.key.append(fingerprint(value))
        return detached(value)

    def _namespace(self, value: Any, name: str, use: _Use) -> types.ModuleType:
        """A module, a class or a record of settings, with only the members that are used."""
        namespace = types.ModuleType(name)
        for member, further in use.members.items():
            try:
                if not hasattr(value, member):
                    raise messages.refusal(f"{name} has no attribute {member}")
                found = self.read(getattr(value, member), f"{name}.{member}", further)
            except errors.TypingError as error:
                raise messages.placed(error, self._callers[-1].__code__, further.line) from None
            setattr(namespace, member, found)
        return namespace


def _can_be_made(value: Any) -> bool:
    """Whether ``value`` is the class of an exception or of a named tuple."""
    return isinstance(value, type) and (issubclass(value, Exception) or hasattr(value, "_make"))


def _why_not(value: Any, name: str) -> str:
    owner = type(getattr(value, "__self__", None)).__module__
    if owner.lstrip("_").startswith(_GLOBAL_NOISE):
        return f"{name} draws from a generator of its own, so draw from rng"
    if value is super:
        return "super() does not compile, so name the class, as in Base.step(self, s, a, rng)"
    if callable(value):
        advice = "; write x**y" * (value is pow)
        return f"{name} is not among the functions that compiled code can call{advice}"
    return f"{name} is a {type(value).__name__}, which compiled code cannot use"


def _value_of(name: str, function: Any, cells: dict[str, Any]) -> Any:
    try:
        if name in cells:
            return cells[name].cell_contents
        return (function.__globals__ if name in function.__globals__ else vars(builtins))[name]
    except (KeyError, ValueError):
        raise messages.refusal(f"the name {name} is not defined") from None


def _rebuilt(function: Any, values: dict[str, Any], defaults: tuple[Any, ...]) -> Any:
    """A copy that sees these ``values``, and takes every argument by position too."""
    code = function.__code__
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    optional = len(function.__defaults__ or ())
    names = [*parameters[code.co_argcount - optional : code.co_argcount]]
    by_name = dict(zip([*names, *(function.__kwdefaults__ or {})], defaults, strict=True))
    last: list[Any] = []
    for name in reversed(parameters):
        if name not in by_name:
            break
        last.insert(0, by_name[name])
    cells = tuple(types.CellType(values[name]) for name in code.co_freevars)
    scope = values | {"__name__": "rlnotes_reader", "__builtins__": builtins}
    code = code.replace(co_argcount=len(parameters), co_kwonlyargcount=0)
    return types.FunctionType(code, scope, function.__name__, tuple(last), cells)


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    """Those of ``code``, and of the functions and comprehensions inside it."""
    yield from (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _instructions(inner)


def _names(code: types.CodeType, *operations: str) -> set[str]:
    return {step.argval for step in _instructions(code) if step.opname in operations}


@functools.cache
def _uses(code: types.CodeType) -> dict[str, _Use]:
    """The names that ``code`` takes from outside itself."""
    uses: dict[str, _Use] = {}
    latest = None
    for step in _instructions(code):
        name, line = step.argval, step.positions and step.positions.lineno
        is_free = step.opname.endswith("_DEREF") and name in code.co_freevars
        if fault := _fault(step.opname, name, is_free):
            raise messages.placed(messages.refusal(fault), code, line)
        if step.opname == "LOAD_GLOBAL" or is_free:
            latest = uses.setdefault(name, _Use(line, {}))
        elif step.opname in _ATTRIBUTE and latest:
            latest = latest.members.setdefault(name, _Use(line, {}))
        else:
            latest = None
    return uses | {name: _Use(None, {}) for name in code.co_freevars if name not in uses}


def _fault(operation: str, name: Any, is_free: bool) -> str | None:
    if operation == "STORE_GLOBAL" or (is_free and operation == "STORE_DEREF"):
        return f"it assigns to {name}, which lies outside it; keep that in an attribute or an array"
    return {
        "PUSH_EXC_INFO": "try and with do not compile",
        "RETURN_GENERATOR": "a generator does not compile; put an expression in square brackets",
        "IMPORT_NAME": "an import must be outside the function",
        "LOAD_SUPER_ATTR": _why_not(super, "super"),
    }.get(operation)
