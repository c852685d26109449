"""Turns forms into a module and a spec, and runs them with ptxrun."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
from form import Form
from operands import CASES, WIDTHS, operand

BLOCK = 256
FORMS_PER_KERNEL = 64
PARTS = 8
HEADER = ".version 8.5\n.target sm_90a\n.address_size 64\n"
PROLOGUE = f"""(.param .u64 operands, .param .u64 results, .param .u64 scratch) {{
.shared .align 16 .b8 words[{16 * BLOCK}];
.reg .b32 %thread, %case, %word, %shared, %half_warp;
.reg .b64 %in, %out, %global, %generic, %generic_shared;
.reg .b128 %x, %y, %old;
.reg .pred %lower;
mov.u32 %thread, %tid.x; mov.u32 %case, %ctaid.x; mad.lo.u32 %case, %case, {BLOCK}, %thread;
ld.param.u64 %in, [operands]; cvta.to.global.u64 %in, %in; mad.wide.u32 %in, %case, 8, %in;
ld.param.u64 %out, [results]; cvta.to.global.u64 %out, %out; mad.wide.u32 %out, %case, 8, %out;
ld.param.u64 %generic, [scratch]; mad.wide.u32 %generic, %case, 16, %generic; cvta.to.global.u64 %global, %generic;
mov.u32 %shared, words; mad.lo.u32 %shared, %thread, 16, %shared;
cvt.u64.u32 %generic_shared, %shared; cvta.shared.u64 %generic_shared, %generic_shared;
and.b32 %word, %thread, 16; setp.eq.u32 %lower, %word, 0; selp.b32 %half_warp, 0xffff, 0xffff0000, %lower;"""

Outcome = np.ndarray | str  # a row of cases for each result, or why the form did not run


def declare(register: str, width: int) -> str:
    return f".reg {'.pred' if width == 1 else f'.b{width}'} {register};"


def load(register: str, row: int) -> str:
    width, address = WIDTHS[register[1:-2]], f"[%in+{8 * CASES * row}]"
    if width == 1:
        return f"{declare(register, 1)} ld.global.b32 %word, {address}; setp.ne.b32 {register}, %word, 0;"
    return f"{declare(register, width)} ld.global.b{width} {register}, {address};"


def store(register: str, row: int) -> str:
    width, address = int(register[2:]), f"[%out+{8 * CASES * row}]"
    if width == 1:
        return f"selp.b32 %word, 1, 0, {register}; st.global.b32 {address}, %word;"
    return f"st.global.b{width} {address}, {register};"


def operands_of(forms: list[Form]) -> list[str]:
    return sorted({register for form in forms for register in form.operands})


def kernel_starts(forms: list[Form]) -> range:
    return range(0, len(forms), FORMS_PER_KERNEL)


def module(forms: list[Form]) -> str:
    """Each form has a line of its own, which ends with the form's index."""
    lines, row, operands = [HEADER], 0, operands_of(forms)
    for start in kernel_starts(forms):
        group = forms[start : start + FORMS_PER_KERNEL]
        lines.append(f".visible .entry from_{start}{PROLOGUE}")
        lines += [load(register, operands.index(register)) for register in operands_of(group)]
        lines += [declare(name, int(name[2:])) for name in sorted({name for form in group for name in form.results})]
        for index, form in enumerate(group, start):
            stores = [store(register, at) for at, register in enumerate(form.results, row)]
            row += len(stores)
            lines.append(f"{form.code} {' '.join(stores)} // {index}")
        lines.append("ret;\n}\n")
    return "\n".join(lines)


def write_spec(forms: list[Form], folder: Path) -> Path:
    (folder / "forms.ptx").write_text(module(forms))
    np.save(folder / "operands.npy", np.array([operand(name) for name in operands_of(forms) or ["%i32_a"]], np.uint64))
    launch = {"threads": CASES, "block": BLOCK, "args": ["operands", "results", "scratch"]}
    spec = {
        "modules": {"main": "forms.ptx"},
        "buffers": {
            "operands": {"file": "operands.npy"},
            "results": {"type": "u64", "shape": [sum(len(form.results) for form in forms), CASES], "fill": 0},
            "scratch": {"type": "u64", "shape": [CASES, 2], "fill": 0},
        },
        "steps": [{"launch": f"from_{start}", **launch} for start in kernel_starts(forms)],
        "outputs": {"results": "results.npy"},
    }
    (folder / "spec.json").write_text(json.dumps(spec))
    return folder / "spec.json"


def attempt(program: Path, device: str, forms: list[Form], folder: Path) -> dict[str, Outcome] | str:
    command = [program, "run", write_spec(forms, folder), "--device", device, "--out", folder, "-q"]
    process = subprocess.run(command, capture_output=True, text=True, timeout=300)
    if process.returncode != 0:
        error = re.search("error: (.*)", process.stderr)
        return f"exit {process.returncode}: {error[1] if error else process.stderr}"
    ends = np.cumsum([len(form.results) for form in forms])
    return dict(zip((form.text for form in forms), np.split(np.load(folder / "results.npy"), ends[:-1]), strict=True))


def run(program: Path, device: str, forms: list[Form], folder: Path) -> dict[str, Outcome]:
    """Each form's outcome, by its text. A run that fails is split up, so that one bad form hides no other."""
    outcomes: dict[str, Outcome] = {}
    pending = [[forms]]
    while pending:
        parts = pending.pop()
        results = [attempt(program, device, part, folder) for part in parts]
        # Where all the parts fail in the same way, no single form is to blame.
        alike = len(parts) == PARTS and all(isinstance(result, str) for result in results) and len(set(results)) == 1
        for part, result in zip(parts, results, strict=True):
            if not isinstance(result, str):
                outcomes |= result
            elif alike or len(part) == 1:
                outcomes |= {form.text: result for form in part}
            else:
                count = min(PARTS, len(part))
                pending.append([part[len(part) * at // count : len(part) * (at + 1) // count] for at in range(count)])
    return outcomes
