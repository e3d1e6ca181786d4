"""The user's own table: reading it as people save it, encoding it, and writing it back."""

from srclib.tables.reading import read_table
from srclib.tables.writing import write_labels
