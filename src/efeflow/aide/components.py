"""Principal components of embeddings."""

import numpy as np


def whitening(points: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the axes [d, size] for which (x - centre) @ axes has unit variance.

    Axes beyond the rank of the points are zero.
    """
    centre = points.mean(axis=0)
    variance, vectors = np.linalg.eigh(np.cov(points - centre, rowvar=False, bias=True))
    kept = np.flatnonzero(variance > max(1e-6 * variance[-1], 1e-12))[::-1][:size]
    axes = np.zeros((points.shape[1], size), np.float32)
    axes[:, : len(kept)] = vectors[:, kept] / np.sqrt(variance[kept])
    return centre, axes
