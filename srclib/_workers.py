"""Keep joblib's housekeeping out of the user's output."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def replacing_workers_quietly() -> Iterator[None]:
    """joblib replaces a worker whose memory has grown, and warns, although no result is lost."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "A worker stopped while some", module="joblib")
        yield
