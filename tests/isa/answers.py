"""The GPU's answers: compact ones in answers/, and raw ones, which are too large to keep, in any folder."""

import functools
import hashlib
from pathlib import Path

import numpy as np
from families import candidates
from form import Form, Tolerance
from operands import FLOATS, operand

FOLDER = Path(__file__).parent / "answers"
NEAR = "~"
SHOWN_CASES = 4


def digest(results: np.ndarray) -> str:
    return hashlib.sha256(results.astype("<u8").tobytes()).hexdigest()[:10]


def fingerprint(forms: list[Form]) -> str:
    """Changes with anything that the answers depend on."""
    registers = sorted({register for form in forms for register in form.operands})
    inputs = [form.code for form in forms], [operand(register) for register in registers]
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:10]


def save_raw(path: Path, results: dict[str, np.ndarray]) -> None:
    rows = [len(value) for value in results.values()]
    np.savez_compressed(path, forms=list(results), rows=rows, results=np.concatenate(list(results.values())))


def load_raw(path: Path) -> dict[str, np.ndarray]:
    with np.load(path) as file:
        return dict(zip(file["forms"].tolist(), np.split(file["results"], np.cumsum(file["rows"])[:-1]), strict=True))


def save(family: str, results: dict[str, np.ndarray]) -> None:
    """Writes the candidates' fingerprint, then a line for each form that ptxas takes."""
    forms = [form for form in candidates(family) if form.text in results]
    lines = [f"{NEAR if form.tolerance else digest(results[form.text])} {form.text}" for form in forms]
    (FOLDER / f"{family}.txt").write_text("\n".join([fingerprint(candidates(family)), *lines, ""]))
    if values := {form.text: results[form.text] for form in forms if form.tolerance}:
        save_raw(FOLDER / f"{family}.npz", values)


@functools.cache
def recorded(family: str) -> dict[Form, str | np.ndarray]:
    """Each form's digest, or its values if it is approximate."""
    forms = {form.text: form for form in candidates(family)}
    stamp, *lines = (FOLDER / f"{family}.txt").read_text().splitlines()
    assert stamp == fingerprint(list(forms.values())), f"the forms or operands of {family} changed: run record.py"
    entries = [line.split(" ", 1) for line in lines]
    values = load_raw(FOLDER / f"{family}.npz") if any(answer == NEAR for answer, _ in entries) else {}
    return {forms[text]: values.get(text, answer) for answer, text in entries}


def near(got: np.ndarray, want: np.ndarray, tolerance: Tolerance) -> np.ndarray:
    if tolerance.type.endswith("x2"):
        each = Tolerance(tolerance.type[:-2], tolerance.ulp, tolerance.absolute)
        return near(got % 65536, want % 65536, each) & near(got // 65536, want // 65536, each)
    exponent, fraction = FLOATS[tolerance.type]
    sign, infinity = np.uint64(1 << (exponent + fraction)), np.uint64(((1 << exponent) - 1) << fraction)
    low, high = np.minimum(got % sign, want % sign), np.maximum(got % sign, want % sign)
    close = (got // sign == want // sign) & (high - low <= tolerance.ulp) & (high < infinity)
    if tolerance.absolute:
        assert tolerance.type == "f32"
        with np.errstate(invalid="ignore", over="ignore"):
            close |= abs(got.astype("u4").view("f4") - want.astype("u4").view("f4")) <= tolerance.absolute
    return (got == want) | close | (low > infinity)


def describe(form: Form, got: np.ndarray, want: np.ndarray, wrong: np.ndarray) -> str:
    cases = np.flatnonzero(wrong.any(axis=0))
    lines = [f"{len(cases)} cases differ"]
    for case in cases[:: -(-len(cases) // SHOWN_CASES)]:
        inputs = " ".join(f"{name}={operand(name)[case]:#x}" for name in form.operands)
        outputs = [
            f"{name} got {int(got[row, case]):#x} want {int(want[row, case]):#x}"
            for row, name in enumerate(form.results)
            if wrong[row, case]
        ]
        lines.append(f"    case {case}: {inputs}: {', '.join(outputs)}")
    return "\n".join(lines)


def difference(form: Form, got: np.ndarray | str, want: np.ndarray | str) -> str | None:
    """What is wrong with an outcome, if anything."""
    if isinstance(got, str):
        return got
    if isinstance(want, str):
        return None if digest(got) == want else "its digest differs; --raw shows the values"
    wrong = ~near(got, want, form.tolerance) if form.tolerance else got != want
    return describe(form, got, want, wrong) if wrong.any() else None
