"""The relative neighbourhood graph: two rows are joined unless a third is nearer to both."""

from typing import Any

import numpy as np

from srclib._types import Floats, Ints
from srclib.geometry._native import LANES, TILE, at_most, lowest_bit, measure_tile, over_blocks
from srclib.geometry.compiling import compiled, helper, unsigned
from srclib.geometry.tiles import first_bits, transpose


class RelativeGraph:
    """The graph on a set of rows that changes from call to call.

    Equal rows are one point here, since they have the same edges. Only the edges that are asked
    for are found, and they are kept for as long as the points stay the same.
    """

    def __init__(self, X: Floats, point_of: Ints, table: Floats, verbose: bool) -> None:
        self.X, self.point_of, self.table = X, point_of, table
        self.title = "graph" if verbose else None
        self.edges: tuple[np.ndarray, ...] = ()
        self.present = self.visited = np.zeros(len(X), bool)

    def cut_weights(self, rows: Ints, vertices: Ints, labels: Ints) -> Floats:
        asked, present = np.zeros((2, len(self.X)), bool)
        asked[self.point_of[rows]] = present[self.point_of[vertices]] = True
        if not self.edges or ((present != self.present) | (asked > self.visited)).any():
            points, others = asked.nonzero()[0], present.nonzero()[0]
            inputs = self.X, self.table, points, others
            parts = over_blocks(_edges, inputs, len(points), len(others), self.title)
            degrees, neighbors, sq_dists = map(np.concatenate, zip(*parts, strict=True))
            starts = np.zeros(len(self.X) + 1, np.int64)
            starts[points + 1] = degrees
            self.edges = starts.cumsum(), neighbors.astype(np.int64), 1 / (1 + np.sqrt(sq_dists))
            self.present, self.visited = present, asked
        return _cut_weights(rows, vertices, labels, labels.max() + 1, self.point_of, *self.edges)


@helper(forceinline=True)
def _measure(row: Ints, t: int, wanted: int, out: Floats, source: Any) -> None:
    """Write to ``out`` the squared distances from ``row[0]`` to the wanted vertices of tile t."""
    X, table, vertices, panels = source
    while wanted and len(table):
        j, wanted = unsigned(lowest_bit(wanted)), wanted & (wanted - 1)
        other = unsigned(vertices[unsigned(t * TILE) + j])
        out.flat[j] = table[unsigned(row[0]), other]
    while wanted:
        panel = lowest_bit(wanted) // LANES
        measure_tile(X, row, panels[t * TILE // LANES + panel :], LANES, out[panel:])
        wanted &= ~(255 << panel * LANES)


@compiled
def _edges(
    first: int, last: int, X: Floats, table: Floats, rows: Ints, vertices: Ints
) -> tuple[Ints, Floats, Floats]:
    """The degrees of ``rows[first:last]``, their neighbours, and the squared distances to those.

    The nearest open vertex is examined, and it then closes every vertex that it shields from the
    row. Each such step closes about half of them, and later steps measure only the rest.
    """
    n, n_tiles = len(vertices), -(-len(vertices) // TILE)
    panels = np.empty((0 if len(table) else -(-n // LANES), X.shape[1], LANES))
    transpose(X, vertices[: len(panels) * LANES], panels)
    source, other = (X, table, vertices, panels), np.empty(1, np.int64)
    own, theirs = np.empty((n_tiles, TILE)), np.empty((1, TILE))
    own_panels, their_panels = own.reshape(-1, LANES), theirs.reshape(-1, LANES)
    still_open, degrees = np.empty(n_tiles, np.int64), np.empty(last - first, np.int64)
    found, n_edges = np.empty((2, n + 1)), 0
    for i in range(first, last):
        if n_edges + n > found.shape[1]:
            found, full = np.empty((2, 2 * n_edges + 2 * n)), found
            for edge in range(n_edges):
                found[0, edge], found[1, edge] = full[0, edge], full[1, edge]
        other[0], length, at = rows[i], -1.0, 0  # the row itself comes first, and shields none
        n_before = n_edges
        while at >= 0:
            nearest, at, witnesses, shorter = np.inf, -1, 0, np.nextafter(length, -1.0)
            for t in range(n_tiles):
                if length < 0:
                    still_open[t] = first_bits(n - t * TILE)
                    _measure(other, t, still_open[t], own_panels[t * TILE // LANES :], source)
                else:
                    inside = 0 if witnesses else at_most(own, t, TILE, shorter)
                    inside &= first_bits(n - t * TILE)
                    if inside | still_open[t] == 0:
                        continue
                    _measure(other, t, inside | still_open[t], their_panels, source)
                    if inside:
                        witnesses |= inside & at_most(theirs, 0, TILE, shorter)
                    unshielded = at_most(own, t, TILE, theirs[0]) | at_most(own, t, TILE, length)
                    still_open[t] &= unshielded
                mask = still_open[t] & at_most(own, t, TILE, nearest) if still_open[t] else 0
                while mask:
                    j, mask = lowest_bit(mask), mask & (mask - 1)
                    if vertices[t * TILE + j] == other[0]:
                        still_open[t] ^= 1 << j
                    elif own[t, j] <= nearest:
                        nearest, at = own[t, j], t * TILE + j
            if length >= 0 and not witnesses:
                found[0, n_edges], found[1, n_edges], n_edges = other[0], length, n_edges + 1
            other[0], length = vertices[at], nearest
            if at >= 0:
                still_open[at // TILE] ^= 1 << at % TILE
        degrees[i - first] = n_edges - n_before
    return degrees, found[0, :n_edges], found[1, :n_edges]


@compiled
def _cut_weights(
    rows: Ints,
    vertices: Ints,
    labels: Ints,
    n_classes: int,
    point_of: Ints,
    starts: Ints,
    neighbors: Ints,
    weights: Floats,
) -> Floats:
    members = np.zeros((len(point_of), n_classes + 1), np.int64)  # by class, and then in all
    is_vertex = np.zeros(len(point_of), np.int64)
    for row in vertices:
        members[point_of[row], labels[row]] += 1
        members[point_of[row], -1] += 1
        is_vertex[row] = 1
    sums = np.empty((3, len(rows)))
    for i in range(len(rows)):
        point, label = point_of[rows[i]], labels[rows[i]]
        cut = float(members[point, -1] - members[point, label])  # its copies weigh 1 each
        total = total_sq = float(members[point, -1] - is_vertex[rows[i]])
        for edge in range(starts[point], starts[point + 1]):
            weight, size = weights[edge], members[neighbors[edge], -1]
            cut += weight * (size - members[neighbors[edge], label])
            total, total_sq = total + weight * size, total_sq + weight * weight * size
        sums[0, i], sums[1, i], sums[2, i] = cut, total, total_sq
    return sums
