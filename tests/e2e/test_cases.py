"""PTX as nvcc, clang, Triton and Numba write it gives the results recorded on a GPU."""

import pytest
from harness import ROOT

CASES = sorted(path.parent.name for path in ROOT.glob("tests/cases/*/spec.json"))


@pytest.mark.parametrize("case", CASES)
def test_case_passes(ptxrun, case):
    ptxrun(f"tests/cases/{case}/spec.json").assert_passed()


@pytest.mark.simulator
@pytest.mark.parametrize("case", CASES)
def test_case_passes_check_without_a_warning(ptxrun, case):
    result = ptxrun.command("check", f"tests/cases/{case}/spec.json")
    assert result.returncode == 0, result.stderr
    assert "warning" not in result.stderr
