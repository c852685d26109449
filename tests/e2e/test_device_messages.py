"""What kernels say through printf and assert."""

import json

from harness import FIXTURES
from kernels import write_spec


def messages_spec(launch):
    return {"modules": {"main": str(FIXTURES / "messages.ptx")}, "steps": [launch]}


def test_a_failed_assertion_is_a_fault_with_its_text(ptxrun):
    outcome = ptxrun(messages_spec({"launch": "insist", "grid": 1, "block": 1, "args": [41]}))
    outcome.assert_status(3, "fault")
    assert "answer == 42" in outcome.stderr
    assert "messages.cu:6" in outcome.stderr
    assert "answer == 42" in json.dumps(outcome.record)


def test_printed_lines_reach_standard_output(ptxrun):
    outcome = ptxrun(messages_spec({"launch": "print_lines", "grid": 1, "block": 2}), "-q")
    outcome.assert_status(0, "ok")
    assert sorted(outcome.stdout.splitlines()) == ["line 0", "line 1"]


def test_100000_printed_lines_all_arrive_in_a_valid_record(ptxrun, tmp_path):
    spec = write_spec(tmp_path, messages_spec({"launch": "print_lines", "grid": 1000, "block": 100}))
    result = ptxrun.command(spec, "--device", ptxrun.device, "--json", "-")
    assert result.returncode == 0, result.stderr[-2000:]
    lines = json.loads(result.stdout)["printed"].splitlines()
    assert sorted(int(line.removeprefix("line ")) for line in lines) == list(range(100_000))
