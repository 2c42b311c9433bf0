"""The two halves of a step of tabular Zap, right or wrong: its sample, and its update."""

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.exercises.judge.replay import Slips

SAMPLE_SLIPS = {
    "same action": "Your next pair is (s_next, a). Its action should be the greedy one in s_next.",
    "greedy here": "Your next action is the greedy one in s. It should be greedy in s_next.",
    "same state": "Your next pair is in the state that you left. It belongs in s_next.",
    "minimum": "Your next action is the one of least value. It should be the one of most.",
    "overwrites 1": (
        "When a pair leads to itself, you overwrite its 1 in u with -gamma. It needs both, so "
        "subtract with -=."
    ),
    "overwrites gamma": (
        "When a pair leads to itself, you overwrite its -gamma in u with 1. It needs both, which "
        "make 1 - gamma."
    ),
    "adds": "You add gamma at the next pair of u. Subtract it.",
    "negated": "Your u has the wrong sign. It is 1 at the current pair, less gamma at the next.",
    "aliased": (
        "Your z has the next pair's -gamma in it too. u = z gives one array two names, so write "
        "u = z.copy()."
    ),
    "exchanged": "You have z and u the wrong way round. z marks the current pair alone.",
}

UPDATE_SLIPS = {
    "transposed": "Your outer product is transposed. The matrix takes in np.outer(z, u), z first.",
    "inner": "You take the inner product of z and u, which is one number. Use np.outer(z, u).",
    "entrywise": "You multiply z and u entry by entry, which gives a vector. Use np.outer(z, u).",
    "no future": "Your matrix takes in np.outer(z, z), and so ignores the next pair. It needs u.",
    "u twice": "Your matrix takes in np.outer(u, u). It should be np.outer(z, u).",
    "matrix sign": "You add beta * np.outer(z, u) to the matrix. The slope is minus that product.",
    "no forgetting": "Your matrix never forgets. Multiply the old one by 1 - beta.",
    "no beta": "The matrix takes in the whole of np.outer(z, u). Multiply that by beta.",
    "weights exchanged": "You have beta and 1 - beta the wrong way round. The sample gets beta.",
    "stale": "You move w with the old matrix. Update the matrix first, and then solve with it.",
    "no inverse": "You multiply z by the matrix. Newton's step needs its inverse.",
    "inverse transposed": "You apply the inverse from the wrong side. Solve A_hat @ step = z.",
    "diagonal": "You divide by the matrix's diagonal alone. Solve with the whole matrix.",
    "no gain": "Your step does not use the matrix. Its direction is np.linalg.solve(A_hat, z).",
    "along u": "You solve for u. The step's direction is the inverse of the matrix times z.",
    "wrong sign": (
        "Your step has the wrong sign. With delta = r - u @ w, subtract it from w: the matrix is "
        "a slope, and is negative."
    ),
    "delta adds": "Your TD error is r + u @ w. It should be r - u @ w.",
    "delta of z": "Your TD error is r - z @ w, which leaves out the next pair. It is r - u @ w.",
    "no delta": "Your step leaves out the TD error. Multiply it by delta.",
    "no alpha": "You take a whole Newton step. Multiply it by alpha, which is 1 / (n + 1).",
    "assigns": "You overwrite w with its change. Subtract the step from the old w.",
    "steps exchanged": "You have exchanged the step sizes. The matrix's, beta, has the power rho.",
    "both slow": "Your matrix has the step size 1 / (n + 1). It should be 1 / (n + 1) ** rho.",
    "both fast": "Your weights have the matrix's step size. Theirs is 1 / (n + 1), with no power.",
    "alpha early": "Your alpha is 1 / n. It should be 1 / (n + 1).",
    "beta early": "Your beta is 1 / n ** rho. It should be 1 / (n + 1) ** rho.",
    "beta grows": "Your beta is (n + 1) ** rho, which grows. It should be 1 over that.",
    "power inside": "Your beta is 1 / (n ** rho + 1). It should be 1 / (n + 1) ** rho.",
    "times rho": "Your beta is rho / (n + 1). It should be 1 / (n + 1) ** rho.",
    "early": (
        "Your step sizes are one step early, so the first is 1 and wipes out the matrix. Count n "
        "from 1, and use n + 1 in both."
    ),
    "late": "Your step sizes are one step late. At the first step n is 1, and alpha is 1/2.",
}


def next_action(slips: Slips, q: Floats, s: int, a: int, s_next: int) -> int:
    """The greedy action of the next pair, or the first of them."""
    if "same action" in slips:
        return a
    row = q[s if "greedy here" in slips or "same state" in slips else s_next]
    return int(row.argmin() if "minimum" in slips else row.argmax())


def sample(
    slips: Slips, q: Floats, s: int, a: int, s_next: int, a_next: int, discount: float
) -> tuple[Floats, Floats]:
    """``z`` and ``u``. The ``discount`` is 0 if the step has no future."""
    z, u = np.zeros(q.shape), np.zeros(q.shape)
    there = s if "same state" in slips else s_next, a_next
    z[s, a] = u[s, a] = 1
    if discount and "overwrites 1" in slips:
        u[there] = 0
    u[there] += discount if "adds" in slips else -discount
    if "overwrites gamma" in slips:
        u[s, a] = 1
    u = -u if "negated" in slips else u
    z = u if "aliased" in slips else z
    return (u.ravel(), z.ravel()) if "exchanged" in slips else (z.ravel(), u.ravel())


def step_sizes(slips: Slips, n: int, rho: float) -> tuple[float, float]:
    """α and β at step ``n``."""
    n += ("late" in slips) - ("early" in slips)
    alpha, beta = 1 / (n + 1), (n + 1) ** -rho
    if "power inside" in slips:
        beta = 1 / (n**rho + 1)
    if "beta early" in slips:
        beta = max(n, 1) ** -rho
    if "beta grows" in slips:
        beta = 1 / beta
    if "times rho" in slips:
        beta = rho * alpha
    if "steps exchanged" in slips:
        alpha, beta = beta, alpha
    if "alpha early" in slips:
        alpha = 1 / max(n, 1)
    alpha, beta = beta if "both fast" in slips else alpha, alpha if "both slow" in slips else beta
    return 1 if "no alpha" in slips else alpha, beta


def update(
    slips: Slips, w: Floats, A_hat: Floats, z: Floats, u: Floats, r: float, n: int, rho: float
) -> tuple[Floats, Floats]:
    """The new weights and the new matrix."""
    alpha, beta = step_sizes(slips, n, rho)
    matrix = averaged(slips, A_hat, z, u, beta)
    delta = r + u @ w if "delta adds" in slips else r - (z if "delta of z" in slips else u) @ w
    size = (alpha if "wrong sign" in slips else -alpha) * (1 if "no delta" in slips else delta)
    along = direction(slips, A_hat if "stale" in slips else matrix, u if "along u" in slips else z)
    return size * along + (0 if "assigns" in slips else w), matrix


def averaged(slips: Slips, A_hat: Floats, z: Floats, u: Floats, beta: float) -> Floats:
    """The matrix, once it has taken in a sample."""
    product = (u if "u twice" in slips else z)[:, None] * (z if "no future" in slips else u)
    product = product.T if "transposed" in slips else product
    product = z * u if "entrywise" in slips else product
    product = np.array(z @ u) if "inner" in slips else product
    beta = 1 - beta if "weights exchanged" in slips else beta
    kept, taken = 1 if "no forgetting" in slips else 1 - beta, 1 if "no beta" in slips else beta
    return kept * A_hat + (taken if "matrix sign" in slips else -taken) * product


def direction(slips: Slips, matrix: Floats, z: Floats) -> Floats:
    """The inverse of the matrix, times ``z``."""
    if "no gain" in slips:
        return -z
    if "no inverse" in slips:
        return matrix @ z
    if "diagonal" in slips:
        return z / matrix.diagonal()
    matrix = matrix.T if "inverse transposed" in slips else matrix
    try:
        return np.asarray(np.linalg.solve(matrix, z), dtype=float)
    except np.linalg.LinAlgError:  # a reader's code that gets past this point has used pinv
        return np.linalg.pinv(np.nan_to_num(matrix, posinf=0, neginf=0)) @ z
