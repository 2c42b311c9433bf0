import base64
import io
import os
import re
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from PIL import Image

import rlnotes as rl
from tests.display.watching import swing


class Flicker(gymnasium.Env):
    """Renders noise, which does not compress. Its actions are numbered from 5."""

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    render_mode = "rgb_array"
    observation_space = gymnasium.spaces.Dict({"time": gymnasium.spaces.Discrete(1000)})
    action_space = gymnasium.spaces.Discrete(2, start=5)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return {"time": 0}, {}

    def step(self, action):
        self.time += 1
        return {"time": self.time}, action, self.time == 101, False, {}

    def render(self):
        return self.np_random.integers(256, size=(120, 120, 3), dtype=np.uint8)


def composed(markup, width):
    """The pixels that a browser makes of pictures that fill a scene's width."""
    canvas = None
    for x, y, data in re.findall('<image x="(.*?)" y="(.*?)".*?base64,(.*?)"', markup):
        picture = Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB")
        canvas = canvas or picture
        canvas.paste(picture, tuple(round(float(z) * width / 400) for z in (x, y)))
    return np.asarray(canvas, dtype=float)


def test_the_last_picture_is_what_the_environment_renders(watch):
    with gymnasium.make("MountainCar-v0", render_mode="rgb_array") as env:
        seen = watch(env, swing)
        last = env.render()
    assert seen.endings[0].startswith("Terminated") and len(seen.html) < 400_000
    first = composed(re.search("<image.*?>", seen.html)[0], 600)
    assert (abs(first - last) > 100).sum() > 1000
    assert (abs(composed(seen.html, 600) - last) > 100).sum() == 0


def test_an_id_and_a_wrapped_environment_take_tables_and_results(watch):
    env = gymnasium.make("FrozenLake-v1", is_slippery=False, render_mode="rgb_array")
    best = rl.solve(rl.MDP.from_gymnasium(env, gamma=0.9))
    for problem, policy in [(env, best), (rl.envs.GymnasiumEnv(env, gamma=0.9), best.policy)]:
        seen = watch(problem, policy)
        assert seen.endings == ["Terminated after 6 steps"] and seen.readings[-1][3] == "1"
    up = np.full(16, 3)  # which never leaves the top row
    assert watch("FrozenLake-v1", up).endings == ["Cut off after 100 steps"]
    assert watch("FrozenLake-v1", up, max_steps=110).endings == ["Cut off after 110 steps"]


def test_a_real_action_is_held_within_its_space(watch):
    assert watch("Pendulum-v1", lambda _: 7.0, max_steps=2).actions == ["2", "2"]
    with pytest.raises(ValueError, match="must be in Box"):
        watch("Pendulum-v1", lambda _: [1, 2])


def test_pictures_are_dropped_to_fit_and_the_numbers_stay_exact(watch):
    seen = watch(Flicker(), compare={"Five": lambda _: 5, "Either": lambda o: 5 + o["time"] % 2})
    assert len(seen.html) < 450_000 and 5 < len(seen.steps) < 50 and seen.steps[-1] == 101
    assert [reading[3] for reading in seen.readings] == [str(5 * step) for step in seen.steps]
    assert len({seen.drawing(stop, panel=1) for stop in range(len(seen.steps))}) == len(seen.steps)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: gymnasium.make("CartPole-v1"), 'render_mode="rgb_array"'),
        (lambda: rl.envs.cleaning_robot().to_gymnasium(), "Pass the MDP itself"),
        (lambda: gymnasium.make_vec("CartPole-v1", 2), "pass one environment"),
        (lambda: "CartPool-v1", "Did you mean"),
        (lambda: type("Blank", (Flicker,), {"render": lambda _: None})(), "must give an array"),
    ],
)
def test_what_cannot_be_filmed_is_refused_plainly(watch, make, cause):
    with pytest.raises(ValueError, match=cause):
        watch(make(), lambda _: 0)


def test_filming_is_silent_needs_no_screen_and_leaves_nothing_changed():
    code = """import gymnasium, os, rlnotes as rl
before, kept = dict(os.environ), gymnasium.make("Blackjack-v1", render_mode="rgb_array")
for env in kept, "CartPole-v1", kept, "CliffWalking-v1", kept:
    rl.watch(env, lambda _: 0, max_steps=1, rng=0)
import pygame
assert os.environ == before and not pygame.display.get_init()"""
    hidden = "SDL_", "PYGAME_", "DISPLAY", "WAYLAND_", "XDG_RUNTIME_DIR"
    bare = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    command = [sys.executable, "-X", "utf8", "-c", code]
    done = subprocess.run(command, env=bare, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stderr) == (0, "")
    assert ["after 1 step," in line for line in done.stdout.splitlines()] == [True] * 5
