"""Monte Carlo, TD and their kin, with a number for each state or for each state and action."""
