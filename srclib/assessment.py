"""The public address of ``Assessment``."""

from srclib.labelling.assessment import Assessment
