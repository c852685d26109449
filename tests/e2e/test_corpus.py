"""Kernels from CUB, cooperative groups, libcu++, clang, Triton and Numba give the results recorded on a GPU."""

import pytest
from harness import ROOT

CORPUS = ROOT / "tests/corpus"
# CUB loads the key past the last one, and does not use it.
TRUE_WARNINGS = {"cub_merge_sort": "reads 4 bytes at byte 1024 of shared memory, which nothing has written"}


@pytest.mark.parametrize("name", sorted(path.stem for path in CORPUS.glob("specs/*.json")))
def test_a_kernel_matches_the_gpu_without_a_warning(ptxrun, name):
    outcome = ptxrun(CORPUS / f"specs/{name}.json")
    outcome.assert_passed()
    warnings = [each["message"] for each in outcome.record["diagnostics"] if each["severity"] == "warning"]
    assert [each for each in warnings if name not in TRUE_WARNINGS or TRUE_WARNINGS[name] not in each] == []
    printed = CORPUS / f"expected/{name}.txt"
    assert outcome.record.get("printed", "") == (printed.read_text() if printed.exists() else "")
