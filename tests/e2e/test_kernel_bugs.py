"""The simulator names a planted bug by its line, and is silent about the bug's correct twin."""

import pytest
from harness import ROOT
from inline import DIRECTIVES

pytestmark = pytest.mark.simulator

# Thread i copies from[i + shift] to to[i]. The planner cannot follow the store's address through the xor.
COPY = """.file 1 "copy.cu"
.visible .entry k(.param .u64 from, .param .u64 to, .param .s32 shift)
{
.reg .b64 %a, %b; .reg .b32 %i, %s, %v;
ld.param.u64 %a, [from]; ld.param.u64 %b, [to]; ld.param.s32 %s, [shift];
mov.u32 %i, %tid.x; add.s32 %s, %s, %i;
mad.wide.s32 %a, %s, 4, %a; mad.wide.s32 %b, %i, 4, %b; xor.b64 %b, %b, 4; xor.b64 %b, %b, 4;
.loc 1 20 1
ld.global.u32 %v, [%a];
.loc 1 21 1
st.global.u32 [%b], %v;
ret;
}
"""
LOAD_LINE = 12
STORE_LINE = 14


def copying(source, target="y", shift=0, **keys):
    return {"launch": "k", "grid": 1, "block": 32, "args": [source, target, shift]} | keys


@pytest.fixture
def spec(tmp_path):
    """Makes a spec in which `x` has data, and `u` and `y` have none."""
    (tmp_path / "copy.ptx").write_text(DIRECTIVES + COPY)
    empty = {"type": "u32", "shape": [128]}
    return lambda *steps: {
        "params": {"n": 1},
        "modules": {"main": str(tmp_path / "copy.ptx")},
        "buffers": {"x": empty | {"formula": "i"}, "u": empty, "y": empty},
        "steps": list(steps),
    }


def simulator_diagnostics(outcome):
    return [each for each in outcome.record["diagnostics"] if each["file"].endswith(".ptx")]


def assert_silent(outcome):
    outcome.assert_status(0, "ok")
    assert simulator_diagnostics(outcome) == []


@pytest.mark.parametrize(("shift", "thread", "index"), [(1, 31, 64), (-1, 0, 31)])
def test_leaving_a_slice_is_a_fault(ptxrun, spec, shift, thread, index):
    outcome = ptxrun(spec(copying("x[32:64]", shift=shift)))
    outcome.assert_status(3, "fault")
    [error] = simulator_diagnostics(outcome)
    assert error["line"] == LOAD_LINE
    assert error["message"] == (
        f"kernel k, block (0, 0, 0), thread ({thread}, 0, 0): reads 4 bytes at x[{index}], "
        "outside the slice that the launch was given: x[32:64] (from copy.cu:20)"
    )


def test_a_launch_may_use_all_that_it_was_given(ptxrun, spec):
    assert_silent(ptxrun(spec(copying("x[32:64]"), copying("x[0:32]"), copying("x", shift=90))))
    assert_silent(ptxrun(spec(copying("x[32:64]", shift=1, touches=[{"in": "x[64:65]"}]))))
    assert_silent(ptxrun(spec(copying("x[0:8]", shift=64, touches=[{"in": "x[64:96]"}]))))


def test_a_store_through_an_in_pointer_is_a_fault(ptxrun, spec):
    outcome = ptxrun(spec(copying("x", {"in": "y"})))
    outcome.assert_status(3, "fault")
    assert 'writes 4 bytes at y[0], which the launch was given only as "in"' in outcome.said("error")
    assert simulator_diagnostics(outcome)[0]["line"] == STORE_LINE
    assert_silent(ptxrun(spec(copying({"in": "x"}, {"out": "x[64:96]"}))))


@pytest.mark.parametrize("flags", [[], ["--repeat", "3"], ["--mode", "graph"]], ids=str)
def test_reading_what_nothing_wrote_is_one_warning(ptxrun, spec, flags):
    outcome = ptxrun(spec(copying("x", "u"), copying("u", shift=2), copying("u", shift=2)), *flags)
    outcome.assert_status(0, "ok")
    [warning] = simulator_diagnostics(outcome)
    assert (warning["severity"], warning["line"]) == ("warning", LOAD_LINE)
    assert "thread (30, 0, 0): reads 4 bytes at u[32], which nothing has written" in warning["message"]


@pytest.mark.parametrize("verb", ["bench", "sweep"])
def test_measuring_warns_too(ptxrun, spec, verb):
    assert "u[0], which nothing has written" in ptxrun(spec(copying("u")), verb=verb).said("warning")


@pytest.mark.parametrize(
    "step", [copying("x", "u"), {"fill": "u[0:32]", "value": 1}, {"copy": "x", "to": "u"}, {"upload": "x", "to": "u"}]
)
def test_any_step_can_write_memory(ptxrun, spec, step):
    assert_silent(ptxrun(spec(step, copying("u"))))


def test_a_copy_carries_unwritten_elements(ptxrun, spec):
    steps = [{"fill": "u[0:10]", "value": 1}, {"copy": "u[0:16]", "to": "x[4:20]"}, copying("x")]
    assert "x[14], which nothing has written" in ptxrun(spec(*steps)).said("warning")


def test_the_record_counts_classes_and_bytes(ptxrun, spec):
    outcome = ptxrun(spec(copying("x")), "-v")
    [launch] = outcome.operations("launch")
    assert launch["instructions_by_class"] == {"integer": 5 * 32, "move": 32, "memory": 5 * 32, "control": 32}
    assert launch["instructions"] == 12 * 32
    assert launch["bytes_read"] == launch["bytes_written"] == {"global": 128}
    assert "read: global 128 B" in outcome.stdout


def test_a_kernel_without_its_barriers_races(ptxrun, tmp_path):
    lines = (ROOT / "ptx/matmul_tiled.ptx").read_text().splitlines()
    barriers = [number for number, line in enumerate(lines) if "bar.sync" in line]
    assert len(barriers) >= 2
    for missing in barriers[:2]:
        (tmp_path / "racy.ptx").write_text("\n".join(lines[:missing] + lines[missing + 1 :]))
        outcome = ptxrun("launch_specs/matmul_f32.json", "--module", tmp_path / "racy.ptx", n=96)
        outcome.assert_status(3, "fault")
        first, second = simulator_diagnostics(outcome)[:2]
        assert "race" in first["message"]
        assert {"ld.shared", "st.shared"} == {each["excerpt"].strip()[:9] for each in (first, second)}
    assert_silent(ptxrun("launch_specs/matmul_f32.json", "--module", "ptx/matmul_tiled.ptx", n=96))
