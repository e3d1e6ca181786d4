"""What ``SafeSelfLabeler`` learns from the rows alone, before it looks at a label."""

from math import ceil
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from srclib._types import Floats, Ints, Mask
from srclib.geometry.neighbors import Neighbors, References
from srclib.methods.poisson import gaussian_links

MAX_LINKS = 12
N_QUANTILES = 256
MAX_DIRECTIONS = 512  # bounds the cost on wide data
OWN_SHARE = 0.3  # of a row's smoothed coordinates; its neighbours give the rest


class Positions(NamedTuple):
    """Where some rows lie: their links to the training rows, which sum to 1, and coordinates."""

    links: sparse.csr_array
    coordinates: Floats
    smoothed: Floats


class Manifold:
    """Coordinates for some ``rows`` of the training ``points``, and their nearest-neighbour graph.

    The points span about 1 in each column. Those columns that are ``ranked`` get their ranks added.
    """

    def __init__(self, points: Floats, rows: Ints, ranked: Mask, n_classes: int) -> None:
        self.rows = rows
        points = points[rows]
        step = ceil(len(points) / N_QUANTILES)
        self._ranked = np.flatnonzero(ranked)
        quantiles = np.sort(points.T[ranked])[:, step // 2 :: step]
        # Each quantile is listed as itself and as the next float. So one search counts the lower
        # ones twice and the equal ones once, which gives a value's mid-rank.
        self._edges = np.sort(np.hstack([quantiles, np.nextafter(quantiles, np.inf)]))
        features = self._with_ranks(points)
        self._center = features.mean(axis=0)
        self._projection = _evening_projection(features - self._center)
        coordinates = self._coordinates(features)

        # Where a class has few rows, many links would have to lead out of it.
        self._n_links = int(np.clip(len(points) // (2 * n_classes), 1, MAX_LINKS))
        self._references = References(coordinates)
        self._neighbors = self._references.nearest_to(coordinates, self._n_links)
        self._sorted = np.argsort(_as_keys(coordinates))
        links = self._links(self._neighbors)
        self.graph = links + links.T
        self._local_means = links @ coordinates
        self.training = self._positions(links, coordinates)
        self.scatter = self.training.smoothed.T @ self.training.smoothed

    def recall(self, rows: Ints) -> Positions:
        """The positions of some of its own rows, with no new search."""
        places = self.rows.searchsorted(rows)
        return Positions(*(part[places] for part in self.training))

    def locate(self, points: Floats) -> Positions:
        """The positions of any points."""
        coordinates = self._coordinates(self._with_ranks(points))
        return self._positions(self._links(self._nearest(coordinates)), coordinates)

    def _nearest(self, coordinates: Floats) -> Neighbors:
        """A point that equals a training row takes that row's neighbours. Others need a search."""
        known = _as_keys(self.training.coordinates)
        asked = _as_keys(coordinates)
        twins = self._sorted.take(known.searchsorted(asked, sorter=self._sorted), mode="clip")
        neighbors = self._neighbors.of(twins)
        is_new = known[twins] != asked
        if is_new.any():
            found = self._references.nearest_to(coordinates[is_new], self._n_links)
            neighbors.distances[is_new] = found.distances
            neighbors.indices[is_new] = found.indices
        return neighbors

    def _with_ranks(self, points: Floats) -> Floats:
        """Each value plus its rank from 0 to 1: ranks tame long tails, and values keep gaps."""
        features = points.copy()
        for column, edges in zip(self._ranked, self._edges, strict=True):
            features[:, column] += edges.searchsorted(points[:, column], "right") / len(edges)
        return features

    def _coordinates(self, features: Floats) -> Floats:
        # Rounded, so that no processor's last bits choose between equally near rows.
        return np.rint((features - self._center) @ self._projection * 2**20) / 2**20

    def _links(self, neighbors: Neighbors) -> sparse.csr_array:
        distances, indices = neighbors
        # A row counts itself as no nearer than the next, or it would hardly hear its neighbours.
        distances = np.where(distances > 0, distances, distances[:, :2].max(axis=1, keepdims=True))
        links = gaussian_links(Neighbors(distances, indices), len(self._references.X))
        links.data /= np.repeat(links.sum(axis=1), indices.shape[1])
        return links

    def _positions(self, links: sparse.csr_array, coordinates: Floats) -> Positions:
        smoothed = OWN_SHARE * coordinates + (1 - OWN_SHARE) * (links @ self._local_means)
        return Positions(links, coordinates, smoothed)


def _as_keys(coordinates: Floats) -> np.ndarray:
    """Each row as one string of bytes, so that rows can be sorted and looked up."""
    return np.ascontiguousarray(coordinates).view(f"V{coordinates[0].nbytes}").ravel()


def _evening_projection(centered: Floats) -> Floats:
    """A linear map that shortens the dominant directions, and makes the total variance 1.

    Columns that repeat each other make a long direction, which would otherwise drown the rest.
    """
    n_rows, n_columns = centered.shape
    is_narrow = n_columns <= min(n_rows, MAX_DIRECTIONS)
    if is_narrow:
        squares, directions = np.linalg.eigh(centered.T @ centered)
    else:
        _, lengths, rows = randomized_svd(centered, MAX_DIRECTIONS, n_iter=1, random_state=0)
        squares = lengths**2
        directions = rows.T
    real = squares > 1e-10 * squares.max()  # elsewhere, rounding would choose the directions
    if not real.any():
        return np.zeros((n_columns, 1))
    squares = squares[real]
    directions = directions[:, real]
    stretch = (squares / squares.sum() + 0.1) ** -0.3
    projection = directions * stretch / np.sqrt(stretch**2 @ squares / n_rows)
    # Rounding also chooses among directions of equal length, and turning back undoes its choice.
    return projection @ directions.T if is_narrow else projection
