"""The functions of ptxrun.h, through ctypes, which lets other Python threads run during each call."""

import ctypes
import functools
import importlib.util
import os
import shutil
import sysconfig
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any, Protocol, cast

from ._errors import MachineError


class Buffer(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_char_p),
        ("rank", c_size_t),
        ("shape", POINTER(c_uint64)),
        ("bytes", c_size_t),
        ("is_result", c_int),
    )


_OPENING = [POINTER(c_char_p), c_char_p, POINTER(c_void_p)]
_SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "version": (c_char_p, []),
    "open_file": (c_int, [c_char_p, *_OPENING]),
    "open_string": (c_int, [c_char_p, c_char_p, *_OPENING]),
    "set_option": (c_int, [c_void_p, c_char_p, c_char_p]),
    "bind_input": (c_int, [c_void_p, c_char_p, c_void_p, c_size_t]),
    "bind_output": (c_int, [c_void_p, c_char_p, c_void_p, c_size_t]),
    "bind_device_input": (c_int, [c_void_p, c_char_p, c_void_p, c_size_t]),
    "bind_device_output": (c_int, [c_void_p, c_char_p, c_void_p, c_size_t]),
    "set_stream": (c_int, [c_void_p, c_void_p]),
    "wait": (c_int, [c_void_p]),
    "read_initial": (c_int, [c_void_p, c_char_p, POINTER(Buffer), c_void_p, c_size_t]),
    "open_module": (c_int, [c_char_p, *_OPENING]),
    "open_command": (c_int, [c_char_p, POINTER(c_char_p), POINTER(c_void_p)]),
    "report": (c_char_p, [c_void_p, c_char_p]),
    "warnings": (c_char_p, [c_void_p]),
    "gpu": (c_int, [c_void_p]),
    "interrupt": (None, [c_void_p]),
    "describe_input": (c_int, [c_void_p, c_char_p, c_char_p, c_size_t, POINTER(c_uint64)]),
    "swap_module": (c_int, [c_void_p, c_char_p, c_char_p]),
    "load": (c_int, [c_void_p, POINTER(POINTER(Buffer)), POINTER(c_size_t)]),
    "run": (c_int, [c_void_p]),
    "record": (c_char_p, [c_void_p]),
    "error": (c_char_p, [c_void_p]),
    "close": (None, [c_void_p]),
}

_LIBRARY, _NATIVE = ("ptxrun.dll", "_native.pyd") if os.name == "nt" else ("libptxrun.so", "_native.abi3.so")
LIBRARY_PATH = Path(os.environ.get("PTXRUN_LIBRARY") or Path(__file__).with_name(_LIBRARY))
library = ctypes.CDLL(str(os.environ.get("PTXRUN_LIBRARY") or LIBRARY_PATH))
for _name, (_result, _arguments) in _SIGNATURES.items():
    _function = getattr(library, f"ptxrun_{_name}")
    _function.restype, _function.argtypes = _result, _arguments


class Native(Protocol):
    """The module in native/native.c."""

    QuickCall: type
    """A base for `Kernel`. Its call launches what needs no conversion, and passes the rest to `_call_in_python`."""

    def use_exchange(self, array_type: type, /) -> None:
        """Has `QuickCall` and `view` take that type's arrays directly, if it has DLPack's C exchange interface."""

    def view(self, source: object, /) -> tuple[int, bytes, tuple[int, ...], int, int, bool, int] | None:
        """Of such an array or a DLPack capsule: the fields of a View. None for anything else."""

    def launch(self, handle: int, gpu: int, kernel: bytes, arguments: tuple[object, ...], *rest: object) -> int:
        """The rest: the stream, grid, threads, block, cluster, shared bytes and whether it is cooperative.

        An argument is a number, None, or a tuple of ptxrun_argument's first five fields. Returns a status, or
        HAS_WARNINGS.
        """


HAS_WARNINGS = 8


@functools.cache
def native() -> Native:
    path = LIBRARY_PATH.with_name(_NATIVE)
    spec = importlib.util.spec_from_file_location("ptxrun._native", path)
    if spec is None or not path.exists():
        raise MachineError(f"{path} is missing; install Python's headers (python3-dev), and build again")
    return cast(Native, importlib.util.module_from_spec(spec))


def program() -> str:
    folders = [LIBRARY_PATH.parent, LIBRARY_PATH.parent.parent / "bin", sysconfig.get_path("scripts")]
    found = shutil.which("ptxrun", path=os.pathsep.join(map(str, [*folders, *os.get_exec_path()])))
    if found is None:
        raise MachineError("the ptxrun program is not installed with this module")
    return found
