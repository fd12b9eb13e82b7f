"""Slow, obvious twins of the two estimators, and the public tables that they are compared on."""

from itertools import product

import numpy as np
from scipy import linalg

TABLES = ["kr-vs-kp", "lung-discrete", "newspaper-digits", "optdigits", "orl-faces", "semeion"]


def load_table(shared_data, name):
    with np.load(shared_data / "tables" / f"{name}.npz") as table:
        return table["X"].reshape(len(table["y"]), -1), table["y"]


def five_image_split(seed):
    """Which of ORL's 400 images train: five of each person's ten."""
    return np.random.default_rng(seed).permuted(np.tile(np.arange(10) < 5, (40, 1)), axis=1).ravel()


def textbook_information(X, y):
    """Σ p(x,y)·log2(p(x,y) / p(x)p(y)) over every possible combination of values."""
    bits = 0.0
    for combination in product(*map(np.unique, X.T)):
        has_x = (np.array(combination) == X).all(axis=1)
        for label in np.unique(y):
            if both := np.mean(has_x & (y == label)):
                bits += both * np.log2(both / (has_x.mean() * np.mean(y == label)))
    return bits


def naive_selection(X, y, threshold=0.95, min_information=0.0):
    """The selected features and the joint contribution after each, recounted from all rows every time."""
    columns = [np.unique(column, return_inverse=True)[1] for column in X.T]
    y = np.unique(y, return_inverse=True)[1]

    def entropy(ids):
        shares = np.unique(ids, return_counts=True)[1] / len(ids)
        return -(shares * np.log2(shares)).sum()

    def pair(first, second):
        return first * len(y) + second

    def row_ids(features):
        seen = {}
        return np.array([seen.setdefault(row.tobytes(), len(seen)) for row in X[:, features]])

    def information(ids):
        return entropy(ids) + class_entropy - entropy(pair(ids, y))

    class_entropy = entropy(y)
    total = information(row_ids(slice(None)))
    left = [i for i, ids in enumerate(columns) if ids.any() and information(ids) >= min_information - 1e-12]
    selected, curve = [], []
    while not curve or curve[-1] < threshold - 1e-12:
        chosen = row_ids(selected)
        bits = np.array([information(pair(chosen, columns[i])) for i in left])
        selected.append(left.pop(np.flatnonzero(bits >= bits.max() - 1e-12)[0]))
        curve.append(bits.max() / total)
    return selected, curve


def deviations(X, y):
    return np.vstack([X[y == label] - X[y == label].mean(axis=0) for label in np.unique(y)])


def common_vectors(X, y):
    """Discriminative common vectors, from the eigenvectors of the scatter matrices: values × (C − 1)."""

    def scatter_range(rows):
        # The small Gram matrix has the scatter matrix's non-zero eigenvalues.
        eigenvalues, eigenvectors = np.linalg.eigh(rows @ rows.T)
        kept = eigenvalues > 1e-10 * eigenvalues.max()
        return rows.T @ eigenvectors[:, kept] / np.sqrt(eigenvalues[kept])

    varying = scatter_range(deviations(X, y))
    firsts = X[np.unique(y, return_index=True)[1]]
    common = firsts - firsts @ varying @ varying.T
    return scatter_range(common - common.mean(axis=0))


def largest_angle(components, vectors):
    """Between an estimator's subspace and a reference's, in radians."""
    assert components.T.shape == vectors.shape
    return linalg.subspace_angles(components.T, vectors).max()


def ridge_distances(X, y, queries, regularisation):
    """Squared Mahalanobis distances to the class means, by inverting the regularised covariance."""
    covariance = deviations(X, y).T @ deviations(X, y) / len(X)
    inverse = np.linalg.inv(covariance + regularisation * covariance.diagonal().mean() * np.eye(X.shape[1]))
    offsets = queries[:, None] - np.array([X[y == label].mean(axis=0) for label in np.unique(y)])
    return np.einsum("qci,ij,qcj->qc", offsets, inverse, offsets)
