"""What to tell a reader who is new to JAX about an error that their code raised."""

_PLACEHOLDERS = (
    "Under jax.grad or jax.jit an array is a placeholder with no numbers in it. There, use jnp "
    "in place of np, jnp.where in place of if or of a boolean index, and no float(), int() or "
    ".item()."
)
_GATHER = "For one entry from each row, write table[jnp.arange(len(a)), a]."
# The words of an error, and the advice. The first that is found is given.
_ADVICE = {
    "'tuple' and": "jax.jit leaves a tuple as a tuple. Make each part an array, with np.array.",
    "arrays are immutable": "Make a new array with jnp.where(test, a, b), or fill one of NumPy's.",
    "is read-only": "np.asarray gives a read-only view of a JAX array. np.array makes a copy.",
    "do not sum to 1": (
        "JAX's probabilities are in single precision, and rng.choice allows for that only in a "
        "NumPy array of float32. Give it np.asarray(p), or divide a float64 copy by its sum."
    ),
    "keyword argument 'dim'": "PyTorch's dim is called axis here.",
    "attribute 'gather'": _GATHER,
    "attribute gather": _GATHER,
    "<class 'range'>": "JAX cannot index with a range. Use jnp.arange.",
    "Expected a callable": "jax.grad takes the function itself: jax.grad(loss)(weights, ...).",
    "Tracer": _PLACEHOLDERS,
    "Concretization": _PLACEHOLDERS,
    "NonConcrete": _PLACEHOLDERS,
}


def advised(report: str) -> str:
    """``report``, with a line of advice if it tells of an error that newcomers often meet."""
    unwrapped = " ".join(report.split())
    return next((f"{report}\n{_ADVICE[words]}" for words in _ADVICE if words in unwrapped), report)
