from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata
from threadpoolctl import threadpool_limits

from srclib.geometry import (
    Geometry,
    _native,
    cutoff,
    gaussian,
    graph,
    grid,
    leaves,
    local,
    neighbors,
    screen,
    threads,
    tiles,
)
from srclib.geometry.neighbors import GrowingNeighbors, Neighbors, References, merge, nearest_rows
from tests import twins
from tests.samples import KINDS, points


def hard_points(kind, n=300):
    """Rows on which a careless shortcut goes wrong."""
    rng = np.random.default_rng(1)
    wide = rng.normal(size=(n, 23))
    return {
        "wide ties": rng.integers(2, size=(n, 23)) * 0.1,
        "near ties": rng.integers(2, size=(n, 9)) + 1e-9 * wide[:, :9],  # equal in float32
        "huge offsets": wide + 1e9 + 1e4 * rng.integers(2, size=(n, 1)),
        "tiny units": wide[:, :7] * 1e-21,  # squares underflow in float32
        "outliers": wide * np.where(np.arange(n) % 50 == 7, 1e25, 1)[:, None],  # and overflow
        "three values": wide[rng.integers(3, size=n), :6],
    }[kind]


HARD = ["wide ties", "near ties", "huge offsets", "tiny units", "outliers", "three values"]


@pytest.fixture(params=KINDS + HARD)
def rows_of_a_kind(request):
    return np.ascontiguousarray((points if request.param in KINDS else hard_points)(request.param))


@pytest.fixture(params=["plain", "shortcuts"])
def X(request, rows_of_a_kind, monkeypatch):
    """300 rows, handled as a small input or as a large one."""
    large = request.param == "shortcuts"
    monkeypatch.setattr(leaves, "LEAST_BOXED", 1 if large else 1000)
    monkeypatch.setattr(screen, "LEAST_SCREENED", 1 if large else 1000)
    if large:
        monkeypatch.setattr(threads, "PAIRS_PER_BLOCK", 1)
        monkeypatch.setattr(gaussian, "LEAST_BLOCK", 128)
        monkeypatch.setattr(gaussian, "LEAST_ESTIMATED", 1)
        monkeypatch.setattr(cutoff, "MOST_KEPT", 200)
        monkeypatch.setattr(tiles, "MOST_TABLED", 0)
        monkeypatch.setattr(neighbors, "LEAST_PREPARED", 100)
    return rows_of_a_kind


@pytest.fixture(params=KINDS)
def easy(request):
    return points(request.param)


def sorted_lists(D, allowed, k):
    """The twin of ``merge``: each row's k nearest among the allowed others, by a stable sort."""
    D = np.where(allowed & ~np.eye(len(D), dtype=bool), D, np.inf)
    indices = np.argsort(D, axis=1, kind="stable")[:, :k]
    distances = np.take_along_axis(D, indices, axis=1)
    return Neighbors(distances, np.where(distances < np.inf, indices, np.iinfo(np.int64).max))


def assert_same(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        assert_array_equal(ours, theirs)


@pytest.mark.parametrize("k", [1, 3, 7, 15, 400])
def test_neighbors_equal_a_sort_by_distance_and_index(X, k):
    assert_same(nearest_rows(X, k), sorted_lists(twins.distances(X), True, min(k, len(X) - 1)))


def test_each_query_sees_only_its_range_of_references(X):
    rng = np.random.default_rng(0)
    order, (start, stop) = rng.permutation(300), np.sort(rng.integers(301, size=(2, 300)), axis=0)
    allowed = (start[:, None] <= order.argsort()) & (order.argsort() < stop[:, None])
    found = merge(Neighbors.empty(300, 3), X, np.arange(300), order, start, stop)
    assert_same(found, sorted_lists(twins.distances(X), allowed, 3))


@pytest.mark.parametrize("k", [1, 4, 5])  # the sample of these references has four rows
def test_new_points_may_coincide_with_references(X, k):
    expected = np.argsort(twins.distances(X)[150:, :200], axis=1, kind="stable")[:, :k]
    references = References(X[:200])
    assert_array_equal(references.nearest_to(X[150:], k).indices, expected)
    assert_array_equal(references.nearest_to(X[:149:-2], k).indices, expected[::-2])  # kept leaves
    assert references.nearest_to(X[:0], k).indices.shape == (0, k)
    with pytest.raises(ValueError, match="shape"):
        references.nearest_to(X[:, 1:], k)


def test_a_kept_table_changes_nothing(rows_of_a_kind):
    def results(geometry):
        X, rows = geometry.X, np.arange(300)
        tracker = GrowingNeighbors(X, 3, None, geometry.table)
        tracker.update(rows, rows[::-3])
        trees = *geometry.peak_tree(2, "gaussian"), *geometry.peak_tree(2, "cutoff")
        return *trees, *geometry.neighbors(4), *tracker.lists, *geometry.natural_neighbors()

    plain, tabled = Geometry(rows_of_a_kind), Geometry(rows_of_a_kind)
    assert_array_equal(tabled.keep_table(1)[:, :300], twins.squares(rows_of_a_kind))
    assert_same(results(tabled), results(plain))
    assert not len(plain.table)


@pytest.mark.parametrize("k", [1, 5, 48, 299])
def test_copies_may_share_their_lists(rows_of_a_kind, k):
    found = local._among_copies(rows_of_a_kind, k, False, tiles.NO_TABLE)
    assert_same(found, sorted_lists(twins.distances(rows_of_a_kind), True, k))


def test_float32_rows_are_refused_rather_than_misread():
    measure = numba.njit(lambda X, rows, tile, out: _native.measure_tile(X, rows, tile, 1, out))
    with pytest.raises(numba.TypingError, match="float32 cannot read"):
        measure(np.ones((1, 1), np.float32), np.arange(1), np.ones((1, 1, 16)), np.ones((1, 16)))


@pytest.mark.parametrize("denser_only", [False, True])
def test_growing_lists_equal_a_fresh_search_whenever_they_are_asked_for(X, denser_only):
    D, rng = twins.distances(X), np.random.default_rng(0)
    rho = rng.integers(9, size=len(X)) / 3 if denser_only else None
    members, tracker = rng.permutation(len(X)), GrowingNeighbors(X, 5, rho)
    for size in (0, 6, 7, 90, 90, 300):
        rows = rng.choice(len(X), 140)  # some of them twice
        tracker.update(rows, members[:size])
        allowed = (members.argsort() < size) & (rho > rho[:, None] if denser_only else True)
        assert_same(tracker.lists.of(rows), sorted_lists(D, allowed, 5).of(rows))


@pytest.mark.parametrize("own_group", [False, True])
def test_growing_lists_can_keep_to_the_own_group_or_to_the_others(X, own_group):
    rng = np.random.default_rng(0)
    groups = rng.integers(5, size=300)
    members = rng.permutation(300)
    tracker = GrowingNeighbors(X, 4)
    for size in (3, 120, 300):
        tracker.update(rows := rng.choice(300, 200), members[:size], groups, own_group)
        allowed = (members.argsort() < size) & ((groups == groups[:, None]) == own_group)
        assert_same(tracker.lists.of(rows), sorted_lists(twins.distances(X), allowed, 4).of(rows))


def assert_cutoff_and_counts(X, percent):
    D, (value, counts) = twins.distances(X), cutoff.cutoff_and_counts(X, percent)
    assert value == twins.cutoff(D, percent)
    assert_array_equal(counts, twins.density(D, value, "cutoff"))
    assert_array_equal(counts, cutoff.counts_within(X, value))


@pytest.mark.parametrize("percent", [0, 0.1, 2, 37, 100])
def test_cutoff_is_the_exact_quantile_and_comes_with_its_counts(X, percent):
    assert_cutoff_and_counts(X, percent)


@pytest.mark.parametrize("factor", [0, 0.1, 10])
def test_cutoff_survives_a_misleading_sample(X, factor, monkeypatch):
    honest = cutoff.Pairs.sample
    monkeypatch.setattr(cutoff.Pairs, "sample", lambda pairs: factor * honest(pairs))
    assert_cutoff_and_counts(X, 20)


def test_leaves_of_a_line_are_its_consecutive_stretches():
    X = np.random.default_rng(0).integers(90, size=(1000, 1)).astype(float)
    order, boxes = leaves.kd_leaves(X, np.arange(1000))
    stretches = np.split(np.sort(X[:, 0]), range(64, 1000, 64))
    assert np.vstack(boxes).T.tolist() == [[part[0], part[-1]] for part in stretches]
    assert sorted(order) == list(range(1000))


@pytest.mark.parametrize("kernel", ["cutoff", "gaussian"])
def test_peak_tree_equals_its_twin(X, kernel):
    D, tree = twins.distances(X), Geometry(X).peak_tree(5, kernel)
    assert_allclose(tree.density, twins.density(D, tree.cutoff, kernel), 1e-12, 1e-300)
    rows, rank = np.arange(len(X)), tree.order.argsort()
    denser = sorted_lists(D, rank < rank[:, None], 1).indices[:, 0]
    assert_array_equal(tree.parent, np.where(rank == 0, rows, denser))
    assert_allclose(tree.delta, np.where(tree.parent == rows, D.max(axis=1), D[rows, tree.parent]))


@numba.njit
def exp_in_place(weights, i, width, scale):
    _native.exp_minus(weights, i, width, scale)


def exp_minus(x, scale):
    weights = np.pad(x, [(0, 0), (0, 16)])
    for i in range(len(x)):
        exp_in_place(weights, i, x.shape[1], scale)
    return weights[:, :-16]


def test_own_exponential_matches_numpy():
    x = np.concatenate([np.linspace(0.01, 699, 4001), np.logspace(-20, 0, 100)])[None]
    assert_allclose(exp_minus(x, 1.0), np.exp(-x), rtol=6e-16)
    assert exp_minus(np.array([[0, np.inf]]), 1.0).tolist() == [[0, 0]]


def in_row_order(X, radius):
    S = twins.squares(X)
    return exp_minus(S, 1 / (radius * radius)).cumsum(axis=1)[:, -1] + ((S == 0).sum(axis=1) - 1)


def test_gaussian_terms_are_added_in_row_order(X):
    expected = in_row_order(X, 2.5)
    assert_array_equal(gaussian.over_pairs(X, leaves.NO_BOXES, 2.5), expected)
    assert_array_equal(gaussian.at_rows(X[::3], X, 2.5), expected[::3])


@pytest.fixture(params=[1, 2, 3, 5])
def narrow(request, rows_of_a_kind, monkeypatch):
    """Rows of so few features that the grid or the leaves estimate their density."""
    monkeypatch.setattr(leaves, "LEAST_BOXED", 1)
    monkeypatch.setattr(gaussian, "LEAST_ESTIMATED", 1)
    monkeypatch.setitem(grid.LEAST_ROWS, 3, 0)
    return np.ascontiguousarray(rows_of_a_kind[:, : request.param])


@pytest.mark.parametrize("percent", [0.5, 20])
def test_estimates_are_within_their_bound_and_change_no_rank_or_tie(narrow, percent):
    radius = twins.cutoff(twins.distances(narrow), percent)
    exact, found = in_row_order(narrow, radius), gaussian.gaussian_density(narrow, radius)
    assert_array_equal(rankdata(found), rankdata(exact))
    assert_allclose(found, exact, 1e-11)
    estimates = gaussian.through_leaves(narrow, radius, None), grid.through_grid(narrow, radius)
    for estimate, error in filter(None, estimates):
        assert (abs(estimate - exact) <= error / 2 * (exact + 1)).all()


@pytest.mark.parametrize("n_features", [2, 4])
def test_mirror_images_keep_the_ranks_of_their_sums_in_row_order(n_features):
    rng = np.random.default_rng(0)
    twice, once = rng.normal(size=(300, n_features)), rng.normal(size=(3500, n_features))
    X = np.vstack([twice + 40, -twice - 40, once, once[:50], [[1e12] * n_features]])
    exact, found = gaussian.over_pairs(X, leaves.NO_BOXES, 0.3), gaussian.gaussian_density(X, 0.3)
    estimate, _ = grid.through_grid(X, 0.3) or gaussian.through_leaves(X, 0.3, None)
    assert (rankdata(estimate) != rankdata(exact)).any()
    assert_array_equal(rankdata(found), rankdata(exact))
    assert (found != exact).any()  # so most rows were not summed anew


def test_a_far_row_does_not_stretch_the_grid():
    X = np.array([[0, 0], [0.5, 0], [1e15, -1e15]])
    assert_allclose(grid.through_grid(X, 1)[0], [np.exp(-0.25), np.exp(-0.25), 0], atol=1e-14)


def test_cut_weights_equal_the_definition_of_the_graph(X):
    S, geometry, rng = twins.squares(X), Geometry(X), np.random.default_rng(0)
    even, most = np.arange(0, 300, 2), rng.permutation(200)
    # New rows, remembered ones, new ones again, another graph, and rows outside it.
    for rows, vertices in (
        (even[:70], even),
        (even[5:9], even),
        (even[65:80], even),
        (most[:9], most),
        (np.arange(190, 210), most),
    ):
        labels, expected = rng.integers(3, size=len(X)), []
        for row in rows:
            ends = twins.relative_neighbors(S, row, np.union1d(vertices, row))
            weights = 1 / (1 + np.sqrt(S[row, ends]))
            expected.append(
                [weights @ (labels[ends] != labels[row]), sum(weights), sum(weights**2)]
            )
        assert_allclose(geometry.cut_weights(rows, vertices, labels).T, expected, rtol=1e-13)


@pytest.mark.parametrize("n_witnesses", [1, 32])
def test_likely_witnesses_change_no_bit_of_the_graph(rows_of_a_kind, n_witnesses, monkeypatch):
    monkeypatch.setattr(graph, "N_WITNESSES", n_witnesses)
    monkeypatch.setattr(tiles, "MOST_TABLED", 0)
    monkeypatch.setattr(graph, "LEAST_WIDE", 1000)
    plain = Geometry(rows_of_a_kind)._graph
    monkeypatch.setattr(graph, "LEAST_WIDE", 1)
    sifted = Geometry(rows_of_a_kind)._graph
    rows = np.random.default_rng(0).permutation(300)
    for vertices in rows[:9], rows[:200], rows[100:], rows:  # witnesses join, leave and come back
        question = rows[50:250], vertices, rows % 3
        assert_array_equal(sifted.cut_weights(*question), plain.cut_weights(*question))
        assert_same(sifted.edges, plain.edges)
    assert plain.witnesses is None and sifted.witnesses is not None


def test_no_rows_have_no_cut_weights():
    rows = np.arange(300)
    assert Geometry(points("smooth")).cut_weights(rows[:0], rows, rows % 3).shape == (3, 0)


def test_natural_neighbors_equal_their_twin(easy):
    X = easy
    size, expected = twins.natural_neighbors(twins.distances(X))
    _, indices, mutual = local.natural_neighbors(X)
    assert indices.shape[1] == size
    assert [near[keep].tolist() for near, keep in zip(indices, mutual, strict=True)] == expected


@pytest.mark.parametrize("n_rows", [60, 150])  # the twin has no limit on the size
def test_natural_neighbors_among_heaps_of_copies_equal_their_twin(n_rows):
    X = 1.0 * (np.random.default_rng(0).random((n_rows, 2)) < [0.1, 0.3])
    size, expected = twins.natural_neighbors(twins.distances(X))
    _, indices, mutual = local.natural_neighbors(X)
    assert indices.shape[1] == size > 16  # so that the lists were widened
    assert [near[keep].tolist() for near, keep in zip(indices, mutual, strict=True)] == expected


def test_a_late_copy_has_the_first_copies_as_neighbors():
    indices = local.natural_neighbors(np.zeros((150, 1))).indices
    assert indices[0].tolist() == list(range(1, 129))
    assert indices[149].tolist() == list(range(128))


def test_local_mean_distances_equal_the_definition(easy):
    X = easy
    lists = np.ascontiguousarray(nearest_rows(X, 6).indices[:40])
    labels = lists % 3
    found = local.local_mean_distances(X, np.arange(40), lists, labels, 3)
    for row, label in np.ndindex(40, 3):
        gaps = X[lists[row][labels[row] == label]] - X[row]
        to_means = [np.linalg.norm(gaps[: j + 1].mean(axis=0)) for j in range(len(gaps))]
        with np.errstate(divide="ignore"):
            harmonic = 1 / np.mean(1 / np.array(to_means)) if to_means else np.inf
        assert found[row, label] == pytest.approx(harmonic)


def test_outlier_factor_worked_by_hand():
    # Mean distances to the two nearest are 2, 1.5, 2.5 and 8.
    factor = local.outlier_factor(nearest_rows(np.array([[0.0], [1], [3], [10]]), 2))
    assert_allclose(factor[[0, 3]], [2 * (1 / 1.5 + 1 / 2.5) / 2, 8 * (1 / 2.5 + 1 / 1.5) / 2])


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.tuples(*[st.integers(-2, 2)] * 2), min_size=2, max_size=40, unique=True))
def test_tiny_grids_give_the_twins_tree(rows):
    X = np.array(rows * 2, dtype=float)
    D, tree = twins.distances(X), Geometry(X).peak_tree(10, "cutoff")
    assert_array_equal(tree.parent, twins.parents(D, twins.density(D, twins.cutoff(D, 10), "")))


@pytest.mark.parametrize("shortcuts", [False, True])
def test_results_do_not_depend_on_the_thread_count(rows_of_a_kind, shortcuts, monkeypatch):
    class CountingPool(ThreadPoolExecutor):
        def submit(self, task, *args):
            passes.add(task.__qualname__.split(".")[0])
            return super().submit(task, *args)

    def results(n_threads):
        monkeypatch.setattr(threads, "n_threads", lambda: n_threads)
        geometry, rows = Geometry(rows_of_a_kind), np.arange(300)
        trees = *geometry.peak_tree(2, "gaussian"), *geometry.peak_tree(2, "cutoff")
        return *trees, *geometry.neighbors(4), geometry.cut_weights(rows, rows, rows % 3)

    passes = set()
    monkeypatch.setattr(threads, "ThreadPoolExecutor", CountingPool)
    monkeypatch.setattr(threads, "PAIRS_PER_BLOCK", 1)
    monkeypatch.setattr(gaussian, "LEAST_BLOCK", 64)
    monkeypatch.setattr(leaves, "LEAST_BOXED", 1 if shortcuts else 1000)
    monkeypatch.setattr(screen, "LEAST_SCREENED", 1 if shortcuts else 1000)
    assert_same(results(3), results(1))
    assert passes == {"over_blocks", "over_pairs"}  # so threads really ran


def test_threadpool_limits_hold_for_the_kernels(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    for limit, expected in (1, 1), (2, 2), (8, 3):
        with threadpool_limits(limit, "openmp"):
            assert threads.n_threads() == expected


def test_progress_is_shown_only_on_request(monkeypatch, capsys):
    monkeypatch.setattr(threads, "PAIRS_PER_BLOCK", 1)
    Geometry(points("smooth")).peak_tree(2, "cutoff")
    assert not capsys.readouterr().err
    Geometry(points("smooth"), verbose=True).peak_tree(2, "cutoff")
    assert "cut-off" in capsys.readouterr().err


def test_squares_may_overflow_or_vanish():
    for unit in 1e200, 1e-200:
        X = np.arange(6.0)[:, None] * unit
        assert nearest_rows(X, 2).indices.tolist() == [[1, 2], [0, 2]] + [[0, 1]] * 4
        assert cutoff.cutoff_and_counts(X, 50)[0] == (np.inf if unit > 1 else 1)


@pytest.mark.parametrize("n_panels", [1, 4])  # whichever this processor would not choose, too
def test_a_tile_is_measured_alike_however_many_panels_go_at_once(monkeypatch, n_panels):
    monkeypatch.setattr(_native, "_panels_at_once", lambda _: n_panels)
    measure = numba.njit(lambda X, rows, tile, n, out: _native.measure_tile(X, rows, tile, n, out))
    X = np.random.default_rng(0).normal(size=(64, 5))
    tile = np.ascontiguousarray(X.reshape(8, 8, 5).transpose(0, 2, 1))
    for n_rows, width in (1, 1), (4, 32), (7, 41), (64, 64):
        found = np.zeros((64, 64))
        measure(X, np.arange(n_rows), tile, width, found)
        assert_array_equal(found[:n_rows, :width], twins.squares(X)[:n_rows, :width])
