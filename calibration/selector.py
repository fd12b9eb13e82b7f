"""Feature selection by joint contribution (CN101334843)."""

from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from calibration.discrete import encode
from calibration.partition import Indices, Partition, Sample

TIE = 1e-12  # amounts of information this close differ by rounding only


class ContributionSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Select discrete features until they hold a given share of the table's information about the class.

    Each step adds the feature Xi that maximises the full joint information I(S,Xi;Y) with the features S
    already chosen. Ties go to the lowest index, and a constant feature is never chosen.

    Parameters
    ----------
    threshold : float in (0, 1]
        Stop when the joint contribution I(S;Y) / I(X;Y) reaches this.
    min_information : float, in bits
        Features whose own I(Xi;Y) is below this are not candidates. They still count in I(X;Y).

    Attributes
    ----------
    selected_ : indices of the selected features, in the order chosen. `transform` keeps the table's order.
    information_ : I(Xi;Y) of every feature, in bits.
    total_information_ : I(X;Y) of all features together, in bits.
    contribution_ : I(Xi;Y) / I(X;Y) of every feature.
    joint_contribution_ : I(S;Y) / I(X;Y) after each step.
    """

    selected_: Indices

    def __init__(self, threshold: float = 0.95, *, min_information: float = 0.0) -> None:
        self.threshold = threshold
        self.min_information = min_information

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Select from X (rows × features: whole numbers, grades, booleans or words) for the classes y.

        Raises ValueError for missing values, continuous features, a class that nothing predicts,
        and a threshold that `min_information` puts out of reach.
        """
        if not (isinstance(self.threshold, Real) and 0 < float(self.threshold) <= 1):
            raise ValueError(f"threshold must be above 0 and at most 1, not {self.threshold!r}.")
        if not (isinstance(self.min_information, Real) and float(self.min_information) >= 0):
            raise ValueError(f"min_information must be 0 bits or more, not {self.min_information!r}.")
        sample = self._sample(X, y)
        whole = Partition.whole(sample)
        information = np.maximum(whole.entropy() - whole.entropy_with_each(), 0)
        varies = sample.codes.min(axis=0) < sample.values - 1
        candidates = varies & (information >= self.min_information - TIE)

        # Any order gives the same totals; the best features first leave the fewest rows to split.
        best_first = np.argsort(-information, kind="stable")
        by_candidates = _split_by_all(whole, best_first[candidates[best_first]])
        by_all = _split_by_all(by_candidates, np.flatnonzero(varies & ~candidates))
        total, reachable = whole.entropy() - by_all.entropy(), whole.entropy() - by_candidates.entropy()
        if total <= TIE:
            raise ValueError("The features hold no information about the class, alone or together.")
        needed = self.threshold * total - TIE
        if reachable < needed or not candidates.any():
            raise ValueError(
                f"The threshold {self.threshold} is out of reach: the {candidates.sum()} features that pass "
                f"min_information={self.min_information} have a joint contribution of "
                f"{reachable / total:.4f}. Lower one of the two."
            )

        self.selected_, joint_information = _select(whole, candidates, needed)
        self.information_: NDArray[np.float64] = information
        self.total_information_ = total
        self.contribution_: NDArray[np.float64] = np.minimum(information / total, 1)
        self.joint_contribution_: NDArray[np.float64] = np.clip(np.array(joint_information) / total, 0, 1)
        return self

    def _sample(self, X: ArrayLike, y: ArrayLike) -> Sample:
        if isinstance(X, list | tuple):
            X = np.array(X, dtype=object)  # or NumPy would turn a NaN among words into the word "nan"
        table, y = validate_data(self, X, y, dtype=None, accept_sparse="csc", ensure_all_finite=False)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("y holds one class only, so there is nothing to predict.")
        return Sample(encode(table, getattr(self, "feature_names_in_", range(table.shape[1]))), labels)

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self, "selected_")
        return np.isin(np.arange(self.n_features_in_), self.selected_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.categorical = True
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _split_by_all(partition: Partition, features: Indices) -> Partition:
    for feature in features:
        partition = partition.split(feature)
    return partition


def _select(
    partition: Partition, candidates: NDArray[np.bool_], needed: float
) -> tuple[Indices, list[float]]:
    """The features chosen until they hold `needed` bits, and the bits that they hold after each step."""
    class_entropy = partition.entropy()
    left = candidates.copy()
    selected, joint_information = [], []
    while left.any():
        entropies = np.where(left, partition.entropy_with_each(), np.inf)
        best = int(np.argmax(entropies <= entropies.min() + TIE))
        left[best] = False
        partition = partition.split(best)
        selected.append(best)
        joint_information.append(class_entropy - partition.entropy())
        if joint_information[-1] >= needed:
            break
    return np.array(selected), joint_information
