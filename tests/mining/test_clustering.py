import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import (
    adjusted_rand_score,
    calinski_harabasz_score,
    confusion_matrix,
    davies_bouldin_score,
    silhouette_score,
)
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks
from spendtide.mining.algorithms import UFPONC, EMClustering, FuzzyCMeans, KMeansClustering, KNNClustering
from spendtide.mining.algorithms.clustering.gaussians import Gaussians
from spendtide.mining.algorithms.clustering.methods import METHODS
from spendtide.mining.algorithms.clustering.overlap import ridgeline_ratio
from spendtide.mining.algorithms.clustering.points import Points
from spendtide.mining.algorithms.clustering.prototypes import Prototypes
from spendtide.mining.algorithms.clustering.validity import CRITERIA, Sample, validity

every_method = pytest.mark.parametrize("estimator", METHODS.values(), ids=list(METHODS))


def blobs(rows=200):
    return make_blobs(rows, centers=[[0, 0, 0], [9, 0, 3], [0, 9, -3], [9, 9, 9]], random_state=0)


@parametrize_with_checks(
    [
        FuzzyCMeans(3, n_init=1),
        UFPONC(3, n_init=1),
        KNNClustering(3),
        KNNClustering(3, fuzzy=True),
        KMeansClustering(3, n_init=1),
        EMClustering(3),
    ]
)
def test_estimators_follow_scikit_learns_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("estimator", "expected"),
    [
        (KNNClustering(3), 32),
        (FuzzyCMeans(3), 24),
        (UFPONC(3, init="fcm", pooled_prior=0), 5),
        (UFPONC(3, init="fcm", pooled_prior=0, shrinkage=0.3), 2),
    ],
)
def test_errors_on_iris_are_the_known_ones(estimator, expected):
    rows, species = load_iris(return_X_y=True)
    table = confusion_matrix(species, estimator.fit_predict(scale(rows)))
    assert len(rows) - table.max(axis=0).sum() == expected


@pytest.mark.parametrize("fuzziness", [1.5, 2, 3])
def test_a_chunked_c_means_step_equals_the_textbook_equations(fuzziness):
    rows, _ = blobs(9001)
    centres = rows[:4] + 0.5
    squared = cdist(centres, rows) ** 2
    closeness = squared ** (-1 / (fuzziness - 1))
    weights = (closeness / closeness.sum(axis=0)) ** fuzziness

    improved, loss = Prototypes(centres, fuzziness).improved(Points(rows, rows.mean(axis=0)))

    assert improved.centres == pytest.approx(weights @ rows / weights.sum(axis=1, keepdims=True))
    assert np.exp(loss) == pytest.approx((weights * squared).sum())


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_chunked_em_step_equals_scikit_learns():
    rows, _ = blobs(9001)
    start = Gaussians(np.array([0.2, 0.3, 0.5]), rows[:3], np.array([np.eye(3) * 9 + i for i in range(3)]))
    peer = GaussianMixture(
        3,
        weights_init=start.weights,
        means_init=start.centres,
        precisions_init=np.linalg.inv(start.covariances),
        max_iter=1,
    ).fit(rows)

    improved, loss = start.improved(Points(rows, rows.mean(axis=0)))

    assert improved.weights == pytest.approx(peer.weights_)
    assert improved.centres == pytest.approx(peer.means_)
    assert improved.covariances == pytest.approx(peer.covariances_, abs=1e-4)
    assert -loss == pytest.approx(peer.lower_bound_)


def test_criteria_match_a_case_worked_by_hand():
    rows = np.array([[0.0], [2.0], [10.0], [12.0]])
    centres = np.array([[1.0], [11.0]])
    memberships = np.array([[1, 0.8, 0.2, 0], [0, 0.2, 0.8, 1]])
    shapes = Gaussians(np.array([0.5, 0.5]), centres, np.array([[[4.0]], [[9.0]]]))
    compactness = 2 * (1 + 0.64 + 0.04 * 81)
    outer, inner = 1 - 2 / 11, 1 - 2 / 9

    values = validity(Points(rows, np.zeros(1)), Sample(rows), memberships, centres, shapes)

    del values["bic"]
    assert values == pytest.approx(
        {
            "fuzzy_hypervolume": 2 + 3,
            "partition_density": 3.6 / 5,
            "average_partition_density": (1.8 / 2 + 1.8 / 3) / 2,
            "partition_coefficient": 0.84,
            "modified_partition_coefficient": 0.68,
            "partition_entropy": -(0.8 * np.log(0.8) + 0.2 * np.log(0.2)) / 2,
            "xie_beni": compactness / (4 * 100),
            "fukuyama_sugeno": compactness - 2 * 1.68 * 25,
            "kwon": (compactness + 25) / 100,
            "davies_bouldin": 2 / 10,
            "calinski_harabasz": 100 / (4 / 2),
            "fuzzy_silhouette": (outer + 0.6 * inner) / 1.6,
        }
    )


def test_bic_and_silhouette_match_scikit_learns_on_crisp_clusters():
    rows, labels = blobs()
    criteria = UFPONC(4, pooled_prior=0).fit(rows).validity_[4]
    assert criteria["bic"] == pytest.approx(GaussianMixture(4, random_state=0).fit(rows).bic(rows))
    assert criteria["fuzzy_silhouette"] == pytest.approx(silhouette_score(rows, labels), abs=1e-4)


@pytest.mark.parametrize("apart", [1.5, 3, 6])
def test_the_ridgeline_ratio_matches_the_density_along_a_line(apart):
    shapes = Gaussians(np.array([0.4, 0.6]), np.array([[0.0, 7], [apart, 7]]), np.array([np.eye(2)] * 2))
    line = np.linspace(-1, apart + 1, 2001)
    density = 0.4 * np.exp(-(line**2) / 2) + 0.6 * np.exp(-((line - apart) ** 2) / 2)
    turns = density[1:-1][np.diff(np.sign(np.diff(density))) != 0]
    expected = turns[1] / turns[0] if len(turns) == 3 else 1
    assert ridgeline_ratio(shapes, np.array([0, 1])) == pytest.approx(expected, rel=0.03)


def test_skewed_clusters_that_bic_cuts_up_stay_whole():
    labels = np.repeat([0, 1], 300)
    rows = np.random.default_rng(0).gamma(2, size=(600, 2)) + 20 * labels[:, None]
    fitted = UFPONC(max_clusters=4, n_init=1).fit(rows)
    assert adjusted_rand_score(labels, fitted.labels_) == 1
    assert fitted.validity_[4]["bic"] < fitted.validity_[2]["bic"]


def test_bic_chooses_when_no_fit_has_valleys():
    rows = np.random.default_rng(0).gamma(2, size=(600, 1))
    fitted = UFPONC(min_clusters=3, max_clusters=5, n_init=1).fit(rows)
    assert not any("separated_bic" in values for values in fitted.validity_.values())
    assert fitted.ranked() == sorted(fitted.validity_, key=lambda k: fitted.validity_[k]["bic"])


@every_method
def test_the_planted_number_of_clusters_is_found_and_each_k_has_every_criterion(estimator):
    rows, labels = blobs()
    fitted = estimator(max_clusters=6).fit(rows)
    assert adjusted_rand_score(labels, fitted.labels_) == 1
    assert {k: {*values, "separated_bic"} for k, values in fitted.validity_.items()} == {
        k: set(CRITERIA) for k in range(2, 7)
    }


@every_method
def test_shuffling_tied_rows_changes_nothing(estimator):
    random = np.random.default_rng(0)
    rows = random.poisson(2, (200, 3)).astype(float)
    order = random.permutation(len(rows))
    fitted, shuffled = estimator(max_clusters=4).fit(rows), estimator(max_clusters=4).fit(rows[order])
    assert np.array_equal(fitted.labels_[order], shuffled.labels_)
    assert fitted.validity_ == shuffled.validity_


@every_method
@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda rows: np.column_stack([rows, np.full(len(rows), 0.1)]), id="constant column"),
        pytest.param(lambda rows: np.column_stack([rows, rows[:, 0]]), id="repeated column"),
        pytest.param(lambda rows: rows + 1e9, id="far from zero"),
        pytest.param(lambda rows: rows * 1e-9, id="tiny unit"),
    ],
)
def test_awkward_columns_leave_the_partition_alone(estimator, change):
    rows, labels = blobs()
    assert adjusted_rand_score(labels, estimator(max_clusters=5).fit_predict(change(rows))) == 1


@every_method
def test_three_rows_repeated_make_three_clusters(estimator):
    rows = np.repeat([[0.0, 1], [5, 1], [9, 4]], 20, axis=0)
    assert adjusted_rand_score(np.repeat([0, 1, 2], 20), estimator().fit_predict(rows)) == 1


@every_method
def test_more_columns_than_rows_still_separates_groups(estimator):
    rows, labels = make_blobs(12, n_features=30, centers=2, random_state=0)
    assert adjusted_rand_score(labels, estimator(n_clusters=2).fit_predict(rows)) == 1


@every_method
def test_too_few_distinct_rows_are_refused(estimator):
    with pytest.raises(ValueError, match="2 clusters need as many distinct rows"):
        estimator().fit(np.ones((50, 2)))


@every_method
def test_fewer_rows_than_clusters_are_refused(estimator):
    with pytest.raises(ValueError, match="5 clusters need as many distinct rows"):
        estimator(n_clusters=5).fit(np.eye(3))


@every_method
def test_a_missing_value_is_refused(estimator):
    with pytest.raises(ValueError, match="NaN"):
        estimator().fit(np.vstack([np.eye(4), np.full(4, np.nan)]))


@every_method
def test_one_row_repeated_many_times_does_not_swallow_the_rest(estimator):
    rows = np.repeat([[0.0, 1], [5, 1], [9, 4]], [90, 5, 5], axis=0)
    fitted = estimator(n_clusters=3).fit(rows)
    assert sorted(np.bincount(fitted.labels_)) == [5, 5, 90]
    assert fitted.memberships_.sum(axis=1) == pytest.approx(1)


def test_knn_centres_match_a_case_worked_by_hand():
    # Groups of two: 30 takes 11, then 0 takes 1, then 10 takes 3. The 2 left over joins 0 and 1.
    rows = np.array([[0.0], [1], [2], [3], [10], [11], [30]])
    assert KNNClustering(3).fit(rows).cluster_centers_.ravel() == pytest.approx([20.5, 1, 6.5])


def test_criteria_of_labels_match_scikit_learns_on_overlapping_clusters_and_a_lone_row():
    rows = np.vstack([np.random.default_rng(0).normal(size=(150, 3)), [50, 50, 50]])
    fitted = KMeansClustering(5).fit(rows)
    for name, peer in {
        "davies_bouldin": davies_bouldin_score,
        "calinski_harabasz": calinski_harabasz_score,
        "fuzzy_silhouette": silhouette_score,
    }.items():
        assert fitted.validity_[5][name] == pytest.approx(peer(rows, fitted.labels_))


def test_centres_that_merge_in_many_dimensions_are_parted():
    rows, labels = make_blobs(300, n_features=60, centers=3, center_box=(-1, 1), random_state=0)
    fitted = FuzzyCMeans(3).fit(rows)
    assert fitted.model_.fuzziness < 2
    assert pdist(fitted.cluster_centers_).min() > 1
    assert adjusted_rand_score(labels, fitted.labels_) > 0.95
