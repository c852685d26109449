import pytest
from devices import pytest_addoption, pytest_collection_modifyitems  # noqa: F401


@pytest.fixture
def device(request):
    return request.config.getoption("device")
