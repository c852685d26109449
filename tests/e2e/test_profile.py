"""`profile` and `compare --profile`."""

import csv
import json
import os
import shutil
import subprocess

import pytest
from browser import Browser
from counted import METRICS, access_spec, spec_named
from harness import ROOT, example

KERNELS = ROOT / "tests/profile"
SOURCE = (KERNELS / "causes.cu").read_text().splitlines()


def step(kernel, **shape):
    return {"launch": kernel, "grid": "n / 256", "block": 256, "args": ["x", "y", "n"]} | shape


def spec_of(*steps, n=1 << 19):
    buffers = {
        "x": {"type": "f32", "shape": "n", "random": {"uniform": [0, 1]}},
        "y": {"type": "f32", "shape": "n", "fill": 0},
    }
    modules = {"main": str(KERNELS / "causes.ptx")}
    return {"params": {"n": n}, "modules": modules, "buffers": buffers, "steps": list(steps)}


def profile(ptxrun, spec, *flags, **params):
    outcome = ptxrun(spec, *flags, verb="profile", **params)
    outcome.assert_status(0, "ok")
    return outcome


def causes(outcome):
    return [finding["cause"] for finding in outcome.record["findings"]]


@pytest.mark.parametrize(
    ("pair", "cause", "evidence"),
    [
        ("rows", "uncoalesced", "reads 32 sectors a request where 4 would do: threads step by 256 bytes"),
        ("scatter", "uncoalesced", "writes 32 sectors a request where 4 would do"),
        ("transpose", "bank_conflicts", "takes 32 wavefronts of shared memory a request where 1 would do"),
        ("uneven", "divergence", "of a warp's 32 lanes active"),
        ("window", "spills", "uses local memory"),
        ("histogram", "atomics", "atomic updates of one address in y"),
        ("block_sum", "atomics", "97% of its atomic updates share their address"),
        ("decay", "double_precision", "f64 operations"),
    ],
)
def test_a_planted_cause_comes_first_with_its_line_and_its_twin_has_no_finding(ptxrun, pair, cause, evidence):
    slow = profile(ptxrun, spec_of(step(f"{pair}_slow")))
    first = slow.record["findings"][0]
    assert (first["cause"], first["file"]) == (cause, "causes.cu")
    assert SOURCE[first["line"] - 1].endswith(f"// {cause}")
    assert first["text"].startswith(f"causes.cu:{first['line']} ")
    assert evidence in first["text"]
    assert f"{cause}: causes.cu:{first['line']}" in slow.stdout
    assert max(map(len, slow.stdout.splitlines()[1:])) <= 80
    assert causes(profile(ptxrun, spec_of(step(f"{pair}_fast")))) == []


@pytest.mark.parametrize(
    ("shape", "cause", "evidence"),
    [
        ({"grid": 8}, "small_grid", "The grid has 8 blocks"),
        ({"grid": "n / 128", "block": 128, "shared": 100000}, "low_occupancy", "100,000 bytes of shared memory"),
        ({"grid": "n / 16", "block": 16}, "low_occupancy", "Blocks of 16 threads"),
        ({"grid": "n / 64", "block": 64}, "small_blocks", "blocks of 64 threads"),
    ],
)
def test_a_bad_shape_is_blamed_on_no_line(ptxrun, shape, cause, evidence):
    (finding,) = profile(ptxrun, spec_of(step("scale", **shape), n=1 << 22)).record["findings"]
    assert (finding["cause"], finding["line"]) == (cause, 0)
    assert evidence in finding["text"]


@pytest.mark.parametrize(("kernel", "n"), [("scale", 256), ("scale", 1 << 22), ("quads", 1 << 19)])
def test_a_kernel_with_nothing_wrong_gets_no_finding(ptxrun, kernel, n):
    outcome = profile(ptxrun, spec_of(step(kernel), n=n))
    assert outcome.record["findings"] == []
    assert "no findings" in outcome.stdout


@pytest.mark.simulator
@pytest.mark.linux
def test_spills_that_only_ptxas_knows_of_are_found_and_its_absence_is_said(ptxrun, monkeypatch):
    log = "Function properties for squeezed_slow\n 96 bytes stack frame, 180 bytes spill stores\n: Used 32 registers"
    ptxas = ptxrun.scratch / "ptxas"
    ptxas.write_text(f"#!/bin/sh\ncat >&2 <<END\n{log}\nEND\n")
    ptxas.chmod(0o755)
    monkeypatch.setenv("PTXRUN_PTXAS", str(ptxas))
    (finding,) = profile(ptxrun, spec_of(step("squeezed_slow"))).record["findings"]
    assert finding["cause"] == "spills"
    assert "180 bytes" in finding["text"]
    monkeypatch.setenv("PTXRUN_PTXAS", "")
    outcome = profile(ptxrun, spec_of(step("squeezed_slow")))
    assert causes(outcome) == []
    assert "registers and their spills are unknown" in outcome.stdout


def counts_of_access(ptxrun, kernel, where):
    (launch,) = profile(ptxrun, access_spec(where, [kernel])).record["profiles"]
    return launch


LANES = range(32)


@pytest.mark.parametrize(
    ("size", "where", "sectors", "least"),
    [
        (1, LANES, 1, 1),
        (2, [2 * k for k in LANES], 4, 2),
        (4, [k + 1 for k in LANES], 5, 4),
        (4, [7] * 32, 1, 1),
        (4, [64 * k if k % 2 else -1 for k in LANES], 16, 2),
        (8, [31 - k for k in LANES], 8, 8),
        (16, [2 * k for k in LANES], 32, 16),
    ],
)
def test_sectors_of_one_request(ptxrun, size, where, sectors, least):
    launch = counts_of_access(ptxrun, f"load_global_{size}", where)
    (line,) = [each for each in launch["instructions"] if each.get("access", {}).get("buffer") == "from"]
    assert (line["counts"]["sectors"], line["counts"]["least_sectors"]) == (sectors, least)
    assert line["access"]["offsets"] == [size * each if each >= 0 else None for each in where]


@pytest.mark.parametrize(
    ("kernel", "where", "wavefronts", "least"),
    [
        ("load_shared_1", LANES, 1, 1),
        ("load_shared_2", [64 * k for k in LANES], 32, 1),
        ("load_shared_4", [2 * k for k in LANES], 2, 1),
        ("load_shared_4", [33 * k for k in LANES], 1, 1),
        ("load_shared_4", [32 * (k % 3) for k in LANES], 3, 1),
        ("load_shared_8", LANES, 2, 2),
        ("load_shared_8", [k // 2 for k in LANES], 1, 1),
        ("load_shared_8", [k % 16 for k in LANES], 2, 2),
        ("load_shared_16", LANES, 4, 4),
        ("load_shared_16", [0] * 32, 2, 2),
        ("load_shared_16", [8 * k for k in LANES], 32, 4),
        ("store_shared_16", [k if k < 8 else -1 for k in LANES], 1, 1),
        ("load_matrix_16", [9 * k for k in LANES], 4, 4),
        ("load_matrix_16", [4 * k for k in LANES], 16, 4),
        ("copy_async_16", [2 * k for k in LANES], 8, 4),
    ],
)
def test_wavefronts_of_one_request(ptxrun, kernel, where, wavefronts, least):
    counts = counts_of_access(ptxrun, kernel, where)["counts"]
    assert (counts["shared_requests"], counts["wavefronts"], counts["least_wavefronts"]) == (1, wavefronts, least)


NCU = list(csv.DictReader((KERNELS / "ncu.csv").read_text().splitlines()))


@pytest.mark.simulator
@pytest.mark.parametrize("name", dict.fromkeys(row["spec"] for row in NCU))
def test_counts_are_within_2_percent_of_nsight_computes_but_for_those_listed(ptxrun, name):
    listed = (KERNELS / "ncu_differences.txt").read_text().splitlines()
    differing = []
    for launch in profile(ptxrun, spec_named(name, ptxrun.scratch)).record["profiles"]:
        row = next(row for row in NCU if (row["spec"], row["launch"]) == (name, launch["name"]))
        for metric in METRICS:
            if launch["counts"].get(metric, 0) != pytest.approx(int(row[metric]), rel=0.02):
                differing.append([name, launch["name"], metric])
    assert differing == [line.split() for line in listed if line.startswith(f"{name} ")]


@pytest.mark.simulator
def test_a_large_grid_is_sampled_says_so_and_scales_its_counts(ptxrun):
    outcome = profile(ptxrun, example("matmul_f32"), n=1600)
    (launch,) = outcome.record["profiles"]
    assert 0 < launch["counted_blocks"] < launch["blocks"] / 10
    assert launch["counts"]["flops"] == pytest.approx(2 * 1600**3, rel=1e-6)
    assert launch["counts"]["global_requests"] == pytest.approx(1600**2 / 32 * (2 * 1600 + 1), rel=1e-6)
    assert "sampled: " in outcome.stdout
    assert "results were not checked" in outcome.stdout
    assert "time_us" not in launch


def test_wrong_results_fail_a_profile(ptxrun):
    spec = spec_of(step("scale"), n=1024) | {"expect": {"y": {"formula": "3 * x[i]"}}}
    ptxrun(spec, verb="profile").assert_status(1, "mismatch")


@pytest.mark.simulator
def test_a_fault_names_its_line(ptxrun):
    outcome = ptxrun(spec_of(step("count_up", grid=5), n=1024), verb="profile")
    outcome.assert_status(3, "fault")
    assert "y[1024]" in outcome.said("error")
    assert "(from causes.cu:" in outcome.said("error")


def test_a_launch_whose_addresses_an_earlier_one_makes_sees_all_of_them(ptxrun):
    steps = [step("count_up", args=["y", "x", "n"]), step("gather")]
    first, second = profile(ptxrun, spec_of(*steps, n=1 << 24)).record["profiles"]
    assert first["counted_blocks"] < first["blocks"]
    assert second["counts"]["sectors"] == pytest.approx(3 * (1 << 24) / 8)


def test_blocks_that_share_a_queue_are_all_counted(ptxrun):
    (launch,) = profile(ptxrun, spec_of(step("queue", grid=64))).record["profiles"]
    assert launch["counted_blocks"] == 64
    assert launch["counts"]["atomics"] == (1 << 19) // 256 + 64


def test_launches_of_a_loop_are_counted_once_and_weigh_as_many(ptxrun):
    loop = {"for": "k", "count": 100, "steps": [step("decay_slow")]}
    record = profile(ptxrun, spec_of(step("scatter_slow"), loop, n=1 << 16)).record
    assert [(each["kernel"], each["launches"]) for each in record["profiles"]] == [
        ("scatter_slow", 1),
        ("decay_slow", 100),
    ]
    assert [(each["cause"], each["launch"]) for each in record["findings"]] == [
        ("double_precision", 1),
        ("uncoalesced", 0),
    ]


def test_there_are_at_most_three_findings(ptxrun):
    steps = [step(f"{pair}_slow") for pair in ("rows", "transpose", "uneven", "window", "decay")]
    assert len(profile(ptxrun, spec_of(*steps, n=1 << 14)).record["findings"]) == 3


def test_a_spec_with_no_launch_is_refused(ptxrun):
    ptxrun(spec_of({"fill": "y", "value": 1}), verb="profile").assert_refused("no timed launch")


def test_without_the_source_its_lines_are_still_named(ptxrun):
    shutil.copy(KERNELS / "causes.ptx", ptxrun.scratch)
    record = profile(ptxrun, spec_of(step("rows_slow")), "--module", ptxrun.scratch / "causes.ptx", n=4096).record
    assert record["findings"][0]["file"] == "causes.cu"
    assert {line["text"] for line in record["profiles"][0]["source"]} == {""}


def test_compare_says_what_changed_from_each_side_to_the_next(ptxrun):
    outcome = ptxrun(example("matmul_f32"), "--profile", "--atol", "1e-3", verb="compare", n=1536)
    outcome.assert_status(0, "ok")
    naive, tiled, fast = outcome.record["results"]
    assert [each["cause"] for each in naive["findings"]] == ["reloads"]
    assert (tiled["findings"], naive["findings"][0]["file"].endswith("matmul_naive.ptx")) == ([], True)
    assert fast["profiles"][0]["busiest"] == "issue"
    text = " ".join(outcome.stdout.split())
    assert "from naive to tiled: " in text
    assert "15.9 times fewer global requests" in text
    assert "The largest cost was requests to L1 and shared memory, and is now issuing instructions" in text


@pytest.mark.simulator
def test_a_saved_profile_is_shown_as_it_was(ptxrun):
    outcome = profile(ptxrun, spec_of(step("transpose_slow"), n=4096))
    assert ptxrun.command("report", outcome.out / "record.json").stdout == outcome.stdout


@pytest.mark.simulator
@pytest.mark.linux
def test_where_counters_cannot_be_read_one_line_says_so_and_the_rest_is_given(ptxrun):
    (ptxrun.scratch / "spec.json").write_text(json.dumps(spec_of(step("rows_slow"), step("scale"), n=4096)))
    settings = {"PTXRUN_DRIVER": str(ptxrun.program.with_name("libsimulated_cuda.so")), "PTXRUN_CUPTI": "absent.so"}
    settings |= {"FAILING_CALL": "0", "CALL_TALLY": str(ptxrun.scratch / "tally")}
    command = [
        ptxrun.program,
        "profile",
        ptxrun.scratch / "spec.json",
        "--device",
        "gpu",
        "--repeat",
        "3",
        "--json",
        "-",
    ]
    result = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    record = json.loads(result.stdout)
    assert result.stderr.count("the GPU's counters cannot be read") == 1
    assert all(each["time_us"] > 0 and each["counted_blocks"] == 16 for each in record["profiles"])
    assert record["findings"][0]["cause"] == "uncoalesced"


@pytest.mark.gpu
@pytest.mark.alone
def test_a_gpu_gives_a_time_under_the_roof_and_counters_or_their_absence(ptxrun):
    outcome = profile(ptxrun, spec_of(step("scale"), n=1 << 26))
    (launch,) = outcome.record["profiles"]
    least_us = 1e6 * launch["roofline"]["bytes"] / launch["roofline"]["peak_bytes_per_second"]
    assert least_us < launch["time_us"] < 3 * least_us
    if "counters cannot be read" not in outcome.said("note"):
        assert launch["counters"]["dram"] == pytest.approx(100 * least_us / launch["time_us"], rel=0.25)
        assert next(iter(launch["stalls"])) == "long_scoreboard"


# It traps if the launch before it is 20 ms past, as it is once that one has been replayed for its counters.
IMPATIENT = """.version 8.0
.target sm_75
.address_size 64
.visible .entry stamp(.param .u64 at, .param .u64 patience) {
  .reg .b64 %a, %then, %now, %most; .reg .pred %late;
  ld.param.u64 %a, [at]; ld.param.u64 %most, [patience]; ld.u64 %then, [%a];
  mov.u64 %now, %globaltimer; st.u64 [%a], %now;
  sub.u64 %now, %now, %then; setp.gt.u64 %late, %now, %most; setp.ne.and.u64 %late, %most, 0, %late; @%late trap;
}"""


@pytest.mark.gpu
@pytest.mark.alone
def test_a_fault_that_comes_only_under_the_profiler_is_no_verdict_on_the_kernel(ptxrun):
    (ptxrun.scratch / "stamp.ptx").write_text(IMPATIENT)
    steps = [
        {"launch": "stamp", "grid": 1, "block": 1, "shared": 16 * k, "args": ["at", k * 20_000_000]} for k in range(2)
    ]
    buffers = {"at": {"type": "u64", "shape": 1, "fill": 0}}
    outcome = profile(
        ptxrun, {"modules": {"main": str(ptxrun.scratch / "stamp.ptx")}, "buffers": buffers, "steps": steps}
    )
    assert all(each["time_us"] > 0 for each in outcome.record["profiles"])
    if "counters cannot be read" not in outcome.said("note"):
        assert "faulted under CUPTI's profiler" in outcome.said("warning")


@pytest.mark.gpu
def test_machine_code_gets_a_time_and_no_counts(ptxrun):
    outcome = profile(ptxrun, ROOT / "launch_specs/cubin.json")
    assert all(each["time_us"] > 0 and each["counted_blocks"] == 0 for each in outcome.record["profiles"])
    assert "no counts by line" in outcome.said("note")


@pytest.mark.simulator
def test_the_page_shows_source_beside_ptx_and_draws_the_chosen_access(ptxrun):
    hostile = "</script><img src=x onerror=alert(1)>"
    shutil.copy(KERNELS / "causes.ptx", ptxrun.scratch)
    (ptxrun.scratch / "causes.cu").write_text("\n".join(SOURCE).replace("// bank_conflicts", hostile))
    page = ptxrun.scratch / "page.html"
    spec = spec_of(step("transpose_slow"), step("rows_slow"), n=1 << 14)
    profile(ptxrun, spec, "--module", ptxrun.scratch / "causes.ptx", "--html", page)
    browser = Browser(ptxrun.scratch / "browser")
    try:
        browser.open(page)
        assert "32 shaded sectors" in browser.text(".lanes")
        assert browser.count(".roofline polyline") == 1
        browser.click("#profile .callout:last-of-type button")
        assert hostile in browser.text(".listing:first-child .chosen")
        assert "ld.shared.f32" in browser.text(".lanes h3")
        columns = "new Set([...document.querySelectorAll('rect.lane')].map((each) => each.getAttribute('x'))).size"
        assert (browser.count("rect.lane"), browser.evaluate(columns)) == (32, 1)
        browser.click(".listing:last-child tr.counted")
        assert "Choose a line" in browser.text(".lanes")
        assert browser.problems() == []
    finally:
        browser.close()
