"""What is measured on labelled rows. The same `Measure` scores folds, tunes and ranks."""

from desrun.measures.answers import Answers, Counts, rarer_class
from desrun.measures.measure import MEASURES, Measure, Scoring, get_measure, score_all

__all__ = [
    "MEASURES",
    "Answers",
    "Counts",
    "Measure",
    "Scoring",
    "get_measure",
    "rarer_class",
    "score_all",
]
