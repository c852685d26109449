"""PTX as nvcc, clang and Triton write it gives the results recorded on a GPU."""

import pytest

ON_EVERY_DEVICE = ["reduce", "large_shared", "clang_scan", "triton_blend"]
ON_A_GPU = ["triton_softmax", "triton_mma", "triton_wgmma"]


@pytest.mark.parametrize("case", ON_EVERY_DEVICE + [pytest.param(case, marks=pytest.mark.gpu) for case in ON_A_GPU])
def test_case_passes(ptxrun, case):
    ptxrun(f"tests/cases/{case}/spec.json").assert_passed()
