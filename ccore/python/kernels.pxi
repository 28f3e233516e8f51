# A kernel module as Python loads it.

from cpython.pycapsule cimport PyCapsule_New

include "module.pxi"

capsule = PyCapsule_New(<void*>start_kernels(), "instar.kernels", NULL)
