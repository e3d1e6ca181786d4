"""The geometry of one training set, computed on demand and shared between fits."""

import hashlib
import math
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, Self, TypeAlias, TypeVar

import joblib
import numpy as np
from sklearn.utils.validation import check_memory

from srclib._types import Floats, Ints
from srclib.geometry.density import PeakTree, peak_tree
from srclib.geometry.graph import LEAST_WIDE, RelativeGraph
from srclib.geometry.local import NaturalNeighbors, natural_neighbors
from srclib.geometry.neighbors import Neighbors, first_copies, nearest_rows
from srclib.geometry.tiles import NO_TABLE, distance_table

T = TypeVar("T")


class GeometryCache:
    """A ``memory`` that lives in RAM and stays shared when its estimator is cloned."""

    def __init__(self) -> None:
        self._results: dict[Any, dict[Any, Any]] = {}

    def known_about(self, X: Floats) -> dict[Any, Any]:
        """The results so far for rows equal to X, to read and to add to."""
        return self._results.setdefault((X.shape, hashlib.sha256(X.data).digest()), {})

    def __deepcopy__(self, memo: object) -> Self:
        return self


Memory: TypeAlias = GeometryCache | joblib.Memory | str | None


class Geometry:
    """Everything that depends on X alone. Each part is computed when first asked for.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Finite numbers.
    memory : GeometryCache, str or object with a ``cache`` method, optional
        Where to share the results with other objects that have the same X.
    verbose : bool, default=False
        Show progress bars for the long passes.
    """

    def __init__(self, X: Floats, memory: Memory = None, verbose: bool = False) -> None:
        self.X = np.ascontiguousarray(X, np.float64)
        self.verbose = verbose
        self._shared = memory if isinstance(memory, GeometryCache) else None
        self._on_disk = None if memory is self._shared else check_memory(memory)

    def neighbors(self, k: int) -> Neighbors:
        """The ``k`` nearest other rows of each row."""
        size = k if self._shared is None else math.ceil(k / 24) * 24  # one list serves most methods
        return self.once(nearest_rows, size, measures=True).first(k)

    def of_neighbors(self, function: Callable[[Neighbors], T], k: int) -> T:
        """``function(self.neighbors(k))``. A ``GeometryCache`` shares it, so do not change it."""
        if (function, k) not in self._known:
            self._known[function, k] = function(self.neighbors(k))
        return self._known[function, k]

    def natural_neighbors(self) -> NaturalNeighbors:
        """The mutual neighbours of each row, at the size that the data picks."""
        return self.once(natural_neighbors, measures=True)

    def peak_tree(self, percent: float, kernel: str, cutoff: float | None = None) -> PeakTree:
        """Densities and nearest denser rows. ``percent``, ``kernel``, ``cutoff``: see ``STDP``."""
        return self.once(peak_tree, percent, kernel, cutoff, measures=True)

    def cut_weights(self, rows: Ints, vertices: Ints, labels: Ints) -> Floats:
        """Three sums over the edges at each of ``rows``, in the relative neighbourhood graph.

        The graph is on ``vertices``; any other row is judged as if it alone joined them. ``labels``
        has a class code for every row of X. An edge of length d weighs 1 / (1 + d). The sums are
        of the weights that lead to another class, of all weights, and of their squares.
        """
        return self._graph.cut_weights(rows, vertices, labels)

    def once(self, function: Callable[..., T], *args: Hashable, measures: bool = False) -> T:
        """``function(X, *args)``, computed only if neither this object nor ``memory`` has it.

        A function that ``measures`` distances also gets ``verbose`` and ``table``.
        """
        if (function, args) not in self._known:
            if self._on_disk is None:
                compute = function
                table = self.keep_table() if measures else NO_TABLE
            else:
                compute = self._on_disk.cache(function)
                table = NO_TABLE  # it is too slow to hash
            aids = (self.verbose, table) if measures else ()
            self._known[function, args] = compute(self.X, *args, *aids)
        return self._known[function, args]

    def keep_table(self, least_features: int = 200) -> Floats:
        """Fill ``table`` if X has ``least_features``. It pays if pairs are measured often."""
        if self.X.shape[1] >= least_features and distance_table not in self._known:
            self._known[distance_table] = distance_table(self.X)
        return self.table

    @property
    def table(self) -> Floats:
        """The squared distances of all pairs, if they are kept, or else an empty array."""
        return self._known.get(distance_table, NO_TABLE)

    @cached_property
    def _known(self) -> dict[Any, Any]:
        return {} if self._shared is None else self._shared.known_about(self.X)

    @cached_property
    def _graph(self) -> RelativeGraph:
        table = self.keep_table(LEAST_WIDE)
        return RelativeGraph(self.X, self.once(first_copies), table, self.verbose)
