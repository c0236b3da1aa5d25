import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def one_openmp_thread():
    """On tables this small, OpenMP's threads only spin, and slow the other test processes."""
    with threadpool_limits(1):
        yield
