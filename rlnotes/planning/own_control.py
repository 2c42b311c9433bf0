"""Run a reader's control loop. It is here since such a loop may ask for a model to plan in."""

import inspect
from collections.abc import Callable
from typing import Any

from rlnotes.core import checks
from rlnotes.planning.model_learning import table_model
from rlnotes.planning.prioritized_sweeping import empty_queue
from rlnotes.problems.environment import Environment
from rlnotes.running.options import CONTROL, takes
from rlnotes.running.runs import ControlRun
from rlnotes.tabular.value_table import control


@takes(CONTROL)
def run_control(loop: Callable[..., None], env: Environment, **options: Any) -> ControlRun:
    """Run your own ``loop(env, behaviour, q, alpha, rng)`` with :func:`q_learning`'s options.

    The loop may also have these parameters of the listings, in any place: ``pi``, the behaviour
    as a policy; double Q-learning's ``tables`` and ``alphas``; Dyna's ``model``, for which you may
    pass ``model="last"``; and prioritized sweeping's ``queue``. With ``tables``, leave ``alpha``
    out of the parameters.
    """
    setup = control(env, **options)
    parameters = inspect.signature(checks.function("loop", loop), follow_wrapped=False).parameters
    kind = getattr(loop, "keywords", {}).get("model")
    offers: dict[str, Callable[[], Any]] = {
        "pi": lambda: setup.pi,
        "tables": lambda: (setup.estimate.copy(), setup.estimate.copy()),
        "alphas": lambda: (setup.alpha, setup.step_size(options["alpha"])),
        "model": lambda: table_model(setup, kind or "counts"),
        "queue": lambda: empty_queue(setup, 0.0),
    }
    needed = [name for name, p in parameters.items() if p.default is p.empty]
    needed += ["model"] if isinstance(kind, str) and kind in ("counts", "last") else []
    usual = ["env", "behaviour", "q", "alpha", "rng"]
    # A loop with five parameters is given the usual five, whatever it calls them.
    extra = {name: offers[name]() for name in needed if name in offers and len(parameters) > 5}
    if not extra:
        return setup.run(loop, " ".join(usual))
    given = [name for name in usual if name != "alpha" or "alphas" not in extra or name in needed]
    own_names = [name for name in needed if name not in extra]
    if len(own_names) > len(given):
        raise TypeError(
            f"the loop takes ({', '.join(parameters)}), but is given "
            f"({', '.join([*given, *extra])}). Pass any others by keyword"
        )
    values = [setup.estimate.array if name == "q" else getattr(setup, name) for name in given]
    loop(**dict(zip(own_names, values, strict=False)), **extra)
    return setup.estimate.result(setup)
