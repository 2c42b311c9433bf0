"""What the package asks of the modules that need Numba. Only a call that compiles imports this."""

from rlnotes.core.own.adapters import form_of, lend, of_state
from rlnotes.core.own.loops import run
from rlnotes.core.own.messages import showing_the_line

__all__ = ["form_of", "lend", "of_state", "run", "showing_the_line"]
