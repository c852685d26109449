"""The layering check can fail."""

import subprocess
import sys

import pytest
from harness import ROOT

LAYERS = ["base", "sim", "run", "app"]


def check_layers(tmp_path, file, text):
    host = tmp_path / "host"
    for layer in [*LAYERS, file.split("/")[0]]:
        (host / layer).mkdir(parents=True, exist_ok=True)
    for layer in LAYERS:
        (host / layer / "api.h").touch()
    (host / "CMakeLists.txt").write_text("".join(f"ptxrun_layer({layer})\n" for layer in LAYERS))
    (host / file).write_text(f"// A comment.\n{text}\n")
    command = [sys.executable, ROOT / "tools/check_layers.py", host]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("header", ['"base/api.h"', '"sim/api.h"', '"app/api.h"', "<vector>"])
def test_earlier_layers_and_libraries_are_allowed(tmp_path, header):
    result = check_layers(tmp_path, "app/main.cpp", f"#include {header}")
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("base/a.cpp", '#include "run/api.h"', "host/base/a.cpp:2: error: base may not include run"),
        ("base/a.h", "#  include <app/api.h>", "base may not include app"),
        ("run/a.cpp", '#include "sim/api.h"', "run may not include sim"),
        ("run/a.cpp", '#include "../sim/api.h"', "run may not include sim"),
        ("stray/a.cpp", "", "stray is not a layer"),
    ],
)
def test_a_violation_is_named(tmp_path, file, text, message):
    result = check_layers(tmp_path, file, text)
    assert result.returncode == 1
    assert message in result.stderr
