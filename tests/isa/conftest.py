import os
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--device", choices=["cpu", "gpu"], default="cpu", help="where ptxrun runs kernels")
    parser.addoption("--raw", type=Path, metavar="FOLDER", help="raw answers from record.py, to show what differs")
    parser.addoption("--forms", default="", metavar="REGEX", help="run only the forms that match")


@pytest.fixture
def program():
    path = Path(os.environ.get("PTXRUN", Path(__file__).parents[2] / "build/ptxrun")).resolve()
    assert path.is_file(), "build ptxrun with tools/test, or set PTXRUN to its path"
    return path
