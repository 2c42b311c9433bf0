"""Learning a model, and planning or searching in one."""
