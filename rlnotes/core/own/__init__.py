"""Compiling a reader's own code, when they ask for it with ``@rl.compiled``."""
