"""Device printf and assert."""

import json

from kernels import write_spec

PRINTF = """.extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);
.entry probe() {
  .reg .b64 %a; .param .b64 f; .param .b64 a; .param .b32 r;
  cvta.global.u64 %a, text; st.param.b64 [f], %a; st.param.b64 [a], 0;
  call (r), vprintf, (f, a);
}"""
ASSERT = """.extern .func __assertfail(.param .b64 m, .param .b64 f, .param .b32 l, .param .b64 n, .param .b64 s);
.entry probe() {
  .reg .b64 %a; .param .b64 m; .param .b64 f; .param .b32 l; .param .b64 n; .param .b64 s;
  cvta.global.u64 %a, text;
  st.param.b64 [m], %a; st.param.b64 [f], %a; st.param.b32 [l], 7; st.param.b64 [n], %a; st.param.b64 [s], 1;
  call __assertfail, (m, f, l, n, s);
}"""


def spec_of(folder, code, text, threads):
    letters = ", ".join(map(str, [*text.encode(), 0]))
    header = f".version 7.0\n.target sm_70\n.address_size 64\n.global .b8 text[] = {{{letters}}};\n"
    (folder / "probe.ptx").write_text(header + code)
    return {
        "modules": {"main": str(folder / "probe.ptx")},
        "steps": [{"launch": "probe", "threads": threads, "block": min(threads, 100), "args": []}],
    }


def test_printed_text_is_recorded_and_shown_safely(ptxrun, tmp_path):
    outcome = ptxrun(spec_of(tmp_path, PRINTF, "a\tb\x1b\n", 2), "-q")
    assert outcome.record["printed"] == "a\tb\x1b\n" * 2
    assert outcome.stdout.count("a\tb") == outcome.stdout.count("\n") == 2
    assert "\x1b" not in outcome.stdout


def test_many_lines_all_arrive_in_valid_json(ptxrun, tmp_path):
    spec = write_spec(tmp_path, spec_of(tmp_path, PRINTF, "line\n", 100_000))
    result = ptxrun.command(spec, "--device", ptxrun.device, "--json", "-")
    assert json.loads(result.stdout)["printed"].count("line\n") == 100_000


def test_an_assertions_later_lines_are_shown_safely(ptxrun, tmp_path):
    outcome = ptxrun(spec_of(tmp_path, ASSERT, "first\n\x1b[2J", 1))
    outcome.assert_status(3, "fault")
    assert "[2J" in outcome.stderr
    assert "\x1b" not in outcome.stderr


def test_assertions_are_the_detail_of_the_fault(ptxrun, tmp_path):
    outcome = ptxrun(spec_of(tmp_path, ASSERT, "x > 0", 32))
    outcome.assert_status(3, "fault")
    detail = outcome.record["diagnostics"][0]["detail"]
    assert detail.count("Assertion `x > 0` failed") == outcome.stderr.count("Assertion `x > 0` failed") == 10
    assert "22 more" in detail
