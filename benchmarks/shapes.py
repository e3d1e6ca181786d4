"""The data that we time."""

from typing import NamedTuple

import numpy as np
from sklearn.datasets import make_blobs, make_classification

from srclib.datasets import load
from srclib.model_selection import hide_labels

N_NEW = 2_000  # rows to predict


class Shape(NamedTuple):
    """A problem to generate, or with the name of a real set as ``kind``, to load."""

    rows: int = 1_000
    features: int = 10
    classes: int = 2
    labeled: float = 0.1
    kind: str = "clusters"

    def problem(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows, their partly hidden labels, and rows to predict."""
        rng = np.random.default_rng(0)
        X, y = self._rows(rng)
        new = X[rng.integers(len(X), size=N_NEW)]
        new = new + 0.1 * X.std(axis=0) * rng.normal(size=new.shape)
        return X, hide_labels(y, self.labeled, random_state=0), new

    def _rows(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        if self.kind == "blobs":
            return make_blobs(self.rows, self.features, centers=self.classes, random_state=0)
        if self.kind == "embeddings":  # unit vectors, near a subspace in which the classes overlap
            y = rng.integers(self.classes, size=self.rows)
            hidden = rng.normal(size=(self.classes, 30))[y] + rng.normal(size=(self.rows, 30))
            X = hidden @ rng.normal(size=(30, self.features))
            X += 3 * rng.normal(size=X.shape)
            return X / np.linalg.norm(X, axis=1, keepdims=True), y
        if self.kind not in ("clusters", "copies", "lattice", "heavy tails", "sparse"):
            X, y = load(self.kind)
            return X, np.unique(y, return_inverse=True)[1]
        useful = 2 if self.classes == 2 else 8
        X, y = make_classification(
            self.rows, self.features, n_informative=useful, n_classes=self.classes, random_state=0
        )
        if self.kind == "copies":
            chosen = rng.integers(self.rows // 100, size=self.rows)
            return X[chosen], y[chosen]
        changed = {"lattice": X.round(), "heavy tails": np.exp(X), "sparse": 1.0 * (X > 1.5)}
        return changed.get(self.kind, X), y


# Each differs from 1,000 rows, 10 features, 2 classes and a tenth labelled as its name says.
GRID = {
    "plain": Shape(),
    "200 rows": Shape(200),
    "10,000 rows": Shape(10_000),
    "2 features": Shape(1_000, 2, 3, kind="blobs"),
    "2 features, 10,000 rows": Shape(10_000, 2, 3, kind="blobs"),
    "100 features, 500 rows": Shape(500, 100),
    "100 features, 5,000 rows": Shape(5_000, 100),
    "784 features, 500 rows": Shape(500, 784),
    "10 classes": Shape(classes=10),
    "50 classes": Shape(classes=50),
    "0.5% labelled": Shape(labeled=0.005),
    "50% labelled": Shape(labeled=0.5),
    "copies, 3,000 rows": Shape(3_000, kind="copies"),
    "WDBC": Shape(kind="wdbc"),
    "Digits": Shape(kind="digits"),
    "Segmentation": Shape(kind="segmentation"),
}

# Not used while the code was tuned.
UNSEEN = {
    "lattice": Shape(2_500, 6, 2, 0.2, "lattice"),
    "heavy tails": Shape(1_500, 30, 5, 0.03, "heavy tails"),
    "sparse 0/1": Shape(800, 300, 3, 0.05, "sparse"),
    "heavy tails, 5,000 rows": Shape(5_000, 14, 6, 0.3, "heavy tails"),
}

_PEAKS = ["STDP", "STDTDT", "STDPM"]
_EDITORS = ["STDPCEWS", "STDPMLM", "STDPNF", "SETRED"]
_WIDE = [*_PEAKS, "SLMNNPSO", "RSCNR", "CTIDPCSS", *_EDITORS, "SafeSelfLabeler"]

# Large or hard shapes, each with the methods that we time on it.
LARGE = {
    "20,000 × 10": (Shape(20_000), _PEAKS),
    "25,000 × 9": (Shape(25_000, 9), _PEAKS),
    "40,000 × 3": (Shape(40_000, 3, 3, kind="blobs"), _PEAKS),
    "200,000 × 10": (Shape(200_000), _PEAKS),
    "50,000 × 2": (Shape(50_000, 2, 3, kind="blobs"), _PEAKS),
    "1,000,000 × 2": (Shape(1_000_000, 2, 3, kind="blobs"), _PEAKS),
    "HTRU2": (Shape(kind="htru2"), _PEAKS),
    "5,000 × 100": (Shape(5_000, 100), _PEAKS),
    "3,000 × 500": (Shape(3_000, 500), _PEAKS),
    "3,000 × 784": (Shape(3_000, 784), _PEAKS),
    "500 × 784": (Shape(500, 784), ["CTIDPCSS", "FeatureSplitCoTraining"]),
    "8,000 × 12": (Shape(8_000, 12), ["SNNRCE"]),
    "2,000 × 100": (Shape(2_000, 100), ["STDPCEWS"]),
    "2,000 × 20, 50 classes": (Shape(2_000, 20, 50), ["SafeSelfLabeler"]),
}

# What a user of the labeller waits for: the call, and its table.
TASKS = {
    "fit and predict, 100,000 × 20": ("safe", Shape(100_000, 20, labeled=0.01)),
    "compare, 20,000 × 20": ("compare", Shape(20_000, 20, labeled=0.01)),
    "srclib label, 300 × 12": ("label", Shape(300, 12, 3)),
    "srclib label, 50,000 × 12": ("label", Shape(50_000, 12, 3, labeled=0.01)),
}

# 384 features and 77 classes. Only the first is short enough for a table of all distances.
EMBEDDINGS = {
    "5,000": (Shape(5_000, 384, 77, kind="embeddings"), _WIDE),
    "8,000": (Shape(8_000, 384, 77, kind="embeddings"), _WIDE),
    "16,000": (Shape(16_000, 384, 77, kind="embeddings"), ["STDP", "STDPCEWS", "SETRED"]),
}
