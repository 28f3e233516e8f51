# Only a module's initializer reaches Python. Once that is static, nothing calls it, and the
# compiler drops it with all that it uses. So no linker sees a symbol of Python's.
#
# The initializer also sets module-level variables and default arguments. Here those stay zero.

cdef extern from *:
    """
    #undef PyMODINIT_FUNC
    #define PyMODINIT_FUNC __attribute__((unused)) static PyObject *
    """
