"""Uploads on three streams and a kernel on a fourth: wrong on a GPU unless the kernel waits."""

import pytest
from harness import example

INTEGERS_IN_4_MIB = 2**20
LAUNCH = 3


def add_spec(count):
    spec = example("add")
    del spec["outputs"]
    for buffer in spec["buffers"].values():
        buffer["shape"] = [count]
    return spec


def test_the_launch_waits_for_each_upload(ptxrun):
    outcome = ptxrun("launch_specs/add.json")
    outcome.assert_passed()
    operations = outcome.record["operations"]
    assert [operation["kind"] for operation in operations] == ["upload", "upload", "upload", "launch", "download"]
    assert len({operation["stream"] for operation in operations}) == 4
    assert [sorted(operation["waits_for"]) for operation in operations] == [[], [], [], [0, 1, 2], []]


@pytest.mark.parametrize("count", [100, pytest.param(INTEGERS_IN_4_MIB, marks=pytest.mark.gpu)])
def test_the_sum_is_right_200_times_in_200(ptxrun, count):
    ptxrun(add_spec(count), "--repeat", 200).assert_passed()


def test_manual_sync_without_waits_is_refused(ptxrun):
    outcome = ptxrun(add_spec(INTEGERS_IN_4_MIB) | {"sync": "manual"})
    outcome.assert_status(2, "invalid")
    assert "upload" in outcome.stderr
    assert "add" in outcome.stderr
    assert "after" in outcome.stderr


def test_manual_sync_with_waits_runs(ptxrun):
    spec = add_spec(100) | {"sync": "manual"}
    uploads = spec["steps"][:LAUNCH]
    for upload in uploads:
        upload["name"] = f"send_{upload['upload']}"
    spec["steps"][LAUNCH]["after"] = [upload["name"] for upload in uploads]
    ptxrun(spec).assert_passed()
