"""What the book's listings are made of. Import these from here, wherever they may move."""

from rlnotes.bandits.ucb import UNTRIED
from rlnotes.core import public as _public
from rlnotes.core.sampling import draw
from rlnotes.exact.categorical import split
from rlnotes.exact.sweeps import sweep_evaluation_loop
from rlnotes.linear.lstd import take_in
from rlnotes.linear.traces import add_scaled, erase, fade
from rlnotes.planning.empirical_dp import rollout_values, sampled_look_ahead
from rlnotes.planning.q_planning import q_update
from rlnotes.planning.search_tree import NO_NODE, ROOT
from rlnotes.planning.table_model import NONE
from rlnotes.problems.belief import update_belief
from rlnotes.problems.greedy import greedy_action, greedy_policy, random_action
from rlnotes.tabular.off_policy_mc import weighted_step
from rlnotes.tabular.off_policy_mc_control import mean_estimate

_public.publish(globals())
