import pytest

import rlnotes as rl

WALK = rl.envs.random_walk()
CUT = [rl.Episode([WALK.states[2], WALK.states[3]], [0], truncated=True)]


def deaf_to(signal):
    def loop(env, policy, *rest):
        rng = rest[-1]
        while env.has_budget():
            s, done = env.reset(rng), False
            while not done:
                s, _, terminated, truncated = env.step(s, policy.act(s, rng), rng)
                done = terminated if signal == "truncated" else truncated

    return loop


@pytest.mark.parametrize("run", [rl.run_prediction, rl.run_control, rl.run_linear_prediction])
@pytest.mark.parametrize(
    ("signal", "length"),
    [
        ("truncated", {"episodes": 3, "max_steps": 1}),
        ("truncated", {"steps": 1}),
        ("truncated", {"experience": CUT}),
        ("terminated", {"episodes": 3}),
    ],
)
def test_a_step_after_the_end_is_refused_in_plain_words(run, signal, length):
    with pytest.raises(ValueError, match="over once it is terminated or truncated"):
        run(deaf_to(signal), WALK, rng=0, **length)


def test_a_step_before_the_first_reset_is_refused():
    with pytest.raises(ValueError, match="begins with reset"):
        rl.run_prediction(lambda env, *rest: env.step(1, 0, rest[-1]), WALK, episodes=1)
