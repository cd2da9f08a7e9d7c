"""A direct reading of the trend from what is observed, which is pooled with the rollouts' outlook.

On a few hundred records the state-space model underfits what a logistic regression finds at once.
"""

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from efeflow.aide.trend import DIRECTIONS, UNKNOWN

_INVERSE_PENALTY = 0.1


def fit_readout(inputs: np.ndarray, realised: np.ndarray) -> list[list[float]]:
    """Coefficients [features + 1, 3], with the intercepts last. One blank record has each direction."""
    known, blank = realised != UNKNOWN, np.zeros((len(DIRECTIONS), inputs.shape[1]))
    model = LogisticRegression(C=_INVERSE_PENALTY, max_iter=500)
    model.fit(np.vstack([inputs[known], blank]), [*realised[known], *range(len(DIRECTIONS))])
    return np.vstack([model.coef_.T, model.intercept_]).tolist()


def pooled_with_readout(
    probabilities: np.ndarray, inputs: np.ndarray, readout: list[list[float]]
) -> np.ndarray:
    """The mean of an outlook [n, 3] and the readout's."""
    coefficients = np.array(readout)
    return (probabilities + softmax(inputs @ coefficients[:-1] + coefficients[-1], axis=1)) / 2
