"""Plumbing that knows nothing of reinforcement learning: checks, labels, tables, compilation."""
