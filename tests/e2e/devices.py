"""The hooks of pytest that choose the device, and the tests for it."""


def pytest_addoption(parser):
    parser.addoption("--device", choices=["cpu", "gpu"], default="cpu", help="where ptxrun runs kernels")


def pytest_collection_modifyitems(config, items):
    # Deselected rather than skipped, so that a skip always means that something is wrong.
    other = "gpu" if config.getoption("device") == "cpu" else "simulator"
    config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker(other)])
    items[:] = [item for item in items if not item.get_closest_marker(other)]
