import functools
import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils import EzPickle
from gymnasium.wrappers import TimeLimit, TransformReward

import rlnotes as rl
from rlnotes.core.copying import Original


class Shop(gym.Env, EzPickle):
    """One step, which pays ``price``."""

    observation_space = action_space = gym.spaces.Discrete(1)

    def __init__(self, price=1.0):
        EzPickle.__init__(self, price)
        self.price, self.sales = price, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        self.sales += 1
        return 0, self.price, True, False, {}


class Till:
    def __init__(self, shop=None):
        self.lock, self.tax, self.shop = threading.Lock(), 0.0, shop


class ShopWithTill(Shop):
    """Like a Box2D world, the till cannot be copied. Nor can the ticket, which reset makes."""

    def __init__(self, price=1.0):
        super().__init__(price)
        self.till, self.ticket = Till(self), None

    def reset(self, **options):
        answer = super().reset(**options)
        self.ticket, self.till.serial = Till(), self.np_random.random()
        return answer

    def step(self, action):
        return Shop.step(self.till.shop, action)


class Reduced(Shop):
    def __init__(self):
        self.price, self.sales = 1.0, 0

    def __reduce__(self):
        return Reduced, ()


class ShopWithRule(Shop):
    def __init__(self, price=1.0):
        super().__init__(price)
        self.charge = lambda: self.price

    def step(self, action):
        return 0, self.charge(), True, False, {}


class Tidy(ShopWithRule):
    """It leaves out what cannot be pickled, and makes that again."""

    def __init__(self):
        self.__setstate__({"price": 1.0, "sales": 0})

    def __getstate__(self):
        return {name: value for name, value in vars(self).items() if name != "charge"}

    def __setstate__(self, state):
        vars(self).update(state, charge=lambda: self.price)


def first_reward(env, rng=None):
    env.reset()
    return env.step(0)[1]


@pytest.fixture(scope="module", params=["threads", "processes"])
def executor(request):
    if request.param == "threads":
        yield None
    else:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            yield pool


@pytest.mark.parametrize("make", [Shop, ShopWithTill, ShopWithRule, Tidy, Reduced])
@pytest.mark.parametrize("used", [False, True])
def test_every_run_gets_what_was_set_after_the_constructor(make, used, executor):
    shop = make()
    shop.price = 7.0
    if used:
        shop.reset()
    env = rl.envs.GymnasiumEnv(TimeLimit(shop, 5), gamma=0.9)
    runs = rl.repeat(rl.q_learning, env, runs=3, episodes=1, alpha=1, executor=executor)
    assert runs.q.ravel().tolist() == [7, 7, 7]
    assert shop.sales == 0


def test_an_environment_inside_another_is_kept_too(executor):
    outer = Shop()
    outer.suppliers = {"only": Shop()}
    outer.suppliers["only"].price, outer.suppliers["only"].customer = 3.0, outer
    prices, linked = rl.repeat(supplier, outer, runs=2, executor=executor)
    assert prices.tolist() == [3, 3] and linked.all()


def supplier(shop, rng):
    return shop.suppliers["only"].price, shop.suppliers["only"].customer is shop


def test_a_restored_generator_is_reseeded():
    shop = Shop()
    shop.noise = np.random.default_rng(0)
    assert len(set(rl.repeat(lambda env, rng: env.noise.random(), shop, runs=4, rng=0))) == 4


def test_a_change_to_what_cannot_be_copied_is_refused():
    changed, added = ShopWithTill(), Shop()
    changed.till.tax, added.safe = 0.2, Till()
    for env, name in (changed, "ShopWithTill.till.tax"), (added, "Shop.safe"):
        with pytest.raises(ValueError, match=f"{name} has changed.*inside the experiment"):
            rl.repeat(first_reward, env, runs=2)


GLOBAL_SHOP = Shop()


def global_sales(reward):
    return GLOBAL_SHOP.sales


def test_a_function_that_names_the_environment_as_a_global_follows_the_copy(executor):
    env = TransformReward(GLOBAL_SHOP, global_sales)
    assert rl.repeat(first_reward, env, runs=3, executor=executor).tolist() == [1, 1, 1]


def test_closures_and_defaults_follow_the_copy():
    shop = Shop()

    def sales():
        return shop.sales

    for reward in [
        lambda r: shop.sales,
        lambda r, env=shop: env.sales,
        lambda r: sales(),
        lambda r: sum(shop.sales for _ in range(1)),
        functools.partial(lambda env, r: env.sales, shop),
    ]:
        assert first_reward(Original(TransformReward(shop, reward), "").copy()) == 1
    assert shop.sales == 0


def test_a_patched_method_steps_the_copy():
    shop = Shop()
    step = shop.step
    shop.step = lambda action: step(action)
    twin = Original(shop, "").copy()
    first_reward(twin)
    assert (twin.sales, shop.sales) == (1, 0)


def test_a_view_of_another_attribute_stays_a_view():
    shop = Shop()
    shop.state = np.zeros((2, 3))
    shop.column = shop.state[::-1, 1]
    twin = Original(shop, "").copy()
    twin.state[0, 1] = 5
    assert twin.column.tolist() == [0, 5] and not shop.state.any()


class Model(EzPickle):
    n_states, n_actions, gamma = 1, 1, 0.0

    def __init__(self):
        EzPickle.__init__(self)
        self.price = 1.0

    def reset(self, rng):
        return 0

    def step(self, s, a, rng):
        return 0, self.price, True, False


def test_a_planner_gets_the_model_that_it_was_given():
    model = Model()
    model.price = 7.0
    assert rl.q_planning(model, steps=1, alpha=1).q.item() == 7
    assert rl.mcts(model, 0, simulations=3).q.item() == 7
    model.lock = threading.Lock()
    with pytest.raises(ValueError, match=r"Model\.lock has changed.*learn_model"):
        rl.q_planning(model, steps=1)
