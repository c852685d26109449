"""Kernels that are called like functions, with no spec."""

import functools
import operator
import pathlib
import re
import shutil
import tempfile
import warnings
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, SupportsIndex

import numpy as np

from ._arrays import type_name_of
from ._errors import InvalidError, KernelWarning
from ._handle import Handle, Path, encoded, word_list, word_of
from ._library import HAS_WARNINGS, library, native
from ._views import View, gpu_of, is_foreign, view_of, views_of

Source = Path | bytes
Sizes = SupportsIndex | Sequence[SupportsIndex]

# Of ptxrun_kind and ptxrun_access.
_VALUE, _HOST_ARRAY, _DEVICE_ARRAY = 3, 4, 5
_WRITABLE, _READ_ONLY, _DECLARED_IN = 0, 1, 2


@dataclass(frozen=True)
class In:
    """Vouches that the kernel only reads this array, where ptxrun cannot tell, as with machine code."""

    array: Any


@dataclass(frozen=True)
class Out:
    """Lets the kernel write a JAX array, which JAX takes to be unchanging. Nothing else may refer to it yet."""

    array: Any


def _warn(handle: Handle, depth: int) -> None:
    if text := library.ptxrun_warnings(handle.address):
        warnings.warn(text.decode().rstrip(), KernelWarning, stacklevel=depth + 1)


def _settle(handle: Handle, status: int, depth: int) -> None:
    _warn(handle, depth + 1) if status == HAS_WARNINGS else handle.check(status)


def _array_in(argument: object) -> Any:
    array = argument.array if isinstance(argument, In | Out) else argument
    return array if isinstance(array, np.ndarray) or is_foreign(array) else None


def _array_fields(argument: object, view: View) -> tuple[object, ...]:
    is_let = isinstance(argument, Out) and view.gpu >= 0
    access = _DECLARED_IN if isinstance(argument, In) else _READ_ONLY if view.is_read_only and not is_let else _WRITABLE
    return (_HOST_ARRAY if view.gpu < 0 else _DEVICE_ARRAY, access, view.type_name or b"u8", view.address, view.size)


def _scalar_fields(argument: object, what: str, kept: list[View]) -> object:
    if isinstance(argument, int) and not -(2**63) <= argument < 2**63:
        if not 0 <= argument < 2**64:
            raise InvalidError(f"{what}, {argument}, does not fit 64 bits")
        argument = np.uint64(argument)
    if argument is None or isinstance(argument, int | float):
        return argument
    if not isinstance(argument, np.generic | bytes) or isinstance(argument, np.str_):
        raise InvalidError(
            f"{what} has type {type(argument).__name__}; give a NumPy or DLPack array, a number, bytes for a struct, "
            "or None"
        )
    value = np.frombuffer(argument, np.uint8) if isinstance(argument, bytes) else np.array(argument)
    kept.append(view := view_of(value, what))
    return (_VALUE, _WRITABLE, (type_name_of(value) or "u8").encode(), view.address, view.size)


def _is_text(source: Path) -> bool:
    return isinstance(source, str) and ("\n" in source or source.rstrip().endswith("}"))


def _sizes(sizes: Any, what: str) -> tuple[int, ...] | None:
    if sizes is None:
        return None
    try:
        whole = tuple(map(operator.index, sizes)) if isinstance(sizes, Sequence) else (operator.index(sizes),)
    except TypeError:
        whole = ()
    if not 1 <= len(whole) <= 3 or not all(0 <= size < 2**64 for size in whole):
        raise InvalidError(f"{what} is {sizes!r}; it takes one to three whole numbers, none of them negative")
    return whole


class _Code:
    """A module's file, loaded on each device where it has been called.

    Kernels share it with their Module. If they held the Module, the cycle would leave the unloading, which waits for
    the GPU, to some later garbage collection.
    """

    def __init__(self, source: Source, device: str | int, flags: Iterable[str]) -> None:
        self._flags, self._is_automatic = list(flags), device == "auto"
        if isinstance(source, bytes):
            source = self._keep("module", source)
        elif _is_text(source):
            is_ptx = re.search(r"^\s*\.version\s", str(source), re.MULTILINE)
            source = self._keep("text.ptx" if is_ptx else "text.cu", str(source).encode())
        self._path = pathlib.Path(source).absolute()
        self.handle = self._open(device)
        """The one that was last used."""
        self._handles = {self.handle.gpu: self.handle}

    def _keep(self, name: str, content: bytes) -> pathlib.Path:
        path = pathlib.Path(tempfile.mkdtemp(prefix="ptxrun-"), name)
        weakref.finalize(self, shutil.rmtree, path.parent, ignore_errors=True)
        path.write_bytes(content)
        return path

    def _open(self, device: str | int) -> Handle:
        handle = Handle("module", encoded(self._path), word_list(self._flags), encoded(str(device)))
        _warn(handle, 5)
        return handle

    def handle_for(self, gpus: set[int]) -> Handle:
        if len(gpus) > 1:
            raise InvalidError(f"the arrays are on several GPUs: {sorted(gpus)}")
        for gpu in gpus - self._handles.keys():
            if not self._is_automatic:
                place = f"GPU {self.handle.gpu}" if self.handle.gpu >= 0 else "the simulator"
                raise InvalidError(f"the arrays are on GPU {gpu}, but the module is on {place}")
            self._handles[gpu] = self._open(gpu)
        for gpu in gpus:
            self.handle = self._handles[gpu]
        return self.handle


class _Target(NamedTuple):
    """What native.c needs for a call."""

    address: int
    gpu: int
    kernel: bytes
    lock: Callable[[], object]
    unlock: Callable[[], object]
    settle: Callable[[int], None]

    @staticmethod
    def of(handle: Handle, kernel: bytes) -> "_Target":
        settle = functools.partial(_settle, handle, depth=1)
        return _Target(handle.address, handle.gpu, kernel, handle.lock.acquire, handle.lock.release, settle)


class Kernel:
    """Its arguments are checked against the code. Arrays on a GPU are used in place, and the call does not wait."""

    def __init__(self, code: _Code, name: str) -> None:
        self.name = name
        self._code, self._target = code, _Target.of(code.handle, encoded(name))

    def __call__(
        self,
        *arguments: object,
        grid: Sizes | None = None,
        threads: Sizes | None = None,
        block: Sizes | None = None,
        shared: SupportsIndex = 0,
        cluster: Sizes | None = None,
        cooperative: bool = False,
        stream: object = None,
    ) -> None:
        """Give `grid` in blocks, or `threads` in all. `stream` is by default the arrays' library's current one."""
        if (grid is None) == (threads is None):
            raise InvalidError("give either grid, in blocks, or threads")
        sizes = map(_sizes, (grid, threads, block, cluster), ("grid", "threads", "block", "cluster"))
        shape = (*sizes, (_sizes(shared, "shared") or (0,))[0], cooperative)
        arrays = {index: array for index, each in enumerate(arguments) if (array := _array_in(each)) is not None}
        views = views_of(list(arrays.values()), (f"argument {index + 1}" for index in arrays), stream)
        by_index = dict(zip(arrays, views.each, strict=True))
        converted = tuple(
            _array_fields(each, by_index[index])
            if index in arrays
            else _scalar_fields(each, f"argument {index + 1}", views.each)
            for index, each in enumerate(arguments)
        )
        handle = self._code.handle_for({view.gpu for view in views.each} - {-1})
        self._target = target = _Target.of(handle, self._target.kernel)
        call = functools.partial(native().launch, *target[:3], converted, views.stream, *shape)
        with handle.lock:
            status = handle.interruptibly(call) if handle.gpu < 0 else call()
            _settle(handle, status, 2)
            if views.must_wait:
                handle.call("wait")

    _call_in_python = __call__


@functools.cache
def _quick_kernel_type() -> type[Kernel]:
    """A call in Python takes about 0.5 µs more. The type is made late, since a Session needs no native.c."""
    return type("Kernel", (native().QuickCall, Kernel), {"__doc__": Kernel.__doc__})


class Module:
    """Its kernels are its attributes, or its items by name. `load` makes one."""

    def __init__(self, source: Source, device: str | int, flags: Iterable[str]) -> None:
        self._code = _Code(source, device, flags)

    def __getitem__(self, name: str) -> Kernel:
        return _quick_kernel_type()(self._code, name)

    def __getattr__(self, name: str) -> Kernel:
        if name.startswith("_"):
            raise AttributeError(name)
        kernel = self.__dict__[name] = self[name]
        return kernel


def load(
    source: Source,
    device: str | int = "auto",
    *,
    defines: Mapping[str, object] | None = None,
    flags: Iterable[str] = (),
) -> Module:
    """`source` is the path of PTX, a cubin or a .cu, the text of PTX or of CUDA C++, or a compiler's bytes."""
    return Module(source, device, [*flags, *(f"-D{name}={word_of(value)}" for name, value in (defines or {}).items())])


@functools.lru_cache(maxsize=16)
def _loaded(source: str | bytes, device: str | int, _version: object) -> Module:
    return load(source, device)


def launch(source: Source, kernel: str, *arguments: object, device: str | int = "auto", **shape: Any) -> None:
    """Loads a module as `load` does, and calls one kernel. The module stays loaded until its file changes."""
    if device == "auto":
        device = next((gpu for each in arguments if (gpu := gpu_of(_array_in(each))) >= 0), device)
    if isinstance(source, bytes):
        module = _loaded(source, device, None)
    elif _is_text(source):
        module = _loaded(str(source), device, None)
    elif (path := pathlib.Path(source).absolute()).suffix == ".cu" or not path.exists():
        # A .cu can also change through its headers, which the compiler's own cache follows.
        module = load(source, device)
    else:
        module = _loaded(str(path), device, hash(path.read_bytes()))
    module[kernel](*arguments, **shape)
