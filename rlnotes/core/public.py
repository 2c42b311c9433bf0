"""What users see of a public module: its list of names, and signatures short enough to read."""

import inspect
from typing import Any


def publish(namespace: dict[str, Any], *also: str) -> None:
    """Set ``__all__`` in a module's ``globals()``, and hide the annotations of what it lists.

    It lists every name that is neither private nor a module, and those in ``also``.
    """
    names = {n for n, value in namespace.items() if n[0] != "_" and not inspect.ismodule(value)}
    namespace["__all__"] = sorted({*names, *also})
    for value in filter(_is_ours, map(namespace.get, names)):
        _hide_annotations(value)
        for base in filter(_is_ours, getattr(value, "__mro__", ())):
            for member in vars(base).values():
                _hide_annotations(member)


def _is_ours(value: Any) -> bool:
    return callable(value) and getattr(value, "__module__", "").startswith("rlnotes.")


def _hide_annotations(function: Any) -> None:
    """``help`` would spell each alias out, and ``ArrayLike`` alone takes hundreds of characters."""
    function = inspect.unwrap(function, stop=_has_own_signature)
    if _has_own_signature(function):
        bare = [p.replace(annotation=p.empty) for p in function.__signature__.parameters.values()]
        function.__signature__ = inspect.Signature(bare)
    elif inspect.isfunction(function):
        function.__annotations__ = {}


def _has_own_signature(function: Any) -> bool:
    return inspect.isfunction(function) and hasattr(function, "__signature__")
