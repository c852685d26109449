"""Real programs under `ptxrun capture`. These need nvcc, PyTorch, Triton, CuPy and JAX beside the GPU."""

import json
import os
import re
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import ROOT, TIME_LIMIT_S

pytestmark = pytest.mark.gpu

PROGRAMS = ROOT / "tests/capture/programs"


@dataclass
class Captured:
    result: subprocess.CompletedProcess
    record: dict
    folder: Path

    @property
    def spec(self):
        return self.folder / "spec.json"

    def warnings(self):
        return [each["message"] for each in self.record["diagnostics"] if each["severity"] == "warning"]


def run(words, **environment):
    return subprocess.run(
        list(map(str, words)),
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=TIME_LIMIT_S,
        check=False,
    )


@pytest.fixture
def command(tmp_path):
    def command_for(program, *arguments):
        if program.endswith(".py"):
            return [sys.executable, PROGRAMS / program, *arguments]
        built = tmp_path / Path(program).stem
        if not built.exists():
            subprocess.run(["nvcc", "-arch=sm_90", PROGRAMS / program, "-lcuda", "-o", built], check=True)
        return [built, *arguments]

    return command_for


@pytest.fixture
def capture(ptxrun, tmp_path):
    def capture_of(words, *flags, **environment):
        folder, record = tmp_path / "made", tmp_path / "capture.json"
        result = run(
            [ptxrun.program, "capture", "-o", folder, "--json", record, "--keep-calls", "-v", *flags, "--", *words],
            **environment,
        )
        print(result.stderr)
        moved = folder.rename(tmp_path / "moved") if folder.exists() else folder
        return Captured(result, json.loads(record.read_text()), moved)

    return capture_of


def on_simulator(ptxrun, spec):
    result = ptxrun.command(spec, "--device", "cpu")
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("words", "has_ptx"),
    [
        ("linked_list.cu", True),
        ("pipeline.cu pointers", True),
        ("pipeline.cu indices", True),
        ("pipeline.cu serial", True),
        ("tiles.cu", True),
        ("hopper.cu", True),
        ("forked_graph.cu", True),
        ("transformer.py", False),
        ("jax_function.py", False),
        ("torch_graph.py", False),
        ("batched_solver.py", False),
        ("recurrent.py", False),
    ],
)
def test_a_whole_run_replays_and_the_program_is_unchanged(ptxrun, command, capture, words, has_ptx):
    program = command(*words.split())
    captured = capture(program)
    assert (captured.result.returncode, captured.result.stdout) == (0, run(program).stdout)
    assert [warning for warning in captured.warnings() if "cuLaunchHostFunc" not in warning] == []
    ptxrun(captured.spec).assert_passed()
    ptxrun(captured.spec, "--mode", "auto").assert_passed()
    if has_ptx:
        on_simulator(ptxrun, captured.spec)


def test_tensors_are_found_in_expandable_segments(ptxrun, command, capture):
    captured = capture(
        command("transformer.py"), "--kernel", "layer_norm", PYTORCH_CUDA_ALLOC_CONF="expandable_segments:True"
    )
    assert captured.record["captured"][0]["buffers"] > 4
    assert max(file.stat().st_size for file in (captured.folder / "data").iterdir()) < 1 << 20
    ptxrun(captured.spec).assert_passed()


def test_a_forgotten_wait_is_a_possible_race(command, capture):
    (warning,) = capture(command("pipeline.cu", "racing")).warnings()
    assert re.search(r"possible race.*'upload'.*'twice'", warning)


def test_each_child_process_gets_a_spec(ptxrun, command, capture):
    captured = capture(command("cupy_children.py"), CUPY_COMPILE_WITH_PTX="1")
    assert captured.result.stdout == "total 14850\ntotal 134550\n"
    for spec in (captured.spec, captured.folder / "process_2/spec.json"):
        ptxrun(spec).assert_passed()
        on_simulator(ptxrun, spec)


def test_an_edited_triton_kernel_is_compared_with_the_original(ptxrun, command, capture, tmp_path):
    captured = capture(command("triton_softmax.py"), "--kernel", "^softmax$", "--skip", 2, "--count", 1)
    assert captured.record["captured"][0]["launches"] == 1
    edited, bug = tmp_path / "edited.ptx", tmp_path / "bug.ptx"
    assert run(command("triton_softmax.py", edited, bug)).returncode == 0
    outcome = ptxrun(captured.spec, edited, verb="compare", rtol=1e-5)
    outcome.assert_status(0, "ok")
    outcome = ptxrun(captured.spec, bug, verb="compare")
    assert [result.get("verdict") for result in outcome.record["results"]][1] == "wrong"


def test_machine_code_whose_output_already_held_its_result_is_still_checked(ptxrun, command, capture):
    captured = capture(command("triton_softmax.py"), "--kernel", "tanh", "--skip", 1, "--count", 1)
    assert captured.record["captured"][0]["checks"] == 1
    ptxrun(captured.spec).assert_passed()


def test_a_region_of_python_is_captured_after_a_warm_up(ptxrun, command, tmp_path):
    library = ptxrun.program.with_name("libptxrun.so.0")
    result = run(
        command("region.py", tmp_path / "made"), PTXRUN_LIBRARY=str(library), PYTHONPATH=str(ROOT / "host/api/python")
    )
    assert result.stdout.startswith(str(tmp_path / "made/spec.json")), result.stderr
    assert "warning" not in result.stderr
    outcome = ptxrun(tmp_path / "made/spec.json")
    outcome.assert_passed()
    assert len(outcome.operations("launch")) == 2


def test_the_list_has_counts_and_times(ptxrun, command, tmp_path):
    result = run(
        [ptxrun.program, "capture", "--list", "--json", tmp_path / "list.json", "--", *command("awkward.cu", "many")]
    )
    launched = json.loads((tmp_path / "list.json").read_text())["launched"]
    assert [(each["name"], each["launches"]) for each in launched] == [
        ("bump(int*, long long)", 100_002),
        ("negate(int*)", 1),
    ]
    assert launched[0]["total_us"] > 1000 * launched[1]["total_us"] > 0
    assert "100,002" in result.stdout


@pytest.mark.parametrize(
    ("way", "flags", "phrase"),
    [
        ("waits", ["--timeout", 1], "stopped after 2 operations: the GPU was still busy"),
        ("calls", [], "cuLaunchHostFunc are left out"),
        ("waits", ["--max-size", 300], "would pass the limit"),
    ],
)
def test_what_is_left_out_is_named_and_the_rest_replays(ptxrun, command, capture, way, flags, phrase):
    program = command("awkward.cu", way)
    captured = capture(program, *flags)
    assert (captured.result.returncode, captured.result.stdout) == (0, run(program).stdout)
    assert any(phrase in warning for warning in captured.warnings())
    assert phrase in captured.spec.read_text()
    ptxrun(captured.spec).assert_passed()


def test_a_launch_that_faults_is_captured(ptxrun, command, capture):
    captured = capture(command("awkward.cu", "faults"))
    assert captured.result.returncode == 2
    assert "illegal memory access" in captured.result.stderr.splitlines()[0]
    ptxrun(captured.spec).assert_status(3, "fault")


def test_without_cupti_the_program_runs_and_the_remedy_is_named(command, capture):
    captured = capture(command("awkward.cu", "calls"), PTXRUN_CUPTI="/nowhere/libcupti.so")
    assert (captured.result.returncode, captured.result.stdout[:8]) == (4, "checksum")
    assert "PTXRUN_CUPTI" in captured.warnings()[0]


def test_a_signal_reaches_the_program_and_the_spec_is_still_made(ptxrun, command, tmp_path):
    script = ["sh", "-c", '"$0" calls && exec sleep 20', *command("awkward.cu")]
    with subprocess.Popen(
        [ptxrun.program, "capture", "-o", tmp_path / "made", "--", *script], stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait(15) == -signal.SIGTERM
    ptxrun(tmp_path / "made/spec.json").assert_passed()
