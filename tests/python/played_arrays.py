"""A small library of arrays on the GPU that libsimulated_cuda.so plays, which offers only DLPack."""

import ctypes
import functools
import os
import sys
from ctypes import byref, c_int32, c_int64, c_size_t, c_uint8, c_uint16, c_uint64, c_void_p

import numpy as np
import ptxrun

float32 = np.float32
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_uint64),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("rank", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", c_void_p),
        ("strides", c_void_p),
        ("offset", c_uint64),
    )


@functools.cache
def function(name):
    address = c_void_p()
    ctypes.CDLL(os.environ["PTXRUN_DRIVER"]).cuGetProcAddress_v2(
        name.encode(), byref(address), 12000, c_uint64(0), None
    )
    return ctypes.CFUNCTYPE(ctypes.c_int)(address.value)


def call(name, *arguments):
    assert function(name)(*arguments) == 0, name


@functools.cache
def start():
    context = c_void_p()
    # Starting that driver twice would wipe it.
    ptxrun.Session({"modules": {}, "steps": []}, device="gpu").close()
    call("cuDevicePrimaryCtxRetain", byref(context), 0)
    call("cuCtxSetCurrent", context)


class Array:
    device = 0

    def __init__(self, values):
        start()
        self.layout, self.address = np.ascontiguousarray(values), c_uint64()
        call("cuMemAlloc", byref(self.address), c_size_t(self.layout.nbytes))
        call("cuMemcpyHtoDAsync", self.address, c_void_p(self.layout.ctypes.data), c_size_t(self.layout.nbytes), None)
        self.shape = (c_int64 * self.layout.ndim)(*self.layout.shape)
        self.tensor = Tensor(
            self.address,
            2,
            0,
            self.layout.ndim,
            "iuf".index(self.layout.dtype.kind),
            8 * self.layout.itemsize,
            1,
            ctypes.addressof(self.shape),
        )

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream=None):
        return new_capsule(ctypes.addressof(self.tensor), b"dltensor", None)

    def __array_namespace__(self):
        return sys.modules[__name__]

    def __array__(self, dtype=None, copy=None):
        values = np.empty_like(self.layout)
        call("cuMemcpyDtoHAsync", c_void_p(values.ctypes.data), self.address, c_size_t(values.nbytes), None)
        return values


def empty(shape, dtype, device):
    return Array(np.full(shape, -7, dtype))


@ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.POINTER(Tensor))
def tensor_of(array, tensor):
    tensor[0] = array.tensor
    return 0


@ctypes.PYFUNCTYPE(ctypes.c_int, c_int32, c_int32, ctypes.POINTER(c_void_p))
def current_stream(_device_type, _device, stream):
    stream[0] = None
    return 0


class Exchanged(Array):
    """Has DLPack's C exchange interface, as PyTorch's tensors have, and no other way in."""

    table = (c_void_p * 7)(1, 0, 0, 0, 0, ctypes.cast(tensor_of, c_void_p), ctypes.cast(current_stream, c_void_p))
    capsule_name = b"dlpack_exchange_api"
    __dlpack_c_exchange_api__ = new_capsule(ctypes.addressof(table), capsule_name, None)
    __dlpack__ = None
