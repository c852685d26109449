import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import ROOT, Ptxrun  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--device", choices=["cpu", "gpu"], default="cpu", help="where ptxrun runs kernels")


def pytest_collection_modifyitems(config, items):
    # Deselected rather than skipped, so that a skip always means that something is wrong.
    other = "gpu" if config.getoption("device") == "cpu" else "simulator"
    config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker(other)])
    items[:] = [item for item in items if not item.get_closest_marker(other)]


@pytest.fixture
def ptxrun(request, tmp_path):
    program = Path(os.environ.get("PTXRUN", ROOT / "build/ptxrun")).resolve()
    assert program.is_file(), "build ptxrun with tools/test, or set PTXRUN to its path"
    return Ptxrun(program, request.config.getoption("device"), tmp_path)
