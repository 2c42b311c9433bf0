"""Bandit learners. They treat states as contexts, and seek the best immediate reward in each."""
