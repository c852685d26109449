"""Kernel Tuner's side of tuning.py. Usage: gemm SPACE_AS_JSON, or replay TRIALS SEEDS <TABLE.csv"""

import contextlib
import csv
import io
import json
import math
import random
import statistics
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import kernel_tuner
import numpy as np

STRATEGIES = ["genetic_algorithm", "diff_evo", "pso", "simulated_annealing", "dual_annealing", "greedy_ils", "mls"]
STRATEGIES += ["greedy_mls", "firefly_algorithm", "hybrid_vndx", "adaptive_tabu_greywolf", "bayes_opt"]


def gemm(space: dict[str, list[int]]) -> None:
    n = 2048
    a, b = np.random.default_rng(0).random((2, n, n), np.float32)
    start = time.perf_counter()
    results, _ = kernel_tuner.tune_kernel(
        "gemm",
        Path(__file__).with_name("spaces").joinpath("gemm.cu").read_text(),
        (n, n),
        [a, b, np.zeros_like(a), np.int32(n)],
        space,
        grid_div_x=["block_size_x", "tile_x"],
        grid_div_y=["block_size_y", "tile_y"],
        answer=[None, None, a @ b, None],
        atol=0.05,
        lang="cupy",
        quiet=True,
    )
    best = min(results, key=lambda each: each["time"])
    print(json.dumps({"seconds": time.perf_counter() - start, "best": {param: int(best[param]) for param in space}}))


def replay(trials: int, seeds: int) -> None:
    # It would complain of the stand-in kernel at each seed.
    warnings.simplefilter("ignore", UserWarning)
    (*names, _), *rows = csv.reader(sys.stdin)
    times = {tuple(map(int, row[:-1])): float(row[-1] or "inf") for row in rows}
    space = {name: sorted({point[axis] for point in times}) for axis, name in enumerate(names)}
    costs = dict.fromkeys(("compile_time", "verification_time", "benchmark_time", "strategy_time", "framework_time"), 0)
    entries = {
        ",".join(map(str, point)): dict(zip(names, point, strict=True))
        | costs
        | {"time": value if math.isfinite(value) else "CompilationFailedConfig"}
        for point, value in times.items()
    }
    header = {"device_name": "table", "kernel_name": "k", "problem_size": 1, "objective": "time"}

    def is_listed(*point: Any) -> bool:
        return (tuple(point[0][name] for name in names) if isinstance(point[0], dict) else point) in times

    def best_found(cache: str, strategy: str, seed: int) -> float:
        random.seed(seed)
        np.random.seed(seed)
        search = {"strategy": strategy, "strategy_options": {"max_fevals": trials}, "restrictions": is_listed}
        with contextlib.redirect_stdout(io.StringIO()):
            results, _ = kernel_tuner.tune_kernel(
                "k", "__global__ void k() {}", 1, [], space, cache=cache, simulation_mode=True, quiet=True, **search
            )
        return float(min(each["time"] for each in results if isinstance(each["time"], float)))

    with tempfile.NamedTemporaryFile("w", suffix=".json") as cache:
        json.dump(header | {"tune_params_keys": names, "tune_params": space, "cache": entries}, cache)
        cache.flush()
        for strategy in STRATEGIES:
            found = [min(times.values()) / best_found(cache.name, strategy, seed) for seed in range(seeds)]
            print(f"Kernel Tuner's {strategy} {statistics.mean(found):.4f}", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "gemm":
        gemm(json.loads(sys.argv[2]))
    else:
        replay(*map(int, sys.argv[2:]))
