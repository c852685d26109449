#!/usr/bin/env python3
"""Runs each overlap example before and after following its advice, and prints the diagnoses and times."""

import argparse
import json
import statistics
from dataclasses import dataclass, field
from pathlib import Path

from driving import Record, make_parser, run_example
from pipeline import BYTES_PER_ELEMENT


@dataclass(frozen=True)
class Case:
    label: str
    example: str
    params: dict[str, int] = field(default_factory=dict)
    flags: tuple[str, ...] = ()


def comparisons(elements: int, rounds: int) -> list[tuple[Case, Case]]:
    size = {"n": elements, "rounds": rounds}
    pipeline = Case("pipeline", "pipeline", size)
    side_by_side = Case("side_by_side", "small_kernels", flags=("--variant", "side_by_side"))
    return [
        (Case("one_chunk", "pipeline", {**size, "chunks": 1}), pipeline),
        (Case("serial", "pipeline", size, ("--mode", "serial")), pipeline),
        (Case("pageable", "pageable", size), pipeline),
        (
            Case("false_dependency", "false_dependency", size),
            Case("own_stream", "false_dependency", size, ("--variant", "own_stream")),
        ),
        (Case("small_kernels", "small_kernels"), side_by_side),
        (Case("chained", "small_kernels", flags=("--variant", "chained")), side_by_side),
    ]


def measure(case: Case, timer: str, arguments: argparse.Namespace) -> float:
    """Prints the last repetition's diagnosis, and returns the median time in milliseconds."""
    flags = ("--device", arguments.device, "--timer", timer, "--repeat", str(arguments.repeat), *case.flags)
    record: Record = run_example(arguments.ptxrun, case.example, case.params, *flags)
    if arguments.out:
        (arguments.out / f"{case.label}_{timer}.json").write_text(json.dumps(record, separators=(",", ":")) + "\n")
    median = float(statistics.median(record.get("repetitions_us", [record["total_us"]]))) / 1000
    overlap = record["overlap"]
    print(
        f"{case.label} on {record['device']['name']}, by {record['timer']}: {median:.2f} ms, "
        f"overlap {overlap['speedup']:.2f}, at best {overlap['bound_us'] / 1000:.2f} ms ({overlap['bound_by']})"
    )
    for advice in overlap["advice"]:
        print(f"  {advice['cause']}: {advice['text']}")
    return median


def parse_arguments() -> argparse.Namespace:
    parser = make_parser(__doc__)
    parser.add_argument("--timers", nargs="+", choices=["events", "cupti"], default=["events", "cupti"], help="timers")
    parser.add_argument("--mib", type=int, default=256, help="size of the array")
    parser.add_argument("--rounds", type=int, default=2000, help="work for each element")
    parser.add_argument("--repeat", type=int, default=3, help="repetitions of each")
    parser.add_argument("--out", type=Path, help="folder to save the records in")
    arguments = parser.parse_args()
    if min(arguments.mib, arguments.rounds, arguments.repeat) < 1:
        parser.error("--mib, --rounds and --repeat must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    if arguments.out:
        arguments.out.mkdir(parents=True, exist_ok=True)
    pairs = comparisons(arguments.mib * 2**20 // BYTES_PER_ELEMENT, arguments.rounds)
    cases = {case.label: case for pair in pairs for case in pair}
    for timer in arguments.timers:
        times = {label: measure(case, timer, arguments) for label, case in cases.items()}
        for before, after in pairs:
            slow, fast = times[before.label], times[after.label]
            print(f"{before.label} -> {after.label}, by {timer}: {slow:.2f} -> {fast:.2f} ms, {slow / fast:.2f}x")


if __name__ == "__main__":
    main()
