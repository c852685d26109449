#!/usr/bin/env python3
"""Measures what launch_specs/pipeline.json gains from chunks, once its compute takes as long as its copies."""

import argparse
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

from driving import Record, make_parser, run_example

BYTES_PER_ELEMENT = 4
BALANCE_TOLERANCE = 0.03
BALANCE_ATTEMPTS = 6


@dataclass(frozen=True)
class Pipeline:
    program: Path
    device: str
    elements: int

    def run(self, chunks: int, rounds: int) -> Record:
        params = {"n": self.elements, "chunks": chunks, "rounds": rounds}
        return run_example(self.program, "pipeline", params, "--device", self.device)


def busy_ms(record: Record, kind: str) -> float:
    return float(sum(step["duration_us"] for step in record["operations"] if step["kind"] == kind)) / 1000


def balance(pipeline: Pipeline, rounds: int) -> int:
    """The rounds at which the kernel takes as long as the mean of the two copies."""
    for _ in range(BALANCE_ATTEMPTS):
        record = pipeline.run(1, rounds)
        upload, compute, download = (busy_ms(record, kind) for kind in ("upload", "launch", "download"))
        print(f"rounds {rounds}: upload {upload:.2f} ms, compute {compute:.2f} ms, download {download:.2f} ms")
        shortfall = (upload + download) / 2 / compute
        if abs(shortfall - 1) <= BALANCE_TOLERANCE:
            return rounds
        rounds = max(1, round(rounds * shortfall))
    print(f"warning: compute and copies did not settle within {BALANCE_TOLERANCE:.0%}", file=sys.stderr)
    return rounds


def print_median(label: str, records: list[Record]) -> float:
    totals = [float(record["total_us"]) / 1000 for record in records]
    median = statistics.median(totals)
    print(f"{label}: median {median:.2f} ms of {len(totals)} runs ({min(totals):.2f} to {max(totals):.2f})")
    return median


def parse_arguments() -> argparse.Namespace:
    parser = make_parser(__doc__)
    parser.add_argument("--mib", type=int, default=1024, help="size of the array")
    parser.add_argument("--chunks", type=int, default=16, help="chunks to compare with one")
    parser.add_argument("--rounds", type=int, default=2000, help="first guess at the balance")
    parser.add_argument("--runs", type=int, default=5, help="runs of each")
    arguments = parser.parse_args()
    if min(arguments.mib, arguments.chunks, arguments.rounds, arguments.runs) < 1:
        parser.error("--mib, --chunks, --rounds and --runs must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    pipeline = Pipeline(arguments.ptxrun, arguments.device, arguments.mib * 2**20 // BYTES_PER_ELEMENT)
    rounds = balance(pipeline, arguments.rounds)
    whole, chunked = [], []
    # They take turns, so that a drift in the machine's speed reaches both.
    for _ in range(arguments.runs):
        whole.append(pipeline.run(1, rounds))
        chunked.append(pipeline.run(arguments.chunks, rounds))
    device = whole[0]["device"]
    print(f"{device['name']} ({device['kind']}), {arguments.mib} MiB, {rounds} rounds")
    ratio = print_median("1 chunk", whole) / print_median(f"{arguments.chunks} chunks", chunked)
    print(f"ratio: {ratio:.2f}")


if __name__ == "__main__":
    main()
