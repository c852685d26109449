"""The matrix instructions: every form against the answers of an H200, and what the simulator refuses."""

import hashlib
from dataclasses import replace

import numpy as np
import pytest
from harness import FIXTURES
from matrix_forms import FAMILIES, HALF, mma, move_forms, sparse_forms, wgmma, wmma_transfers, write_spec

MMA = mma(16, 16, (*HALF, "f32"))
SPARSE = next(sparse_forms())
LDMATRIX = next(move_forms())
WMMA_LOAD = next(wmma_transfers((16, 16, 16), "a", "f16", 16))
WGMMA = wgmma(24, HALF)


def digests(ptxrun, forms):
    outcome = ptxrun(write_spec(forms, ptxrun.scratch))
    outcome.assert_status(0, "ok")
    parts = np.split(outcome.array("out"), np.cumsum([form.size for form in forms]))
    return {form.name: hashlib.sha256(part).hexdigest()[:12] for form, part in zip(forms, parts, strict=False)}


def recorded(family):
    lines = (FIXTURES / f"matrix/{family}.txt").read_text().splitlines()
    return {name: digest for digest, name in (line.split(" ", 1) for line in lines)}


def edited(form, old, new):
    assert old in form.code
    return replace(form, code=form.code.replace(old, new))


@pytest.mark.parametrize("family", FAMILIES)
def test_forms_give_the_recorded_bits(ptxrun, family):
    seen = digests(ptxrun, list(FAMILIES[family]()))
    recording = ptxrun.scratch / f"{family}.txt"
    recording.write_text("".join(f"{digest} {name}\n" for name, digest in seen.items()))
    assert seen == recorded(family), f"after changing the forms, run on a GPU and copy {recording} to fixtures/matrix"


@pytest.mark.parametrize(
    ("family", "form", "instruction"), [("mma", MMA, "mma.sync"), ("wgmma", WGMMA, "wgmma.fence.sync")]
)
def test_a_product_waits_for_lanes_that_loop_longer(ptxrun, family, form, instruction):
    delay = "mul.lo.u32 %i, %thread, 40;\ndelay:\nsub.s32 %i, %i, 1;\nsetp.gt.s32 %more, %i, 0;\n@%more bra delay;\n"
    late = edited(form, instruction, f".reg .pred %more;\n{delay}{instruction}")
    assert digests(ptxrun, [late]) == {form.name: recorded(family)[form.name]}


@pytest.mark.simulator
@pytest.mark.parametrize(
    ("form", "phrase"),
    [
        (edited(LDMATRIX, "[%i]", "[%i+8]"), "misaligned"),
        (edited(LDMATRIX, "[%i]", "[%i+512]"), "outside its 512 bytes"),
        (edited(LDMATRIX, ".shared.b16 {%d0}, [%i]", ".b16 {%d0}, [%out]"), "not in shared memory"),
        (edited(WMMA_LOAD, "[%pool_a]", "[%pool_a], 65536"), "at pool_bits["),
        (edited(WGMMA, "fence.proxy", "add.u64 %y, %y, 4096;\nfence.proxy"), "of shared memory, outside"),
        (replace(MMA, threads=16), "without all 32 threads of its warp"),
        (replace(WGMMA, threads=96), "without all 128 threads of its warpgroup"),
        (edited(MMA, "mma.sync", "setp.lt.u32 %p, %thread, 9;\n@%p mma.sync"), "deadlock"),
        (edited(WGMMA, "wgmma.mma_async", "setp.lt.u32 %p, %thread, 64;\n@%p wgmma.mma_async"), "deadlock"),
    ],
    ids=lambda value: value if isinstance(value, str) else value.name.split(".")[0],
)
def test_misuse_is_a_fault(ptxrun, form, phrase):
    outcome = ptxrun(write_spec([form], ptxrun.scratch))
    outcome.assert_status(3, "fault")
    assert phrase in outcome.said("error")


@pytest.mark.simulator
@pytest.mark.parametrize(
    "form",
    [
        edited(MMA, "m16n8k16", "m16n8k0"),
        edited(MMA, "m16n8k16", "m256n256k256"),
        edited(MMA, "row.col", "col.col"),
        edited(MMA, "f16.f16", "f16.bf16"),
        edited(LDMATRIX, "m8n8", "m16n16"),
        edited(WMMA_LOAD, "m16n16k16", "m16n16k8"),
        edited(WGMMA, "n24", "n20"),
    ],
)
def test_a_form_that_does_not_exist_is_refused(ptxrun, form):
    opcode = form.name.split(".")[0]
    ptxrun(write_spec([form], ptxrun.scratch)).assert_refused(f"does not support '{opcode}.")


@pytest.mark.simulator
@pytest.mark.parametrize(
    "form",
    [
        edited(MMA, "%a2, %a3}", "%a2}"),
        edited(SPARSE, "%e0, 0;", "%e0, 4;"),
        edited(LDMATRIX, ".x1", ".x4"),
        edited(WGMMA, "n24", "n32"),
        edited(WGMMA, "%p, 1, 1", "%p, 2, 1"),
    ],
)
def test_wrong_operands_are_refused(ptxrun, form):
    outcome = ptxrun(write_spec([form], ptxrun.scratch))
    outcome.assert_refused()
    assert any(each["file"].endswith(".ptx") and each["line"] > 0 for each in outcome.record["diagnostics"])
