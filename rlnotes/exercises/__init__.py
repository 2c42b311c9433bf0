"""``check``, and the questions: those of the pages ``NN-*.ipynb`` are in ``chapter_NN.py``."""
