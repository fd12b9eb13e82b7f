"""Discriminant vectors from one QR decomposition (CN102013023), and their regularised extension."""

from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import linalg
from scipy.linalg import lapack
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

Floats = NDArray[np.float64]
Labels = NDArray[np.intp]

FORMS = ("auto", "null_space", "regularised")
# A vector depends on others if less than this share of the longest is left outside their span.
# It lies above single precision's rounding, which data often has been through.
DEPENDENT = 1e-6
QR_BLOCK = 32  # columns that LAPACK factors at a time

_THREAD_POOLS = ThreadpoolController()


class QRDiscriminant(ClassNamePrefixFeaturesOutMixin, ClassifierMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Project samples of C classes on at most C − 1 discriminant vectors, and take the nearest class.

    In the null-space form the vectors are orthonormal and all training samples of a class project to one
    point, its centre. That needs C − 1 directions in which classes differ and no class varies, which
    there are when samples are fewer than their values. The regularised form serves all other data.

    Parameters
    ----------
    form : "auto", "null_space" or "regularised"
        "auto" takes the null-space form where it exists. "null_space" raises ValueError where it does not.
    regularisation : float above 0
        What the regularised form adds to each value's within-class variance, as a share of their mean.

    Attributes
    ----------
    form_ : the form taken.
    components_ : vectors × values, whitening included: `transform(X)` is `X @ components_.T`.
    centres_ : classes × vectors, the projected class means.
    classes_ : the classes, in the order of `centres_`.
    """

    classes_: NDArray[Any]
    components_: Floats
    centres_: Floats

    def __init__(self, *, form: str = "auto", regularisation: float = 0.1) -> None:
        self.form = form
        self.regularisation = regularisation

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the projection from X (samples × values) and the classes y."""
        if self.form not in FORMS:
            raise ValueError(f"form must be one of {FORMS}, not {self.form!r}.")
        if not (isinstance(self.regularisation, Real) and 0 < float(self.regularisation) < np.inf):
            raise ValueError(f"regularisation must be a number above 0, not {self.regularisation!r}.")
        samples, y = validate_data(self, X, y, dtype=np.float64, order="C")
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("y holds one class only, so there is nothing to tell apart.")

        # The number of threads changes the order of sums, and with it a model's last bits and its hash.
        with _THREAD_POOLS.limit(limits=1, user_api="blas"):
            means = np.array([samples[labels == label].mean(axis=0) for label in range(len(classes))])
            vectors = None if self.form == "regularised" else _null_space_vectors(samples, labels)
            if vectors is None and self.form == "null_space":
                raise ValueError(
                    f"These {len(samples)} samples of {samples.shape[1]} values leave no null space that "
                    f"separates all {len(classes)} classes. Use form='auto' or 'regularised'."
                )
            self.form_ = "regularised" if vectors is None else "null_space"
            if vectors is None:
                vectors = _regularised_vectors(samples - means[labels], means, self.regularisation)
            self.classes_ = classes
            self.components_ = np.ascontiguousarray(vectors.T)
            self.centres_ = means @ vectors
        self._n_features_out = len(self.components_)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """The projected samples: samples × vectors."""
        return self._project(X)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class with the nearest centre."""
        nearest = self._squared_distances(X).argmin(axis=1)
        return np.asarray(self.classes_[nearest])

    def decision_function(self, X: ArrayLike) -> Floats:
        """Minus the squared distance to each centre; with two classes, the second score less the first."""
        scores = -self._squared_distances(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def _project(self, X: ArrayLike) -> Floats:
        """Always an array, whereas `set_output` may make `transform` return a data frame."""
        check_is_fitted(self, "components_")
        return np.asarray(validate_data(self, X, dtype=np.float64, reset=False) @ self.components_.T)

    def _squared_distances(self, X: ArrayLike) -> Floats:
        return np.asarray(cdist(self._project(X), self.centres_, "sqeuclidean"))


def _null_space_vectors(samples: Floats, labels: Labels) -> Floats | None:
    """Steps 1 to 3: values × (C − 1) orthonormal vectors, or None if there are not that many."""
    firsts = np.unique(labels, return_index=True)[1]
    others = np.delete(np.arange(len(samples)), firsts)
    differences = samples[np.concatenate([others, firsts[1:]])]
    differences[: len(others)] -= samples[firsts[labels[others]]]
    differences[len(others) :] -= samples[firsts[0]]
    negligible = DEPENDENT * _longest(differences)

    if len(differences) <= samples.shape[1]:
        factors, reflectors = _householder(differences.T)
        if np.abs(factors.diagonal()).min() > negligible:
            # Only the last C − 1 columns of Q are wanted, so the reflectors are applied to those alone.
            last = np.eye(samples.shape[1], len(firsts) - 1, -len(others), order="F")
            return np.asarray(lapack.dgemqrt(factors, reflectors, last, overwrite_c=True)[0])

    # Some differences depend on others. Unpivoted QR would invent a direction for each of them.
    within, between = differences[: len(others)], differences[len(others) :].T
    if len(within):
        if len(within) > samples.shape[1]:
            within = _triangle(within)  # the same span in fewer rows
        varying = _basis(within.T, negligible)
        for _ in range(2):  # the second pass removes what rounding left of the first
            between = between - varying @ (varying.T @ between)
    vectors = _basis(between, negligible)
    return vectors if vectors.shape[1] == len(firsts) - 1 else None


def _regularised_vectors(deviations: Floats, means: Floats, regularisation: float) -> Floats:
    """Whiten by the R of the within-class deviations stacked on λI, and span the whitened means."""
    count, values = deviations.shape
    between = means[1:] - means[0]
    if _longest(between) <= np.finfo(float).eps * count * _longest(means):
        raise ValueError("All classes have the same mean, so no projection tells them apart.")
    deviations = deviations / np.sqrt(count)  # so that distances are in within-class standard deviations
    ridge = np.sqrt(regularisation / values) * (np.linalg.norm(deviations) or 1.0)

    def solve(deviations: Floats, between: Floats) -> Floats:
        triangle = _triangle(np.vstack([deviations, ridge * np.eye(deviations.shape[1])]))
        whitened = linalg.solve_triangular(triangle, between.T, trans="T")
        return np.asarray(
            linalg.solve_triangular(triangle, _basis(whitened, DEPENDENT * _longest(whitened.T)))
        )

    if count + len(between) >= values:
        return solve(deviations, between)
    # The answer lies in the span of the data. Working there avoids a matrix of values × values.
    span = linalg.qr(np.vstack([deviations, between]).T, mode="economic")[0]
    return np.asarray(span @ solve(deviations @ span, between @ span))


def _householder(tall: Floats) -> tuple[Floats, Floats]:
    """LAPACK's compact QR. Its recursive form is much faster on tall matrices than `scipy.linalg.qr`."""
    factors, reflectors, _ = lapack.dgeqrt(min(QR_BLOCK, tall.shape[1]), tall)
    return factors, reflectors


def _triangle(tall: Floats) -> Floats:
    """The R of a QR decomposition."""
    return np.triu(_householder(tall)[0][: tall.shape[1]])


def _basis(columns: Floats, negligible: float) -> Floats:
    """Orthonormal columns with the same span, by rank-revealing QR."""
    q, r, _ = linalg.qr(columns, mode="economic", pivoting=True)
    return np.asarray(q[:, : np.count_nonzero(np.abs(r.diagonal()) > negligible)])


def _longest(rows: Floats) -> float:
    return float(np.sqrt(np.einsum("ij,ij->i", rows, rows).max()))
