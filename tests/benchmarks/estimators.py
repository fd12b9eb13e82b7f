"""The two estimators beside their references and peers, on one core."""

import argparse
import time

import numba
import numpy as np
from fast_select import mRMR
from skfeature.function.information_theoretical_based.CMIM import cmim
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GroupKFold, StratifiedKFold
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from calibration import ContributionSelector, QRDiscriminant
from tests.benchmarks.tables import print_table
from tests.calibration import references
from tests.support import SHARED_DATA


def median_ms(function, *arguments, repeats, **options):
    """CPU time, after one call that compiles and warms."""
    times = []
    for _ in range(repeats + 1):
        start = time.process_time()
        function(*arguments, **options)
        times.append(time.process_time() - start)
    return 1000 * np.median(times[1:])


def symptoms(rows):
    """Simulated, in the shape of the source's table: 71 symptoms of 2 or 4 grades, and 5 classes."""
    random = np.random.default_rng(0)
    grades = random.choice([2, 4], size=71).astype(np.uint8)
    prevalence = random.beta(1, 5, size=(5, 71)).astype(np.float32)
    y = random.integers(5, size=rows)
    present = random.random((rows, 71), dtype=np.float32) < prevalence[y]
    return present * random.integers(1, grades, size=present.shape, dtype=np.uint8), y


def selecting_nine(X, y):
    """The selector with the threshold at which it takes nine features."""
    selector = ContributionSelector(ContributionSelector(1).fit(X, y).joint_contribution_[8])
    assert len(selector.fit(X, y).selected_) == 9
    return selector


def exactness():
    for name in references.TABLES:
        X, y = references.load_table(SHARED_DATA, name)
        selector = ContributionSelector().fit(X, y)
        same = selector.selected_.tolist() == references.naive_selection(X, y)[0]
        yield {
            "table": name,
            "rows × features": f"{len(X):,} × {X.shape[1]:,}",
            "selected": len(selector.selected_),
            "joint contribution": f"{selector.joint_contribution_[-1]:.4f}",
            "equals the naive selection": "yes" if same else "NO",
            "ms": f"{median_ms(selector.fit, X, y, repeats=3):.1f}",
        }


def selector_speed():
    X, y = symptoms(1022)
    ours = median_ms(selecting_nine(X, y).fit, X, y, repeats=50)
    times = {
        "ContributionSelector": ours,
        "fast-select mRMR": median_ms(mRMR(9, backend="cpu").fit, X, y, repeats=50),
        "scikit-feature CMIM": median_ms(cmim, X, y, mode="index", n_selected_features=9, repeats=3),
    }
    return [{"selector": name, "ms": f"{ms:.1f}", "× ours": f"{ms / ours:.1f}"} for name, ms in times.items()]


def growth(most_rows):
    for rows in 10 ** np.arange(3, len(str(most_rows))):
        X, y = symptoms(rows)
        nine, default = selecting_nine(X, y), ContributionSelector()
        nine_ms, default_ms = median_ms(nine.fit, X, y, repeats=3), median_ms(default.fit, X, y, repeats=1)
        yield {
            "rows": f"{rows:,}",
            "ms to select 9": f"{nine_ms:.1f}",
            "µs a row": f"{1000 * nine_ms / rows:.2f}",
            "selected at 0.95": len(default.selected_),
            "ms at 0.95": f"{default_ms:.1f}",
        }


def svm_accuracy():
    newspaper, digits = references.load_table(SHARED_DATA, "newspaper-digits")
    photos = np.load(SHARED_DATA / "tables" / "newspaper-digits.npz")["photo"]
    # The selector needs discrete pixels: each cell is cut halfway between its darkest and its lightest.
    inked = newspaper < (newspaper.min(axis=1, keepdims=True) / 2 + newspaper.max(axis=1, keepdims=True) / 2)
    semeion = references.load_table(SHARED_DATA, "semeion")
    for name, X, y, folds in (
        ("newspaper-digits, split by photo", inked, digits, GroupKFold(5).split(inked, digits, photos)),
        ("semeion", *semeion, StratifiedKFold(5, shuffle=True, random_state=0).split(*semeion)),
    ):
        random, results = np.random.default_rng(0), {}
        for train, test in folds:
            selected = ContributionSelector().fit(X[train], y[train]).selected_
            for pixels, chosen in {
                "all": np.arange(X.shape[1]),
                "selected at 0.95": selected,
                "as many, at random": random.choice(X.shape[1], len(selected), replace=False),
                "selected at 1": ContributionSelector(1).fit(X[train], y[train]).selected_,
            }.items():
                score = SVC().fit(X[train][:, chosen], y[train]).score(X[test][:, chosen], y[test])
                results.setdefault(pixels, []).append((len(chosen), score))
        for pixels, scores in results.items():
            count, score = np.mean(scores, axis=0)
            yield {"table": name, "pixels": pixels, "count": f"{count:.0f}", "accuracy": f"{score:.1%}"}


def faces():
    X, y = references.load_table(SHARED_DATA, "orl-faces")
    X, first_five = X.astype(float), np.arange(len(y)) % 10 < 5
    training = X[first_five], y[first_five]
    estimators = {"QRDiscriminant": QRDiscriminant(), "scikit-learn LDA": LinearDiscriminantAnalysis()}
    times = {name: median_ms(estimator.fit, *training, repeats=7) for name, estimator in estimators.items()}
    angle = references.largest_angle(
        QRDiscriminant().fit(*training).components_, references.common_vectors(*training)
    )
    for name, estimator in estimators.items():
        first, *seeded = (
            estimator.fit(X[train], y[train]).score(X[~train], y[~train])
            for train in (first_five, *map(references.five_image_split, range(10)))
        )
        yield {
            "classifier": name,
            "first five images": f"{first:.1%}",
            "ten seeded splits": f"{np.mean(seeded):.1%}",
            "fit, ms": f"{times[name]:.0f}",
            "× ours": f"{times[name] / times['QRDiscriminant']:.1f}",
            "angle to the eigenvector form, rad": f"{angle:.0e}" if name == "QRDiscriminant" else "",
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="grow the table tenfold up to this")
    rows = parser.parse_args().rows
    numba.set_num_threads(1)
    with threadpool_limits(1):
        print_table("Selection at 0.95 on public tables", exactness())
        print_table("Selecting 9 of 71 simulated symptoms from 1,022 rows", selector_speed())
        print_table("The same table with more rows", growth(rows))
        print_table("An SVM on binary pixels, five folds, selecting inside each", svm_accuracy())
        print_table("ORL faces, 112×92, five images of each person for training", faces())


if __name__ == "__main__":
    main()
