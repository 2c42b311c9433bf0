"""UCB's average and score, and the wrong formulas that get written in their place."""

import math
from collections.abc import Callable


def new_mean(q: float, n: float, r: float) -> float:
    return q + (r - q) / n


# Wrong ways to take the nth reward r into an average q.
WRONG_MEANS: dict[str, Callable[[float, float, float], float]] = {
    "You divide by one more than the count. The nth reward has the step size 1 / n.": (
        lambda q, n, r: q + (r - q) / (n + 1)
    ),
    "You divide by the count from before this reward. The nth reward has the step size 1 / n.": (
        lambda q, n, r: q + (r - q) / max(n - 1, 1)
    ),
    "The - q is missing. Move the estimate by the gap r - q, divided by the count.": (
        lambda q, n, r: q + r / n
    ),
    "The error has the wrong sign. It is the reward minus the estimate.": (
        lambda q, n, r: q - (r - q) / n
    ),
    "You replace the estimate by its change. Add the change to the old estimate.": (
        lambda q, n, r: (r - q) / n
    ),
    "The estimate is only the latest reward. Move it the share 1 / n of the way there.": (
        lambda q, n, r: r
    ),
    "That is the sum of the rewards. It should be their average.": lambda q, n, r: q + r,
    "You go half way to each reward, so old ones fade. The nth has the step size 1 / n.": (
        lambda q, n, r: (q + r) / 2
    ),
    "Your step size is a constant 0.1, so old rewards fade. An average needs 1 / n.": (
        lambda q, n, r: q + 0.1 * (r - q)
    ),
    "You divide q + r by the count, but q is an average already, and not a sum.": (
        lambda q, n, r: (q + r) / n
    ),
    "Only the estimate is divided by the count. Put brackets round r - q.": (
        lambda q, n, r: q + r - q / n
    ),
    "Your estimates do not move. Return the new average, and store it in an array of floats.": (
        lambda q, n, r: q
    ),
    "Your estimates are cut to whole numbers, as in an array of integers. Make q with np.zeros.": (
        lambda q, n, r: math.trunc(new_mean(q, n, r))
    ),
    "You round the step down. Divide with /, and not with //.": lambda q, n, r: q + (r - q) // n,
    "The count and the reward have changed places. The order is q, n, r.": (
        lambda q, n, r: new_mean(q, r, n) if r else math.nan
    ),
}


def ucb_score(q: float, n: float, t: float, c: float) -> float:
    return q + c * math.sqrt(math.log(t) / n)


# Wrong scores for an arm that has been tried.
WRONG_SCORES: dict[str, Callable[[float, float, float, float], float]] = {
    "The bonus has no effect, so you are greedy. Add to each estimate its own arm's bonus.": (
        lambda q, n, t, c: q
    ),
    "The estimate is missing from the score, which is q plus the bonus.": (
        lambda q, n, t, c: ucb_score(0, n, t, c)
    ),
    "You subtract the bonus. An optimist adds it.": lambda q, n, t, c: ucb_score(q, n, t, -c),
    "Your t is one too small. The coming pull counts, so the first pull has t = 1.": (
        lambda q, n, t, c: ucb_score(q, n, max(t - 1, 1), c)
    ),
    "Your t is one too large. The first pull has t = 1, and the logarithm is of t itself.": (
        lambda q, n, t, c: ucb_score(q, n, t + 1, c)
    ),
    "Your bonus divides by n + 1. It should divide by n, the arm's pulls so far.": (
        lambda q, n, t, c: ucb_score(q, n + 1, t, c)
    ),
    "The factor c is missing from the bonus.": lambda q, n, t, c: ucb_score(q, n, t, 1),
    "Your bonus always has the factor √2. Use c.": lambda q, n, t, c: ucb_score(q, n, t, 2**0.5),
    "The factor c stands outside the square root.": lambda q, n, t, c: ucb_score(q, n, t, c**0.5),
    "There is no 2 under the square root: c takes its place.": (
        lambda q, n, t, c: ucb_score(q, n / 2, t, c)
    ),
    "The factor c multiplies only the bonus, and not the estimate.": (
        lambda q, n, t, c: c * ucb_score(q, n, t, 1)
    ),
    "Your logarithm is to base 10. Use the natural one, np.log.": (
        lambda q, n, t, c: ucb_score(q, n * math.log(10), t, c)
    ),
    "Your logarithm is to base 2. Use the natural one, np.log.": (
        lambda q, n, t, c: ucb_score(q, n * math.log(2), t, c)
    ),
    "The logarithm is missing from the bonus.": lambda q, n, t, c: q + c * math.sqrt(t / n),
    "The square root is missing from the bonus.": lambda q, n, t, c: q + c * math.log(t) / n,
    "The count belongs under the square root too.": lambda q, n, t, c: ucb_score(q, n * n, t, c),
    "You take the logarithm of t / n. Take that of t, and then divide by n.": (
        lambda q, n, t, c: ucb_score(q, 1, t / n, c)
    ),
    "You take the logarithm of the arm's own count. It should be of t, which counts all pulls.": (
        lambda q, n, t, c: ucb_score(q, n, n, c)
    ),
    "Your bonus grows with the count. Divide by n, so that it shrinks.": (
        lambda q, n, t, c: ucb_score(q, 1 / n, t, c)
    ),
}
