"""The MDP and its readers, chains, policies, episodes, and what an environment must offer."""
