"""The options that learners share: their names and defaults, and how a learner takes them."""

import functools
import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from rlnotes.core.labels import suggestion
from rlnotes.core.types import Seed
from rlnotes.problems.episodes import Episode
from rlnotes.running.schedules import Schedule, decay

_Learner = TypeVar("_Learner", bound=Callable[..., Any])
DEFAULT_ALPHA, DEFAULT_EPSILON, SAMPLE_AVERAGE = 0.1, 0.1, decay()
REQUIRED = inspect.Parameter.empty


@dataclass
class Options:
    """The options of one run, as they were given. The manual says what each means."""

    episodes: int | None = None
    steps: int | None = None
    max_steps: int | None = None
    experience: Iterable[Episode] | None = None
    features: Any = None
    alpha: Any = DEFAULT_ALPHA
    epsilon: float | Schedule | None = None
    behaviour: Any = None
    check_coverage: bool = True
    initial: Any = None
    record_at: Any = None
    rng: Seed = None


def _named(names: str) -> dict[str, Any]:
    return {name: default for name, default in vars(Options()).items() if name in names.split()}


SAMPLING = _named("episodes steps max_steps rng")
RECORDING = _named("initial record_at rng")
LEARNING = _named("episodes steps max_steps experience") | RECORDING
PREDICTION = LEARNING | _named("alpha")
CONTROL = PREDICTION | _named("epsilon behaviour")
OFF_POLICY = _named("behaviour check_coverage")


def takes(shared: dict[str, Any], **more: Any) -> Callable[[_Learner], _Learner]:
    """Give a learner's ``**options`` these names and defaults, in its signature too.

    Any other name is refused, unless the learner has ``**parameters`` to pass on, or runs a
    reader's ``loop`` that has a parameter of that name.
    """
    defaults = shared | more
    required = {name for name, default in defaults.items() if default is REQUIRED}

    def decorate(learner: Any) -> Any:
        *own, rest = inspect.signature(learner).parameters.values()
        keyword = rest.replace(kind=rest.KEYWORD_ONLY)
        in_order = sorted(defaults, key=lambda name: name not in required)
        own += [keyword.replace(name=name, default=defaults[name]) for name in in_order]
        names, passes_on = {parameter.name for parameter in own}, rest.name != "options"

        @functools.wraps(learner)
        def checked(*args: Any, **given: Any) -> Any:
            for name in () if passes_on else given.keys() - names:
                loop = args[0] if own[0].name == "loop" and args else None
                if not callable(loop) or name not in inspect.signature(loop).parameters:
                    raise TypeError(f"unknown option {name!r}. {suggestion(name, sorted(names))}")
                args = functools.partial(loop, **{name: given.pop(name)}), *args[1:]
            for name in required - given.keys():
                raise TypeError(f"{learner.__name__} needs the option {name}=")
            return learner(*args, **defaults | given)

        vars(checked)["__signature__"] = inspect.Signature(own + [rest] * passes_on)
        return checked

    return decorate
