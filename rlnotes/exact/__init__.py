"""Bellman operators, the exact value of a policy, and the solvers."""
