"""The files and commands of docs/compilers.md work as printed. These need nvcc, Triton and Numba beside the GPU."""

import os
import re
import subprocess

import pytest
from harness import ROOT, TIME_LIMIT_S

FILE = re.compile(r"^`([\w.]+)`[^\n]*:\n\n```\w+\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMANDS = re.compile(r"^```sh\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.gpu
@pytest.mark.parametrize("compiler", ["nvcc", "Triton", "Numba"])
def test_a_section_goes_from_source_to_a_checked_result(ptxrun, tmp_path, compiler):
    section = (ROOT / "docs/compilers.md").read_text().split(f"\n## {compiler}\n")[1].split("\n## ")[0]
    for name, text in FILE.findall(section):
        (tmp_path / name).write_text(text)
    # numba-cuda still names row_stack, which NumPy 2.5 dropped.
    (tmp_path / "sitecustomize.py").write_text("import numpy\n\nnumpy.row_stack = numpy.vstack\n")
    (commands,) = COMMANDS.findall(section)
    result = subprocess.run(
        ["bash", "-e", "-c", f'ptxrun() {{ "$PTXRUN" "$@"; }}\n{commands}'],
        cwd=tmp_path,
        env=os.environ | {"PTXRUN": str(ptxrun.program), "PYTHONPATH": str(tmp_path)},
        capture_output=True,
        encoding="utf-8",
        timeout=TIME_LIMIT_S,
        check=False,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    ptxrun(tmp_path / "scale.json").assert_passed()
