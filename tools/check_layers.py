#!/usr/bin/env python3
"""Checks that each folder of host/ includes only the folders declared before it in host/CMakeLists.txt."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# The runner must reach the simulator as it reaches a GPU, through the driver table, or tests would run other code.
FORBIDDEN = {("run", "sim")}

LAYER = re.compile(r"^ptxrun_layer\(\s*(\w+)", re.MULTILINE)
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def included_layer(host: Path, source: Path, name: str) -> str | None:
    """The folder of host/ in which the compiler would find `name`, or None for a library's header."""
    for folder in (source.parent, host):
        header = (folder / name).resolve()
        if header.is_file() and header.is_relative_to(host):
            return header.relative_to(host).parts[0]
    return None


def file_violations(host: Path, source: Path, layers: list[str]) -> Iterator[str]:
    layer = source.relative_to(host).parts[0]
    place = source.relative_to(host.parent)
    if layer not in layers:
        yield f"{place}: error: {layer} is not a layer; declare it in CMakeLists.txt"
        return
    allowed = {other for other in layers[: layers.index(layer) + 1] if (layer, other) not in FORBIDDEN}
    for number, line in enumerate(source.read_text(encoding="utf-8").split("\n"), start=1):
        include = INCLUDE.match(line)
        other = included_layer(host, source, include[1]) if include else None
        if other is not None and other not in allowed:
            yield f"{place}:{number}: error: {layer} may not include {other}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("host", type=Path, help="the folder that holds the layers")
    host = parser.parse_args().host.resolve()
    layers = LAYER.findall((host / "CMakeLists.txt").read_text(encoding="utf-8"))
    sources = sorted(path for path in host.rglob("*") if path.suffix in {".h", ".cpp", ".inc", ".def"})
    violations = [violation for source in sources for violation in file_violations(host, source, layers)]
    for violation in violations:
        print(violation, file=sys.stderr)
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main())
