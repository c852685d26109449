"""--against cpu holds a GPU's results to the simulator's."""

import pytest
from harness import ROOT, example

CLOCK = """.version 7.0
.target sm_60
.address_size 64
.entry stamp(.param .u64 y) {
  .reg .u64 %out, %time;
  ld.param.u64 %out, [y];
  mov.u64 %time, %globaltimer;
  st.global.u64 [%out], %time;
}
"""


@pytest.mark.gpu
def test_both_devices_agree_within_the_tolerance(ptxrun):
    outcome = ptxrun(ROOT / "tests/cases/math_library/spec.json", "--against", "cpu")
    outcome.assert_passed()
    against = outcome.record["against"]
    assert [(check["buffer"], check["passed"]) for check in against["checks"]] == [("single", True), ("wide", True)]
    assert against["instructions"] > 0
    assert "not a GPU time" in outcome.stdout


@pytest.mark.gpu
def test_a_buffer_that_differs_fails_without_any_expect(ptxrun, tmp_path):
    (tmp_path / "clock.ptx").write_text(CLOCK)
    spec = {
        "modules": {"main": str(tmp_path / "clock.ptx")},
        "buffers": {"y": {"type": "u64", "shape": [1]}},
        "steps": [{"launch": "stamp", "grid": 1, "block": 1, "args": ["y"]}],
    }
    outcome = ptxrun(spec, "--against", "cpu")
    outcome.assert_status(1, "mismatch")
    assert outcome.record["against"]["checks"][0]["mismatches"] == 1


@pytest.mark.simulator
def test_the_simulator_is_not_compared_with_itself(ptxrun):
    ptxrun(example("add"), "--against", "cpu").assert_refused("--device cannot be cpu")
