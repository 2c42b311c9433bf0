"""The linear TD methods with each update replaced by its mean, which can be solved exactly."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rlnotes.core import checks, limits
from rlnotes.core.types import Floats
from rlnotes.linear.exact import LinearSystem
from rlnotes.running.results import Result, Rows

_LARGEST = 1e150  # its square is still finite


class MeanRecursion(Result):
    """The recursion z ← z + α(c − Gz), where z is w for TD, and w over h for GTD2 and TDC.

    Attributes:
        G: The matrix, shape (d, d) or (2d, 2d).
        c: The constant term.
        alpha: The step size.
    """

    G: Floats
    c: Floats
    alpha: float
    _directions: Floats  # orthonormal columns that span every update of w
    _views, _digits, _stacks = ("eigenvalue",), 6, False

    @cached_property
    def eigenvalues(self) -> NDArray[np.complex128]:
        """Those of G by increasing real part, less the zeros that redundant features add."""
        moving = np.kron(np.eye(len(self.G) // len(self._directions)), self._directions)
        return np.sort_complex(np.linalg.eigvals(moving.T @ self.G @ moving))

    @property
    def stable(self) -> bool:
        """Whether the recursion converges from every start, at this step size."""
        roots = self.eigenvalues
        return bool((self.alpha * np.abs(roots) ** 2 < 2 * roots.real).all())

    def weights(self, times: ArrayLike, initial: ArrayLike = 0.0) -> Floats:
        """w after each of the increasing ``times``, in steps, shape (times, d). h starts at 0."""
        d = len(self._directions)
        steps = checks.increasing("times", times, "steps", limits.MEAN_STEPS).tolist()
        first = checks.finite_floats("initial", initial)
        if first.shape not in ((), (d,)):
            raise ValueError(f"initial must be a number or {d} weights, not of shape {first.shape}")
        # A last entry that stays at 1 makes the step linear, so that squaring can skip ahead.
        z, step = np.zeros(len(self.c) + 1), np.eye(len(self.c) + 1)
        z[:d], z[-1] = first, 1
        step[:-1] += self.alpha * np.column_stack([-self.G, self.c])
        path = np.empty((len(steps), d))
        with np.errstate(over="ignore", invalid="ignore"):
            for i, gap in enumerate(np.diff(steps, prepend=0)):
                z = np.linalg.matrix_power(step, gap) @ z
                if not np.abs(z).max() < _LARGEST:
                    raise ValueError(
                        f"the mean recursion diverges, and is past {_LARGEST:g} by step "
                        f"{steps[i]:,}: ask for earlier times"
                    )
                path[i] = z[:d]
        return path

    def _by_eigenvalue(self) -> Rows:
        roots = self.eigenvalues
        return range(len(roots)), {"real part": roots.real, "imaginary part": roots.imag}

    def _notes(self) -> list[str]:
        return [f"{'stable' if self.stable else 'not stable'} at α = {self.alpha:g}"]


def mean_recursion(
    system: LinearSystem, method: str = "td", *, alpha: float, beta: float | None = None
) -> MeanRecursion:
    """What a linear learner with constant steps does on average.

    It gives the exact mean of the weights if every step's state is drawn afresh from μ. Along a
    trajectory it is an approximation, which improves as the steps shrink.

    ``system`` is from :func:`off_policy_system` or :func:`linear_system`. ``method`` is ``"td"``,
    ``"gtd2"`` or ``"tdc"``. ``alpha`` is the step size of w, and ``beta`` (by default equal) of h.
    """
    if not isinstance(system, LinearSystem):
        kind = type(system).__name__
        raise ValueError(f"system must come from off_policy_system, not be a {kind}")
    checks.one_of("method", method, ["td", "gtd2", "tdc"])
    alpha = checks.positive("alpha", alpha)
    A, b, C = system.A, system.b, system.C
    _, weights = system.orthonormal
    directions = np.linalg.qr(weights).Q
    if method == "td":
        if beta is not None:
            raise ValueError("TD has no second step size, so leave beta out")
        return MeanRecursion(A, b, alpha, directions)
    kappa = 1.0 if beta is None else checks.positive("beta", beta) / alpha
    top, c = ([0 * A, -A.T], 0 * b) if method == "gtd2" else ([A, C - A.T], b)
    G = np.block([top, [kappa * A, kappa * C]])
    return MeanRecursion(G, np.append(c, kappa * b), alpha, directions)
