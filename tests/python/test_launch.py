"""`launch` and `load`, on host arrays."""

import os
import signal
import subprocess
import sys
import tempfile
import time

import numpy as np
import ptxrun
import pytest
from harness import ROOT

AFFINE = ROOT / "ptx/affine.ptx"
X = np.linspace(-1, 1, 1000, dtype=np.float32)
HEADER = ".version 8.0\n.target sm_75\n.address_size 64\n"
COUNTER = f"""{HEADER}.global .u32 calls;
.visible .entry bump() {{ .reg .b32 %r; red.global.add.u32 [calls], 1; }}
.visible .entry fetch(.param .u64 out) {{ .reg .b32 %r; .reg .b64 %a;
  ld.param.u64 %a, [out]; ld.global.u32 %r, [calls]; st.u32 [%a], %r; }}
.visible .entry keep(.param .u64 out, .param .align 8 .b8 pair[16], .param .u64 wide, .param .b16 half) {{
  .reg .b64 %a, %v; .reg .b16 %h; ld.param.u64 %a, [out];
  ld.param.u64 %v, [pair]; st.u64 [%a], %v; ld.param.u64 %v, [pair+8]; st.u64 [%a+8], %v;
  ld.param.u64 %v, [wide]; st.u64 [%a+16], %v; ld.param.b16 %h, [half]; st.b16 [%a+24], %h; }}
"""


@pytest.fixture
def affine(device):
    return ptxrun.load(AFFINE, device).affine


def test_one_call_writes_its_output_in_place(device):
    y = np.zeros_like(X)
    ptxrun.launch(AFFINE, "affine", X, y, 2.5, 1, X.size, threads=X.size, block=256, device=device)
    np.testing.assert_allclose(y, 2.5 * X + 1, atol=1e-6)


def test_a_module_may_be_a_compilers_bytes(device):
    y = np.zeros_like(X)
    ptxrun.launch(AFFINE.read_bytes() + b"\0", "affine", X, y, 2, 0, X.size, threads=X.size, block=256, device=device)
    np.testing.assert_array_equal(y, 2 * X)
    with pytest.raises(ptxrun.InvalidError, match="^ptxrun: error: .* is a cubin"):
        ptxrun.load((ROOT / "ptx/affine_sm90.cubin").read_bytes(), "cpu")


def test_later_calls_take_new_numbers_sizes_and_grids(affine):
    for n, scale in ((1000, 2), (10, -3), (777, 4)):
        y = np.zeros(n, np.float32)
        affine(X[:n], y, scale, 0, np.uint64(n), grid=[np.int32(-(-n // 64))], block=(64, 1))
        np.testing.assert_array_equal(y, scale * X[:n])


def test_one_array_may_be_both_input_and_output_but_two_may_not_overlap(affine):
    x = X.copy()
    affine(x, x, 2, 0, x.size, threads=x.size, block=128)
    np.testing.assert_array_equal(x, 2 * X)
    with pytest.raises(ptxrun.InvalidError, match="overlap"):
        affine(x[1:], x[:-1], 2, 0, 10, threads=10, block=32)


def test_a_modules_kernels_share_its_variables_from_call_to_call(device):
    module, count = ptxrun.load(COUNTER, device), np.zeros(1, np.uint32)
    module.bump(grid=2, block=3)
    module["bump"](threads=4, block=4)
    module.bump(threads=0, block=4)
    module.fetch(count, grid=1, block=1)
    assert count[0] == 10


def test_structs_wide_integers_and_typed_scalars_keep_their_bits(device):
    keep, out = ptxrun.load(COUNTER, device).keep, np.zeros(4, np.uint64)
    pair = np.array((7, 2**40), "u8, u8")[()]
    for struct in (pair, pair.tobytes()):
        keep(out, struct, 2**64 - 1, np.float16(1.5), grid=1, block=1)
        assert out.tolist() == [7, 2**40, 2**64 - 1, 0x3E00]


@pytest.mark.parametrize(
    ("change", "shape", "words"),
    [
        ({0: 5}, {}, "the number 5 is given for a pointer"),
        ({4: 2.5}, {}, "2.5 does not fit"),
        ({2: 1e300}, {}, "1e+300 does not fit"),
        ({4: 2**70}, {}, "does not fit 64 bits"),
        ({4: [1]}, {}, "argument 5 has type list"),
        ({0: X[::2]}, {}, "argument 1 is strided"),
        ({0: np.frombuffer(bytes(41), "f4", offset=1)}, {}, "misaligned"),
        ({0: X.astype(">f4")}, {}, "byte-swapped"),
        ({0: X.astype(object)}, {}, "argument 1 has the type 'object'"),
        ({1: np.broadcast_to(X, X.shape)}, {}, "argument 2 is read-only"),
        ({1: ptxrun.In(X.copy())}, {}, "declared"),
        ({}, {"block": 2048}, "over the limit of 1,024"),
        ({}, {"block": None}, 'needs a "block"'),
        ({}, {"threads": 2**50}, "grid.x is"),
        ({}, {"threads": -1}, "threads is -1"),
        ({}, {"grid": 1}, "either grid"),
        ({}, {"threads": None, "grid": 0}, "grid.x"),
    ],
)
def test_a_mistake_is_refused_even_after_a_right_call(affine, change, shape, words):
    arguments = [X, np.zeros_like(X), 2.0, 1.0, 10]
    affine(*arguments, threads=10, block=32)
    wrong = [change.get(index, each) for index, each in enumerate(arguments)]
    with pytest.raises(ptxrun.InvalidError) as raised:
        affine(*wrong, **{"threads": 10, "block": 32} | shape)
    assert words in str(raised.value)
    assert "<call>" not in str(raised.value)


def test_a_wrong_count_name_or_file_is_refused(affine, device):
    with pytest.raises(ptxrun.InvalidError, match="takes 5"):
        affine(X, X, grid=1, block=1)
    with pytest.raises(ptxrun.InvalidError, match="nearest first: affine"):
        ptxrun.launch(AFFINE, "afine", grid=1, block=1, device=device)
    with pytest.raises(ptxrun.InvalidError, match=r"absent\.ptx"):
        ptxrun.launch("absent.ptx", "k", grid=1, block=1, device=device)


def test_doubles_for_a_kernel_of_floats_do_not_pass_in_silence(affine):
    with pytest.warns(ptxrun.KernelWarning, match="f64") as caught:
        affine(X.astype("f8"), np.zeros_like(X), 2, 1, 10, threads=10, block=32)
    assert "allow" not in str(caught[0].message)


def test_a_module_is_unloaded_with_its_last_kernel_and_not_by_a_later_collection(device, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    bump = ptxrun.load(COUNTER, device).bump
    bump(grid=1, block=1)
    assert len(list(tmp_path.iterdir())) == 1
    del bump
    assert list(tmp_path.iterdir()) == []


def test_an_edited_file_is_loaded_again(device, tmp_path):
    file, y = tmp_path / "k {1}.ptx", np.zeros_like(X)
    for text, want in ((AFFINE.read_text(), 3), (AFFINE.read_text().replace("fma.rn.f32", "fma.rn.sat.f32"), 1)):
        file.write_text(text)
        ptxrun.launch(file, "affine", X, y, 0, 3, 1, grid=1, block=1, device=device)
        assert y[0] == want


@pytest.mark.toolkit
def test_source_is_compiled_with_its_macros(device):
    y = np.zeros(4, np.int32)
    text = """template <int k> __global__ void fill(int* y) { y[threadIdx.x] = k * N; }
template __global__ void fill<2>(int*);"""
    ptxrun.load(text, device, defines={"N": 21})["fill<2>"](y, grid=1, block=4)
    assert y.tolist() == [42] * 4


@pytest.mark.simulator
def test_the_simulator_names_a_fault_leaves_the_arrays_alone_and_goes_on(affine):
    y = np.zeros(10, np.float32)
    with pytest.raises(ptxrun.FaultError, match=r"arg2\[10\], outside its 10 elements"):
        affine(X, y, 2, 1, 11, threads=11, block=32)
    assert not y.any()
    affine(X, y, 0, 1, 10, threads=10, block=32)
    assert y.all()


@pytest.mark.simulator
def test_the_simulator_warns_of_a_race():
    race = f"""{HEADER}.visible .entry k(.param .u64 y) {{ .reg .b32 %r; .reg .b64 %a;
ld.param.u64 %a, [y]; mov.u32 %r, %ctaid.x; st.u32 [%a], %r; }}"""
    with pytest.warns(ptxrun.KernelWarning, match="race") as caught:
        ptxrun.load(race, "cpu").k(np.zeros(1, np.uint32), grid=2, block=1)
    assert caught[0].filename == __file__


SLOW = {
    "launch": 'ptxrun.launch(SPIN, "spin", 4_000_000_000, grid=5, block=1, device="cpu")',
    "run": 'ptxrun.run(spec, device="cpu")',
    "bench": 'ptxrun.bench(spec, device="cpu")',
    "bench here": 'ptxrun.bench(spec, device="cpu", worker=False)',
}


@pytest.mark.simulator
@pytest.mark.parametrize("call", SLOW)
def test_ctrl_c_ends_a_long_call_and_the_next_works(call):
    script = f"""import ptxrun, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
SPIN = {str(ROOT / "ptx/spin.ptx")!r}
spec = {{"modules": {{"main": SPIN}}, "steps": [{{"launch": "spin", "grid": 5, "block": 1, "args": [4_000_000_000]}}]}}
try:
    print("started", flush=True)
    {SLOW[call]}
except KeyboardInterrupt:
    ptxrun.launch(SPIN, "spin", 1, grid=1, block=1, device="cpu")
    print("interrupted")"""
    environment = os.environ | {"PYTHONPATH": str(ROOT / "host/api/python")}
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, text=True, env=environment
    ) as process:
        process.stdout.readline()
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        # The kernel alone would take 10 s or more.
        assert process.communicate(timeout=8)[0] == "interrupted\n"
