"""Labelled rows that are near-copies of each other, such as the visits of one patient.

A hidden row is easy to predict while its copies keep their labels. That is fair only if the rows to
predict have such copies too, and no column's name can say whether they do. Distances can.
"""

import numpy as np
from scipy import stats

from srclib._types import Floats, Ints, Mask
from srclib.geometry.neighbors import nearest_to
from srclib.labelling.groups import merged

N_PARTS = 5
MAX_ROWS = 200  # of the tested rows, and of the unlabelled ones, in each part
LEAST_GAP = 0.2  # between the two distributions of distances
ALPHA = 0.001  # the largest p-value at which that gap counts
N_LINKS = 20


def with_copies_joined(points: Floats, is_labeled: Mask, is_tested: Mask, groups: Ints) -> Ints:
    """The ``groups``, merged if tested rows lie nearer to other labels than unlabelled rows do."""
    labeled = np.flatnonzero(is_labeled)
    # With named groups, the question is how well a group with no label is predicted.
    rest = np.flatnonzero(~np.isin(groups, groups[labeled]))
    if len(np.unique(groups[is_tested])) < N_PARTS or len(rest) < N_PARTS:
        return groups
    of_tested, of_rest = _distances_to_labels(points, is_labeled, is_tested, rest, groups)
    test = stats.ks_2samp(of_tested, of_rest, alternative="greater", method="asymp")
    if test.statistic < LEAST_GAP or test.pvalue > ALPHA:
        return groups
    # The distributions are furthest apart from this distance up to the next unlabelled row's.
    radius = of_rest[of_rest > test.statistic_location].min()
    joined = _joined(points, labeled, groups, radius)
    # One large cloud is no set of copies. Its rows differ from the rest, which the report tests.
    is_one_cloud = 2 * np.bincount(joined[labeled]).max() > len(labeled)
    return groups if is_one_cloud else joined


def _distances_to_labels(
    points: Floats, is_labeled: Mask, is_tested: Mask, rest: Ints, groups: Ints
) -> tuple[Floats, Floats]:
    """As in cross-validation, each part is measured against the labels of the other parts."""
    rng = np.random.default_rng(0)
    of_tested = []
    of_rest = []
    hidden_groups = np.array_split(rng.permutation(np.unique(groups[is_tested])), N_PARTS)
    unlabeled_rows = np.array_split(rng.permutation(rest), N_PARTS)
    for hidden, unlabeled in zip(hidden_groups, unlabeled_rows, strict=True):
        is_hidden = np.isin(groups, hidden)
        known = points[is_labeled & ~is_hidden]
        tested = rng.permutation(np.flatnonzero(is_tested & is_hidden))
        of_tested.append(nearest_to(points[tested[:MAX_ROWS]], known, 1).distances)
        of_rest.append(nearest_to(points[unlabeled[:MAX_ROWS]], known, 1).distances)
    return np.vstack(of_tested).ravel(), np.vstack(of_rest).ravel()


def _joined(points: Floats, labeled: Ints, groups: Ints, radius: float) -> Ints:
    """Merge the groups of any two labelled rows that are nearer than ``radius``."""
    neighbors = nearest_to(points[labeled], points[labeled], min(N_LINKS, len(labeled)))
    rows, ranks = np.nonzero(neighbors.distances < radius)
    return merged(groups, labeled[rows], labeled[neighbors.indices[rows, ranks]])
