"""What the benchmark scripts share: their common flags, and ways to run ptxrun."""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]

Record = dict[str, Any]


def existing_program(path: str) -> Path:
    if not Path(path).is_file():
        raise argparse.ArgumentTypeError(f"{path} is missing; tools/run builds it")
    return Path(path).resolve()


def make_parser(description: str | None, takes_device: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    default = os.environ.get("PTXRUN", str(ROOT / "build/ptxrun"))
    parser.add_argument("--ptxrun", type=existing_program, default=default, help="program")
    if takes_device:
        parser.add_argument("--device", default="gpu", help="gpu, or a GPU's number")
    return parser


def settings(params: dict[str, int]) -> list[str]:
    return [word for name, value in params.items() for word in ("--set", f"{name}={value}")]


def output_of(command: list[str], **environment: str) -> str:
    """Runs a command from the repository's root. It must succeed."""
    result = subprocess.run(command, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{' '.join(command)} exited with {result.returncode}\n{result.stdout[-2000:]}{result.stderr}")
    return result.stdout


def record_of(command: list[str]) -> Record:
    """Runs a command of ptxrun's, which must succeed."""
    record: Record = json.loads(output_of([*command, "--json", "-"]))
    return record


@dataclass(frozen=True)
class Cost:
    seconds: float
    busy_seconds: float
    peak_mib: float  # Of the largest one process.


def cost_of(command: list[str], **environment: str) -> Cost:
    """What a whole process and its children take. It must succeed."""
    # A child of this interpreter would start with the interpreter's own peak.
    measuring = [sys.executable, "-IS", str(Path(__file__).with_name("measure.py")), *command]
    return Cost(*map(float, output_of(measuring, **environment).splitlines()[-1].split()))


def run_example(program: Path, name: str, params: dict[str, int], *flags: str) -> Record:
    """One run of a shipped spec, which must pass its checks."""
    return record_of([str(program), "run", f"launch_specs/{name}.json", *flags, *settings(params)])


@contextmanager
def watching(command: list[str]) -> Iterator[Callable[[], Record]]:
    """Runs a command under --watch, and gives a function that waits for its next record, which must be a success."""
    command = [*command, "--watch", "--json", "-"]
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=log, text=True) as process,
    ):

        def next_record() -> Record:
            lines = []
            for line in process.stdout or ():
                lines.append(line)
                if line.rstrip() == "}":
                    record: Record = json.loads("".join(lines))
                    if record["status"] == "ok":
                        return record
                    break
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed\n{log.read()}")

        try:
            yield next_record
        finally:
            process.send_signal(signal.SIGTERM)
