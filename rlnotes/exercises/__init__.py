"""``check``, and the questions: those of the pages ``NN-*.ipynb`` are in ``chapter_NN.py``."""

from rlnotes.exercises.cases import Case, Draw
from rlnotes.exercises.questions import PLANTED, Function, FunctionQuestion, ValueQuestion
