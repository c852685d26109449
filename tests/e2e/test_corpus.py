"""Kernels from CUB, cooperative groups, libcu++, clang, Triton and Numba give the results recorded on a GPU."""

import pytest
from harness import ROOT

CORPUS = ROOT / "tests/corpus"


@pytest.mark.parametrize("name", sorted(path.stem for path in CORPUS.glob("specs/*.json")))
def test_a_kernel_matches_the_gpu_without_a_warning(ptxrun, name):
    outcome = ptxrun(CORPUS / f"specs/{name}.json")
    outcome.assert_passed()
    warnings = [each["message"] for each in outcome.record["diagnostics"] if each["severity"] == "warning"]
    assert warnings == []
    printed = CORPUS / f"expected/{name}.txt"
    assert outcome.record.get("printed", "") == (printed.read_text() if printed.exists() else "")
