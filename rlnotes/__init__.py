"""Reinforcement learning in which every claim runs. Use it as ``import rlnotes as rl``."""

from rlnotes import envs, parts
from rlnotes.actors.actor_critic import actor_critic
from rlnotes.actors.exact_gradient import (
    advantages,
    discounted_visits,
    linear_softmax,
    policy_gradient,
    reinforce_variance,
)
from rlnotes.actors.reinforce import reinforce
from rlnotes.actors.runs import ActorRun, GaussianRun, SoftmaxRun
from rlnotes.actors.setup import run_policy_gradient
from rlnotes.actors.surrogate import PolicyChange, policy_change
from rlnotes.bandits.epsilon_greedy import epsilon_greedy_bandit
from rlnotes.bandits.runs import BanditRun
from rlnotes.bandits.setup import run_bandit
from rlnotes.bandits.softmax import softmax_bandit
from rlnotes.bandits.thompson import gaussian_thompson, thompson_sampling
from rlnotes.bandits.ucb import ucb
from rlnotes.core import public as _public
from rlnotes.core.tables import Table
from rlnotes.display import plot
from rlnotes.display.explore import Slider, TextBox, explore
from rlnotes.display.figures import show
from rlnotes.display.source import show_source
from rlnotes.exact.bellman import action_values, optimality_operator, policy_operator, span_bounds
from rlnotes.exact.categorical import categorical_operator, categorical_projection
from rlnotes.exact.evaluation import evaluate_policy
from rlnotes.exact.policy_iteration import policy_iteration
from rlnotes.exact.return_distribution import return_distribution
from rlnotes.exact.soft_value_iteration import soft_value_iteration
from rlnotes.exact.solution import SoftSolution, Solution, SweepRun
from rlnotes.exact.solve import solve
from rlnotes.exact.sweeps import sweep_evaluation, sweep_policy_iteration, sweep_value_iteration
from rlnotes.exact.value_iteration import value_iteration
from rlnotes.exercises.check import check
from rlnotes.linear.basis import LinearControlRun
from rlnotes.linear.continuous import ContinuousEnvironment
from rlnotes.linear.exact import LinearSystem, linear_system, on_policy_distribution
from rlnotes.linear.feature_maps import feature_matrix, state_aggregation
from rlnotes.linear.forward_view import forward_sarsa_lambda, forward_td_lambda, truncated_td_lambda
from rlnotes.linear.gradient_mc import gradient_mc
from rlnotes.linear.gradient_td import GradientTDRun, gtd2, tdc
from rlnotes.linear.linearisation import Linearisation, linearise
from rlnotes.linear.lstd import lstd
from rlnotes.linear.mean_recursion import MeanRecursion, mean_recursion
from rlnotes.linear.objectives import OffPolicySystem, off_policy_system
from rlnotes.linear.off_policy_td import off_policy_td
from rlnotes.linear.powers import Powers
from rlnotes.linear.runs import LinearQRun, LinearValueRun, WeightRun
from rlnotes.linear.semi_gradient import semi_gradient_sarsa, semi_gradient_td
from rlnotes.linear.setup import run_linear_control, run_linear_prediction
from rlnotes.linear.td_lambda import sarsa_lambda, td_lambda
from rlnotes.linear.tiles import TileCoding
from rlnotes.linear.true_online import true_online_td_lambda
from rlnotes.linear.zap import zap_q_learning
from rlnotes.planning.dyna import dyna_q, dyna_q_plus
from rlnotes.planning.empirical_dp import (
    EmpiricalRun,
    empirical_policy_iteration,
    empirical_value_iteration,
)
from rlnotes.planning.fitted_value_iteration import FittedRun, fitted_value_iteration
from rlnotes.planning.mcts import TreeSearch, mcts
from rlnotes.planning.model_learning import LearnedModel, learn_model
from rlnotes.planning.prioritized_sweeping import prioritized_sweeping
from rlnotes.planning.q_planning import q_planning
from rlnotes.planning.sampled_model import sampled_model
from rlnotes.planning.search import Search
from rlnotes.planning.td_search import td_search
from rlnotes.problems.belief import filter_beliefs
from rlnotes.problems.chains import Chain, induced_chain, stationary_distributions
from rlnotes.problems.changing import ChangingMDP
from rlnotes.problems.environment import Environment
from rlnotes.problems.episodes import Episode, discounted_returns, parse_episodes
from rlnotes.problems.mdp import MDP
from rlnotes.problems.policies import (
    deterministic_policies,
    epsilon_greedy_policy,
    policy_table,
    softmax_policy,
    uniform_policy,
)
from rlnotes.running.measures import agrees, max_error, rms_error, standard_error
from rlnotes.running.monitor import log_spaced
from rlnotes.running.repeat import repeat
from rlnotes.running.results import Result
from rlnotes.running.rollouts import sample_episodes
from rlnotes.running.runs import ControlRun, PredictionRun, Run
from rlnotes.running.schedules import Schedule, decay, linear_decay
from rlnotes.tabular.averaged_q_learning import averaged_q_learning
from rlnotes.tabular.batch import batch_td, fitted_chain, mc_estimates, visit_returns
from rlnotes.tabular.categorical_td import CategoricalRun, categorical_td
from rlnotes.tabular.compound_returns import lambda_returns, n_step_returns
from rlnotes.tabular.double_q_learning import double_q_learning
from rlnotes.tabular.mc_control import mc_control
from rlnotes.tabular.mc_prediction import mc_prediction
from rlnotes.tabular.n_step_sarsa import n_step_sarsa
from rlnotes.tabular.n_step_td import n_step_td
from rlnotes.tabular.off_policy_mc import off_policy_mc_prediction
from rlnotes.tabular.off_policy_mc_control import OffPolicyRun, off_policy_mc_control
from rlnotes.tabular.prioritized_replay import ReplayRun, prioritized_replay
from rlnotes.tabular.q_learning import q_learning
from rlnotes.tabular.sarsa import expected_sarsa, sarsa
from rlnotes.tabular.setup import run_control, run_prediction
from rlnotes.tabular.td import td0

__version__ = "0.2.0"

_public.publish(globals(), "envs", "parts", "plot")
