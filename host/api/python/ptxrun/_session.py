"""A handle of the library's, as a Python object."""

import json
import os
import threading
import weakref
from collections.abc import Iterable, Mapping
from ctypes import POINTER, byref, c_char_p, c_size_t, c_uint64, c_void_p
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array, dtype_of, packed, type_name_of
from ._errors import BY_STATUS, InvalidError, MismatchError, Record
from ._library import Buffer, library

Path = str | os.PathLike[str]
Spec = Path | Mapping[str, Any]
Params = Mapping[str, int | float | str | np.number[Any]]


class Result(NamedTuple):
    arrays: dict[str, Array]
    record: Record


def _encoded(text: Path) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise InvalidError(f"{text!r} holds a NUL character")
    return encoded


def _plain(value: object) -> object:
    """What JSON can hold. A spec spells what is not finite as an expression."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, complex):
        return {"re": _plain(value.real), "im": _plain(value.imag)}
    if isinstance(value, float) and not np.isfinite(value):
        return str(value)
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _setting(name: str, value: object) -> bytes:
    value = _plain(value)
    return _encoded(f"{name}={int(value) if isinstance(value, bool) else value}")


class Session:
    """A spec that stays loaded, to run many times. `options` are those of ptxrun_set_option, with _ for -."""

    def __init__(
        self, spec: Spec, params: Params | None = None, device: str | int = "auto", **options: Path | bool
    ) -> None:
        settings = [_setting(name, value) for name, value in (params or {}).items()]
        self._handle = c_void_p()
        self._lock = threading.Lock()
        # The library keeps their addresses.
        self._inputs: dict[str, Array] = {}
        rest = ((c_char_p * (len(settings) + 1))(*settings), _encoded(str(device)), byref(self._handle))
        if isinstance(spec, Mapping):
            status = library.ptxrun_open_string(json.dumps(_plain(spec), indent=1).encode(), None, *rest)
        else:
            status = library.ptxrun_open_file(_encoded(spec), *rest)
        self._finalizer = weakref.finalize(self, library.ptxrun_close, self._handle)
        self._check(status)
        for name, value in {"timer": "events", **options}.items():
            word = ("on" if value else "off") if isinstance(value, bool) else value
            self._call("set_option", _encoded(name.replace("_", "-")), _encoded(word))

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._finalizer()

    def swap_module(self, file: Path, module: str | None = None) -> None:
        """Without `module`, the first. If this fails, the module before it stays."""
        with self._lock:
            self._call("swap_module", None if module is None else _encoded(module), _encoded(file))

    def run(self, inputs: Mapping[str, ArrayLike] | None = None, outputs: Iterable[str] | None = None) -> Result:
        """By default it returns the buffers that a step may write, and those that the spec's "outputs" name."""
        with self._lock:
            self._bind_inputs(inputs or {})
            arrays = self._new_outputs([outputs] if isinstance(outputs, str) else outputs)
            try:
                for name, array in arrays.items():
                    self._call("bind_output", _encoded(name), array.ctypes.data, array.nbytes)
                self._call("run")
                return Result(arrays, self._record())
            except MismatchError as error:
                error.arrays = arrays
                raise
            finally:
                for name in arrays:
                    library.ptxrun_bind_output(self._handle, _encoded(name), None, 0)

    def _bind_inputs(self, inputs: Mapping[str, ArrayLike]) -> None:
        for name in self._inputs.keys() - inputs.keys():
            self._call("bind_input", _encoded(name), None, 0)
            del self._inputs[name]
        for name, data in inputs.items():
            array = packed(data)
            self._call("bind_input", _encoded(name), array.ctypes.data, array.nbytes)
            self._inputs[name] = array
            type_name = type_name_of(array)
            shape = (c_uint64 * array.ndim)(*array.shape)
            self._call("describe_input", _encoded(name), type_name and _encoded(type_name), array.ndim, shape)

    def _new_outputs(self, wanted: Iterable[str] | None) -> dict[str, Array]:
        listed, count = POINTER(Buffer)(), c_size_t()
        self._call("load", byref(listed), byref(count))
        buffers = {buffer.name.decode(): buffer for buffer in listed[: count.value]}
        arrays = {}
        for name in [name for name, each in buffers.items() if each.is_result] if wanted is None else wanted:
            if name not in buffers:
                # For the library's own words.
                self._call("bind_output", _encoded(name), None, 0)
            buffer = buffers[name]
            arrays[name] = np.empty(buffer.shape[: buffer.rank], dtype_of(buffer.type.decode()))
        return arrays

    def _record(self) -> Record:
        record: Record = json.loads(library.ptxrun_record(self._handle))
        return record

    def _call(self, function: str, *arguments: object) -> None:
        if not self._finalizer.alive:
            raise InvalidError("the session is closed")
        self._check(getattr(library, f"ptxrun_{function}")(self._handle, *arguments))

    def _check(self, status: int) -> None:
        if status != 0:
            raise BY_STATUS[status](library.ptxrun_error(self._handle).decode().rstrip(), self._record())
