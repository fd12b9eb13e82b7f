import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from calibration import ContributionSelector, QRDiscriminant
from tests.calibration.references import (
    common_vectors,
    five_image_split,
    largest_angle,
    load_table,
    ridge_distances,
)

seeds = st.integers(0, 10_000)


def clusters(each=4, values=50, classes=5, seed=0):
    random = np.random.default_rng(seed)
    y = random.permutation(np.repeat(np.arange(classes), each))
    return 2 * random.normal(size=(classes, values))[y] + random.normal(size=(len(y), values)), y


@parametrize_with_checks([QRDiscriminant()])
def test_it_follows_scikit_learns_conventions(estimator, check):
    check(estimator)


@given(each=st.integers(2, 6), classes=st.integers(2, 8), spare=st.integers(0, 30), seed=seeds)
def test_few_samples_give_the_common_vectors_and_one_point_a_class(each, classes, spare, seed):
    X, y = clusters(each, each * classes - 1 + spare, classes, seed)
    fitted = QRDiscriminant().fit(X, y)
    assert fitted.form_ == "null_space"
    assert largest_angle(fitted.components_, common_vectors(X, y)) < 1e-6
    assert fitted.components_ @ fitted.components_.T == pytest.approx(np.eye(classes - 1), abs=1e-10)
    assert fitted.transform(X) == pytest.approx(fitted.centres_[y], abs=1e-9)


@given(copies=st.integers(1, 6), dtype=st.sampled_from([np.float32, np.float64]), seed=seeds)
def test_repeated_and_dependent_samples_change_nothing(copies, dtype, seed):
    X, y = clusters(seed=seed)
    blends = np.array([X[y == label][:3].mean(axis=0) for label in range(5)])
    more = np.vstack([blends, *[X] * copies]).astype(dtype), np.concatenate([range(5), *[y] * copies])
    fitted = QRDiscriminant().fit(*more)
    assert fitted.form_ == "null_space"
    assert largest_angle(fitted.components_, common_vectors(X, y)) < 1e-5


@pytest.mark.parametrize("copies", [1, 30])
def test_one_distinct_sample_a_class_is_enough(copies):
    X, y = clusters(each=1)
    fitted = QRDiscriminant().fit(np.tile(X, (copies, 1)), np.tile(y, copies))
    assert fitted.form_ == "null_space"
    assert fitted.predict(X + 0.1).tolist() == y.tolist()


def test_the_null_space_form_takes_the_nearest_projected_training_sample():
    X, y = clusters()
    queries = np.random.default_rng(1).normal(size=(200, 50))
    nearest = make_pipeline(QRDiscriminant(), KNeighborsClassifier(1)).fit(X, y)
    assert QRDiscriminant().fit(X, y).predict(queries).tolist() == nearest.predict(queries).tolist()


@given(each=st.integers(2, 30), values=st.integers(1, 40), ridge=st.sampled_from([1e-3, 0.1, 5]), seed=seeds)
def test_the_regularised_form_ranks_classes_by_mahalanobis_distance(each, values, ridge, seed):
    X, y = clusters(each, values, seed=seed)
    queries = np.random.default_rng(seed).normal(size=(20, values))
    fitted = QRDiscriminant(form="regularised", regularisation=ridge).fit(X, y)
    # The projection drops a part of each distance that is the same for every class.
    dropped = ridge_distances(X, y, queries, ridge) + fitted.decision_function(queries)
    assert np.ptp(dropped, axis=1) == pytest.approx(0, abs=1e-6)
    assert fitted.components_.shape == (min(4, values), values)


@pytest.mark.parametrize("each", [11, 200])
@pytest.mark.parametrize("constants", [0, 30])
def test_too_many_samples_take_the_regularised_form_or_are_refused(each, constants):
    X, y = clusters(each + 20)
    X = np.hstack([X, np.ones((len(X), constants))])  # a null space, but one that separates nothing
    train = np.concatenate([np.flatnonzero(y == label)[:each] for label in range(5)])
    fitted = QRDiscriminant().fit(X[train], y[train])
    assert fitted.form_ == "regularised"
    assert fitted.score(np.delete(X, train, axis=0), np.delete(y, train)) == 1
    with pytest.raises(ValueError, match="no null space"):
        QRDiscriminant(form="null_space").fit(X[train], y[train])


def test_a_sample_in_two_classes_is_regularised_without_a_matrix_of_values_squared():
    X, y = clusters(values=5000)
    tracemalloc.start()
    fitted = QRDiscriminant().fit(np.vstack([X, X[0]]), [*y, (y[0] + 1) % 5])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fitted.form_ == "regularised"
    assert fitted.score(X[1:], y[1:]) == 1
    assert peak < 5000**2


@pytest.mark.parametrize("each", [4, 40])
@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e7)])
def test_units_and_origin_change_no_prediction(each, scale, offset):
    X, y = clusters(each)
    queries = np.random.default_rng(1).normal(size=(50, 50))
    moved = QRDiscriminant().fit(X * scale + offset, y).predict(queries * scale + offset)
    assert moved.tolist() == QRDiscriminant().fit(X, y).predict(queries).tolist()


def test_the_number_of_threads_changes_no_bit():
    X, y = clusters(500, 80, 10)
    fits = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            fits.append(QRDiscriminant().fit(X, y))
    assert fits[0].components_.tobytes() == fits[1].components_.tobytes()
    assert fits[0].centres_.tobytes() == fits[1].centres_.tobytes()


def test_data_frames_go_in_and_come_out():
    X, y = clusters(classes=3)
    frame, names = pd.DataFrame(X).add_prefix("pixel"), np.array(["a", "b", "c"])[y]
    fitted = QRDiscriminant().set_output(transform="pandas").fit(frame, names)
    assert fitted.transform(frame).columns.tolist() == ["qrdiscriminant0", "qrdiscriminant1"]
    assert fitted.transform(frame).to_numpy() == pytest.approx(X @ fitted.components_.T)
    assert fitted.predict(frame).tolist() == names.tolist()


@pytest.mark.parametrize(
    ("options", "X", "y", "message"),
    [
        ({}, np.full((5, 3), 0.1), [0, 0, 0, 1, 1], "same mean"),
        ({}, np.eye(3), [1, 1, 1], "one class"),
        ({}, [[0, np.nan], [1, 1]], [0, 1], "NaN"),
        ({"form": "svd"}, np.eye(2), [0, 1], "form must"),
        ({"regularisation": 0}, np.eye(2), [0, 1], "regularisation must"),
    ],
)
def test_what_has_no_answer_is_refused_with_the_cause(options, X, y, message):
    with pytest.raises(ValueError, match=message):
        QRDiscriminant(**options).fit(X, y)


def test_on_faces_the_subspace_is_the_eigenvector_forms(shared_data):
    X, y = load_table(shared_data, "orl-faces")
    train = five_image_split(0)
    fitted = QRDiscriminant().fit(X[train], y[train])
    assert largest_angle(fitted.components_, common_vectors(X[train].astype(float), y[train])) < 1e-9


def test_it_recognises_95_percent_of_faces_from_five_images_each(shared_data):
    X, y = load_table(shared_data, "orl-faces")
    splits = [(np.flatnonzero(train), np.flatnonzero(~train)) for train in map(five_image_split, range(10))]
    assert cross_val_score(QRDiscriminant(), X, y, cv=splits).mean() >= 0.95


def test_both_estimators_read_handwritten_digits_in_one_pipeline(shared_data):
    X, y = load_table(shared_data, "optdigits")
    pipeline = make_pipeline(ContributionSelector(threshold=0.99), QRDiscriminant())
    assert cross_val_score(pipeline, X > 7, y, cv=3).mean() > 0.8
