"""The papers' data sets, and your own table."""

from srclib.datasets.registry import DATASETS, Dataset, load
from srclib.tables import read_table, write_labels
