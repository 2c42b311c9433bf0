"""The labs' questions: those of ``book/labs/q-learning.ipynb`` are in ``q_learning.py``."""
