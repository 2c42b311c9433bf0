import numpy as np
import pytest

import rlnotes as rl


class Corridor:
    n_states, n_actions, gamma = 3, 2, 0.9

    def reset(self, rng):
        return 0

    def step(self, s, a, rng):
        s_next = s + 1 if a == 1 else max(s - 1, 0)
        return s_next, int(s_next == 2), s_next == 2, False


def test_the_least_that_a_class_needs():
    run = rl.q_learning(Corridor(), episodes=300, alpha=1, epsilon=1, rng=0)
    np.testing.assert_allclose(run.q[:2], [[0.81, 0.9], [0.81, 1]])


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        ((1, 0, False), "must return"),
        ((-1, 0, False, False), "next state must be an index"),
        ((3, 0, False, False), "next state must be an index"),
        ((1, np.nan, False, False), "reward must be a finite number"),
        ((1, 0, False, {}), "True or False"),
    ],
)
def test_a_bad_step_names_the_state_and_action(answer, complaint):
    env = Corridor()
    env.step = lambda s, a, rng: answer
    with pytest.raises(ValueError, match=rf"Corridor.step in state 0, action \d: .*{complaint}"):
        rl.q_learning(env, episodes=1, rng=0)


def test_what_is_not_an_environment():
    with pytest.raises(ValueError, match="pass an instance"):
        rl.q_learning(Corridor, episodes=1)
    with pytest.raises(ValueError, match="lacks n_states"):
        rl.q_learning("cliff", episodes=1)
    with pytest.raises(ValueError, match="needs the whole model"):
        rl.solve(Corridor())


def test_a_mask_is_not_taken_for_action_indices():
    env = Corridor()
    env.available_actions = lambda s: [True, True]
    with pytest.raises(ValueError, match="not a mask"):
        rl.q_learning(env, episodes=1)


def test_the_environments_own_time_limit_is_a_truncation():
    class Timed:
        n_states, n_actions, gamma = 1, 1, 0.9

        def reset(self, rng):
            self.t = 0
            return 0

        def step(self, s, a, rng):
            self.t += 1
            return 0, 1, False, self.t == 5

    run = rl.td0(Timed(), episodes=100, alpha=0.5, rng=0)
    assert run.truncated.all() and (run.lengths == 5).all()
    assert run.v == pytest.approx([10])


def test_a_subclass_that_overrides_step_is_obeyed():
    class Doubled(rl.MDP):
        def step(self, s, a, rng):
            s_next, r, *ends = super().step(s, a, rng)
            return s_next, 2 * r, *ends

    env = Doubled.from_transitions([("s", "go", "end", 1, 1)], gamma=1, terminal="end")
    assert rl.td0(env, episodes=1, alpha=1).v[0] == 2


def test_a_readers_class_is_given_its_actions_as_plain_integers():
    class Pays:
        n_states, n_actions, gamma = 1, 2, 0.5

        def reset(self, rng):
            return 0

        def step(self, s, a, rng):
            return 0, [0.0, 1.0][a], True, False

    def loop(env, behaviour, q, alpha, rng):
        env.step(env.reset(rng), np.True_, rng)

    assert rl.run_control(loop, Pays(), episodes=1).returns.tolist() == [1]
