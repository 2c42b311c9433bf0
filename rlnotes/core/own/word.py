"""``rl.compiled``, the one word by which a reader asks for their own code to be compiled."""

import functools
import inspect
from typing import Any, TypeVar

from rlnotes.core import compilation
from rlnotes.core.own.swapping import MARK

T = TypeVar("T")


def compiled(code: T) -> T:
    """Compile your own loop or environment class. Write ``@rl.compiled`` on the line above it.

    The functions and methods that it calls are compiled with it. The numbers are those of plain
    Python, every index is checked, and each run uses the present code, globals and attributes.
    What cannot be compiled gets a ValueError that shows the line. Without Numba, the word does
    nothing. See :ref:`compiling`.
    """
    if isinstance(code, type):
        if not all(hasattr(code, method) for method in ("reset", "step")):
            raise ValueError(f"{code.__name__} is not an environment: it needs reset and step")
        setattr(code, MARK, True)
        return code
    if not inspect.isfunction(code):
        raise ValueError(
            "write @rl.compiled above a def, or above the class of an environment; it cannot "
            f"take a {type(code).__name__}"
        )
    if hasattr(code, MARK) or (code.__module__ and code.__module__.startswith("rlnotes.")):
        return code
    signature = inspect.signature(code, follow_wrapped=False)
    if next(iter(signature.parameters), None) == "self":
        raise ValueError(f"write @rl.compiled above the class, not its method {code.__name__}")

    @functools.wraps(code)
    def run(*args: Any, **kwargs: Any) -> Any:
        return _call(code, signature, args, kwargs)

    vars(run).update({MARK: code, "__signature__": signature})
    return run  # type: ignore[return-value]


def _call(function: Any, signature: inspect.Signature, args: Any, kwargs: Any) -> Any:
    given = signature.bind(*args, **kwargs)
    given.apply_defaults()
    return compilation.with_stand_ins(
        tuple(given.arguments.values()),
        lambda swap, arguments: swap.compiler.run(swap, function, arguments),
        lambda: function(*args, **kwargs),
    )
