"""Joint information, counted over the value combinations that occur in a sample.

The rows that agree on every feature of a subset S form a group. Adding a feature splits the groups,
and I(S;Y) = H(Y) − H(Y|S) needs only each group's class counts, so a step costs O(rows) a feature.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba import types
from numpy.typing import NDArray

from inspector.jit import kernel

Codes = NDArray[np.unsignedinteger[Any]]
Indices = NDArray[np.int64]
Floats = NDArray[np.float64]

_INDICES, _FLOATS = types.int64[::1], types.float64[::1]


@kernel([_FLOATS(code[:, ::1], _INDICES, _INDICES, _FLOATS) for code in (types.uint8, types.uint32)])
def _sum_n_log_n(codes: Codes, slots: Indices, edges: Indices, n_log_n: Floats) -> Floats:
    """For each feature, Σ n·log n over the counts n of its values in each block of rows."""
    features = codes.shape[1]
    sums = np.zeros(features)
    counts = np.zeros(slots[-1], np.uint32)
    for block in range(len(edges) - 1):
        rows = codes[edges[block] : edges[block + 1]]
        if len(rows) == 1:
            continue
        for row in range(len(rows)):
            for feature in range(features):
                counts[np.uint64(slots[feature] + rows[row, feature])] += 1
        if len(rows) * features > len(counts):
            for feature in range(features):
                for slot in range(slots[feature], slots[feature + 1]):
                    sums[feature] += n_log_n[counts[slot]]
            counts[:] = 0
            continue
        # With more possible values than rows, walking the rows again is the short way to the counts in use.
        for row in range(len(rows)):
            for feature in range(features):
                used = np.uint64(slots[feature] + rows[row, feature])
                sums[feature] += n_log_n[counts[used]]
                counts[used] = 0
    return sums


@kernel(_FLOATS(types.uint8[:, ::1], _INDICES, _FLOATS))
def _sum_n_log_n_binary(codes: Codes, edges: Indices, n_log_n: Floats) -> Floats:
    """The same for zeros and ones, where counting is adding rows, which vectorises."""
    features = codes.shape[1]
    sums = np.zeros(features)
    ones = np.zeros(features, np.uint32)
    for block in range(len(edges) - 1):
        rows = codes[edges[block] : edges[block + 1]]
        if len(rows) == 1:
            continue
        for row in range(len(rows)):
            for feature in range(features):
                ones[feature] += rows[row, feature]
        for feature in range(features):
            sums[feature] += n_log_n[ones[feature]] + n_log_n[np.uint64(len(rows) - ones[feature])]
            ones[feature] = 0
    return sums


class Sample:
    """A table of value codes (rows × features, each from 0) and each row's class (from 0)."""

    def __init__(self, codes: Codes, labels: Indices) -> None:
        self.codes = codes
        self.labels = labels.astype(np.min_scalar_type(labels.max()))
        self.values = codes.max(axis=0).astype(np.int64) + 1
        self.slots = np.concatenate([[0], np.cumsum(self.values)])
        self.binary = codes.dtype == np.uint8 and self.values.max() <= 2
        counts = np.arange(len(codes) + 1.0)
        self.n_log_n: Floats = counts * np.log2(np.maximum(counts, 1))

    def sum_n_log_n(self, codes: Codes, edges: Indices) -> Floats:
        if self.binary:
            return _sum_n_log_n_binary(codes, edges, self.n_log_n)
        return _sum_n_log_n(codes, self.slots, edges, self.n_log_n)


@dataclass(frozen=True)
class Partition:
    """The groups that still hold more than one class. The others add nothing to H(Y|S), now or later."""

    sample: Sample
    rows: Indices  # group after group, and within a group class after class
    groups: Indices  # where each group starts in `rows`, and where the last ends
    classes: Indices  # the same for each class of each group

    @classmethod
    def whole(cls, sample: Sample) -> Self:
        """The partition by no feature. The sample must hold two classes or more."""
        rows = np.argsort(sample.labels, kind="stable")
        return cls(sample, rows, np.array([0, len(rows)]), _edges(_changes(sample.labels[rows])))

    def entropy(self) -> float:
        """H(Y|S), in bits."""
        n_log_n = self.sample.n_log_n
        bits = n_log_n[np.diff(self.groups)].sum() - n_log_n[np.diff(self.classes)].sum()
        return float(bits / len(self.sample.codes))

    def entropy_with_each(self) -> Floats:
        """H(Y|S,Xi) for every feature Xi, in bits."""
        # Gathered once, the rows are then read in order, which keeps a large table from thrashing the cache.
        codes, sums = self.sample.codes.take(self.rows, axis=0), self.sample.sum_n_log_n
        return (sums(codes, self.groups) - sums(codes, self.classes)) / len(self.sample.codes)

    def split(self, feature: int) -> "Partition":
        """The partition by one more feature."""
        if not len(self.rows):
            return self
        values = self.sample.codes[:, feature][self.rows]
        # A stable sort keeps each old group's rows together and in class order. On bytes it is a radix sort.
        order = np.argsort(values, kind="stable")
        old_group = np.repeat(np.arange(len(self.groups) - 1, dtype=np.uint32), np.diff(self.groups))
        starts_group = _changes(values[order]) | _changes(old_group[order])
        rows = self.rows[order]
        labels = self.sample.labels[rows]

        edges = _edges(starts_group)
        mixed = np.repeat(labels[edges[:-1]] != labels[edges[1:] - 1], np.diff(edges))
        starts_class = starts_group | _changes(labels)
        return Partition(self.sample, rows[mixed], _edges(starts_group[mixed]), _edges(starts_class[mixed]))


def _changes(values: NDArray[Any]) -> NDArray[np.bool_]:
    return np.concatenate([[True], values[1:] != values[:-1]])


def _edges(starts: NDArray[np.bool_]) -> Indices:
    return np.concatenate([starts, [True]]).nonzero()[0]
