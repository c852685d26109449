"""Small kernels, and a spec around each."""

import json

HEADER = """.version 7.0
.target sm_70
.address_size 64
.entry probe(.param .u64 out) {
  .reg .pred %p; .reg .b32 %r; .reg .b64 %a, %now, %end;
  ld.param.u64 %a, [out];
"""
FIRST_BODY_LINE = HEADER.count("\n") + 1

STORE_SEVEN = "st.global.u32 [%a], 7;"
FAULT = "trap;"
# It ends by itself, so that a shared GPU is never left hanging.
SPIN_10_SECONDS = """mov.u64 %end, %globaltimer; add.u64 %end, %end, 10000000000;
again: mov.u64 %now, %globaltimer; setp.lt.u64 %p, %now, %end; @%p bra again;"""


def probe_spec(folder, body=STORE_SEVEN, want=7):
    (folder / "probe.ptx").write_text(f"{HEADER}  {body}\n  ret;\n}}\n")
    return {
        "modules": {"main": str(folder / "probe.ptx")},
        "buffers": {"y": {"type": "u32", "shape": [1]}},
        "steps": [{"launch": "probe", "grid": 1, "block": 1, "args": ["y"]}],
        "outputs": {"y": "y.npy"},
        "expect": {"y": {"fill": want}},
    }


def write_spec(folder, spec):
    (folder / "spec.json").write_text(json.dumps(spec, indent=2))
    return folder / "spec.json"
