import os
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--device", choices=["cpu", "gpu"], default="cpu", help="where ptxrun runs kernels")
    parser.addoption("--raw", type=Path, metavar="FOLDER", help="raw answers from record.py, to show what differs")
    parser.addoption("--forms", default="", metavar="REGEX", help="run only the forms that match")


def pytest_collection_modifyitems(config, items):
    # Deselected rather than skipped, so that a skip always means that something is wrong.
    if config.getoption("device") == "gpu":
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("simulator")])
        items[:] = [item for item in items if not item.get_closest_marker("simulator")]


@pytest.fixture
def program():
    path = Path(os.environ.get("PTXRUN", Path(__file__).parents[2] / "build/ptxrun")).resolve()
    assert path.is_file(), "build ptxrun with tools/test, or set PTXRUN to its path"
    return path
