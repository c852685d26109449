#!/usr/bin/env python3
"""Measures the truth of times and verdicts, and how soon --watch answers. Exits 1 on a missed target."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from driving import ROOT, Record, make_parser, record_of, settings, watching

SPECS = Path(__file__).resolve().parent / "specs"
SPIN_US = 10
CHURN_US = 100
PLANTED_SLOWDOWN = 0.01
CACHES = ("cold", "warm")


@dataclass(frozen=True)
class Trial:
    record: Record
    seconds: float | None  # From the save to the verdict. A process's first trial has no save.

    @property
    def candidate(self) -> Record:
        result: Record = self.record["results"][1]
        return result


@dataclass
class Suite:
    arguments: argparse.Namespace
    folder: Path
    missed: list[str] = field(default_factory=list)
    records: dict[str, list[Record]] = field(default_factory=dict)

    def command(self, name: str, spec: Path, *flags: str) -> list[str]:
        return [str(self.arguments.ptxrun), name, str(spec), "--device", self.arguments.device, *flags]

    def keep(self, label: str, records: list[Record]) -> None:
        self.records.setdefault(label, []).extend(records)
        if self.arguments.records:
            self.arguments.records.write_text(json.dumps(self.records, separators=(",", ":")) + "\n")

    def bench(self, name: str, params: dict[str, int], *flags: str) -> Record:
        record = record_of(self.command("bench", SPECS / f"{name}.json", *settings(params), *flags))
        self.keep(name, [record])
        return record

    def copy_spec(self, source: Path, **changes: object) -> Path:
        """Puts a spec that has one module where it can be edited, with that module as main.ptx."""
        spec = json.loads(source.read_text())
        (self.folder / "main.ptx").write_bytes((source.parent / spec["modules"]["main"]).read_bytes())
        path = self.folder / source.name
        path.write_text(json.dumps({**spec, "modules": {"main": "main.ptx"}, **changes}))
        return path

    def compare(
        self, label: str, source: Path, sides: tuple[dict[str, int], dict[str, int]], count: int, *flags: str
    ) -> list[Trial]:
        """Each trial loads its modules, allocates and warms up anew; up to --per-process of them share a context."""
        spec = self.copy_spec(source, variants={"old": {"params": sides[0]}, "new": {"params": sides[1]}})
        trials: list[Trial] = []
        while len(trials) < count:
            with watching(self.command("compare", spec, *flags)) as next_record:
                trials.append(Trial(next_record(), None))
                while len(trials) < count and len(trials) % self.arguments.per_process != 0:
                    start = time.perf_counter()
                    spec.touch()
                    trials.append(Trial(next_record(), time.perf_counter() - start))
        self.keep(label, [trial.record for trial in trials])
        print(f"{label}: {describe(trials)}")
        return trials

    def hold(self, target: str, figure: str, is_met: bool) -> None:
        print(f"{'met' if is_met else 'MISSED'}: {target}: {figure}")
        if not is_met:
            self.missed.append(target)


def median_us(record: Record) -> float:
    return float(record["results"][0]["median_us"])


def spread(values: list[float], digits: int) -> str:
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def count_verdicts(trials: list[Trial]) -> Counter[str]:
    return Counter(trial.candidate["verdict"] for trial in trials)


def describe(trials: list[Trial]) -> str:
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in count_verdicts(trials).most_common())
    times = [median_us(trial.record) for trial in trials]
    changes = [100 * (1 / trial.candidate["speedup"] - 1) for trial in trials]
    samples = [float(len(trial.candidate["samples_us"])) for trial in trials]
    return f"{verdicts}; {spread(times, 1)} us, changed by {spread(changes, 2)}%, {spread(samples, 0)} rounds"


def triton_us(device: str) -> float | None:
    script = Path(__file__).with_name("triton_timer.py")
    command = [sys.executable, str(script), "0" if device == "gpu" else device, str(1000 * SPIN_US)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stderr, file=sys.stderr)
        return None
    return float(result.stdout)


def measure_spin(suite: Suite) -> None:
    readings = {}
    for timer in ("cupti", "events"):
        for cache in CACHES:
            record = suite.bench("spin", {"nanoseconds": 1000 * SPIN_US}, "--timer", timer, "--cache", cache)
            print(f"spin on {record['device']['name']}, {cache}, by {record['timer']}: {median_us(record):.3f} us")
            readings[timer, cache] = median_us(record) if record["timer"] == timer else float("nan")
    cupti, events = readings["cupti", "cold"], readings["events", "cold"]
    suite.hold(f"CUPTI within 0.7 us of {SPIN_US}", f"{cupti:.3f} us", abs(cupti - SPIN_US) <= 0.7)
    peer = triton_us(suite.arguments.device)
    figure = "do_bench did not run" if peer is None else f"{events:.3f} against {peer:.3f} us"
    suite.hold("events at most 0.3 us above do_bench", figure, peer is not None and events <= peer + 0.3)


def measure_memory(suite: Suite) -> None:
    for mib, cache in ((8, "cold"), (8, "warm"), (512, "cold"), (512, "warm")):
        record = suite.bench("stream", {"n": mib * 2**20 // 4}, "--cache", cache)
        rate = record["results"][0]["bytes"] / median_us(record) / 1000
        peak = record["device"]["peak_bytes_per_second"] / 1e9
        print(f"{mib} MiB in and out, {cache}: {median_us(record):.2f} us, {rate:.0f} GB/s of {peak:.0f}")


def calibrate_churn(suite: Suite) -> tuple[int, int]:
    """The rounds that take CHURN_US, and those that take PLANTED_SLOWDOWN longer, from a line through two times."""
    few, many = 1000, 5000
    short, long = (median_us(suite.bench("churn", {"rounds": rounds})) for rounds in (few, many))
    rounds_per_us = (many - few) / (long - short)
    rounds = round(few + (CHURN_US - short) * rounds_per_us)
    return rounds, rounds + round(PLANTED_SLOWDOWN * CHURN_US * rounds_per_us)


def measure_verdicts(suite: Suite) -> None:
    count = suite.arguments.trials
    rounds, planted_rounds = calibrate_churn(suite)
    churn, old, new = SPECS / "churn.json", {"rounds": rounds}, {"rounds": planted_rounds}
    planted = suite.compare("churn against 1% more", churn, (old, new), count)
    selves = suite.compare("churn against itself", churn, (old, old), count - count // 2)
    selves += suite.compare("stream against itself", SPECS / "stream.json", ({}, {}), count // 2)

    verdicts = count_verdicts(selves)
    false, found = verdicts["faster"] + verdicts["slower"], count_verdicts(planted)["slower"]
    suite.hold("itself is the same 90 times in 100", f"{verdicts['same']} of {count}", verdicts["same"] >= 0.9 * count)
    suite.hold("itself is faster or slower at most once in 100", f"{false} of {count}", false <= 0.01 * count)
    suite.hold("a 1% slowdown is found 95 times in 100", f"{found} of {count}", found >= 0.95 * count)
    if seconds := [trial.seconds for trial in selves + planted if trial.seconds is not None]:
        # Loading, checking and warming up are in these times, beside the sampling.
        suite.hold("a verdict takes about a second or less", f"{spread(seconds, 2)} s", max(seconds) <= 1.25)


def measure_noise(suite: Suite) -> None:
    """A hard case, with no target: a short kernel that waits on cold memory."""
    spec, count = ROOT / "launch_specs/matmul_f32.json", max(1, suite.arguments.trials // 20)
    for timer in ("cupti", "events"):
        suite.compare(f"small matmul against itself, by {timer}", spec, ({}, {}), count, "--timer", timer)


def measure_watch(suite: Suite) -> None:
    spec = suite.copy_spec(ROOT / "launch_specs/affine.json")
    module = suite.folder / "main.ptx"
    original = module.read_text()
    jit_ms, other_ms = [], []
    with watching(suite.command("run", spec)) as next_record:
        hashes = {next_record()["modules"][0]["hash"]}
        for save in range(suite.arguments.saves):
            time.sleep(0.05 + save % 10 / 1000)  # Lands on every phase of the watcher's polling.
            # The driver's cache has never seen this module.
            edited = f"{original}\n.visible .entry edit_{uuid.uuid4().hex}() {{ ret; }}\n"
            start = time.perf_counter()
            module.write_text(edited)
            loaded = next_record()["modules"][0]
            other_ms.append(1000 * (time.perf_counter() - start) - loaded["load_ms"])
            jit_ms.append(loaded["load_ms"])
            hashes.add(loaded["hash"])
    if len(hashes) != suite.arguments.saves + 1:
        sys.exit("--watch answered a save with an earlier module's result")
    figure = f"{spread(other_ms, 1)} ms beside the JIT's {spread(jit_ms, 1)}"
    suite.hold("--watch answers within 50 ms of the JIT", figure, max(other_ms) <= 50)


PARTS = {
    "spin": measure_spin,
    "memory": measure_memory,
    "verdicts": measure_verdicts,
    "noise": measure_noise,
    "watch": measure_watch,
}


def parse_arguments() -> argparse.Namespace:
    parser = make_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=list(PARTS), default=list(PARTS), help="what to measure")
    parser.add_argument("--trials", type=int, default=100, help="comparisons with itself, and with a slowdown")
    parser.add_argument("--per-process", type=int, default=10, help="trials that share a process")
    parser.add_argument("--saves", type=int, default=30, help="saves under --watch")
    parser.add_argument("--records", type=Path, help="file to save every record of bench and compare in")
    arguments = parser.parse_args()
    if arguments.trials < 2 or min(arguments.per_process, arguments.saves) < 1:
        parser.error("--trials must be at least 2, and --per-process and --saves at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as folder:
        suite = Suite(arguments, Path(folder))
        for part in arguments.parts:
            PARTS[part](suite)
    sys.exit(1 if suite.missed else 0)


if __name__ == "__main__":
    main()
