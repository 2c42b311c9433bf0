"""Policy gradients: REINFORCE, actor-critic, and the exact gradient."""
