"""Read the table of transitions that Gymnasium's toy-text environments carry."""

from typing import Any

import numpy as np

# These change no reward, action or observation. Any other wrapper might, unseen by the table.
_HARMLESS_WRAPPERS = {"OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics", "TimeLimit"}
_HARMLESS_WRAPPERS |= {"HumanRendering", "RecordVideo", "RenderCollection"}
_INSTEAD = "To learn from it by sampling, use rl.envs.GymnasiumEnv"


def read_table(env: Any) -> dict[str, Any]:
    """The arguments of ``MDP.from_transitions`` that describe ``env``, all but the discount."""
    bare = _unwrapped(env)
    states, actions = range(bare.observation_space.n), range(bare.action_space.n)
    try:
        rows = [
            (s, a, s_next, probability, reward, terminated)
            for s in states
            for a in actions
            for probability, s_next, reward, terminated in bare.P[s][a]
        ]
    except (LookupError, TypeError, ValueError) as error:
        form = "(probability, next state, reward, terminated) for every state and action"
        raise ValueError(f"{type(bare).__name__}.P[s][a] must list {form}") from error
    if type(bare).__module__ == "rlnotes.problems.gymnasium_export":  # its P offers every action
        rows = [row for row in rows if bare.mdp.available[row[:2]]]
    live = {s for s, _, s_next, _, reward, ends in rows if s_next != s or reward != 0 or not ends}
    terminal = [s for s in states if s not in live]
    if (start := getattr(bare, "initial_state_distrib", None)) is not None:
        start = dict(enumerate(np.asarray(start).tolist()))
    return dict(rows=rows, states=states, actions=actions, terminal=terminal, start=start)


def _unwrapped(env: Any) -> Any:
    """The environment inside its wrappers, if its table tells the whole truth about it."""
    if not hasattr(env, "unwrapped"):
        raise ValueError(f"pass an environment as gymnasium.make returns it, not {env!r}")
    while env is not env.unwrapped:
        kind = type(env)
        if kind.__name__ not in _HARMLESS_WRAPPERS or not kind.__module__.startswith("gymnasium."):
            fault = f"the wrapper {kind.__name__} may change rewards, actions or observations"
            raise ValueError(f"{fault}, and the table of transitions would not show it. {_INSTEAD}")
        env = env.env
    name = type(env).__name__
    if type(env).__module__ == "rlnotes.problems.lab_env":  # its P lacks the start and the masks
        raise ValueError("a LabEnv needs no reading, since its attribute problem is the problem")
    spaces: Any = getattr(env, "observation_space", None), getattr(env, "action_space", None)
    if not hasattr(env, "P") or any(type(s).__name__ != "Discrete" or s.start for s in spaces):
        raise ValueError(f"{name} has no table P of transitions between indices. {_INSTEAD}")
    if getattr(env, "fickle_passenger", False):
        raise ValueError(f"{name}'s table leaves out the fickle passenger. {_INSTEAD}")
    for parent in type(env).__mro__:
        for method in ("step", "reset") if parent.__module__.startswith("gymnasium.envs.") else ():
            if getattr(type(env), method) is not getattr(parent, method):
                table = f"{parent.__name__}'s table may not describe"
                raise ValueError(f"{name} has its own {method}, which {table}. {_INSTEAD}")
    return env
