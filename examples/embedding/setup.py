"""Builds the two extension examples: python setup.py build_ext --inplace"""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

import instar

# Cython finds instar's .pxd on sys.path by itself, unless instar is an editable install.
packages = Path(instar.__file__).parent.parent

setup(
    name="instar-embedding-examples",
    ext_modules=[
        *cythonize("online_map.pyx", include_path=[str(packages)], language_level=3),
        Extension("lloyd", ["lloyd.c"], include_dirs=[instar.get_include()]),
    ],
)
