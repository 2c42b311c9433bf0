"""Choose the picture for a problem."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from rlnotes.display.animation import general_scenes as general
from rlnotes.display.animation.footage import Footage
from rlnotes.display.animation.grid_scene import grid_scene, is_grid
from rlnotes.display.animation.machine_scenes import car_scene, cart_scene, pendulum_scene
from rlnotes.display.animation.shapes import Scene
from rlnotes.envs.continuous import MountainCar
from rlnotes.running.stages import PoleOnCart, Rod, Rollout, Stage


def scene_of(stage: Stage, rollout: Rollout, rollouts: Sequence[Rollout]) -> Scene:
    """``rollout`` as shapes, on the same scale as all the ``rollouts`` that it is shown with."""
    match subject := stage.subject:
        case Footage():
            return subject.scene(rollout.snapshots)
        case MountainCar():
            return car_scene(subject, rollout)
        case PoleOnCart():
            return cart_scene(subject, rollout)
        case Rod():
            return pendulum_scene(subject, rollout)
    if is_grid(subject):
        return grid_scene(subject, rollout)
    finite, names = stage.finite, stage.actions
    if finite is None and np.size(rollout.snapshots[0]) == 1:
        return general.trace_scene(rollout, rollouts)
    if finite is not None and finite.n_states == 1 and finite.n_actions <= general.MOST_ARMS:
        most_pulls = max(max(Counter(each.actions).values()) for each in rollouts)
        return general.arms_scene(finite.actions, rollout, most_pulls)
    if finite is not None and 1 < finite.n_states <= general.MOST_STATES:
        return general.states_scene(finite, rollout)
    states = [s if finite is None else finite.states[s] for s in rollout.snapshots]
    actions = [a if names is None else names[a] for a in rollout.actions]
    return general.card_scene(states, actions, rollout.rewards)
