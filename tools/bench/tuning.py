#!/usr/bin/env python3
"""Measures `sweep` on the kernels in tools/bench/spaces. All but `replay` need a GPU.

race: beside Kernel Tuner, from cold caches. watch: from saving a source to its verdict.
tables: times each space in full, and saves its table. replay: both programs' searches on the saved tables.
"""

import argparse
import csv
import gzip
import io
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from driving import ROOT, Record, make_parser, output_of, watching

FOLDER = ROOT / "tools/bench/spaces"
KERNEL_TUNER = [sys.executable, str(Path(__file__).with_name("kernel_tuner_peer.py"))]

Space = dict[str, list[int]]

TILES = [1, 2, 4, 8]
SPACES: dict[str, tuple[Space, list[str]]] = {
    "gemm": (
        {"block_size_x": [8, 16, 32], "block_size_y": [8, 16, 32], "tile_x": TILES, "tile_y": TILES}
        | {"depth": [4, 8, 16, 32], "padding": [0, 4], "strided": [0, 1]},
        ["--set=n=1024", "--where=depth * (block_size_x * tile_x + block_size_y * tile_y + padding) <= 12288"],
    ),
    "convolution": (
        {"block_x": [16, 32, 48, 64, 96, 128, 256], "block_y": [1, 2, 4, 8, 16], "tile_x": [1, 2, 3, 4]}
        | {"tile_y": [1, 2, 3, 4, 6, 8], "staged": [0, 1], "read_only": [0, 1]},
        [
            "--where=block_x * block_y <= 1024",
            "--where=staged * (block_x * tile_x + 6) * (block_y * tile_y + 6) <= 12288",
        ],
    ),
    "potential": (
        {"block": [32, 64, 96, 128, 160, 192, 256, 320, 384, 512, 768, 1024], "splits": [1, 2, 4, 8, 16]}
        | {"points": [1, 2, 3, 4, 6], "unrolled": [1, 2, 4, 8], "staged": [0, 1]},
        [],
    ),
}
RACED: Space = {"block_size_x": [8, 16, 32], "block_size_y": [8, 16], "tile_x": TILES[1:], "tile_y": TILES[1:]}
RACED |= {"depth": [8, 16], "padding": [4], "strided": [0]}


def sweep(options: argparse.Namespace, name: str, space: Space, *flags: str) -> tuple[Record, float]:
    """The record of a sweep from cold caches, and its seconds."""
    lists = [f"--set={param}={','.join(map(str, values))}" for param, values in space.items()]
    command = [str(options.ptxrun), "sweep", str(FOLDER / f"{name}.json"), *lists, *flags, "--device", options.device]
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        text = output_of([*command, "--json", "-"], PTXRUN_CACHE=cache, CUDA_CACHE_PATH=cache)
        return json.loads(text), time.perf_counter() - start


def race(options: argparse.Namespace) -> None:
    record, seconds = sweep(options, "gemm", RACED)
    best = min((each for each in record["results"] if each.get("remeasured")), key=lambda each: each["median_us"])
    ours = {param: best["params"][param] for param in RACED}
    print(f"{record['device']['name']}: ptxrun, {len(record['results'])} in {seconds:.2f} s, best {ours}", flush=True)
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        text = output_of([*KERNEL_TUNER, "gemm", json.dumps(RACED)], CUPY_CACHE_DIR=cache, CUDA_CACHE_PATH=cache)
        their_seconds = time.perf_counter() - start
    theirs = json.loads(text.splitlines()[-1])
    print(f"Kernel Tuner, {their_seconds:.2f} s ({theirs['seconds']:.2f} s tuning), best {theirs['best']}")
    both = {param: sorted({ours[param], theirs["best"][param]}) for param in RACED}
    results = sweep(options, "gemm", both, "--repeat", "100")[0]["results"]
    times = [
        next(each["median_us"] for each in results if side.items() <= each["params"].items())
        for side in (ours, theirs["best"])
    ]
    print(f"wall time {seconds / their_seconds:.2f} of its; the two bests take {times[0]:.1f} and {times[1]:.1f} µs")


def watch(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(shutil.copy(ROOT / "ptx/affine.cu", folder))
        text = source.read_text()
        command = [str(options.ptxrun), "compare", "launch_specs/affine.json", str(source), "--device", options.device]
        waits, compiles = [], []
        with watching(command) as next_record:
            next_record()
            for turn in range(5):
                start = time.perf_counter()
                source.write_text(f"{text}__device__ long edit = {time.time_ns()};\n")
                next_record()
                waits.append(time.perf_counter() - start)
                source.with_name("alone.cu").write_text(f"{text}__device__ long edit = {time.time_ns() + turn};\n")
                check = [options.ptxrun, "inspect", source.with_name("alone.cu"), "-v"]
                log = subprocess.run(check, capture_output=True, text=True, check=True).stderr
                compiles.append(int(re.findall(r"compiled .* in (\d+) ms", log)[0]) / 1000)
    print(f"saving to verdict {statistics.median(waits):.3f} s, the compiler {statistics.median(compiles):.3f} s")


def tables(options: argparse.Namespace) -> None:
    for name in options.spaces:
        space, flags = SPACES[name]
        record, seconds = sweep(options, name, space, *flags, "--budget", "0.02")
        table = io.StringIO()
        writer = csv.writer(table, lineterminator="\n")
        writer.writerow([*space, "median_us"])
        for result in record["results"]:
            time_us = f"{result['median_us']:.2f}" if "median_us" in result else ""
            writer.writerow([*(result["params"][param] for param in space), time_us])
        (options.tables / f"{name}.csv.gz").write_bytes(gzip.compress(table.getvalue().encode(), mtime=0))
        print(f"{record['device']['name']}: {name}, {len(record['results'])} in {seconds:.0f} s", flush=True)


def replay(options: argparse.Namespace) -> None:
    for name in options.spaces:
        table = gzip.decompress((options.tables / f"{name}.csv.gz").read_bytes())
        print(f"{name}, {len(table.splitlines()) - 1} combinations", flush=True)
        for program in ([str(options.ptxrun.with_name("search_replay"))], [*KERNEL_TUNER, "replay"]):
            subprocess.run([*program, "200", "50"], input=table, check=True)


def main() -> None:
    parser = make_parser(__doc__)
    tasks = {task.__name__: task for task in (race, watch, tables, replay)}
    parser.add_argument("tasks", nargs="+", choices=tasks)
    parser.add_argument("--spaces", nargs="+", choices=SPACES, default=list(SPACES), help="for tables and replay")
    parser.add_argument("--tables", type=Path, default=FOLDER, help="their folder")
    options = parser.parse_args()
    for task in options.tasks:
        tasks[task](options)


if __name__ == "__main__":
    main()
