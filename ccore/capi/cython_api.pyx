"""The kernels as plain C functions, for Cython, C, numba and ctypes. See docs/embedding.md."""

from cpython.pycapsule cimport PyCapsule_GetName, PyCapsule_GetPointer

from engine cimport *
from interface cimport *

from instar._base import runtime

cdef const Engine* engine = <Engine*>PyCapsule_GetPointer(runtime.core.engine, "instar.engine")

include "functions.pxi"
include "widths.pxi"


def ctypes_function(name):
    """Return a function of this module as a ctypes function, which numba can call too.

    Parameters
    ----------
    name : str
        Such as ``"search_f32"``. Every pointer argument is a ``void*``: pass an address.
    """
    import ctypes

    capsules = globals()["__pyx_capi__"]
    if name not in capsules:
        raise ValueError(f"name must be one of {', '.join(sorted(capsules))}, got {name!r}")
    cdef const char* signature = PyCapsule_GetName(capsules[name])
    scalars = {"int": ctypes.c_int, "double": ctypes.c_double, "Py_ssize_t": ctypes.c_ssize_t}
    result, listed = signature.decode().removesuffix(")").split("(")
    parameters = [] if listed == "void" else listed.split(", ")
    types = [ctypes.c_void_p if "*" in each else scalars[each] for each in parameters]
    address = <size_t>PyCapsule_GetPointer(capsules[name], signature)
    return ctypes.CFUNCTYPE(ctypes.c_char_p if "*" in result else ctypes.c_int, *types)(address)
