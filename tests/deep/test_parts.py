import subprocess
import sys
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import rlnotes as rl
from rlnotes import deep

KEY = jax.random.key(0)
remember = jax.jit(deep.remember)


def paying(*rewards):
    n = len(rewards)
    seen, flags = np.zeros((n, 1), np.float32), np.zeros(n, bool)
    return deep.Transitions(seen, np.zeros(n, np.int32), np.float32(rewards), seen, flags, flags)


def test_a_network_by_hand():
    first = np.array([[1.0, -1], [2, 0]]), np.array([0.0, 0.5])
    last = np.array([[2.0], [10]]), np.array([-7.0])
    assert deep.mlp([first, last], np.array([1.0, 1])).tolist() == [-1]


def test_first_weights_fill_their_range():
    init = jax.jit(deep.init_mlp, static_argnums=1)
    (first, bias), (last, _) = jax.device_get(init(KEY, (100, 25, 80), 0.1))
    assert (first.shape, bias.shape, last.shape) == ((100, 25), (25,), (25, 80))
    reach = [-first.min(), first.max(), abs(last).max()]
    assert reach == pytest.approx([0.1, 0.1, 0.02], rel=0.02)


def test_adams_first_step_is_the_rate_and_a_long_gradient_is_shortened():
    start, gradient = jnp.zeros(2), jnp.array([30.0, -40])
    weights, moments = jax.jit(deep.adam_step, static_argnums=4)(
        start, deep.init_adam(start), gradient, 0.1, 5.0
    )
    assert weights.tolist() == pytest.approx([-0.1, 0.1], rel=1e-4)
    assert moments.mu.tolist() == pytest.approx([0.3, -0.4])


def test_a_slow_update_shrinks_the_gap_geometrically():
    target = {"w": 0.0}
    for _ in range(10):
        target = deep.slow_update(target, {"w": 1.0}, 0.1)
    assert 1 - target["w"] == pytest.approx(0.9**10)


def test_a_slow_update_is_optaxs_incremental_update():
    target, weights = (deep.init_mlp(key, [3, 2]) for key in jax.random.split(KEY))
    theirs = optax.incremental_update(weights, target, 0.3)
    np.testing.assert_equal(*jax.device_get([deep.slow_update(target, weights, 0.3), theirs]))


def test_a_setting_is_still_checked_in_a_subclass_that_gives_it_a_new_default():
    @dataclass(frozen=True, kw_only=True)
    class Wide(deep.DQN):
        batch_size: int = 0
        temperature: float = 0  # its own, and no concern of SAC's check

    assert Wide(batch_size=1e3, hidden=[5]) == Wide(batch_size=1000, hidden=(5,))
    with pytest.raises(ValueError, match="batch_size"):
        Wide()


def test_a_hard_update_copies_only_when_due():
    assert [deep.hard_update(1.0, 2.0, due) for due in (False, True)] == [1, 2]


def test_the_memory_overwrites_its_oldest_and_never_samples_an_empty_slot():
    memory = remember(deep.empty_memory(deep.Spaces(1, 2), 3), paying(1, 2))
    drawn = np.array(jax.jit(deep.sample, static_argnums=2)(memory, KEY, 4000).reward)
    assert set(drawn) == {1, 2} and rl.agrees(drawn, 1.5)
    memory = remember(memory, paying(3, 4))
    assert (memory.rows.reward.tolist(), memory.size, memory.added) == ([4, 2, 3], 3, 4)
    with pytest.raises(ValueError, match="cannot take 4"):
        remember(memory, paying(1, 2, 3, 4))


def test_a_huge_memory_is_refused():
    with pytest.raises(ValueError, match="the limit is"):
        deep.empty_memory(deep.Spaces(1000, 2), 10**6)


def test_real_actions_stretch_to_their_range_and_back():
    spaces = deep.Spaces(1, low=(0.0, -2.0), high=(10.0, 2.0))
    assert spaces.from_unit(np.array([-1, 0.5])).tolist() == [0, 1]
    assert spaces.to_unit(np.array([0, 1])).tolist() == [-1, 0.5]
    with pytest.raises(ValueError, match="SAC needs actions in a bounded range"):
        deep.Spaces(1, low=(-np.inf,), high=(0.0,)).require_bounded("SAC")


def test_without_jax_the_package_imports_and_deep_says_what_to_install():
    code = "import sys; sys.modules['jax'] = None; import rlnotes; from rlnotes import deep"
    error = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "rlnotes.deep needs jax" in error and ".[deep]" in error
