"""Specs around PTX that a test writes itself."""

DIRECTIVES = ".version 8.0\n.target sm_90\n.address_size 64\n"
# Code for `storing` that takes the driver's compiler seconds.
SLOW_TO_COMPILE = (
    ".reg .f64 %x; ld.global.f64 %x, [%out];\n"
    + "div.rn.f64 %x, %x, 3.0; sqrt.rn.f64 %x, %x;\n" * 600
    + "st.global.f64 [%out+8], %x;"
)


def entry(name="k", params="", body="", directives=""):
    return f".visible .entry {name}({params}) {directives}\n{{\n{body}\nret;\n}}\n"


def spec_around(folder, module, **launch):
    """One launch of `k`, with a buffer `y` at hand. `module` is the whole file, as text or bytes."""
    file = folder / "module.ptx"
    file.write_bytes(module.encode() if isinstance(module, str) else module)
    return {
        "modules": {"main": str(file)},
        "buffers": {"y": {"type": "u32", "shape": [1]}},
        "steps": [{"launch": "k", "grid": 1, "block": 1} | launch],
    }


def storing(value, name="k", before=""):
    """A kernel that stores `value` through its one parameter, after some other code."""
    body = f".reg .b64 %out;\nld.param.u64 %out, [out];\n{before}\nst.global.u32 [%out], {value};"
    return entry(name, ".param .u64 out", body)


def spec_storing(folder, module, want, **launch):
    return spec_around(folder, module, args=["y"], **launch) | {"expect": {"y": {"fill": want}}}
