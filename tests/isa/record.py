"""Records a GPU's answers to every form. Needs ptxas and a GPU of compute capability 9.0.

answers/ was recorded on an H200 with driver 580.178.04, from the forms that ptxas 13.0 takes. To see what differs when
a test fails, keep the raw folder and run: pytest tests/isa --raw FOLDER [--forms REGEX] [-k FAMILY]
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

import answers
import runner
from families import FAMILIES, candidates
from form import Form


def accepted(forms: list[Form], folder: Path) -> list[Form]:
    while True:
        text = runner.module(forms)
        (folder / "all.ptx").write_text(text)
        ptxas = subprocess.run(["ptxas", "-arch=sm_90a", "-O0", "all.ptx"], cwd=folder, capture_output=True, text=True)
        if ptxas.returncode == 0:
            return forms
        lines = text.splitlines()
        marks = [
            lines[int(number) - 1].partition("// ")[2] for number in re.findall(r"line (\d+); error", ptxas.stderr)
        ]
        if not marks or not all(marks):
            raise SystemExit(ptxas.stderr)
        forms = [form for index, form in enumerate(forms) if str(index) not in marks]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ptxrun", type=Path, help="the program")
    parser.add_argument("raw", type=Path, help="the folder for the raw answers")
    parser.add_argument("families", nargs="*", default=list(FAMILIES), help="default: all")
    options = parser.parse_args()
    options.raw.mkdir(parents=True, exist_ok=True)
    for family in options.families:
        with tempfile.TemporaryDirectory() as name:
            forms = accepted(candidates(family), Path(name))
            outcomes = runner.run(options.ptxrun.resolve(), "gpu", forms, Path(name))
        if failures := [f"{text}: {why}" for text, why in outcomes.items() if isinstance(why, str)]:
            raise SystemExit("\n".join(failures))
        answers.save_raw(options.raw / f"{family}.npz", outcomes)
        answers.save(family, outcomes)
        print(f"{family}: {len(forms)} forms")


if __name__ == "__main__":
    main()
