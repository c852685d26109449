"""Between NumPy's arrays and ptxrun's element types."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

# NumPy lacks these, unless ml_dtypes has been imported. Their bits then travel as raw bytes.
_EXTRA_TYPES = {"bf16": ("bfloat16", "V2"), "f8e4m3": ("float8_e4m3fn", "V1"), "f8e5m2": ("float8_e5m2", "V1")}
_KINDS = {"i": "int", "u": "uint", "f": "float", "c": "complex"}


def dtype_of(type_name: str) -> np.dtype[Any]:
    if type_name not in _EXTRA_TYPES:
        return np.dtype("bool" if type_name == "bool" else _KINDS[type_name[0]] + type_name[1:])
    name, raw = _EXTRA_TYPES[type_name]
    try:
        return np.dtype(name)
    except TypeError:
        return np.dtype(raw)


def type_name_of(array: Array) -> str | None:
    """None for raw bytes, which take the spec's type."""
    extras = {name: type_name for type_name, (name, _) in _EXTRA_TYPES.items()}
    return None if array.dtype.name.startswith("void") else extras.get(array.dtype.name, array.dtype.name)


def packed(data: ArrayLike) -> Array:
    """The same values in C order and this machine's byte order, copied only if they are not."""
    array = np.asarray(data)
    return np.require(array, array.dtype.newbyteorder("="), ["C", "A"])
