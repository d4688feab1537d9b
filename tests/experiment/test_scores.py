import numpy as np
import pytest
from sklearn import metrics

from desrun.core.errors import InputError
from desrun.experiment.scores import score

CLASSES = np.array(["a", "bb", "c", "d", "e"])


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_scores_equal_scikit_learns_even_with_absent_classes():
    random = np.random.default_rng(0)
    for size in (1, 2, 3, 5, 8, 200):
        true, predicted = random.choice(CLASSES, (2, size))
        assert score(true, predicted, CLASSES) == pytest.approx(
            {
                "accuracy": metrics.accuracy_score(true, predicted),
                "balanced_accuracy": metrics.balanced_accuracy_score(true, predicted),
                "macro_f1": metrics.f1_score(true, predicted, average="macro"),
            }
        )


@pytest.mark.parametrize("predicted", [["a", "b"], [0, 1], ["a"], [["a"], ["a"]]])
def test_answers_that_are_not_labels_are_refused(predicted):
    with pytest.raises(InputError, match="one of the data's labels"):
        score(CLASSES[:2], np.array(predicted), CLASSES)
