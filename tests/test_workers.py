"""Parallel work whose workers grow."""

import warnings

import pytest
from joblib.externals.loky import ProcessPoolExecutor

from srclib._workers import replacing_workers_quietly

# After this, a worker finds at each check that its memory has grown too much.
GROW = """
from joblib.externals.loky import process_executor
process_executor._MAX_MEMORY_LEAK_SIZE = -(2**60)
process_executor._MEMORY_LEAK_CHECK_DELAY = -1
"""


def is_replacement_mentioned():
    pool = ProcessPoolExecutor(1, initializer=exec, initargs=(GROW,))
    with warnings.catch_warnings(record=True) as caught, pool:
        assert list(pool.map(abs, [-1, -2, -3, -4])) == [1, 2, 3, 4]
    return any("A worker stopped" in str(warning.message) for warning in caught)


@pytest.mark.filterwarnings("always")
def test_a_replaced_worker_loses_nothing_and_is_not_mentioned():
    pytest.importorskip("psutil")  # without it, joblib never looks at a worker's memory
    assert is_replacement_mentioned()
    with replacing_workers_quietly():
        assert not is_replacement_mentioned()
