"""Arrays that lie on a GPU. Without one, the tests that suit any library run on a GPU that the simulator plays."""

import functools
import gc
import importlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import ptxrun
import pytest
from harness import ROOT, example

AFFINE = ROOT / "ptx/affine.ptx"
X = np.arange(1000, dtype=np.float32)
IS_PLAYED = "PTXRUN_DRIVER" in os.environ
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def on_gpu(library, values):
    module = importlib.import_module({"jax": "jax.numpy"}.get(library, library))
    if library == "torch":
        return module.tensor(values, device="cuda")
    return module.Array(values) if IS_PLAYED else module.array(values)


def on_host(array):
    return np.asarray(array.cpu() if hasattr(array, "cpu") else array.get() if hasattr(array, "get") else array)


def spec_of(*steps, **more):
    launch = {"launch": "affine", "threads": "len(x)", "block": 128, "args": ["x", "y", 2, 1, "len(x)"]}
    buffers = {"x": {"type": "f32"}, "y": {"type": "f32", "shape": "len(x)"}}
    steps = [launch | step if "args" in step or not step else step for step in steps or [{}]]
    return {"modules": {"main": AFFINE}, "buffers": buffers, "steps": steps} | more


@pytest.mark.simulator
def test_on_a_played_gpu(tmp_path):
    settings = {
        "PTXRUN_DRIVER": str(Path(os.environ["PTXRUN_LIBRARY"]).with_name("libsimulated_cuda.so")),
        "PTXRUN_CUPTI": "absent.so",
    }
    settings |= {"FAILING_CALL": "0", "CALL_TALLY": str(tmp_path / "tally")}
    command = [sys.executable, "-m", "pytest", __file__, "--device=gpu", "--tb=short", "-k", "TestAnyLibrary or in_c"]
    result = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["played_arrays"] if IS_PLAYED else ["torch", "cupy", "jax"])
class TestAnyLibrary:
    def test_a_launch_writes_in_place(self, library):
        x, y = on_gpu(library, X), on_gpu(library, 0 * X)
        affine = ptxrun.load(AFFINE).affine
        for scale in (2, 3):
            affine(x, ptxrun.Out(y) if library == "jax" else y, scale, 1, X.size, threads=X.size, block=256)
        np.testing.assert_array_equal(on_host(y), 3 * X + 1)

    def test_host_arrays_mix_with_them(self, library):
        y = 0 * X
        ptxrun.launch(AFFINE, "affine", on_gpu(library, X), y, 2, 1, X.size, threads=X.size, block=256)
        np.testing.assert_array_equal(y, 2 * X + 1)

    @pytest.mark.parametrize(
        ("spec", "options"),
        [
            (spec_of(), {}),
            (spec_of(), {"timer": "events"}),
            (spec_of(), {"mode": "graph"}),
            (spec_of(), {"mode": "auto"}),
            (spec_of(expect={"y": {"formula": "2 * x[i] + 1"}}), {}),
            (spec_of({"upload": "x"}, {}, {"download": "y"}), {}),
            (spec_of({"args": ["x", "x", 2, 1, "len(x)"]}, {"copy": "x", "to": "y"}), {}),
            (spec_of({"args": ["x", "y", 2, 1, "len(x) + 0 * x[1]"]}), {}),
        ],
    )
    def test_a_session_returns_new_arrays_of_the_same_library_and_keeps_its_inputs(self, library, spec, options):
        inputs = [on_gpu(library, X + k) for k in range(3)]
        with ptxrun.Session(spec, **options) as session:
            results = [session.run({"x": x}, "y").arrays["y"] for x in inputs]
            assert isinstance(session.run({"x": X}).arrays["y"], np.ndarray)
        for k, (x, y) in enumerate(zip(inputs, results, strict=True)):
            assert type(y) is type(x)
            np.testing.assert_array_equal(on_host(x), X + k)
            np.testing.assert_array_equal(on_host(y), 2 * (X + k) + 1)

    @pytest.mark.parametrize("more", [{}, {"expect": {"x": {"formula": "2 * x[i] + 1"}}}])
    def test_an_input_that_is_also_the_output_is_updated_in_place(self, library, more):
        x = on_gpu(library, X)
        with ptxrun.Session(spec_of({"args": ["x", "x", 2, 1, "len(x)"]}, **more)) as session:
            if library == "jax":
                with pytest.raises(ptxrun.InvalidError, match="read-only"):
                    session.run({"x": x}, {"x": x})
                return
            for _ in range(2):
                assert session.run({"x": x}, {"x": x}).arrays["x"] is x
            with pytest.raises(ptxrun.InvalidError, match="overlaps"):
                session.run({"x": x}, {"y": x})
        np.testing.assert_array_equal(on_host(x), 4 * X + 3)

    def test_a_wrong_result_is_found(self, library):
        spec = spec_of({"args": ["x", "y", 2, 1, "len(x) - 1"]}, expect={"y": {"formula": "2 * x[i] + 1"}})
        with pytest.raises(ptxrun.MismatchError) as raised:
            ptxrun.run(spec, inputs={"x": on_gpu(library, X)})
        assert raised.value.record["checks"][0]["unwritten"] == 1

    def test_a_texture_follows_its_array(self, library):
        with ptxrun.Session(example("texture"), check=False) as session:
            for level in (1, 2, 3):
                image = on_gpu(library, np.full((21, 37), level, np.float32))
                assert (on_host(session.run({"image": image}).arrays["large"]) == level).all()

    def test_a_command_takes_them(self, library):
        assert ptxrun.bench(spec_of(), inputs={"x": on_gpu(library, X)}, reference={"y": 2 * X + 1}, repeat=6).ok

    def test_the_simulator_refuses_them(self, library):
        x = on_gpu(library, X)
        with pytest.raises(ptxrun.InvalidError, match="on GPU 0, but the module is on the simulator"):
            ptxrun.launch(AFFINE, "affine", x, x, 2, 1, 1, grid=1, block=1, device="cpu")
        with pytest.raises(ptxrun.InvalidError, match="on GPU 0, but the session is on the simulator"):
            ptxrun.run(spec_of(), inputs={"x": x}, device="cpu")


@pytest.mark.gpu
def test_a_call_made_in_c_warns_fails_and_takes_keywords_as_any_other():
    if IS_PLAYED:
        make = importlib.import_module("played_arrays").Exchanged
        ptxrun._library.native().use_exchange(make)
    else:
        make = functools.partial(on_gpu, "torch")
    affine, x, y = ptxrun.load(AFFINE).affine, make(X), make(0 * X)
    affine(x, y, 2, 1, 1000, threads=1000, block=256, stream=None)
    with pytest.warns(ptxrun.KernelWarning, match="f64") as caught:
        affine(make(X.astype("f8")), y, 2, 1, 10, grid=1, block=32)
    assert caught[0].filename == __file__
    with pytest.raises(ptxrun.InvalidError, match="takes 5"):
        affine(x, y, grid=1, block=1)
    with pytest.raises(TypeError, match="blocks"):
        affine(x, y, 2, 1, 1000, grid=1, blocks=1)
    affine(x, y, 3, 1, 1000, grid=(4, 1), block=(256,), shared=16, cooperative=False)
    np.testing.assert_array_equal(on_host(y), 3 * X + 1)


@pytest.mark.gpu
@pytest.mark.parametrize("way", ["launch", "converted", "session", "two streams", "named stream"])
def test_a_call_follows_slow_work_on_a_side_stream_with_no_waits_by_hand(way):
    import torch

    affine, session = ptxrun.load(AFFINE).affine, ptxrun.Session(spec_of())
    chunks = spec_of({"args": ["x", "y", 2, 1, "len(x)"], "stream": "a"}, {"fill": "z", "value": 0}, streams=["a"])
    chunks["buffers"]["z"] = {"type": "u8", "shape": 4}
    session = ptxrun.Session(chunks) if way == "two streams" else session
    side, other = torch.cuda.Stream(), torch.cuda.Stream()
    # Collecting what other tests left would wait for the GPU.
    gc.collect()
    for turn in range(4):
        with torch.cuda.stream(side):
            x, y = torch.zeros(1000, device="cuda"), torch.zeros(1000, device="cuda")
            torch.cuda._sleep(100_000_000)
            x += turn
            if way in ("session", "two streams"):
                y = session.run({"x": x}).arrays["y"]
            else:
                count = np.uint64(1000) if way == "converted" else 1000
                affine(x, y, 2, 1, count, threads=1000, block=256, stream=other if way == "named stream" else None)
            assert turn == 0 or side.query() == (way == "two streams"), "it waits only where it says so"
            with torch.cuda.stream(other if way == "named stream" else side):
                assert y.tolist() == [2 * turn + 1] * 1000


@pytest.mark.gpu
def test_a_loop_over_one_tensor_gives_new_arrays_and_follows_changes():
    import torch

    x, results = torch.zeros(1000, device="cuda"), []
    spec = spec_of({"args": ["x", "y", "a", 1, 1000]}, params={"a": 2, "rows": 1})
    spec["buffers"]["y"]["shape"] = ["rows", "1000 / rows"]
    with ptxrun.Session(spec) as session:
        for turn in range(7):
            results.append(
                session.run({"x": x.fill_(turn)}, params={4: {"a": 3}, 6: {"rows": 2}}.get(turn)).arrays["y"]
            )
    assert [y.unique().item() for y in results] == [1, 3, 5, 7, 13, 16, 19]
    assert [len(y) for y in results] == [1] * 6 + [2]


@pytest.mark.gpu
def test_arrays_of_three_libraries_on_their_own_streams_meet_in_one_call():
    import cupy
    import torch

    affine = ptxrun.load(AFFINE).affine
    y = cupy.zeros(1000, "f4")
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        for turn in range(2):
            x = torch.zeros(1000, device="cuda")
            torch.cuda._sleep(100_000_000)
            affine(x.add_(turn), y, 2, 1, 1000, threads=1000, block=256)
            assert y.get().tolist() == [2 * turn + 1] * 1000
    with pytest.raises(ptxrun.InvalidError, match="argument 2 is read-only"):
        affine(y, on_gpu("jax", X), 2, 1, 1000, threads=1000, block=256)


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["torch", "jax"])
@pytest.mark.parametrize(
    ("name", "kind"), [("bfloat16", "bf16"), ("float8_e4m3fn", "f8e4m3"), ("float8_e5m2", "f8e5m2")]
)
def test_narrow_floats_go_in_and_come_out(library, name, kind):
    x = on_gpu(library, X[:8])
    x = x.to(getattr(sys.modules["torch"], name)) if library == "torch" else x.astype(name)
    spec = {"modules": {}, "buffers": {"x": {}, "y": {"type": kind, "shape": 8}}, "steps": [{"copy": "x", "to": "y"}]}
    y = ptxrun.run(spec | {"expect": {"y": {"formula": "i"}}}, inputs={"x": x}).arrays["y"]
    assert (y.dtype, [float(each) for each in y]) == (x.dtype, list(range(8)))


@pytest.mark.gpu
def test_views_are_used_in_place_or_refused_and_a_graph_can_capture_calls():
    import torch

    affine, x = ptxrun.load(AFFINE).affine, torch.ones(4, 250, device="cuda", requires_grad=True)
    y = torch.zeros(4, 250, device="cuda")
    affine(x[1], y[2], 2, 1, 250, threads=250, block=64)
    assert y.sum(1).tolist() == [0, 0, 750, 0]
    with pytest.raises(ptxrun.InvalidError, match="argument 2 is strided"):
        affine(x, y.T, 2, 1, 250, threads=250, block=64)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        affine(y[0], y[1], 1, 5, 250, threads=250, block=64)
    graph.replay()
    assert y.sum(1).tolist() == [0, 1250, 750, 0]


@pytest.mark.gpu
def test_machine_code_takes_a_read_only_array_once_it_is_declared():
    affine, x, y = ptxrun.load(ROOT / "ptx/affine_sm90.cubin").affine, on_gpu("jax", X), on_gpu("cupy", X)
    with pytest.raises(ptxrun.InvalidError, match="argument 1 is read-only"):
        affine(x, y, 2.0, 1.0, 1000, threads=1000, block=256)
    affine(ptxrun.In(x), y, 2.0, 1.0, 1000, threads=1000, block=256)
    np.testing.assert_array_equal(y.get(), 2 * X + 1)
