import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from calibration import ContributionSelector
from tests.calibration.references import TABLES, load_table, naive_selection, textbook_information


def noisy_table(rows=300, features=12, values=3, classes=4, seed=0):
    random = np.random.default_rng(seed)
    y = random.integers(classes, size=rows)
    typical = random.integers(values, size=(classes, features))[y]
    return np.where(
        random.random(typical.shape) < 0.5, typical, random.integers(values, size=typical.shape)
    ), y


small_tables = st.builds(
    noisy_table,
    rows=st.integers(4, 40),
    features=st.integers(1, 4),
    values=st.integers(2, 3),
    classes=st.integers(2, 4),
    seed=st.integers(0, 10_000),
)
XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])


@parametrize_with_checks([ContributionSelector()])
def test_it_follows_scikit_learns_conventions(estimator, check):
    check(estimator)


@given(small_tables)
def test_information_equals_the_textbook_sum(table):
    X, y = table
    total = textbook_information(X, y)
    assume(total > 1e-9)
    selector = ContributionSelector(threshold=1).fit(X, y)
    alone = np.array([textbook_information(column[:, None], y) for column in X.T])
    steps = [selector.selected_[: count + 1] for count in range(len(selector.selected_))]

    assert selector.total_information_ == pytest.approx(total)
    assert selector.information_ == pytest.approx(alone)
    assert selector.contribution_ == pytest.approx(alone / total)
    assert selector.joint_contribution_ * total == pytest.approx(
        [textbook_information(X[:, s], y) for s in steps]
    )
    assert selector.joint_contribution_[-1] == pytest.approx(1)


@given(
    rows=st.integers(30, 600),
    values=st.sampled_from([2, 4, 1000]),
    classes=st.sampled_from([2, 5, 14]),
    threshold=st.sampled_from([0.5, 0.95, 1]),
)
def test_selection_equals_the_naive_one_on_random_tables(rows, values, classes, threshold):
    X, y = noisy_table(rows, 9, values, classes, seed=rows)
    selected, curve = naive_selection(X, y, threshold)
    selector = ContributionSelector(threshold).fit(X, y)
    assert selector.selected_.tolist() == selected
    assert selector.joint_contribution_ == pytest.approx(curve)


@pytest.mark.parametrize("name", TABLES)
def test_selection_equals_the_naive_one_on_public_tables(shared_data, name):
    X, y = load_table(shared_data, name)
    selected, curve = naive_selection(X, y)
    selector = ContributionSelector().fit(X, y)
    assert selector.selected_.tolist() == selected
    assert selector.joint_contribution_ == pytest.approx(curve)


def test_features_that_only_inform_together_are_found_and_a_constant_is_not_chosen():
    X, y = XOR
    selector = ContributionSelector().fit(np.column_stack([np.full(4, 7), X]), y)
    assert selector.selected_.tolist() == [1, 2]
    assert selector.information_.tolist() == [0, 0, 0]
    assert selector.joint_contribution_.tolist() == [0, 1]


def test_a_tie_goes_to_the_lowest_index():
    X, y = noisy_table()
    doubled = ContributionSelector().fit(np.hstack([X, 2 - X]), y)
    assert doubled.selected_.tolist() == ContributionSelector().fit(X, y).selected_.tolist()


def test_the_filter_drops_candidates_but_leaves_the_total():
    X, y = noisy_table()
    plain = ContributionSelector(0.7).fit(X, y)
    minimum = np.median(plain.information_)
    filtered = ContributionSelector(0.7, min_information=minimum).fit(X, y)
    assert filtered.selected_.tolist() == naive_selection(X, y, 0.7, minimum)[0]
    assert filtered.information_[filtered.selected_].min() >= minimum
    assert filtered.total_information_ == pytest.approx(plain.total_information_)


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X - 1.0,
        lambda X: X / 2,
        lambda X: (X * 127 - 127).astype(np.int8),
        lambda X: X + 2**62,
        lambda X: X * 10**12,
        lambda X: np.array(["none", "mild", "severe"])[X],
        lambda X: np.array([0, "mild", 2.5], dtype=object)[X],
        lambda X: pd.DataFrame(X).astype("category"),
        lambda X: pd.DataFrame(X).astype("Int64"),
        np.ndarray.tolist,
        np.asfortranarray,
        sparse.csr_array,
    ],
)
def test_only_which_values_are_equal_matters(convert):
    X, y = noisy_table()
    converted = ContributionSelector().fit(convert(X), np.array(list("abcd"))[y])
    assert converted.selected_.tolist() == ContributionSelector().fit(X, y).selected_.tolist()


def test_a_data_frame_of_mixed_columns_keeps_its_names_and_types():
    frame = pd.DataFrame({"ward": ["a"] * 4, "fever": [False, False, True, True], "cough": ["no", "dry"] * 2})
    selected = ContributionSelector().set_output(transform="pandas").fit_transform(frame, XOR[1])
    pd.testing.assert_frame_equal(selected, frame[["fever", "cough"]])


def test_it_selects_words_in_a_cross_validated_pipeline():
    texts = ["the card is good", "good print on the card", "the card is blank", "a blot on the card"] * 3
    pipeline = make_pipeline(CountVectorizer(binary=True), ContributionSelector(), BernoulliNB())
    search = GridSearchCV(pipeline, {"contributionselector__threshold": [0.5, 1]}, cv=3)
    search.fit(texts, ["pass", "pass", "fail", "fail"] * 3)
    assert search.best_score_ == 1
    assert search.best_estimator_[:-1].get_feature_names_out().tolist() == ["good"]


@pytest.mark.parametrize(
    "column",
    [
        [0, 1, np.nan, 1],
        [0, 1, np.inf, 1],
        ["no", "dry", None, "no"],
        pd.array(["no", "dry", pd.NA, "no"], dtype="string"),
        pd.array([0, 1, pd.NA, 1], dtype="Int64"),
        pd.Categorical(["no", "dry", None, "no"]),
    ],
)
def test_a_missing_value_is_refused_with_its_column(column):
    with pytest.raises(ValueError, match="'cough' has missing values"):
        ContributionSelector().fit(pd.DataFrame({"fever": [0, 0, 1, 1], "cough": column}), XOR[1])


@pytest.mark.parametrize(
    ("options", "X", "y", "message"),
    [
        ({}, [["no"], [np.nan], ["dry"]], [0, 1, 1], "Feature 0 has missing values"),
        ({}, [[0, 0.1], [0, 0.7], [1, 0.3], [1, 0.9]], XOR[1], "Feature 1 looks continuous"),
        ({}, XOR[0], [0.1, 0.7, 0.3, 0.9], "continuous"),
        ({}, np.ones((4, 2)), XOR[1], "no information"),
        ({}, XOR[0][:, :1], XOR[1], "no information"),
        ({}, XOR[0], [1, 1, 1, 1], "one class"),
        ({"min_information": 0.1}, *XOR, "out of reach: the 0 features"),
        ({"min_information": 0.1}, [[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 1]], XOR[1], r"of 0\.3113"),
        ({"threshold": 95}, *XOR, "threshold must"),
        ({"threshold": 0}, *XOR, "threshold must"),
        ({"threshold": "0.9"}, *XOR, "threshold must"),
        ({"min_information": -1}, *XOR, "min_information must"),
    ],
)
def test_what_has_no_answer_is_refused_with_the_cause(options, X, y, message):
    with pytest.raises(ValueError, match=message):
        ContributionSelector(**options).fit(X, y)


def test_the_order_of_rows_changes_no_bit():
    X, y = noisy_table(5000, 40, values=2, classes=10)
    forward, backward = ContributionSelector().fit(X, y), ContributionSelector().fit(X[::-1], y[::-1])
    for name in ("selected_", "information_", "joint_contribution_"):
        assert getattr(forward, name).tobytes() == getattr(backward, name).tobytes()


def test_importing_the_package_loads_neither_estimator():
    code = "import calibration, sys; print({'sklearn', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
