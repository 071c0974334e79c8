from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--real-data", metavar="DIR", help="the folder with galaxies.npz and the rest")


@pytest.fixture
def real_data(request):
    folder = request.config.getoption("--real-data")
    if not folder:
        pytest.skip("the real datasets are not in the repository: pass --real-data=DIR")
    return Path(folder).resolve()
