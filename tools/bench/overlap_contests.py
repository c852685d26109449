"""The suite's contests on streams: true times, assigned streams, and advice."""

import re
import statistics
from collections.abc import Iterator

from contests import Bench, Row, median_of, recording, reporting
from driving import ROOT, Record, record_of, settings

SCHEDULES = ROOT / "tools/bench/schedules"


def sampled_us(records: list[Record]) -> float:
    return median_of([record["results"][0] for record in records], "median_us")


def against_hand(bench: Bench, work: str, spec: str, params: dict[str, int], by_hand: list[str]) -> Iterator[Row]:
    runs, benches, theirs = bench.in_turns(
        recording(bench.command(spec, *settings(params))),
        recording(bench.command("bench", spec, *settings(params))),
        reporting(by_hand),
    )
    total = median_of(theirs, "total")
    yield Row(f"{work}, `run`", "µs", median_of(runs, "total_us"), "by hand", total, within=0.03)
    yield Row(f"{work}, `bench`", "µs", sampled_us(benches), "by hand", total, within=0.03)
    if "cold" in theirs[0]:
        yield Row("", "µs", sampled_us(benches), "by hand, with L2 flushed", median_of(theirs, "cold"), within=0.03)


def true_times(bench: Bench) -> Iterator[Row]:
    for mib, chunks in ((8, 8), (128, 16), (1024, 64)):
        params = {"n": mib << 18, "chunks": chunks, "rounds": 500}
        by_hand = bench.by_hand("launcher", "pipeline", *params.values(), 15)
        yield from against_hand(bench, f"A pipeline of {mib:,} MiB", "launch_specs/pipeline.json", params, by_hand)
    params = {"kernels": 128, "lanes": 16, "rounds": 4000}
    queues = ["env", f"CUDA_DEVICE_MAX_CONNECTIONS={params['lanes'] + 1}"]
    by_hand = [*queues, *bench.by_hand("launcher", "fork_join", *params.values(), 15)]
    yield from against_hand(bench, "A fork and join", "tools/bench/specs/fork_join.json", params, by_hand)


def block_sizes(bench: Bench) -> Iterator[Row]:
    blocks = [64, 128, 256, 512, 1024]
    sweep = bench.command("sweep", "tools/bench/specs/saxpy.json", "--set", "block=64..1024:*2", "--repeat", 30)
    ours, theirs = bench.in_turns(recording(sweep), reporting(bench.by_hand("launcher", "saxpy", *blocks)))
    for index, block in enumerate(blocks):
        results = [each for record in ours for each in record["results"] if each["index"] == index]
        times = median_of(results, "median_us"), median_of(theirs, str(block))
        yield Row(f"saxpy, {block} threads a block", "µs", times[0], "40 launches", times[1], within=0.015)


def assigned_streams(bench: Bench) -> Iterator[Row]:
    ratios, choosing = [], []
    for folder in sorted(SCHEDULES.iterdir()):
        sides = [("naive", "auto"), ("by_hand", "streams"), ("by_hand", "graph")]
        commands = [bench.command("bench", folder / f"{name}.json", "--mode", mode) for name, mode in sides]
        ours, *theirs = bench.in_turns(*(recording([*command, "--repeat", "30"]) for command in commands))
        best = min(map(sampled_us, theirs))
        ratios.append(sampled_us(ours) / best)
        choosing += [record["schedule"]["choosing_ms"] for record in ours]
        yield Row(f"`{folder.name}` under `--mode auto`", "µs", sampled_us(ours), "the best by hand", best, most=1.03)
    yield Row("Their geometric mean", "%", 100 * statistics.geometric_mean(ratios), "by hand", 100, most=1)
    yield Row("The longest choice of a schedule", "ms", max(choosing), "a second", 1000, most=1)


def scheduling(bench: Bench) -> Iterator[Row]:
    """On the simulator, where nothing is tried, so that only the planning counts."""

    def choosing_ms(rounds: int) -> float:
        sizes = settings({"width": 1, "models": 99, "rounds": rounds})
        spec = str(SCHEDULES / "ensemble/naive.json")
        record = record_of([str(bench.ptxrun), spec, *sizes, "--mode", "auto", "--device", "cpu", "--timer", "total"])
        return float(record["schedule"]["choosing_ms"])

    large, small = map(statistics.median, bench.in_turns(lambda: choosing_ms(1000), lambda: choosing_ms(100)))
    yield Row("Scheduling 100,000 operations", "ms", large, "10,000", small, most=12)


def promised_percent(record: Record, cause: str) -> int:
    texts = " ".join(each["text"] for each in record["overlap"]["advice"] if each["cause"] == cause)
    return int(next(iter(re.findall(r"saves (\d+)%", texts)), 0))


def advice(bench: Bench) -> Iterator[Row]:
    """The part of the time that `run` promises to save, and the part that `bench` then finds saved."""
    stuck = ["launch_specs/false_dependency.json", *settings({"n": 1 << 25, "rounds": 2000})]
    stencil = ["launch_specs/stencil.json", "--set", "iterations=3000"]
    cholesky, ensemble = (f"tools/bench/schedules/{name}/naive.json" for name in ("cholesky", "ensemble"))
    own = "tools/bench/specs/{}.json".format
    cases = [
        ("stream_order", stuck, [*stuck, "--variant", "own_stream"]),
        ("host", stencil, [*stencil, "--mode", "graph"]),
        ("too_few_streams", [cholesky], [cholesky, "--mode", "auto"]),
        ("too_few_streams", [ensemble], [ensemble, "--mode", "auto"]),
        ("reused_buffer", [own("reused_buffer")], [own("reused_buffer"), "--set", "copies=2"]),
        ("wide_slice", [own("open_slices")], [own("open_slices"), "--set", "open=0"]),
        ("wide_slice", [own("flat_columns")], [own("tiled_columns")]),
        ("atomics", [own("float_sums")], [own("declared_sums")]),
    ]
    for cause, spec, followed in cases:
        runs, before, after = bench.in_turns(
            # Only CUPTI's times can prove that the host is the cause.
            recording(bench.command(*spec, *(["--timer", "cupti"] if cause == "host" else []))),
            *(recording(bench.command("bench", *words)) for words in (spec, followed)),
        )
        work = f"Following `{cause}` on `{spec[0].removeprefix('tools/bench/')}`"
        promised = statistics.median(promised_percent(record, cause) for record in runs)
        saved = 100 - 100 * sampled_us(after) / sampled_us(before)
        yield Row(work, "% saved", saved, "the promise", promised, within=0.2)


OVERLAP_CONTESTS = [true_times, block_sizes, assigned_streams, scheduling, advice]
