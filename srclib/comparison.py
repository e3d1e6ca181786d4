"""The public address of ``Comparison``."""

from srclib.labelling.comparison import Comparison
