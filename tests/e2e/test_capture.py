"""Specs from saved traces of calls, and `ptxrun capture` with no GPU. test_capture_gpu.py has real programs."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from harness import ROOT

pytestmark = [pytest.mark.simulator, pytest.mark.linux]

TRACES = ROOT / "tests/capture/traces"


@pytest.fixture(autouse=True)
def _no_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


class Made:
    def __init__(self, ptxrun, trace, *flags):
        self.folder = ptxrun.scratch / "made"
        self.result = ptxrun.command("capture", "--from", trace, "-o", self.folder, "--json", "-", *flags)
        self.record = json.loads(self.result.stdout)
        self.path = self.folder / "spec.json"

    @property
    def spec(self):
        return json.loads("\n".join(line.partition("//")[0] for line in self.path.read_text().splitlines()))

    def launches(self):
        return [step for step in self.spec["steps"] if "launch" in step]


def copy_of(name, tmp_path):
    return shutil.copytree(TRACES / name, tmp_path / "trace")


@pytest.mark.parametrize("trace", sorted(path.name for path in TRACES.iterdir()))
def test_a_spec_passes_from_another_folder_with_no_warning(ptxrun, tmp_path, trace):
    made = Made(ptxrun, TRACES / trace)
    assert made.record["captured"][0]["replay"] == "ok"
    assert ("warning" in made.result.stderr) == (trace == "racing")
    moved = made.folder.rename(tmp_path / "else where")
    assert {path.name for path in moved.iterdir()} == {"spec.json", "modules", "data"}
    for mode in ("streams", "auto"):
        ptxrun(moved / "spec.json", "--strict", "--mode", mode).assert_passed()


def test_the_waits_are_the_programs_own(ptxrun):
    outcome = ptxrun(Made(ptxrun, TRACES / "pointers").path)
    assert outcome.waits() == [[], [0], [], [], [3], [], [], [6], [], [], [9], []]
    assert [each["stream"] for each in outcome.record["operations"][:3]] == ["stream_1", "stream_2", "stream_2"]


def test_chunks_on_one_stream_do_not_depend_on_each_other(ptxrun):
    made = Made(ptxrun, TRACES / "serial")
    assert made.launches()[1]["args"] == ["twice_arg0[512:1024]", "twice_arg1[512:1024]", 0]
    assert len({each["stream"] for each in ptxrun(made.path, "--mode", "auto").record["operations"]}) >= 3


def test_a_kernel_that_takes_an_index_reaches_only_its_own_chunk(ptxrun):
    made = Made(ptxrun, TRACES / "indices")
    assert made.launches()[2]["touches"] == [{"in": "twice_arg0[1024:1536]"}, {"inout": "twice_arg1[1024:1536]"}]
    assert not any(ptxrun(made.path).waits())


def test_a_forgotten_wait_is_a_possible_race(ptxrun):
    made = Made(ptxrun, TRACES / "racing", "--strict")
    assert made.result.returncode == 1
    assert "nothing orders 'upload' (operation 1) and 'twice' (operation 2)" in made.path.read_text()


def test_a_graph_keeps_its_branches_and_its_update(ptxrun):
    scales = [step for step in Made(ptxrun, TRACES / "forked_graph").launches() if step["launch"] == "scale"]
    assert [(step["stream"], step["args"][2]) for step in scales] == [
        ("stream_1", 2),
        ("stream_2", 3),
        ("stream_1", 2),
        ("stream_2", 5),
    ]


def test_hoppers_launches_keep_their_kinds(ptxrun):
    tile, cluster, cooperative = Made(ptxrun, TRACES / "hopper").launches()
    assert tile["args"][0] == {
        "tensor_map": "load_tile_arg0",
        "shape": [32, 40],
        "box": [8, 16],
        "strides": [48],
        "l2_promotion": 128,
    }
    assert (cluster["cluster"], cluster["shared"], cooperative["cooperative"]) == (2, 60 << 10, True)


def test_a_triton_kernel_has_its_names_and_an_output_that_must_be_written(ptxrun, tmp_path):
    made = Made(ptxrun, TRACES / "triton_softmax")
    assert made.spec["buffers"]["out"] == {"type": "f32", "shape": [1024]}
    assert made.spec["expect"]["out"]["where"] == "i < 1000"
    rows = np.load(made.folder / made.spec["expect"]["out"]["file"])[:1000].reshape(10, 100)
    np.testing.assert_allclose(rows.sum(axis=1), 1, rtol=1e-5)
    ptx = (made.folder / "modules/softmax.ptx").read_text()
    (tmp_path / "idle.ptx").write_text("".join(line for line in ptx.splitlines(True) if "st.global" not in line))
    results = ptxrun(made.path, tmp_path / "idle.ptx", verb="compare").record["results"]
    assert results[1]["verdict"] == "wrong"


@pytest.mark.parametrize(
    ("addresses", "where"),
    [([*range(0, 400, 8), 800], "i >= 100 && i < 200 || i >= 202 && i < 1000"), (range(0, 4000, 8), None)],
)
def test_addresses_in_a_result_are_not_checked_even_if_that_leaves_nothing(ptxrun, tmp_path, addresses, where):
    calls = copy_of("triton_softmax", tmp_path) / "calls.jsonl"
    change = {"operation": 0, "block": 0, "begin": 0, "end": 4000, "data": 0, "address_offsets": list(addresses)}
    calls.write_text(calls.read_text() + json.dumps({"change": change}) + "\n")
    made = Made(ptxrun, calls.parent)
    assert made.record["captured"][0]["replay"] == "ok"
    assert made.spec["expect"].get("out", {}).get("where") == where


def test_a_result_that_no_replay_gives_is_not_hidden(ptxrun, tmp_path):
    trace = copy_of("pointers", tmp_path)
    lines = [json.loads(line) for line in (trace / "calls.jsonl").read_text().splitlines()]
    with (trace / "data.bin").open("r+b") as data:
        data.seek([line for line in lines if "operation" in line][-1]["operation"]["transfer"]["data"])
        data.write(b"\x07")
    made = Made(ptxrun, trace)
    assert "the spec fails: a replay does not give the program's results in twice_arg1_out" in made.result.stderr
    ptxrun(made.path).assert_status(1, "mismatch")


@pytest.mark.parametrize("trace", ["pointers", "linked_list"])
def test_a_program_that_is_killed_leaves_a_spec_that_passes(ptxrun, tmp_path, trace):
    folder = copy_of(trace, tmp_path)
    text = (folder / "calls.jsonl").read_text()
    (folder / "calls.jsonl").write_text(text[:-20])
    ptxrun(Made(ptxrun, folder).path).assert_passed()


@pytest.mark.parametrize(
    ("file", "old", "new", "phrase"),
    [
        ("calls.jsonl", b'{"stream"', b"{stream", "line 2 of"),
        ("calls.jsonl", b'"block":1,"offset"', b'"block":99,"offset"', "lacks block 99"),
        ("calls.jsonl", b"_Z5twice", b"_Z5other", "lacks it"),
    ],
)
def test_a_damaged_trace_is_refused_and_leaves_nothing(ptxrun, tmp_path, file, old, new, phrase):
    trace = copy_of("pointers", tmp_path)
    (trace / file).write_bytes((trace / file).read_bytes().replace(old, new))
    made = Made(ptxrun, trace)
    assert made.result.returncode == 2
    assert phrase in made.result.stderr
    assert not made.folder.exists()


def test_a_folder_with_files_in_it_is_kept_unless_forced(ptxrun, tmp_path):
    (tmp_path / "made").mkdir()
    (tmp_path / "made/spec.json").write_text("mine")
    (tmp_path / "made/notes.txt").write_text("mine too")
    made = Made(ptxrun, TRACES / "pointers")
    assert (made.result.returncode, made.path.read_text()) == (2, "mine")
    ptxrun(Made(ptxrun, TRACES / "pointers", "--force").path).assert_passed()
    assert (tmp_path / "made/notes.txt").read_text() == "mine too"


@pytest.mark.parametrize(
    ("words", "code", "phrase"),
    [
        (["--", "touch", "ran"], 4, "install an NVIDIA driver for CUDA 12.5 or later, and CUPTI"),
        (["--kernel", "(", "--", "touch", "ran"], 2, "is not a regular expression"),
        (["--max-size", "1 lot", "--", "touch", "ran"], 2, "takes a size"),
        (["--kernal", "k", "--", "touch", "ran"], 2, "--kernel"),
        ([], 2, "no program is given"),
    ],
)
def test_what_cannot_work_is_refused_before_the_program_runs(ptxrun, tmp_path, words, code, phrase):
    result = subprocess.run(
        [ptxrun.program, "capture", "-o", "made", *words], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert (result.returncode, list(tmp_path.iterdir())) == (code, [])
    assert phrase in result.stderr


@pytest.mark.parametrize(("script", "code"), [("exit 7", 7), ("kill -SEGV $$", -11), ("true", 2)])
def test_the_programs_streams_and_status_are_passed_through(ptxrun, tmp_path, script, code):
    driver = {
        "PTXRUN_DRIVER": str(ptxrun.program.with_name("libsimulated_cuda.so")),
        "FAILING_CALL": "0",
        "CALL_TALLY": str(tmp_path / "tally"),
    }
    words = [
        ptxrun.program,
        "capture",
        "-o",
        tmp_path / "made",
        "--",
        "sh",
        "-c",
        f'cat; echo "$1"; {script}',
        "sh",
        "--json=",
    ]
    result = subprocess.run(words, input="in\n", env=os.environ | driver, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (code, "in\n--json=\n")
    assert "no work on a GPU was seen" in result.stderr
