"""Files that NumPy wrote read right, and NumPy reads ours."""

import numpy as np
import pytest
from harness import example

pytestmark = pytest.mark.simulator

NATIVE = {"bool": "?", "f16": "f2", "f32": "f4", "f64": "f8", "c64": "c8", "c128": "c16"}
NATIVE |= {f"{sign}{8 * size}": f"{sign}{size}" for sign in "iu" for size in (1, 2, 4, 8)}
# NumPy lacks these, so they are given as the bits of 0, 1, -2, 0.5, 3 and -0.75.
SMALL_FLOAT_VALUES = [[0, 1, -2], [0.5, 3, -0.75]]
SMALL_FLOATS = {
    "bf16": np.array([[0, 0x3F80, 0xC000], [0x3F00, 0x4040, 0xBF40]], "u2").view("V2"),
    "f8e4m3": np.array([[0, 0x38, 0xC0], [0x30, 0x44, 0xB4]], "u1").view("V1"),
    "f8e5m2": np.array([[0, 0x3C, 0xC0], [0x38, 0x42, 0xBA]], "u1").view("V1"),
}


def sample(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        return np.array([[0, 1, np.iinfo(dtype).min], [np.iinfo(dtype).max, 100, 7]], dtype)
    values = np.array([[0, 1, -2.5], [0.1, 0, 1000]])
    return (values + 1j * values[::-1] if dtype.kind == "c" else values).astype(dtype)


def listed(array):
    if array.dtype.kind == "c":
        return [{"re": value.real, "im": value.imag} for value in array.ravel().tolist()]
    return array.ravel().tolist()


def spec_with(**buffers):
    """Passes each buffer through the device and writes it."""
    steps = [{"download": name} for name in buffers]
    outputs = {name: f"{name}.npy" for name in buffers}
    return {"modules": example("add")["modules"], "buffers": buffers, "steps": steps, "outputs": outputs}


def saved(folder, name, array, version=None):
    with (folder / f"{name}.npy").open("wb") as file:
        np.lib.format.write_array(file, array, version)
    return {"file": file.name}


def assert_same(got, want):
    assert (got.dtype, got.shape, got.tobytes()) == (want.dtype, want.shape, want.tobytes())


@pytest.mark.parametrize("name", [*NATIVE, *SMALL_FLOATS])
def test_every_type_in_both_directions(ptxrun, tmp_path, name):
    array = sample(NATIVE[name]) if name in NATIVE else SMALL_FLOATS[name]
    values = listed(array) if name in NATIVE else SMALL_FLOAT_VALUES
    forms = {"plain": array, "fortran": np.asfortranarray(array)}
    if name in NATIVE:
        forms["big_endian"] = array.astype(array.dtype.newbyteorder(">"))
    buffers = {form: saved(tmp_path, form, data) | {"type": name} for form, data in forms.items()}
    spec = spec_with(**buffers, ours={"type": name, "shape": [2, 3], "values": values})
    outcome = ptxrun(spec | {"expect": {form: {"values": values} for form in forms}})
    outcome.assert_passed()
    for buffer in spec["buffers"]:
        assert_same(outcome.array(buffer), array)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)], ids=str)
def test_every_version_and_shape(ptxrun, tmp_path, version):
    arrays = {"scalar": np.array(2.5), "empty": np.zeros((0, 3), "i2"), "turned": np.arange(24).reshape(2, 3, 4).T}
    outcome = ptxrun(spec_with(**{name: saved(tmp_path, name, array, version) for name, array in arrays.items()}))
    outcome.assert_status(0, "ok")
    for name, array in arrays.items():
        assert_same(outcome.array(name), array)


def test_float64_for_f32_needs_cast(ptxrun, tmp_path):
    buffer = saved(tmp_path, "x", sample("f8")) | {"type": "f32"}
    ptxrun(spec_with(x=buffer)).assert_refused("cast")
    assert_same(ptxrun(spec_with(x=buffer | {"cast": True})).array("x"), sample("f4"))


@pytest.mark.parametrize(
    ("write", "phrase"),
    [
        (lambda file: (np.save(file, np.arange(100)), file.truncate(200)), "truncated"),
        (lambda file: np.save(file, np.array([{}, None])), "pickle"),
        (lambda file: np.savez(file, x=np.arange(3)), ".npz"),
        (lambda file: file.write(b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"), "LFS"),
    ],
)
def test_a_file_that_holds_no_array_says_what_it_is(ptxrun, tmp_path, write, phrase):
    with (tmp_path / "x.npy").open("wb") as file:
        write(file)
    outcome = ptxrun(spec_with(x={"file": file.name}))
    outcome.assert_status(2, "invalid")
    assert phrase in outcome.said("error").replace(file.name, "")


@pytest.mark.parametrize("options", [{}, {"delimiter": ","}, {"delimiter": "\t", "header": "a b c", "newline": "\r\n"}])
def test_text_in_both_directions(ptxrun, tmp_path, options):
    array = sample("f8")
    np.savetxt(tmp_path / "x.txt", array, **options)
    outcome = ptxrun(spec_with(x={"file": str(tmp_path / "x.txt"), "type": "f64"}) | {"outputs": {"x": "x.csv"}})
    outcome.assert_status(0, "ok")
    assert_same(np.loadtxt(outcome.out / "x.csv", delimiter=","), array)


@pytest.mark.parametrize("dtype", ["u1", "c16"])
def test_a_large_array_passes_through_the_device_unchanged(ptxrun, tmp_path, dtype):
    x = np.random.default_rng(1).integers(0, 256, (21 << 20) // np.dtype(dtype).itemsize + 3).astype(dtype)
    np.save(tmp_path / "x.npy", x)
    buffers = {"x": {"file": str(tmp_path / "x.npy")}, "y": {"type": x.dtype.name, "shape": ["len(x)"]}}
    steps = [{"copy": "x", "to": "y"}]
    outcome = ptxrun({"modules": {}, "buffers": buffers, "steps": steps, "outputs": {"x": "x.bin", "y": "y.npy"}})
    assert np.array_equal(outcome.array("y"), x)
    assert (outcome.out / "x.bin").read_bytes() == x.tobytes()
