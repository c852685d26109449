"""Forms that need no recording: those that are malformed, and those whose results the manual fixes."""

import pytest
import runner
from form import Form
from operands import operand

pytestmark = pytest.mark.simulator

MALFORMED = {
    "vadd.u32.u32.u32 %d32, %i32_a.b4, %i32_b": "cannot select .b4",
    "vadd.u32.u32.u32.add %d32.b0, %i32_a, %i32_b, %i32_c": "both a second operation and a part",
    "vadd.u32.u32.u32 %d32.b0, %i32_a, %i32_b": "has 3 operands and takes 4",
    "vadd2.u32.u32.u32 %d32.h2, %i32_a, %i32_b, %i32_c": "cannot select .h2",
    "vadd4.u32.u32.u32 %d32, %i32_a.b8210, %i32_b, %i32_c": "cannot select .b8210",
    "vadd4.u32.u32.u32 %d32, %i32_a.b10, %i32_b, %i32_c": "cannot select .b10",
    "lop3.or.b32 %d32, %i32_a, %i32_b, %i32_c, 1, %flag_a": "should be written d|p",
    "min.relu.u32 %d32, %i32_a, %i32_b": "does not support 'min.relu.u32'",
}


def test_malformed_forms_are_refused_and_hide_no_other(program, tmp_path):
    sound = Form("mov.b32 %d32, 7")
    outcomes = runner.run(program, "cpu", [*map(Form, MALFORMED), sound], tmp_path)
    assert (outcomes[sound.text] == 7).all()
    assert {outcomes[text][:6] for text in MALFORMED} == {"exit 2"}


def test_refusal_says_what_is_malformed(program, tmp_path):
    outcomes = runner.run(program, "cpu", [*map(Form, MALFORMED)], tmp_path)
    assert [text for text, reason in MALFORMED.items() if reason not in outcomes[text]] == []


def test_uniform_load(program, tmp_path):
    form = Form("ldu.global.u64 %d64, [%e64+8]", before="ld.param.u64 %e64, [operands];", after="mov.b64 %e64, %i64_a;")
    loaded, values = runner.run(program, "cpu", [form], tmp_path)[form.text]
    assert values[1] != 0
    assert (loaded == values[1]).all()


def test_asynchronous_reduction(program, tmp_path):
    form = Form(
        "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [%shared], %i32_b, [%shared+8]",
        before="st.shared.b32 [%shared], %i32_a; mbarrier.init.shared.b64 [%shared+8], 1; "
        "mbarrier.arrive.expect_tx.shared.b64 _, [%shared+8], 4;",
        after="again: mbarrier.try_wait.parity.shared.b64 %e1, [%shared+8], 0; @!%e1 bra again; "
        "ld.shared.b32 %d32, [%shared];",
    )
    total, _ = runner.run(program, "cpu", [form], tmp_path)[form.text]
    assert total.tolist() == [(a + b) % 2**32 for a, b in zip(operand("%i32_a"), operand("%i32_b"), strict=True)]


@pytest.mark.parametrize(
    "hint",
    [
        "cp.async.bulk.prefetch.L2.global [%global], 16",
        "cp.async.bulk.prefetch.tensor.1d.L2.global [%generic, {0}]",
        "griddepcontrol.wait; griddepcontrol.launch_dependents",
        "setmaxnreg.dec.sync.aligned.u32 40",
    ],
)
def test_hint_leaves_memory_alone(hint, program, tmp_path):
    form = Form(hint, before="st.global.b32 [%global], %i32_a;", after="ld.global.b32 %d32, [%global];")
    assert runner.run(program, "cpu", [form], tmp_path)[hint].tolist() == [operand("%i32_a")]
